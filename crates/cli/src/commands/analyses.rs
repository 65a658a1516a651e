//! The option that adds the user's own analyses, for `report` and `serve`.

use anyhow::bail;
use nonius_plugins::{Plugin, Results};
use nonius_profile::Profile;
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

    /// The analyses of the run in `directory`, if it has events.
    pub fn of_run(&self, directory: &Path, _profile: &Profile) -> anyhow::Result<Option<Results>> {
        self.checked()?;
        Ok(Results::load(directory)?)
    }
}
