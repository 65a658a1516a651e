//! `nonius report`.

use anyhow::bail;
use std::path::PathBuf;

/// Show a saved run as text, JSON, CSV or HTML
#[derive(clap::Args)]
pub struct Args {
    /// The run's directory [default: the newest run in $NONIUS_DIR or .nonius, or here]
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    directory: Option<PathBuf>,

    /// What to write
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,

    #[command(flatten)]
    output: super::output::Output,

    #[command(flatten)]
    metrics: super::metrics::Metrics,

    #[command(flatten)]
    analyses: super::analyses::Plugins,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The summary, then statistics and the top processes, threads and files
    Text,
    /// Everything, for scripts
    Json,
    /// Everything as one table, for spreadsheets and pandas
    Csv,
    /// One page with tables and charts, which opens offline in a browser
    Html,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<u8> {
        let run = super::given_or_newest(self.directory.as_deref())?;
        let mut profile = super::run::load_with_repeats(&run)?;
        self.metrics.add_to(&mut profile.run)?;
        let analyses = match self.format {
            Format::Csv if self.analyses.checked()?.is_empty() => None,
            Format::Csv => bail!("CSV has no place for --analysis; use --format json"),
            _ => self.analyses.of_run(run.path(), &profile)?,
        };
        let analyses = analyses.as_ref();
        self.output.write(&|style, out| match self.format {
            Format::Text => nonius_report::write_text(&profile, analyses, style, out),
            Format::Json => nonius_report::write_json(&profile, analyses, out),
            Format::Html => nonius_report::html::write_html(&profile, analyses, out),
            Format::Csv => nonius_report::write_csv(&profile, out),
        })?;
        Ok((!self.analyses.have_succeeded(analyses)).into())
    }
}
