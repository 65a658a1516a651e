//! The option `--metric`, which several subcommands have.

use nonius_counters::Plan;
use nonius_profile::{Event, Run};

#[derive(clap::Args)]
pub struct Metrics {
    /// Derive a metric, as in 'faults_per_ms = page-faults / (cpu_ns / 1e6)'; an event whose name
    /// has a slash goes in { }. May be repeated
    #[arg(long = "metric", value_name = "NAME = FORMULA")]
    definitions: Vec<String>,
}

impl Metrics {
    /// The definitions, if a run that counts `plan` will have their inputs.
    pub fn checked_for(&self, plan: &Plan) -> anyhow::Result<&[String]> {
        let events = plan.events.iter().map(|planned| Event {
            name: planned.name.clone(),
            domain: planned.domain.into(),
            ..Event::default()
        });
        self.check(&Run { events: events.collect(), ..Run::default() })?;
        Ok(&self.definitions)
    }

    /// Adds the definitions to those of a saved run, if that has their inputs.
    pub fn add_to(&self, run: &mut Run) -> anyhow::Result<()> {
        self.check(run)?;
        run.metrics.extend_from_slice(&self.definitions);
        Ok(())
    }

    fn check(&self, run: &Run) -> anyhow::Result<()> {
        nonius_analysis::derived::check(&self.definitions, &run.metrics, &run.events)
            .map_err(|error| anyhow::anyhow!("--metric: {error}"))
    }
}
