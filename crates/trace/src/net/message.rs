//! What the two sides say to each other.

use super::{Offset, VERSION};
use crate::frame;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, Read};

/// No HTTP request starts so, which lets streams and pages share a port.
pub const MAGIC: &[u8; 8] = b"\x89NONIUS\n";
/// The magic and the version.
pub const PREAMBLE_BYTES: usize = 12;

/// The type of a [`Request`] or a [`Reply`], as JSON.
const MESSAGE: u8 = 3;
/// That of a piece of a snapshot that has more.
const TALLIES: u8 = 4;
const LAST_TALLIES: u8 = 5;
const PIECE_BYTES: usize = 1 << 20;
const HEADER_BYTES: usize = 12;

/// What each side sends first.
pub fn preamble() -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes()].concat()
}

/// The version of the preamble that `bytes` start with, if they start with one.
pub fn version_in(bytes: &[u8]) -> Option<u32> {
    bytes.strip_prefix(MAGIC)?.first_chunk().copied().map(u32::from_le_bytes)
}

/// From the collector. A connection has a hello, some pings, a clock and the opening descriptor,
/// which is answered with [`Reply::Progress`]. Then packs, tallies and requests mix until the
/// closing descriptor.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Request {
    Hello(Hello),
    /// With the collector's time. One comes each second, so it also shows that the collector lives.
    Ping(u64),
    /// What the pings have shown. It has no answer.
    Clock(Offset),
    /// Asks for all that was taken to be saved now.
    Save,
}

/// Who is calling.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Hello {
    pub token: String,
    /// That of the model of events.
    pub events_version: u32,
    /// How many of the job's streams go to this analyzer, if that is known.
    pub share: Option<u32>,
}

/// From the analyzer.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Reply {
    Welcome,
    /// The last word of a connection.
    Refused(Refusal),
    /// The ping's time, and the analyzer's.
    Pong(u64, u64),
    /// To an opening descriptor, and now and then.
    Progress(Progress),
    /// To each pack.
    Taken(Progress),
    /// To [`Request::Save`], even if that failed.
    Saved(Progress),
    /// To the closing descriptor.
    Closed,
}

/// How many events of the stream an analyzer has, over all connections.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// In its results.
    pub taken: u64,
    /// In those on its disk.
    pub saved: u64,
}

/// Why an analyzer hangs up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Refusal {
    pub reason: Reason,
    /// For people.
    pub text: String,
}

/// The kinds of refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The token is not the analyzer's.
    Token,
    /// The protocol or the events are of another version.
    Version,
    /// A frame or a snapshot is past its limit.
    Oversized,
    /// A frame fails its checksum.
    Garbled,
    /// A frame did not come in time.
    Stalled,
    /// The analyzer is at a limit, or is ending.
    Busy,
    /// It cannot write its results.
    Storage,
    /// A sound frame makes no sense.
    #[serde(other)]
    Malformed,
}

impl Reason {
    /// Each, with its name.
    pub const ALL: [(Self, &str); 8] = [
        (Self::Token, "token"),
        (Self::Version, "version"),
        (Self::Oversized, "oversized"),
        (Self::Garbled, "garbled"),
        (Self::Stalled, "stalled"),
        (Self::Busy, "busy"),
        (Self::Storage, "storage"),
        (Self::Malformed, "malformed"),
    ];

    /// Whether another try would fare no better.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Token | Self::Version | Self::Oversized | Self::Malformed)
    }

    /// A refusal for this reason.
    pub fn saying(self, text: impl ToString) -> Refusal {
        Refusal { reason: self, text: text.to_string() }
    }
}

fn frame_of(message: &impl Serialize) -> Vec<u8> {
    // Neither memory nor these types can make it fail.
    frame::encode(MESSAGE, |out| drop(serde_json::to_writer(out, message)))
}

impl Request {
    /// Its bytes.
    pub fn frame(&self) -> Vec<u8> {
        frame_of(self)
    }
}

impl Reply {
    /// Its bytes.
    pub fn frame(&self) -> Vec<u8> {
        frame_of(self)
    }
}

/// The pieces in which a snapshot travels.
pub fn frames_of_tallies(snapshot: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let pieces = snapshot.chunks(PIECE_BYTES);
    let count = pieces.len();
    pieces.enumerate().map(move |(index, piece)| {
        let kind = if index + 1 == count { LAST_TALLIES } else { TALLIES };
        frame::encode(kind, |out| out.extend_from_slice(piece))
    })
}

/// The size of the frame that `bytes` start with and that of its payload, as its header claims.
pub fn frame_bytes(bytes: &[u8]) -> Option<(usize, usize)> {
    let (words, _) = bytes.first_chunk::<HEADER_BYTES>()?.as_chunks();
    let word = |index: usize| u32::from_le_bytes(words[index]) as usize;
    Some((HEADER_BYTES + word(1), word(2)))
}

/// A payload, by its type.
#[allow(missing_docs)]
pub enum Frame<'a, M> {
    Descriptor(crate::Descriptor),
    /// Not yet decoded.
    Pack(&'a [u8]),
    Message(M),
    Tallies {
        piece: &'a [u8],
        is_last: bool,
    },
}

/// Why no frame could be had.
#[derive(Debug)]
pub enum Unreadable {
    /// The connection ended, failed or timed out.
    Link(io::Error),
    /// What came is to be refused.
    Bad(Refusal),
}

impl<'a, M: DeserializeOwned> Frame<'a, M> {
    /// Reads the next one into `payload`. One past `most_bytes` is refused by its header.
    pub fn read(
        input: &mut impl Read,
        most_bytes: usize,
        payload: &'a mut Vec<u8>,
    ) -> Result<Self, Unreadable> {
        let bad = |reason: Reason, text: &str| Unreadable::Bad(reason.saying(text));
        let mut header = [0; HEADER_BYTES];
        input.read_exact(&mut header).map_err(Unreadable::Link)?;
        let (_, claimed) = frame_bytes(&header).unwrap_or_default();
        if claimed > most_bytes {
            let text = format!("a frame of {claimed} bytes is past the limit of {most_bytes}");
            return Err(bad(Reason::Oversized, &text));
        }
        let read = frame::read(&mut header.chain(Unending(input)), most_bytes);
        *payload = read
            .map_err(Unreadable::Link)?
            .ok_or_else(|| bad(Reason::Garbled, "a frame is garbled"))?;
        let known = match &payload[..] {
            [frame::DESCRIPTOR, body @ ..] => {
                crate::Descriptor::decode(body).ok().map(Self::Descriptor)
            }
            [frame::PACK, body @ ..] => Some(Self::Pack(body)),
            [MESSAGE, body @ ..] => serde_json::from_slice(body).ok().map(Self::Message),
            [kind @ (TALLIES | LAST_TALLIES), piece @ ..] => {
                Some(Self::Tallies { piece, is_last: *kind == LAST_TALLIES })
            }
            _ => None,
        };
        known.ok_or_else(|| bad(Reason::Malformed, "a frame is of no known form"))
    }
}

/// Makes an end inside a frame an error of the link, which a peer that was killed is guilty of.
struct Unending<R>(R);

impl<R: Read> Read for Unending<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer) {
            Ok(0) if !buffer.is_empty() => Err(io::ErrorKind::UnexpectedEof.into()),
            outcome => outcome,
        }
    }
}
