//! An analyzer on loopback, and a caller that sends what it is told to.

use nonius_plugins::Results;
use nonius_profile::store::{RunDir, snapshot};
use nonius_profile::{Process, Profile};
use nonius_serve::{Analyzer, Home, Limits, Settings};
use nonius_trace::net::{self, Frame, Hello, Progress, Reason, Reply, Request, Token};
use nonius_trace::{Descriptor, Edge, Event, JobLocus, Pack, Subject, frame};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const TOKEN: &str = "the-token-of-these-tests";
/// It only turns a hang into a failure.
const DEADLINE: Duration = Duration::from_secs(100);

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < DEADLINE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// No time runs out, so a refusal that comes has not waited for that.
pub fn patient() -> Limits {
    Limits { greeting: 2 * DEADLINE, frame: 2 * DEADLINE, ..Limits::default() }
}

pub struct Served {
    pub address: SocketAddr,
    pub root: TempDir,
    analyzer: Option<Analyzer>,
}

impl Served {
    pub fn new(limits: Limits) -> Self {
        let (root, listener) = (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        let address = listener.local_addr().unwrap();
        let (home, token) =
            (Home::Parent(root.path().join("served")), Token::parse(TOKEN).unwrap());
        let settings = Settings { home, token, plugins: vec![], limits };
        let analyzer = Analyzer::start(listener, settings, |_| {}).ok();
        Self { address, root, analyzer }
    }

    pub fn path_of(&self, job: u64) -> PathBuf {
        self.root.path().join(format!("served/job-{job:016x}"))
    }

    pub fn profile(&self, job: u64) -> Profile {
        RunDir::open(self.path_of(job)).unwrap().load().unwrap()
    }

    /// The job's events that arrived, and those that were lost.
    pub fn events(&self, job: u64) -> (u64, u64) {
        let events = Results::load(&self.path_of(job)).unwrap().unwrap().events;
        (events.arrived(), events.lost())
    }

    pub fn call(&self, bytes: &[u8]) -> Caller {
        let mut caller = Caller(TcpStream::connect(self.address).unwrap());
        caller.0.set_read_timeout(Some(DEADLINE)).unwrap();
        caller.0.set_nodelay(true).unwrap();
        caller.send(bytes);
        caller
    }

    /// Sends `greeting`, and reads the analyzer's preamble.
    pub fn greet(&self, greeting: &[u8]) -> Caller {
        let (mut caller, mut preamble) = (self.call(greeting), [0; net::PREAMBLE_BYTES]);
        caller.0.read_exact(&mut preamble).unwrap();
        assert_eq!(net::version_in(&preamble), Some(net::VERSION));
        caller
    }

    pub fn welcomed(&self) -> Caller {
        let mut caller = self.greet(&greeting(TOKEN, nonius_trace::VERSION));
        assert_eq!(caller.reply(), Reply::Welcome);
        caller
    }

    #[track_caller]
    pub fn open(&self, opening: &Descriptor) -> Caller {
        let mut caller = self.welcomed();
        let reply = caller.ask(&frame::of_descriptor(opening));
        assert!(matches!(reply, Reply::Progress(_)), "{reply:?}");
        caller
    }

    /// The status and the body.
    pub fn request(&self, head: &str) -> (u16, String) {
        self.call(head.as_bytes()).response()
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        self.request(&format!("GET {path} HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\n\r\n"))
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.analyzer.take().unwrap().stop();
    }
}

pub struct Caller(pub TcpStream);

impl Caller {
    /// The analyzer may hang up before the end.
    pub fn send(&mut self, bytes: &[u8]) {
        let _ = self.0.write_all(bytes);
    }

    #[track_caller]
    pub fn reply(&mut self) -> Reply {
        match Frame::read(&mut self.0, 1 << 16, &mut Vec::new()).unwrap() {
            Frame::Message(reply) => reply,
            _ => panic!("not a reply"),
        }
    }

    #[track_caller]
    pub fn ask(&mut self, bytes: &[u8]) -> Reply {
        self.send(bytes);
        self.reply()
    }

    /// Returns how many of the stream's events the analyzer then has.
    #[track_caller]
    pub fn feed(&mut self, first_event: u64, events: usize) -> u64 {
        match self.ask(&frame::of_pack(&pack(first_event, events))) {
            Reply::Taken(Progress { taken, .. }) => taken,
            other => panic!("{other:?}"),
        }
    }

    pub fn send_tallies(&mut self, profile: &Profile) {
        net::frames_of_tallies(&snapshot::encode(profile).unwrap()).for_each(|it| self.send(&it));
    }

    #[track_caller]
    pub fn close(mut self, opening: &Descriptor, events: u64) {
        let closing = frame::of_descriptor(&closing(opening, events));
        assert_eq!(self.ask_patiently(&closing), Reply::Closed);
    }

    /// For what takes a save, during which progress may be told.
    #[track_caller]
    pub fn ask_patiently(&mut self, bytes: &[u8]) -> Reply {
        self.send(bytes);
        std::iter::repeat_with(|| self.reply())
            .find(|it| !matches!(it, Reply::Progress(_)))
            .unwrap()
    }

    /// The analyzer must also hang up.
    #[track_caller]
    pub fn refusal(mut self) -> Reason {
        let Reply::Refused(refusal) = self.reply() else { panic!("not refused") };
        self.assert_ended();
        refusal.reason
    }

    #[track_caller]
    pub fn assert_ended(&mut self) {
        let outcome = self.0.read(&mut [0]).map_err(|cause| cause.kind());
        assert!(matches!(outcome, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)), "{outcome:?}");
    }

    #[track_caller]
    pub fn response(mut self) -> (u16, String) {
        let mut bytes = Vec::new();
        let _ = self.0.read_to_end(&mut bytes);
        let text = String::from_utf8(bytes).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        (head[9..12].parse().unwrap(), body.to_owned())
    }
}

pub fn greeting(token: &str, events_version: u32) -> Vec<u8> {
    let hello = Hello { token: token.to_owned(), events_version, share: Some(1) };
    [net::preamble(), Request::Hello(hello).frame()].concat()
}

/// That of a job's only stream.
pub fn opening(job: u64) -> Descriptor {
    let locus = JobLocus { job, stream: job, streams: Some(1), ..JobLocus::default() };
    Descriptor { locus, ..Descriptor::default() }
}

pub fn closing(opening: &Descriptor, events: u64) -> Descriptor {
    Descriptor { edge: Edge::Close, events, ..opening.clone() }
}

pub fn pack(first_event: u64, events: usize) -> Pack {
    let write = Subject::Posix { operation: "write".into(), path: b"/a".into(), errno: 0, site: 0 };
    let event = Event { time_ns: 1000, duration_ns: 10, bytes: 1, calls: 1, ..Event::default() };
    Pack { first_event, subjects: vec![write], events: vec![event; events], ..Pack::default() }
}

/// Of a run that has ended.
pub fn profile(program: &[u8]) -> Profile {
    let mut profile = Profile::default();
    (profile.run.command, profile.run.complete) = (vec![program.into()], true);
    profile.run.start_unix_ns = 1;
    profile.processes.push(Process { root: true, ..Process::default() });
    profile
}

/// Bytes that do not compress.
pub fn noise(length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(7);
    std::iter::repeat_with(|| random.alphanumeric() as u8).take(length).collect()
}
