//! The sender's own threads: they connect, write and listen, so that the collector never waits.

use super::clock::Alignment;
use super::outbox::Outbox;
use super::{Destination, Frame, Hello, Offset, Reason, Refusal, Reply, Request, Unreadable};
use super::{PREAMBLE_BYTES, frames_of_tallies, monotonic_ns, preamble, version_in};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const CONNECTING: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const PING: Duration = Duration::from_secs(1);
/// The first alignment has this many round trips, or as many as fit the time.
const FIRST_PINGS: (usize, Duration) = (8, Duration::from_millis(100));
/// A host that takes nothing for so long is called anew.
const UNACKNOWLEDGED_MS: u32 = 30_000;
const MOST_REPLY_BYTES: usize = 1 << 16;
/// How long a run that is to lose nothing waits for an analyzer that cannot be reached.
pub const ABSENCE: Duration = Duration::from_secs(60);

/// How far a request at the end of the stream has come.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    #[default]
    Unwanted,
    Wanted,
    Sent,
    Answered,
}

#[derive(Default)]
pub struct State {
    pub outbox: Outbox,
    /// The newest snapshot, and whether this connection has had it.
    pub tallies: Option<(Arc<[u8]>, bool)>,
    pub save: Step,
    pub close: Step,
    /// The frame of the closing descriptor.
    pub closing: Vec<u8>,
    pub is_connected: bool,
    /// No further try is made.
    pub has_ended: bool,
    /// Tries have failed for longer than [`ABSENCE`].
    pub is_absent: bool,
    /// The pause before the next try is to be cut short.
    pub is_hurried: bool,
    /// When the last try that failed had begun.
    pub failed_try: Option<Instant>,
    pub last_heard: Option<Instant>,
    pub has_explained: bool,
    offset: Option<Offset>,
}

pub struct Link {
    pub destination: Destination,
    state: Mutex<State>,
    pub change: Condvar,
}

enum Failure {
    Link(io::Error),
    Refused(Refusal),
    /// Something else listens there.
    Foreign,
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        Self::Link(cause)
    }
}

