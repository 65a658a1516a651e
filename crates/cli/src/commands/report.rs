//! `nonius report`.

use anyhow::{anyhow, bail};
use nonius_plugins::Results;
use nonius_profile::Profile;
use nonius_profile::store::{self, RunDir};
use nonius_report::Style;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

/// Show a saved run as text, JSON, CSV or HTML
#[derive(clap::Args)]
pub struct Args {
    /// The run's directory [default: the newest run in $NONIUS_DIR or .nonius, or here]
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    directory: Option<PathBuf>,

    /// What to write
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,

    /// Write to FILE instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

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
        let run = match &self.directory {
            Some(directory) => RunDir::open(directory)?,
            None => store::newest(&store::default_parent(), Path::new("."))?,
        };
        let mut profile = run.load()?;
        self.metrics.add_to(&mut profile.run)?;
        let analyses = match self.format {
            Format::Csv if self.analyses.checked()?.is_empty() => None,
            Format::Csv => bail!("CSV has no place for --analysis; use --format json"),
            _ => self.analyses.of_run(run.path(), &profile)?,
        };
        let analyses = analyses.as_ref();
        let output = self.output.filter(|path| path != Path::new("-"));
        let written = match &output {
            Some(path) => {
                File::create(path).and_then(|file| self.format.write(&profile, analyses, file))
            }
            None => self.format.write(&profile, analyses, io::stdout().lock()),
        };
        match written {
            // A reader such as `head` has seen all that it wants.
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
                let place = output.map_or("standard output".to_owned(), |path| format!("{path:?}"));
                Err(anyhow!(
                    "cannot write the report to {place}: {cause}; name another file with -o"
                ))
            }
            _ => Ok((!self.analyses.have_succeeded(analyses)).into()),
        }
    }
}

impl Format {
    fn write(
        self,
        profile: &Profile,
        analyses: Option<&Results>,
        stream: impl Write + AsFd,
    ) -> io::Result<()> {
        let style = Style::for_stream(stream.as_fd());
        let mut out = BufWriter::with_capacity(1 << 16, stream);
        match self {
            Self::Text => nonius_report::write_text(profile, analyses, &style, &mut out),
            Self::Json => nonius_report::write_json(profile, analyses, &mut out),
            Self::Html => nonius_report::html::write_html(profile, analyses, &mut out),
            Self::Csv => nonius_report::write_csv(profile, &mut out),
        }?;
        out.flush()
    }
}
