//! A stream over TCP, from a collector to an analyzer.
//!
//! Each side starts with a [`preamble`] and goes on in frames. The collector leads, and the
//! analyzer only answers: see [`Request`] for the order.

mod address;
mod clock;
mod link;
mod message;
mod outbox;
mod sender;
mod token;

pub use address::{Address, BadAddress, DEFAULT_PORT};
pub use clock::{Offset, monotonic_ns};
pub use message::{Frame, Hello, Progress, Reason, Refusal, Reply, Request, Unreadable};
pub use message::{MAGIC, PREAMBLE_BYTES, frame_bytes, frames_of_tallies, preamble, version_in};
pub use sender::{Destination, StreamSender};
pub use token::{TOKEN_VARIABLE, Token, TokenError};

/// Of the protocol. The preamble and the refusal are the same in all versions.
pub const VERSION: u32 = 1;
/// The most bytes in a payload.
pub const MOST_FRAME_BYTES: usize = 16 << 20;
/// Likewise for a hello, which is read before its sender is trusted.
pub const MOST_HELLO_BYTES: usize = 1 << 10;
/// The most bytes in all the pieces of one snapshot of the tallies.
pub const MOST_TALLY_BYTES: usize = 64 << 20;
