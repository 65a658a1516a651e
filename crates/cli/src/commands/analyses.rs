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

    /// The analyses of the run in `directory`, if it has events. Of those that an analyzer has saved
    /// and those of its trace, it takes the ones that cover more events.
    pub fn of_run(&self, directory: &Path, profile: &Profile) -> anyhow::Result<Option<Results>> {
        let plugins = self.checked()?;
        // The tallies do not depend on events, so they are shown whatever is wrong with those.
        let mut saved = Results::load(directory).inspect_err(|it| complain(it)).unwrap_or(None);
        saved.iter_mut().filter(|_| profile.run.complete).for_each(note_cut_plugins);
        let is_whole = |it: &Results| it.events.lost() == 0 && it.events.unclosed() == 0;
        let whole = saved.as_ref().filter(|it| is_whole(it));
        let analyses = match (stored_streams(directory)?, whole, plugins) {
            (paths, _, [_, ..]) if paths.is_empty() => bail!(
                "{directory:?} has no trace for --analysis to read; make the run with --trace, or \
                 give --analysis to `nonius serve`"
            ),
            (paths, _, []) if paths.is_empty() || whole.is_some() => return Ok(saved),
            (paths, None, _) => Analyses::new(plugins, Pace::Wait).replayed(&paths),
            (paths, Some(_), _) => Analyses::only(plugins, Pace::Wait).replayed(&paths),
        };
        let mut found = match analyses {
            Ok(analyses) => analyses.finish(profile),
            Err(cause) if plugins.is_empty() => {
                complain(cause);
                return Ok(saved);
            }
            Err(cause) => bail!(cause),
        };
        for (name, output) in found.plugins.iter() {
            for error in &output.errors {
                complain(format!("the analysis {name} failed: {error}; check its command"));
            }
        }
        let Some(mut saved) = saved else { return Ok(Some(found)) };
        saved.plugins.append(&mut found.plugins);
        if !is_whole(&saved) && found.events.arrived() > saved.events.arrived() {
            std::mem::swap(&mut saved, &mut found);
            saved.plugins = found.plugins;
        }
        Ok(Some(saved))
    }

    /// Whether each of them has done its work.
    pub fn have_succeeded(&self, results: Option<&Results>) -> bool {
        let outputs = self.plugins.iter().filter_map(|it| results?.plugins.get(&it.name));
        outputs.flat_map(|output| &output.errors).next().is_none()
    }
}

/// The job has ended, so a plug-in that has not was most likely killed with its analyzer.
fn note_cut_plugins(results: &mut Results) {
    for output in results.plugins.values_mut().filter(|output| output.running > 0) {
        let error =
            "it had not ended when its analyzer last saved, so some events are in no result";
        output.errors.push(error.to_owned());
    }
}
