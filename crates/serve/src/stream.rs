//! One collector's connection, from its welcome on.

use crate::Shared;
use crate::jobs::Seat;
use crate::limits::Share;
use crate::timed::Timed;
use nonius_trace::Edge;
use nonius_trace::net::{self, Frame, Hello, Offset, Progress, Reason, Refusal};
use nonius_trace::net::{Reply, Request, Unreadable};
use std::io::{self, ErrorKind, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;

struct Connection<'a> {
    socket: Arc<TcpStream>,
    hello: &'a Hello,
    shared: &'a Arc<Shared>,
    /// From the opening descriptor on.
    seat: Option<Seat>,
    /// What was said of the clock before that.
    offset: Option<Offset>,
    /// The pieces so far of a snapshot.
    snapshot: Option<(Vec<u8>, Share)>,
    /// The progress that the collector last heard of.
    told: Progress,
}

/// Why a connection ends early.
enum End {
    Lost(io::Error),
    Refused(Refusal),
}

impl From<Refusal> for End {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

pub fn receive(socket: TcpStream, hello: &Hello, shared: &Arc<Shared>) {
    let (socket, told) = (Arc::new(socket), Progress::default());
    let mut connection =
        Connection { socket, hello, shared, seat: None, offset: None, snapshot: None, told };
    let refusal = match connection.converse() {
        Ok(()) => return,
        Err(_) if shared.jobs.are_ending() => {
            // So that the collector knows which of its events were kept.
            if let Some(progress) = connection.seat.as_ref().map(|seat| seat.save(drop)) {
                let _ = connection.reply(Reply::Progress(progress));
            }
            return;
        }
        Err(End::Refused(refusal)) => refusal,
        Err(End::Lost(cause)) if cause.kind() == ErrorKind::WouldBlock => {
            let seconds = shared.settings.limits.frame.as_secs_f32();
            Reason::Stalled.saying(format!("a frame did not pass in {seconds} s"))
        }
        Err(End::Lost(_)) => return,
    };
    shared.log.refused(&connection.socket, &refusal);
    connection.seat = None;
    let _ = connection.reply(Reply::Refused(refusal));
    let _ = connection.socket.shutdown(Shutdown::Write);
}

impl Connection<'_> {
    fn timed(&self) -> Timed<'_> {
        Timed::new(&self.socket, self.shared.settings.limits.frame)
    }

    /// A collector that has gone may have left more to read, so only its stalling is an error.
    fn reply(&mut self, reply: Reply) -> Result<(), End> {
        if let Reply::Progress(progress) | Reply::Taken(progress) | Reply::Saved(progress) = reply {
            self.told = progress;
        }
        match self.timed().write_all(&reply.frame()) {
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => Err(End::Lost(cause)),
            _ => Ok(()),
        }
    }

    fn heartbeat(&self) -> impl Fn(Progress) {
        |progress| drop(self.timed().write_all(&Reply::Progress(progress).frame()))
    }

    fn converse(&mut self) -> Result<(), End> {
        let welcome = [net::preamble(), Reply::Welcome.frame()].concat();
        self.timed().write_all(&welcome).map_err(End::Lost)?;
        while !self.shared.jobs.are_ending() {
            let mut payload = Vec::new();
            match Frame::read(&mut self.timed(), net::MOST_FRAME_BYTES, &mut payload) {
                Ok(frame) => {
                    if self.take(frame)? {
                        return Ok(());
                    }
                }
                Err(Unreadable::Link(cause)) => return Err(End::Lost(cause)),
                Err(Unreadable::Bad(refusal)) => return Err(refusal.into()),
            }
        }
        Err(End::Lost(ErrorKind::Interrupted.into()))
    }

    /// Returns whether the frame was the last.
    fn take(&mut self, frame: Frame<Request>) -> Result<bool, End> {
        match (frame, &self.seat) {
            (Frame::Message(Request::Ping(theirs)), _) => {
                self.reply(Reply::Pong(theirs, self.shared.unix_ns()))?;
                let progress = self.seat.as_ref().map(Seat::progress);
                if let Some(progress) = progress.filter(|it| *it != self.told) {
                    self.reply(Reply::Progress(progress))?;
                }
            }
            (Frame::Message(Request::Clock(offset)), None) => self.offset = Some(offset),
            (Frame::Message(Request::Clock(offset)), Some(seat)) => seat.align(offset),
            (Frame::Descriptor(opening), None) if opening.edge == Edge::Open => {
                let seat = Seat::take(self.shared, self.hello, &opening, &self.socket)?;
                self.offset.into_iter().for_each(|offset| seat.align(offset));
                let progress = self.seat.insert(seat).progress();
                self.reply(Reply::Progress(progress))?;
            }
            (Frame::Pack(bytes), Some(seat)) => self.reply(Reply::Taken(seat.feed(bytes)?))?,
            (Frame::Tallies { piece, is_last }, Some(_)) => self.gather(piece, is_last)?,
            (Frame::Message(Request::Save), Some(seat)) => {
                self.reply(Reply::Saved(seat.save(self.heartbeat())))?
            }
            (Frame::Descriptor(closing), Some(_)) if closing.edge == Edge::Close => {
                self.seat
                    .take()
                    .into_iter()
                    .for_each(|seat| seat.close(&closing, self.heartbeat()));
                return self.reply(Reply::Closed).map(|()| true);
            }
            _ => return Err(Reason::Malformed.saying("a frame came out of turn").into()),
        }
        Ok(false)
    }

    fn gather(&mut self, piece: &[u8], is_last: bool) -> Result<(), Refusal> {
        let share = self.shared.tally_bytes.take(piece.len());
        let share = share.ok_or_else(|| Reason::Busy.saying("it has no room for more tallies"))?;
        match &mut self.snapshot {
            Some((bytes, _)) if bytes.len() + piece.len() > net::MOST_TALLY_BYTES => {
                let most = net::MOST_TALLY_BYTES;
                return Err(Reason::Oversized.saying(format!("the tallies pass {most} bytes")));
            }
            Some((bytes, held)) => {
                bytes.extend_from_slice(piece);
                held.absorb(share);
            }
            None => self.snapshot = Some((piece.to_vec(), share)),
        }
        match (self.snapshot.take_if(|_| is_last), &self.seat) {
            (Some((bytes, _share)), Some(seat)) => seat.save_tallies(&bytes),
            _ => Ok(()),
        }
    }
}
