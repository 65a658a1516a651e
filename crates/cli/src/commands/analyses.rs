//! The option that adds the user's own analyses, for `report` and `serve`.

use super::complain;
use anyhow::bail;
use nonius_plugins::{Analyses, Pace, Plugin, Results};
use nonius_profile::Profile;
use nonius_trace::stored_streams;
use std::path::Path;

#[derive(clap::Args)]
pub struct Plugins {
    /// Also give the events to COMMAND, as JSON lines, and keep the JSON that it prints under NAME
    ///
    /// Write NAME:KIND,...=COMMAND for only some of the kinds metadata, mpi, posix, region and map.
    /// May be repeated.
    #[arg(long = "analysis", value_name = "NAME=COMMAND")]
    plugins: Vec<Plugin>,
}

impl Plugins {
    /// Those that were given, if their names differ.
    pub fn checked(&self) -> anyhow::Result<&[Plugin]> {
        for (at, plugin) in self.plugins.iter().enumerate() {
            if self.plugins[..at].iter().any(|earlier| earlier.name == plugin.name) {
                bail!("two analyses are named {:?}; give each a name of its own", plugin.name);
            }
        }
        Ok(&self.plugins)
    }

    /// The analyses of the run in `directory`, if it has events. Those that an analyzer has saved
    /// come before its trace, which may have reached its limit.
    pub fn of_run(&self, directory: &Path, profile: &Profile) -> anyhow::Result<Option<Results>> {
        let plugins = self.checked()?;
        // The tallies do not depend on events, so they are shown whatever is wrong with those.
        let mut saved = Results::load(directory).inspect_err(|it| complain(it)).unwrap_or(None);
        let analyses = match (stored_streams(directory)?, &saved, plugins) {
            (paths, _, [_, ..]) if paths.is_empty() => bail!(
                "{directory:?} has no trace for --analysis to read; make the run with --trace, or \
                 give --analysis to `nonius serve`"
            ),
            (paths, _, []) if paths.is_empty() || saved.is_some() => return Ok(saved),
            (paths, None, _) => Analyses::new(plugins, Pace::Wait).replayed(&paths),
            (paths, Some(_), _) => Analyses::only(plugins, Pace::Wait).replayed(&paths),
        };
        let mut found = match analyses {
            Ok(analyses) => analyses.finish(profile),
            Err(cause) if plugins.is_empty() => {
                complain(cause);
                return Ok(None);
            }
            Err(cause) => bail!(cause),
        };
        for (name, output) in found.plugins.iter() {
            for error in &output.errors {
                complain(format!("the analysis {name} failed: {error}; check its command"));
            }
        }
        if let Some(saved) = &mut saved {
            saved.plugins.append(&mut found.plugins);
        }
        Ok(saved.or(Some(found)))
    }

    /// Whether each of them has done its work.
    pub fn have_succeeded(&self, results: Option<&Results>) -> bool {
        let outputs = self.plugins.iter().filter_map(|it| results?.plugins.get(&it.name));
        outputs.flat_map(|output| &output.errors).next().is_none()
    }
}
