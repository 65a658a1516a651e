//! The report for scripts. `docs/report.schema.json` is generated from [`document`].

mod analyses;
mod derived;
mod document;
mod formatter;
mod io;
mod mpi;
mod ranks;
mod regions;
#[cfg(test)]
mod schema;
mod values;

use nonius_plugins::Results;
use nonius_profile::Profile;
use serde::Serialize;
use std::io::Write;

/// Writes the profile as one JSON object, one row at a time.
pub fn write_json(
    profile: &Profile,
    analyses: Option<&Results>,
    mut out: impl Write,
) -> std::io::Result<()> {
    let events = nonius_analysis::job_events(profile);
    let sites = nonius_analysis::Sites::of(profile);
    let ranks = nonius_analysis::Ranks::of(profile);
    let deriver = crate::metrics::Deriver::new(profile, &events);
    let analysed = analyses.map(|results| crate::analyses::Analysed::new(results, &sites));
    let mut serializer =
        serde_json::Serializer::with_formatter(&mut out, formatter::Lines::default());
    document::Report::of(&deriver, &sites, &ranks, analysed.as_ref()).serialize(&mut serializer)?;
    writeln!(out)
}
