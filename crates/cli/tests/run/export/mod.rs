//! `nonius export`, read back by `otf2-print`, DuckDB and Perfetto's definitions.

mod failures;
mod made;
mod messages;
mod programs;
mod readers;

use crate::support::{Finished, Job, NONIUS};

impl Job {
    /// Exports the run to a path that is named for the format.
    fn try_export(&self, format: &str) -> Finished {
        let output = self.path(format);
        self.bare(&[NONIUS, "export", &self.path("run"), "--format", format, "-o", &output])
    }

    /// Likewise, and returns the notes.
    #[track_caller]
    fn export(&self, format: &str) -> Vec<String> {
        let finished = self.try_export(format).exited(0);
        assert!(finished.stdout.is_empty() && finished.stderr.starts_with("nonius: exported "));
        finished.stderr.lines().skip(1).map(|line| line.replace("nonius: ", "")).collect()
    }
}
