//! The one table of events.

use crate::Cell;
use crate::tally::Family::{self, *};
use crate::tally::Field::{self, *};
use core::ops::BitOr;

/// The work that wrappers are to do. Each kind is paid for only while an event needs it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs(pub u32);

impl Needs {
    /// How many kinds there are, from the lowest bit up.
    pub const KINDS: usize = 6;
    /// Any event.
    pub const COUNTS: Self = Self(1);
    pub(crate) const TIMES: Self = Self(2);
    pub(crate) const READINESS: Self = Self(4);
    pub(crate) const SOCKETS: Self = Self(8);
    pub(crate) const STRIDES: Self = Self(16);
    pub(crate) const OPEN_FILES: Self = Self(32);

    #[inline(always)]
    pub(crate) fn has(self, kind: Self) -> bool {
        self.0 & kind.0 != 0
    }
}

impl BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// How an event is made from a tally.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// It is this cell.
    Sum(Cell),
    /// It is this cell's nanoseconds, in whole microseconds.
    Microseconds(Cell),
    /// It is the first cell divided by the second, rounded down, or 0 if there was no call.
    Mean(Cell, Cell),
    /// It is not in the tally, but in [`opened`](crate::opened).
    OpenFiles,
}

/// One event of the component.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Event {
    pub name: &'static str,
    pub description: &'static str,
    pub unit: &'static str,
    pub value: Value,
    pub needs: Needs,
}

impl Event {
    /// The event called `name`, in any letter case.
    pub fn named(name: &str) -> Option<&'static Self> {
        let is_old_name = name.eq_ignore_ascii_case("SEEK_ABS_BLOCK_SIZE");
        let name = if is_old_name { "SEEK_ABS_STRIDE_SIZE" } else { name };
        EVENTS.iter().find(|event| event.name.eq_ignore_ascii_case(name))
    }

    const fn new(
        name: &'static str,
        value: Value,
        needs: Needs,
        description: &'static str,
    ) -> Self {
        let (unit, timed) = match value {
            Value::Microseconds(_) => ("us", Needs::TIMES.0),
            Value::Mean(..) => ("bytes", 0),
            Value::Sum(_) | Value::OpenFiles => ("", 0),
        };
        Self { name, description, unit, value, needs: Needs(Needs::COUNTS.0 | needs.0 | timed) }
    }

    const fn of(
        name: &'static str,
        family: Family,
        field: Field,
        description: &'static str,
    ) -> Self {
        let cell = Cell::of(family, field);
        let value = match field {
            Nanoseconds => Value::Microseconds(cell),
            Asked => Value::Mean(cell, Cell::of(family, Sized)),
            _ => Value::Sum(cell),
        };
        let readiness = if matches!(field, WouldBlock) { Needs::READINESS.0 } else { 0 };
        let sockets = if matches!(family, SocketRead | SocketWrite) { Needs::SOCKETS.0 } else { 0 };
        let event = Self::new(name, value, Needs(readiness | sockets), description);
        if matches!(field, Bytes) { Self { unit: "bytes", ..event } } else { event }
    }
}

