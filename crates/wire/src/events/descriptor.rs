//! What opens and closes a stream.

use super::numbers::{Malformed, Reader, Writer, numbered};
use alloc::string::String;
use alloc::vec::Vec;

numbered! {
    /// What the events of a stream come from.
    Source {
        #[default]
        Unknown "unknown",
        /// All that one collector sees on its host.
        Node "node",
        /// One rank, with the processes that it starts.
        Process "process",
        VirtualCpu "VCPU",
        Task "task",
        Thread "thread",
    }
}

numbered! {
    /// Which end of its stream a descriptor is.
    Edge {
        #[default]
        Open "open",
        Close "close",
    }
}

/// The first or last word of a stream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Descriptor {
    pub edge: Edge,
    pub source: Source,
    pub locus: JobLocus,
    /// How many events the stream has had so far, those that were lost on the way included.
    pub events: u64,
}

/// The job and the host of a stream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JobLocus {
    /// The same in all streams of one run.
    pub job: u64,
    /// Tells this stream from the job's others, and stays the same over a new connection.
    pub stream: u64,
    /// How many streams the job has, if that is known.
    pub streams: Option<u32>,
    /// The rank that the collector runs around, if it runs around one.
    pub rank: Option<u32>,
    /// The command.
    pub command: Vec<Vec<u8>>,
    /// The host's name.
    pub host: String,
    /// What the times of events are read on.
    pub clock: HostClock,
    /// When the command started, on that clock.
    pub start_ns: u64,
}

/// A host's `CLOCK_MONOTONIC`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HostClock {
    /// Streams with the same id read the very same clock.
    pub id: u64,
    /// What to add to a reading for the time since the Unix epoch, as the host believes.
    pub unix_offset_ns: i64,
    /// How far off that may be, by the kernel's account. `None` if nothing synchronises it.
    pub error_ns: Option<u64>,
}

impl Descriptor {
    /// Appends its bytes to `out`.
    pub fn encode(&self, out: &mut Vec<u8>) {
        let (JobLocus { job, stream, streams, rank, command, host, clock, start_ns }, mut out) =
            (&self.locus, Writer(out));
        out.numbers([self.edge as u64, self.source as u64, self.events, *job, *stream]);
        out.optional(*streams);
        out.optional(*rank);
        out.list(command, |out, word| out.bytes(word));
        out.bytes(host.as_bytes());
        out.number(clock.id);
        out.signed(clock.unix_offset_ns);
        out.optional(clock.error_ns);
        out.number(*start_ns);
    }

    /// Ignores what follows the fields that it knows.
    pub fn decode(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut input = Reader(bytes);
        let (edge, source) = (Edge::numbered(input.number()?)?, Source::numbered(input.number()?)?);
        let events = input.number()?;
        let locus = JobLocus {
            job: input.number()?,
            stream: input.number()?,
            streams: input.optional()?,
            rank: input.optional()?,
            command: input.list(1 << 20, |input| Ok(input.bytes()?.to_vec()))?,
            host: input.text()?,
            clock: HostClock {
                id: input.number()?,
                unix_offset_ns: input.signed()?,
                error_ns: input.optional()?,
            },
            start_ns: input.number()?,
        };
        Ok(Self { edge, source, locus, events })
    }
}
