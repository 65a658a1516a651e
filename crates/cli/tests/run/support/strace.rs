//! The I/O of a bare run as `strace -f -y` sees it: the reference for real programs.

use super::{Io, Job, Report};
use std::collections::BTreeMap;
use std::fs;

/// Each call, with the positions among its descriptors of the one read and the one written.
const CALLS: [(&[&str], Option<usize>, Option<usize>); 4] = [
    (&["read", "pread64", "readv", "preadv", "preadv2"], Some(0), None),
    (&["write", "pwrite64", "writev", "pwritev", "pwritev2"], None, Some(0)),
    (&["copy_file_range", "splice"], Some(0), Some(1)),
    (&["sendfile"], Some(1), Some(0)),
];

/// The I/O on each file in the job's working directory, by relative path.
pub struct DataFiles(BTreeMap<String, Io>);

impl DataFiles {
    /// Runs the command bare under strace.
    pub fn trace(job: &Job, command: &[&str]) -> Self {
        fs::create_dir(job.path("traces")).unwrap();
        let calls = CALLS.map(|(names, ..)| names.join(",")).join(",");
        // One log for each thread, so that no call is split over two lines.
        let strace = ["strace", "-ff", "-y", "-s0", "-e", &calls, "-o", &job.path("traces/log")];
        job.bare(&[&strace, command].concat()).exited(0);

        let mut files = Self(BTreeMap::new());
        let work = job.path("work/");
        for log in fs::read_dir(job.path("traces")).unwrap() {
            for line in fs::read_to_string(log.unwrap().path()).unwrap().lines() {
                files.add_call(line, &work);
            }
        }
        files
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Asserts that the report has the same files, calls and bytes.
    #[track_caller]
    pub fn assert_same_in(&self, report: &Report) {
        let mut measured = Self(BTreeMap::new());
        let used = report.files.iter().filter(|file| file.io != Io::default());
        for file in used.filter(|file| file.kind == "file" && !file.path.starts_with('/')) {
            measured.add(&file.path, file.io);
        }
        for path in self.0.keys().chain(measured.0.keys()) {
            assert_eq!(measured.0.get(path), self.0.get(path), "{path}, by nonius and by strace");
        }
    }

    /// Takes a line such as `read(3</work/a.c>, ""..., 4096) = 52`.
    fn add_call(&mut self, line: &str, work: &str) -> Option<()> {
        let (name, rest) = line.split_once('(')?;
        let (_, read, written) = CALLS.iter().find(|(names, ..)| names.contains(&name))?;
        let (arguments, result) = rest.rsplit_once(" = ")?;
        let bytes = result.parse().unwrap_or(0);
        let path = |index: usize| arguments.split('<').nth(index + 1)?.split('>').next();
        for (index, io) in [(read, Io::read(1, bytes)), (written, Io::written(1, bytes))] {
            if let Some(relative) = index.and_then(path).and_then(|path| path.strip_prefix(work)) {
                self.add(relative, io);
            }
        }
        Some(())
    }

    fn add(&mut self, path: &str, io: Io) {
        // Temporary files have other names in each run, so they are compared as one.
        let sum = self.0.entry(if path.starts_with("tmp/") { "tmp/*" } else { path }.into());
        let sum = sum.or_default();
        *sum = *sum + io;
    }
}