/// The first 45 are in PAPI's order.
#[rustfmt::skip]
pub static EVENTS: [Event; 53] = [
    Event::of("READ_BYTES", Read, Bytes, "Bytes that reads returned"),
    Event::of("READ_CALLS", Read, Calls, "Reads, whatever their result"),
    Event::of("READ_ERR", Read, Errors, "Reads that failed"),
    Event::of("READ_INTERRUPTED", Read, Interrupted, "Reads that a signal ended"),
    Event::of("READ_WOULD_BLOCK", Read, WouldBlock, "Reads of a descriptor that was not ready"),
    Event::of("READ_SHORT", Read, Short, "Reads that returned some bytes, but fewer than asked"),
    Event::of("READ_EOF", Read, Ends, "Reads at the end of the file"),
    Event::of("READ_BLOCK_SIZE", Read, Asked, "Mean size asked of the reads that returned data"),
    Event::of("READ_USEC", Read, Nanoseconds, "Time in reads"),
    Event::of("WRITE_BYTES", Write, Bytes, "Bytes that writes took"),
    Event::of("WRITE_CALLS", Write, Calls, "Writes, whatever their result"),
    Event::of("WRITE_ERR", Write, Errors, "Writes that failed"),
    Event::of("WRITE_SHORT", Write, Short, "Writes that took fewer bytes than asked"),
    Event::of("WRITE_INTERRUPTED", Write, Interrupted, "Writes that a signal ended"),
    Event::of("WRITE_WOULD_BLOCK", Write, WouldBlock, "Writes to a descriptor that was not ready"),
    Event::of("WRITE_BLOCK_SIZE", Write, Asked, "Mean size asked of the writes that succeeded"),
    Event::of("WRITE_USEC", Write, Nanoseconds, "Time in writes"),
    Event::new("OPEN_CALLS", Value::Sum(Cell::OPENS), Needs::COUNTS, "Opens, whatever their result"),
    Event::new("OPEN_ERR", Value::Sum(Cell::FAILED_OPENS), Needs::COUNTS, "Opens that failed"),
    Event::new("OPEN_FDS", Value::OpenFiles, Needs::OPEN_FILES, "Files opened since the start and not yet closed"),
    Event::new("SELECT_USEC", Value::Microseconds(Cell::WAIT_NS), Needs::COUNTS, "Time in select, poll and epoll"),
    Event::of("RECV_BYTES", Receive, Bytes, "Bytes that recv and its kin returned"),
    Event::of("RECV_CALLS", Receive, Calls, "Receives, whatever their result"),
    Event::of("RECV_ERR", Receive, Errors, "Receives that failed"),
    Event::of("RECV_INTERRUPTED", Receive, Interrupted, "Receives that a signal ended"),
    Event::of("RECV_WOULD_BLOCK", Receive, WouldBlock, "Receives on a socket that was not ready"),
    Event::of("RECV_SHORT", Receive, Short, "Receives that returned some bytes, but fewer than asked"),
    Event::of("RECV_EOF", Receive, Ends, "Receives that returned nothing, as at the end of a connection"),
    Event::of("RECV_BLOCK_SIZE", Receive, Asked, "Mean size asked of the receives that returned data"),
    Event::of("RECV_USEC", Receive, Nanoseconds, "Time in receives"),
    Event::of("SOCK_READ_BYTES", SocketRead, Bytes, "The part of READ_BYTES from sockets"),
    Event::of("SOCK_READ_CALLS", SocketRead, Calls, "The part of READ_CALLS on sockets"),
    Event::of("SOCK_READ_ERR", SocketRead, Errors, "The part of READ_ERR on sockets"),
    Event::of("SOCK_READ_SHORT", SocketRead, Short, "The part of READ_SHORT on sockets"),
    Event::of("SOCK_READ_WOULD_BLOCK", SocketRead, WouldBlock, "The part of READ_WOULD_BLOCK on sockets"),
    Event::of("SOCK_READ_USEC", SocketRead, Nanoseconds, "The part of READ_USEC on sockets"),
    Event::of("SOCK_WRITE_BYTES", SocketWrite, Bytes, "The part of WRITE_BYTES to sockets"),
    Event::of("SOCK_WRITE_CALLS", SocketWrite, Calls, "The part of WRITE_CALLS on sockets"),
    Event::of("SOCK_WRITE_ERR", SocketWrite, Errors, "The part of WRITE_ERR on sockets"),
    Event::of("SOCK_WRITE_SHORT", SocketWrite, Short, "The part of WRITE_SHORT on sockets"),
    Event::of("SOCK_WRITE_WOULD_BLOCK", SocketWrite, WouldBlock, "The part of WRITE_WOULD_BLOCK on sockets"),
    Event::of("SOCK_WRITE_USEC", SocketWrite, Nanoseconds, "The part of WRITE_USEC on sockets"),
    Event::new("SEEK_CALLS", Value::Sum(Cell::SEEKS), Needs::COUNTS, "Seeks, whatever their result"),
    Event::new("SEEK_ABS_STRIDE_SIZE", Value::Mean(Cell::STRIDE_BYTES, Cell::STRIDES), Needs::STRIDES, "Mean distance that a seek moved"),
    Event::new("SEEK_USEC", Value::Microseconds(Cell::SEEK_NS), Needs::COUNTS, "Time in seeks"),
    Event::of("SEND_BYTES", Send, Bytes, "Bytes that send and its kin took"),
    Event::of("SEND_CALLS", Send, Calls, "Sends, whatever their result"),
    Event::of("SEND_ERR", Send, Errors, "Sends that failed"),
    Event::of("SEND_INTERRUPTED", Send, Interrupted, "Sends that a signal ended"),
    Event::of("SEND_WOULD_BLOCK", Send, WouldBlock, "Sends on a socket that was not ready"),
    Event::of("SEND_SHORT", Send, Short, "Sends that took fewer bytes than asked"),
    Event::of("SEND_BLOCK_SIZE", Send, Asked, "Mean size asked of the sends that succeeded"),
    Event::of("SEND_USEC", Send, Nanoseconds, "Time in sends"),
];
