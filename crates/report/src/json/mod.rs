//! The report for scripts. `docs/report.schema.json` is generated from [`document`].

mod analyses;
mod answers;
mod derived;
mod diff;
mod document;
mod events;
mod formatter;
mod io;
mod mpi;
mod place;
mod processes;
mod ranks;
mod regions;
mod samples;
#[cfg(test)]
mod schema;
mod statistics;
mod values;

use nonius_plugins::Results;
use nonius_profile::Profile;
use serde::Serialize;
use std::io::Write;

/// Writes the profile as one JSON object, one row at a time.
pub fn write_json(
    profile: &Profile,
    analyses: Option<&Results>,
    out: impl Write,
) -> std::io::Result<()> {
    let events = nonius_analysis::job_events(profile);
    let sites = nonius_analysis::Sites::of(profile);
    let ranks = nonius_analysis::Ranks::of(profile);
    let deriver = crate::metrics::Deriver::new(profile, &events);
    let analysed = analyses.map(|results| crate::analyses::Analysed::new(results, &sites));
    let samples = nonius_analysis::samples::Samples::of(profile);
    let (samples, analysed) = (samples.as_ref(), analysed.as_ref());
    let subject = crate::findings::Subject {
        profile,
        ranks: &ranks,
        sites: &sites,
        events: &events,
        samples,
        analysed,
    };
    let findings = subject.findings();
    write(&document::Report::of(&deriver, &subject, &findings), out)
}

/// Writes a comparison likewise.
pub fn write_diff(diff: &crate::Diff, out: impl Write) -> std::io::Result<()> {
    write(&diff::Document::of(diff), out)
}

fn write(document: &impl Serialize, mut out: impl Write) -> std::io::Result<()> {
    let lines = formatter::Lines::default();
    document.serialize(&mut serde_json::Serializer::with_formatter(&mut out, lines))?;
    writeln!(out)
}
