//! `nonius serve`.

use super::analyses::Plugins;
use super::complain;
use anyhow::{Context, anyhow};
use nonius_profile::store::{self, streams};
use nonius_serve::{Analyzer, Home, Limits, Settings};
use nonius_trace::net::{Address, DEFAULT_PORT, Token};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};

/// Analyse the events of running jobs, and show them on a live page
///
/// Takes the streams of `nonius run --stream`, from any number of jobs at once, and saves each job's
/// results as a run for `nonius report`. No trace is stored. The same port serves the live page,
/// and /metrics for Prometheus.
///
/// Streams and pages must show the token in ~/.config/nonius/token, which is made on first use, or
/// that in $NONIUS_TOKEN. Traffic is not encrypted.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  nonius serve\n  nonius serve --listen 0.0.0.0 --dir results\n  mpirun -n 64 nonius run --stream login1 -- ./app"
)]
pub struct Args {
    /// Listen at HOST:PORT, HOST or PORT. 0.0.0.0 lets other hosts in, and port 0 is any free one
    #[arg(long, value_name = "ADDRESS", default_value_t = DEFAULT_PORT.to_string().parse().unwrap())]
    listen: Address,

    /// Save the jobs under DIR, which analyzers may share [default: served, under .nonius or
    /// $NONIUS_DIR]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    dir: Option<PathBuf>,

    #[command(flatten)]
    analyses: Plugins,

    /// Be the analyzer that `nonius run --live` starts for this run
    #[arg(long, hide = true, exclusive = true)]
    for_run: Option<PathBuf>,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<u8> {
        nonius_collect::raise_descriptor_limit();
        if let Some(run) = self.for_run {
            return super::run::live::be_analyzer(run).map(|()| 0);
        }
        let plugins = self.analyses.checked()?.to_vec();
        let (token, place) = Token::of_user()?;
        let listener = TcpListener::bind(&self.listen).map_err(|cause| {
            let remedy = match cause.kind() {
                ErrorKind::AddrInUse => "end what listens there, or name another port",
                ErrorKind::PermissionDenied => "name a port above 1023",
                _ => "name an address of this host",
            };
            anyhow!("cannot listen at {}: {cause}; {remedy} with --listen", self.listen)
        })?;
        let directory = prepared(self.dir)?;
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
        let greeting = greeting(listener.local_addr()?, &directory, &token, &place);
        let home = Home::Parent(directory);
        let settings = Settings { home, token, plugins, limits: Limits::default() };
        let analyzer = Analyzer::start(listener, settings, |line| complain(line))
            .context("cannot start the analyzer")?;
        let _ = io::stdout().write_all(greeting.as_bytes());

        signals.forever().next();
        // The user's own analyses may be slow to end, and a second signal does not wait for them.
        let _ = std::thread::Builder::new().spawn(move || {
            signals.forever().next().map(signal_hook::low_level::emulate_default_handler)
        });
        analyzer.stop();
        Ok(0)
    }
}

/// Trouble with it should show now, and not when the first job comes.
fn prepared(directory: Option<PathBuf>) -> anyhow::Result<PathBuf> {
    let top = directory.clone().unwrap_or_else(store::default_parent);
    let directory = directory.unwrap_or_else(|| top.join("served"));
    streams::create_parent(&top)
        .and_then(|()| std::fs::create_dir_all(&directory))
        .and_then(|()| tempfile::tempfile_in(&directory))
        .map_err(|cause| anyhow!("cannot write {directory:?}: {cause}; name another with --dir"))?;
    Ok(directory)
}

fn greeting(address: SocketAddr, directory: &Path, token: &Token, place: &str) -> String {
    let target = match address.ip().is_unspecified() {
        true => {
            format!("{}:{}", nonius_collect::host_name(), address.port())
        }
        false => address.to_string(),
    };
    // A log is kept, and often for others to read.
    let shown = match io::stdout().is_terminal() {
        true => token.reveal().to_owned(),
        false => format!("TOKEN, with the token in {place}"),
    };
    let reach = match address.ip().is_loopback() {
        true => "Only this host can connect; for others, add --listen 0.0.0.0",
        false => "Other hosts can connect, and traffic is not encrypted",
    };
    format!(
        "Listening at {address}\n  Jobs     nonius run --stream {target} -- COMMAND\n  \
         Page     http://{target}/?token={shown}\n  Results  {}\n{reach}. Ctrl-C ends it.\n",
        directory.display()
    )
}