impl Link {
    pub fn new(destination: Destination) -> Self {
        Self { destination, state: Mutex::default(), change: Condvar::new() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn update<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let outcome = change(&mut self.state());
        self.change.notify_all();
        outcome
    }

    pub fn wait<'a>(&self, state: MutexGuard<'a, State>, most: Duration) -> MutexGuard<'a, State> {
        self.change.wait_timeout(state, most).unwrap_or_else(PoisonError::into_inner).0
    }

    /// Tells the user of the first trouble only.
    pub fn explain(&self, text: &str) {
        if !std::mem::replace(&mut self.state().has_explained, true) {
            (self.destination.say)(text);
        }
    }

    /// Keeps a connection until the stream has ended. `opening` is its descriptor's frame.
    pub fn keep(&self, opening: &[u8]) {
        let (mut pause, mut absent_since) = (FIRST_PAUSE, Instant::now());
        while !self.state().has_ended {
            let (began, mut has_opened) = (Instant::now(), false);
            let Err(failure) = self.converse(opening, &mut has_opened) else { return };
            let is_final = matches!(&failure, Failure::Refused(it) if it.reason.is_final());
            // One that hangs up at once each time must not be called without a pause, or for ever.
            if has_opened && began.elapsed() > LONGEST_PAUSE {
                (pause, absent_since) = (FIRST_PAUSE, Instant::now());
            }
            let text = self.describe(failure, has_opened, is_final);
            if is_final {
                (self.destination.say)(&text)
            } else {
                self.explain(&text)
            }
            self.update(|state| {
                (state.is_connected, state.failed_try) = (false, Some(began));
                state.is_absent = absent_since.elapsed() > ABSENCE;
                (state.has_ended, state.has_explained) = (state.has_ended || is_final, true);
            });
            // The ranks of a job lose their analyzer together, and should not return together.
            let due = Instant::now() + pause.mul_f32(0.5 + (monotonic_ns() % 997) as f32 / 1994.0);
            let mut state = self.state();
            while !std::mem::take(&mut state.is_hurried) && Instant::now() < due {
                state = self.wait(state, due.saturating_duration_since(Instant::now()));
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    fn describe(&self, failure: Failure, has_opened: bool, is_final: bool) -> String {
        let Destination { address, token_place, is_lossless, .. } = &self.destination;
        let what = match failure {
            Failure::Refused(Refusal { reason: Reason::Token, .. }) => format!(
                "the analyzer at {address} refused the token in {token_place}; give the job that \
                 of `nonius serve`"
            ),
            Failure::Refused(Refusal { text, .. }) => {
                let text = text.replace(char::is_control, " ");
                format!("the analyzer at {address} refused the stream: {text}")
            }
            Failure::Link(_) | Failure::Foreign if has_opened => {
                format!("the connection to the analyzer at {address} was lost")
            }
            Failure::Link(cause) if cause.kind() != ErrorKind::UnexpectedEof => format!(
                "cannot reach an analyzer at {address}: {cause}; start one there with `nonius \
                 serve`, and --listen if it is on another host"
            ),
            Failure::Link(_) | Failure::Foreign => {
                format!("what listens at {address} is no analyzer; check the port")
            }
        };
        let then = match (is_final, is_lossless) {
            (true, _) => "The program goes on, and nothing more is streamed".to_owned(),
            (_, false) => "The program goes on, and Nonius keeps trying".to_owned(),
            (_, true) => format!("Nonius waits for it for up to {} s", ABSENCE.as_secs()),
        };
        format!("{what}. {then}")
    }

    fn connect(&self) -> io::Result<TcpStream> {
        let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
        for address in self.destination.address.to_socket_addrs()? {
            outcome =
                outcome.or_else(|_: io::Error| TcpStream::connect_timeout(&address, CONNECTING));
        }
        let socket = outcome?;
        // The kernel may pick the very port that is called, if nothing listens there.
        if socket.local_addr()? == socket.peer_addr()? {
            return Err(ErrorKind::ConnectionRefused.into());
        }
        socket.set_nodelay(true)?;
        let _ = rustix::net::sockopt::set_tcp_user_timeout(&socket, UNACKNOWLEDGED_MS);
        Ok(socket)
    }

    /// One connection, which succeeds if it sees the stream closed.
    fn converse(&self, opening: &[u8], has_opened: &mut bool) -> Result<(), Failure> {
        let socket = self.connect()?;
        let (mut input, mut out) = (BufReader::new(&socket), &socket);
        self.greet(&socket, &mut input)?;
        let (mut alignment, began) = (Alignment::default(), Instant::now());
        for left in (0..FIRST_PINGS.0).rev() {
            out.write_all(&Request::Ping(monotonic_ns()).frame())?;
            let Reply::Pong(sent, theirs) = reply(&mut input)? else {
                return Err(Failure::Foreign);
            };
            let offset = alignment.add(sent, theirs, monotonic_ns());
            if left == 0 || began.elapsed() > FIRST_PINGS.1 {
                out.write_all(&[&Request::Clock(offset).frame(), opening].concat())?;
                break;
            }
        }
        let Reply::Progress(progress) = reply(&mut input)? else { return Err(Failure::Foreign) };
        *has_opened = true;
        self.update(|state| {
            state.outbox.rewind(progress);
            state.tallies.iter_mut().for_each(|(_, is_sent)| *is_sent = false);
            (state.save, state.close) =
                (state.save.min(Step::Wanted), state.close.min(Step::Wanted));
            (state.is_connected, state.is_absent, state.offset) = (true, false, None);
            state.last_heard = Some(Instant::now());
        });
        thread::scope(|scope| {
            // What the reader meets next tells why a write failed.
            thread::Builder::new().spawn_scoped(scope, || self.write(&socket))?;
            let outcome = self.listen(&mut input, alignment);
            self.update(|state| state.is_connected = false);
            let _ = socket.shutdown(Shutdown::Both);
            outcome
        })
    }

    fn greet(&self, mut socket: &TcpStream, input: &mut impl Read) -> Result<(), Failure> {
        let Destination { ref address, ref token, share, .. } = self.destination;
        let (token, events_version) = (token.reveal().to_owned(), crate::VERSION);
        let hello = Request::Hello(Hello { token, events_version, share });
        socket.write_all(&[preamble(), hello.frame()].concat())?;
        socket.set_read_timeout(Some(CONNECTING))?;
        if socket.peek(&mut [0]).is_err_and(|cause| cause.kind() == ErrorKind::WouldBlock) {
            self.explain(&format!("the analyzer at {address} does not answer; is it stopped?"));
        }
        socket.set_read_timeout(None)?;
        let mut theirs = [0; PREAMBLE_BYTES];
        input.read_exact(&mut theirs)?;
        version_in(&theirs).ok_or(Failure::Foreign)?;
        (reply(input)? == Reply::Welcome).then_some(()).ok_or(Failure::Foreign)
    }

    fn listen(&self, input: &mut impl Read, mut alignment: Alignment) -> Result<(), Failure> {
        loop {
            let (reply, now_ns) = (reply(input)?, monotonic_ns());
            let is_last = reply == Reply::Closed;
            self.update(|state| {
                state.last_heard = Some(Instant::now());
                match reply {
                    Reply::Pong(sent, theirs) => {
                        state.offset = Some(alignment.add(sent, theirs, now_ns));
                    }
                    Reply::Progress(progress) => state.outbox.heard(progress),
                    Reply::Taken(progress) => state.outbox.taken(progress),
                    Reply::Saved(progress) => {
                        state.outbox.heard(progress);
                        state.save = Step::Answered;
                    }
                    Reply::Closed => state.close = Step::Answered,
                    Reply::Welcome | Reply::Refused(_) => {}
                }
            });
            if is_last {
                return Ok(());
            }
        }
    }

    fn write(&self, mut out: &TcpStream) -> io::Result<()> {
        let (mut ping_due, mut state) = (Instant::now() + PING, self.state());
        while state.is_connected {
            let is_ping_due = ping_due <= Instant::now();
            let clock = state.offset.take().map(|offset| Request::Clock(offset).frame());
            let packs: Vec<_> = std::iter::from_fn(|| state.outbox.next()).collect();
            let tallies = state.tallies.as_mut().and_then(|(snapshot, is_sent)| {
                (!std::mem::replace(is_sent, true)).then(|| snapshot.clone())
            });
            let ending = state.take_ending();
            if !is_ping_due
                && packs.is_empty()
                && tallies.is_none()
                && clock.is_none()
                && ending.is_none()
            {
                state = self.wait(state, ping_due.saturating_duration_since(Instant::now()));
                continue;
            }
            drop(state);
            if is_ping_due {
                out.write_all(&Request::Ping(monotonic_ns()).frame())?;
                ping_due = Instant::now() + PING;
            }
            packs.iter().try_for_each(|frame| out.write_all(frame))?;
            let tallies = tallies.iter().flat_map(|snapshot| frames_of_tallies(snapshot));
            clock.into_iter().chain(tallies).chain(ending).try_for_each(|it| out.write_all(&it))?;
            state = self.state();
        }
        Ok(())
    }
}

impl State {
    /// The request that is to follow the last pack, once that is on its way.
    fn take_ending(&mut self) -> Option<Vec<u8>> {
        if self.outbox.has_waiting() {
            None
        } else if self.close == Step::Wanted {
            self.close = Step::Sent;
            Some(self.closing.clone())
        } else if self.save == Step::Wanted && self.close == Step::Unwanted {
            self.save = Step::Sent;
            Some(Request::Save.frame())
        } else {
            None
        }
    }
}

fn reply(input: &mut impl Read) -> Result<Reply, Failure> {
    match Frame::read(input, MOST_REPLY_BYTES, &mut Vec::new()) {
        Ok(Frame::Message(Reply::Refused(refusal))) => Err(Failure::Refused(refusal)),
        Ok(Frame::Message(reply)) => Ok(reply),
        Err(Unreadable::Link(cause)) => Err(Failure::Link(cause)),
        Ok(_) | Err(Unreadable::Bad(_)) => Err(Failure::Foreign),
    }
}
