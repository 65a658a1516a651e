//! `nonius diff`.

use super::complain;
use anyhow::{anyhow, bail};
use nonius_analysis::comparison::{Caveat, Comparison, Limit, Measures, Outcome, Topic};
use nonius_profile::store::RunDir;
use nonius_report::{Diff, Side, words};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// As with diff(1), 1 is an answer and not trouble.
pub const TROUBLE: u8 = 2;

/// Show what changed from one saved run to another
///
/// Compares the totals, regions, sampled functions, files, MPI calls and programs. For runs made
/// with `nonius run --repeat` it compares means, and says which differences are within noise.
///
/// The exit status is 1 if a figure grew past its --fail-above, and 2 if the runs cannot be read or
/// checked.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  nonius diff before after\n  nonius diff before after --fail-above wall=5 --fail-above region:solve=10"
)]
pub struct Args {
    /// The directory of the run to compare with
    #[arg(value_hint = clap::ValueHint::DirPath)]
    old: PathBuf,

    /// The directory of the run to judge
    #[arg(value_hint = clap::ValueHint::DirPath)]
    new: PathBuf,

    /// Fail if METRIC grew by more than PERCENT, and by more than the noise
    ///
    /// METRIC is wall, cpu, memory, another key of the report's totals, an event, or one of
    /// region:NAME, function:NAME, file:PATH, mpi:FUNCTION and program:NAME. May be repeated.
    #[arg(long, value_name = "METRIC=PERCENT")]
    fail_above: Vec<Limit>,

    /// What to write
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,

    #[command(flatten)]
    output: super::output::Output,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// The biggest changes
    Text,
    /// Everything, for scripts
    Json,
    /// One page with tables, which opens offline in a browser
    Html,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<u8> {
        let ((old, old_runs), (new, new_runs)) = (load(&self.old)?, load(&self.new)?);
        let comparison = &Comparison::of(old_runs, new_runs);
        let check = |limit| match Limit::check(limit, comparison) {
            Some((row, outcome)) => Ok((limit, row, outcome)),
            None => Err(unknown(limit, comparison)),
        };
        let checks = self.fail_above.iter().map(check).collect::<Result<_, _>>()?;
        let diff = Diff { comparison, old, new, checks };
        if !self.fail_above.is_empty() {
            ensure_alike_endings(&diff)?;
        }
        self.output.write(&|style, out| match self.format {
            Format::Text => nonius_report::write_diff(&diff, style, out),
            Format::Json => nonius_report::write_diff_json(&diff, out),
            Format::Html => nonius_report::html::write_diff(&diff, out),
        })?;
        let failures: Vec<_> =
            diff.verdicts().into_iter().filter(|it| it.0 == Outcome::Above).collect();
        if self.format != Format::Text || self.output.is_file() {
            diff.warnings().iter().for_each(|(_, warning)| complain(format!("warning: {warning}")));
            failures.iter().for_each(|(_, verdict)| complain(verdict));
        }
        Ok((!failures.is_empty()).into())
    }
}

/// A run that was cut short is fast, and must not pass for that.
fn ensure_alike_endings(diff: &Diff) -> anyhow::Result<()> {
    let mut warnings = diff.comparison.caveats.iter().zip(diff.warnings());
    match warnings.find(|it| matches!(it.0, Caveat::Partial | Caveat::Endings)) {
        Some((_, (_, warning))) => bail!(
            "cannot check the limits: {warning}; make the runs again, or leave out --fail-above"
        ),
        None => Ok(()),
    }
}

fn load(path: &Path) -> anyhow::Result<(Side, Vec<Measures>)> {
    let runs = RunDir::open(path)?.repeats()?;
    let first = runs[0].load()?;
    let (side, mut measures) =
        (Side::of(path.as_os_str().as_bytes(), &first), vec![Measures::of(&first)]);
    drop(first);
    for run in &runs[1..] {
        measures.push(Measures::of(&run.load()?));
    }
    Ok((side, measures))
}

fn unknown(limit: &Limit, comparison: &Comparison) -> anyhow::Error {
    const MOST_NAMES: usize = 8;
    let topic = limit.subject().0;
    let names: Vec<_> = comparison.about(topic).iter().map(|row| words::name(&row.name)).collect();
    let step = match (topic, names.len()) {
        (Topic::Total, _) => format!(
            "give one of {}, an event that all runs counted, or region:, function:, file:, mpi: \
             or program: and a name",
            names.join(", ")
        ),
        (Topic::Function, 0) => "make all runs with the same --sample".to_owned(),
        (_, 0) => "they have nothing of that sort; see `nonius report` on each".to_owned(),
        (_, ..=MOST_NAMES) => format!("after the colon, give one of {}", names.join(", ")),
        _ => format!(
            "after the colon, give one of {} or another name from --format json",
            names[..MOST_NAMES].join(", ")
        ),
    };
    anyhow!("--fail-above: the runs have no {:?} to compare; {step}", limit.metric)
}
