//! Where callers show the token. Until one has, it gets a few kilobytes and seconds, and no thread.

use crate::limits::Quota;
use crate::{Shared, http, spawn, stream};
use nonius_trace::net::{self, Frame, Hello, Reason, Refusal, Reply, Request, Unreadable};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::collections::VecDeque;
use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Browsers send the cookies of all servers on a host.
const MOST_GREETING_BYTES: usize = 16 << 10;
/// A crowd is let in by turns, so that each caller is heard before it can be displaced.
const TURNS: usize = 8;
/// Want of descriptors leaves the listener ready, and must not make this spin.
const NAP: Duration = Duration::from_millis(20);

struct Stranger {
    socket: TcpStream,
    said: Vec<u8>,
    since: Instant,
}

enum Wish {
    Stream(Hello),
    Page(http::Request),
}

/// Returns when the listener is shut down.
pub fn keep(listener: &TcpListener, shared: &Arc<Shared>) {
    let limits = shared.settings.limits;
    let mut strangers = VecDeque::<Stranger>::new();
    loop {
        let left = |it: &Stranger| limits.greeting.saturating_sub(it.since.elapsed());
        let timeout = strangers.front().and_then(|it| Timespec::try_from(left(it)).ok());
        let sockets = strangers.iter().map(|it| PollFd::new(&it.socket, PollFlags::IN));
        let mut polled: Vec<_> = sockets.chain([PollFd::new(listener, PollFlags::IN)]).collect();
        if poll(&mut polled, timeout.as_ref()).is_err() {
            std::thread::sleep(NAP);
            continue;
        }
        let ready: Vec<_> = polled.iter().map(|it| !it.revents().is_empty()).collect();
        for (stranger, is_ready) in std::mem::take(&mut strangers).into_iter().zip(ready) {
            match if is_ready { stranger.hear(shared) } else { Some(stranger) } {
                Some(stranger) if left(&stranger).is_zero() => stranger.dismiss(shared),
                other => strangers.extend(other),
            }
        }
        for _ in 0..limits.strangers.div_ceil(TURNS) {
            match listener.accept() {
                Ok((socket, _)) if socket.set_nonblocking(true).is_ok() => {
                    if strangers.len() >= limits.strangers {
                        strangers.pop_front().into_iter().for_each(|it| it.dismiss(shared));
                    }
                    strangers.push_back(Stranger {
                        socket,
                        said: Vec::new(),
                        since: Instant::now(),
                    });
                }
                Err(cause) if cause.kind() == ErrorKind::InvalidInput => return,
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => break,
                _ => {
                    std::thread::sleep(NAP);
                    break;
                }
            }
        }
    }
}

impl Stranger {
    fn is_stream(&self) -> bool {
        self.said.first() == net::MAGIC.first()
    }

    /// Takes what it has sent, and returns it if more must come.
    fn hear(mut self, shared: &Arc<Shared>) -> Option<Self> {
        let (room, before) = (MOST_GREETING_BYTES - self.said.len(), self.said.len());
        let read = (&self.socket).take(room as u64).read_to_end(&mut self.said);
        let may_say_more = read.is_err_and(|cause| cause.kind() == ErrorKind::WouldBlock);
        if self.said.len() == before {
            return may_say_more.then_some(self);
        }
        let token = &shared.settings.token;
        let wish = match self.is_stream() {
            true => hello_in(&self.said, token).map(|it| it.map(Wish::Stream)),
            false => http::Request::in_head(&self.said, token).map(|it| it.map(Wish::Page)),
        };
        match wish {
            Ok(Some(wish)) => self.admit(wish, shared),
            Ok(None) if self.said.len() < MOST_GREETING_BYTES => {
                return may_say_more.then_some(self);
            }
            Ok(None) => self.refuse(Reason::Oversized.saying("the request is too long"), shared),
            Err(refusal) => self.refuse(refusal, shared),
        }
        None
    }

    fn admit(self, wish: Wish, shared: &Arc<Shared>) {
        let (quota, what): (&Quota, _) = match wish {
            Wish::Stream(_) => (&shared.streams, "streams"),
            Wish::Page(_) => (&shared.pages, "requests"),
        };
        let Some(share) = quota.take(1) else {
            let text = format!("it is at its limit of {} {what} at once", quota.used());
            return self.refuse(Reason::Busy.saying(text), shared);
        };
        let (socket, theirs) = (self.socket, shared.clone());
        let started = spawn(what, move || {
            if socket.set_nonblocking(false).and_then(|()| socket.set_nodelay(true)).is_ok() {
                match wish {
                    Wish::Stream(hello) => stream::receive(socket, &hello, &theirs),
                    Wish::Page(request) => request.answer(&socket, &theirs),
                }
            }
            drop(share);
        });
        if let Err(cause) = started {
            shared.log.say(format!("hung up on a caller, for want of a thread: {cause}"));
        }
    }

    /// Browsers open connections that they never use, and are not at fault.
    fn dismiss(self, shared: &Shared) {
        if !self.said.is_empty() {
            self.refuse(Reason::Stalled.saying("the greeting did not come in time"), shared);
        }
    }

    fn refuse(mut self, refusal: Refusal, shared: &Shared) {
        shared.log.refused(&self.socket, &refusal);
        let answer = match self.is_stream() {
            true => [net::preamble(), Reply::Refused(refusal).frame()].concat(),
            false => http::refusal(&refusal),
        };
        // It fits the buffer of a new socket.
        let _ = self.socket.write_all(&answer);
        let _ = self.socket.shutdown(Shutdown::Write);
    }
}

/// `None` if it is not all there yet.
fn hello_in(said: &[u8], token: &net::Token) -> Result<Option<Hello>, Refusal> {
    let Some((preamble, mut frame)) = said.split_at_checked(net::PREAMBLE_BYTES) else {
        return Ok(None);
    };
    let other_version = |what, theirs, ours| {
        Reason::Version.saying(format!(
            "the stream has version {theirs} of {what}, and the analyzer {ours}; use the same \
             Nonius for both"
        ))
    };
    match net::version_in(preamble) {
        Some(net::VERSION) => {}
        Some(theirs) => return Err(other_version("the protocol", theirs, net::VERSION)),
        None => return Err(Reason::Garbled.saying("the preamble is garbled")),
    }
    match Frame::read(&mut frame, net::MOST_HELLO_BYTES, &mut Vec::new()) {
        Ok(Frame::Message(Request::Hello(hello))) if frame.is_empty() => match hello {
            _ if !token.matches(hello.token.as_bytes()) => {
                Err(Reason::Token.saying("the stream's token is not the analyzer's"))
            }
            Hello { events_version: nonius_trace::VERSION, .. } => Ok(Some(hello)),
            _ => Err(other_version("events", hello.events_version, nonius_trace::VERSION)),
        },
        Ok(_) => Err(Reason::Malformed.saying("a stream must say hello, and wait for the answer")),
        Err(Unreadable::Link(_)) => Ok(None),
        Err(Unreadable::Bad(refusal)) => Err(refusal),
    }
}
