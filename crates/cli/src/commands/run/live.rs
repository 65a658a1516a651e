//! `nonius run --live`: an analyzer of the run's own, which saves in the run's directory.
//!
//! It is another process, since the front must keep to one thread. Its standard input is the socket
//! to listen on. Its standard output is a lifeline, which brings the token and ends with the run.
//! The ranks of a host share one, which the first to come starts and tells of in a file.

use super::complain;
use crate::rank::Rank;
use anyhow::Context;
use nonius_profile::store::RunDir;
use nonius_serve::{Analyzer, Home, Limits, Settings};
use nonius_trace::net::Token;
use nonius_wire::hash;
use rustix::thread::{Pid, sched_getaffinity, sched_setaffinity};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

const ENDING: Duration = Duration::from_secs(5);
/// A rank that has read the file gets this long to connect.
const GRACE: Duration = Duration::from_millis(200);
/// For the moment between another rank's making the file and its writing it.
const NAP: Duration = Duration::from_millis(5);
const NAPS: u32 = 400;

pub struct Live {
    pub address: SocketAddr,
    pub token: Token,
    /// If this process started the analyzer.
    child: Option<(Child, UnixStream)>,
    is_shared: bool,
}

impl Live {
    /// Finds or starts the analyzer, and tells the user of its page.
    pub fn start(store: Option<&RunDir>, rank: Option<&Rank>) -> anyhow::Result<Self> {
        let store = store.context("it shows the run's directory; give a writable one with -o")?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .context("cannot listen on the loopback interface")?;
        let (address, token, is_shared) =
            (listener.local_addr()?, Token::random()?, store.is_shared());
        let mut live = Self { address, token, child: None, is_shared };
        let notice = notice_in(store.path());
        if !is_shared
            || live.post_or_read(&notice).with_context(|| format!("cannot use {notice:?}"))?
        {
            let started =
                live.spawn(listener, store.path(), rank.and_then(|it| it.for_collector().launcher));
            let started = started.inspect_err(|_| drop(fs::remove_file(&notice)));
            live.child = Some(started.context("cannot start its analyzer")?);
        }
        if rank.is_none_or(Rank::is_first) {
            let place =
                rank.map_or(String::new(), |_| format!(" on {}", nonius_collect::host_name()));
            let (address, token) = (live.address, live.token.reveal());
            // Without a job, the page lists this one.
            let name = store.path().file_name().and_then(|name| name.to_str());
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
            let name = name.filter(|name| name.chars().all(is_plain));
            let job = name.map_or(String::new(), |name| format!("&job={name}"));
            complain(format!("the live page is{place} at http://{address}/?token={token}{job}"));
        }
        Ok(live)
    }

    /// Returns whether it was the first. If not, it has taken the first's port and token.
    fn post_or_read(&mut self, notice: &Path) -> io::Result<bool> {
        for _ in 0..NAPS {
            match File::options().write(true).create_new(true).mode(0o600).open(notice) {
                Ok(mut file) => {
                    let line = format!("{} {}\n", self.address.port(), self.token.reveal());
                    let written = file.write_all(line.as_bytes());
                    return written.map(|()| true).inspect_err(|_| drop(fs::remove_file(notice)));
                }
                Err(cause) if cause.kind() != ErrorKind::AlreadyExists => return Err(cause),
                Err(_) => {}
            }
            let line = fs::read_to_string(notice).unwrap_or_default();
            if let Some((port, token)) = line.strip_suffix('\n').and_then(|it| it.split_once(' '))
                && let (Ok(port), Some(token)) = (port.parse(), Token::parse(token))
            {
                self.address.set_port(port);
                self.token = token;
                return Ok(false);
            }
            std::thread::sleep(NAP);
        }
        Err(ErrorKind::InvalidData.into())
    }

    fn spawn(
        &self,
        listener: TcpListener,
        run: &Path,
        launcher: Option<u32>,
    ) -> io::Result<(Child, UnixStream)> {
        // The other ranks may call before the analyzer is up.
        rustix::net::listen(&listener, i32::MAX)?;
        let (lifeline, far_end) = UnixStream::pair()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg0("nonius").args(["serve", "--for-run"]).arg(std::path::absolute(run)?);
        let child =
            command.stdin(OwnedFd::from(listener)).stdout(OwnedFd::from(far_end)).spawn()?;
        // A bound rank spins on its core. The analyzer starts its threads once it has the token.
        if let Some(Ok(cpus)) = launcher.map(|pid| sched_getaffinity(Pid::from_raw(pid as i32))) {
            let _ = sched_setaffinity(Some(Pid::from_child(&child)), &cpus);
        }
        // Unlike a write, this raises no SIGPIPE.
        let line = format!("{}\n", self.token.reveal());
        rustix::net::send(&lifeline, line.as_bytes(), rustix::net::SendFlags::NOSIGNAL)?;
        Ok((child, lifeline))
    }
}

/// The run has ended. No rank waits for another, so a shared analyzer is left to end by itself.
impl Drop for Live {
    fn drop(&mut self) {
        let Some((child, lifeline)) = self.child.as_mut().filter(|_| !self.is_shared) else {
            return;
        };
        let _ = lifeline.shutdown(Shutdown::Write);
        let _ = lifeline.set_read_timeout(Some(ENDING));
        if lifeline.read(&mut [0]).is_ok() {
            let _ = child.wait();
        }
    }
}

/// Its name is the same for all processes that share a loopback interface.
fn notice_in(run: &Path) -> PathBuf {
    let host = hash::of_bytes(0, rustix::system::uname().nodename().to_bytes());
    let network = fs::read_link("/proc/self/ns/net").unwrap_or_default();
    run.join(format!("{:016x}.nonius-live", hash::of_bytes(host, network.as_os_str().as_bytes())))
}

/// The life of the process that [`Live::start`] starts.
pub fn be_analyzer(run: PathBuf) -> anyhow::Result<()> {
    // Like the collector, it is to outlive Ctrl-C and a launcher's kill, and to keep no pipe open.
    let _ = rustix::process::setsid();
    nonius_collect::close_inherited_descriptors();
    // Slurm sends it to every process, a while before SIGKILL.
    signal_hook::flag::register(signal_hook::consts::SIGTERM, std::sync::Arc::default())?;
    let listener = TcpListener::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut lifeline = BufReader::new(UnixStream::from(io::stdout().as_fd().try_clone_to_owned()?));
    let mut line = String::new();
    let token = lifeline.read_line(&mut line).ok().and_then(|_| Token::parse(&line));
    let token = token.context("--for-run is only for `nonius run --live`")?;
    let notice = notice_in(&run);
    let settings =
        Settings { home: Home::Run(run), token, plugins: vec![], limits: Limits::default() };
    let analyzer = Analyzer::start(listener, settings, |line| complain(line))?;

    let _ = io::copy(&mut lifeline, &mut io::sink());
    analyzer.wait_until_idle();
    if fs::remove_file(notice).is_ok() {
        std::thread::sleep(GRACE);
    }
    analyzer.let_viewer_catch_up();
    analyzer.wait_until_idle();
    analyzer.stop();
    Ok(())
}
