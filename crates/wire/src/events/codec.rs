//! A pack as bytes. Like fields lie together in columns, where a compressor finds their patterns.

use super::numbers::{Malformed, Reader, Writer, with_sign};
use super::{Communicator, Event, Pack, PackLocus, Role, Subject, Transfer};
use super::{PACK_EVENTS, PACK_TRANSFERS};
use alloc::vec;
use alloc::vec::Vec;

/// Below an event's subject: which of its rarer fields follow.
const HAS_BYTES: u64 = 1;
const HAS_TRANSFERS: u64 = 2;
const HAS_CALLS: u64 = 4;
const EVENT_FLAGS: u32 = 3;

/// Below a transfer's role.
const HAS_SEQUENCE: u64 = 1;
const HAS_ALL_TIME: u64 = 2;
const TRANSFER_FLAGS: u32 = 2;
/// Those that every transfer has.
const ENVELOPE_NUMBERS: usize = 6;

const MOST_SUBJECTS: usize = 16 * PACK_EVENTS;
/// A longer path is always written out, so that a small pack cannot stand for a huge one.
const MOST_REPEATED_BYTES: usize = 255;
const MOST_RANKS: usize = 1 << 24;

impl Pack {
    /// Appends its bytes to `out`.
    pub fn encode(&self, out: &mut Vec<u8>) {
        let (PackLocus { process, thread, pid, tid, rank, world }, mut out) =
            (self.locus, Writer(out));
        out.numbers([self.first_event, process, thread, pid.into(), tid.into(), world.into()]);
        out.optional(rank);
        let mut last_path = Vec::new();
        out.list(&self.subjects, |out, subject| put_subject(out, subject, &mut last_path));
        out.number(self.events.len() as u64);

        let mut columns: [_; 6] =
            core::array::from_fn(|_| Vec::with_capacity(2 * self.events.len()));
        let [mut heads, mut ends, mut durations, mut sizes, mut envelopes, mut shares] =
            columns.each_mut().map(Writer);
        let (mut last_end, mut last_communicator) = (0u64, Communicator::default());
        let mut sequences = vec![0u32; self.subjects.len()];
        for (event, transfers) in self.iter() {
            let flags = HAS_BYTES * u64::from(event.bytes != 0)
                + HAS_TRANSFERS * u64::from(!transfers.is_empty())
                + HAS_CALLS * u64::from(event.calls != 1);
            heads.number(u64::from(event.subject) << EVENT_FLAGS | flags);
            ends.signed(event.end_ns().wrapping_sub(last_end) as i64);
            durations.number(event.duration_ns);
            last_end = event.end_ns();
            if flags & HAS_BYTES != 0 {
                sizes.number(event.bytes);
            }
            if flags & HAS_CALLS != 0 {
                heads.number(event.calls.into());
            }
            if flags & HAS_TRANSFERS != 0 {
                heads.number(transfers.len() as u64);
            }
            for transfer in transfers {
                let flags = HAS_SEQUENCE * u64::from(transfer.sequence.is_some())
                    + HAS_ALL_TIME * u64::from(transfer.ns == event.duration_ns);
                envelopes.number((transfer.role as u64) << TRANSFER_FLAGS | flags);
                envelopes.number(transfer.subject.into());
                envelopes.optional(transfer.peer);
                envelopes.signed(transfer.tag.into());
                envelopes.number(transfer.communicator.id ^ last_communicator.id);
                envelopes.number((transfer.communicator.size ^ last_communicator.size).into());
                last_communicator = transfer.communicator;
                if let Some(sequence) = transfer.sequence {
                    let last = sequences.get_mut(transfer.subject as usize);
                    let last = last.map_or(0, |last| core::mem::replace(last, sequence));
                    envelopes.signed((sequence.wrapping_sub(last) as i32).into());
                }
                sizes.number(transfer.bytes);
                if flags & HAS_ALL_TIME == 0 {
                    shares.number(transfer.ns);
                }
            }
        }
        columns.iter().for_each(|column| out.bytes(column));
    }

    /// Becomes the pack that `bytes` hold, in the room that it has. After an error it is empty.
    pub fn decode(&mut self, bytes: &[u8]) -> Result<(), Malformed> {
        self.fill(Reader(bytes)).inspect_err(|_| self.clear())
    }

    fn fill(&mut self, mut input: Reader) -> Result<(), Malformed> {
        self.first_event = input.number()?;
        self.locus = PackLocus {
            process: input.number()?,
            thread: input.number()?,
            pid: input.small()?,
            tid: input.small()?,
            world: input.small()?,
            rank: input.optional()?,
        };
        let mut last_path = Vec::new();
        self.subjects = input.list(MOST_SUBJECTS, |input| take_subject(input, &mut last_path))?;
        let count = input.count(PACK_EVENTS)?;
        let mut column = || input.bytes().map(Reader);
        let [heads, ends, durations, sizes, envelopes, shares] =
            [column()?, column()?, column()?, column()?, column()?, column()?];
        // In one loop, the six readers would not fit in registers. These set every field.
        let transfers = self.take_heads(count, heads)?;
        self.take_times(ends, durations)?;
        self.take_envelopes(transfers, envelopes)?;
        self.take_amounts(sizes, shares)
    }

    /// Returns the number of transfers. An event's `bytes` say only whether it has some.
    #[inline(never)]
    fn take_heads(&mut self, count: usize, mut heads: Reader) -> Result<usize, Malformed> {
        let (subjects, mut all_transfers) = (self.subjects.len(), 0);
        self.events.resize(count, Event::default());
        for event in &mut self.events {
            let head = heads.small()?;
            let (subject, flags) = (head >> EVENT_FLAGS, u64::from(head));
            if subject as usize >= subjects {
                return Err(Malformed);
            }
            (event.subject, event.bytes) = (subject, flags & HAS_BYTES);
            event.calls = if flags & HAS_CALLS != 0 { heads.small()? } else { 1 };
            let transfers = match flags & HAS_TRANSFERS {
                0 => 0,
                _ => heads.count(PACK_TRANSFERS - all_transfers)?,
            };
            all_transfers += transfers;
            event.transfers = transfers as u32;
        }
        Ok(all_transfers)
    }

    #[inline(never)]
    fn take_times(&mut self, mut ends: Reader, mut durations: Reader) -> Result<(), Malformed> {
        let mut end = 0u64;
        for event in &mut self.events {
            end = end.wrapping_add(with_sign(ends.amount()?) as u64);
            event.duration_ns = durations.amount()?;
            event.time_ns = end.checked_sub(event.duration_ns).ok_or(Malformed)?;
        }
        Ok(())
    }

    /// A transfer's `ns` say only whether it has all of its event's time.
    #[inline(never)]
    fn take_envelopes(&mut self, count: usize, mut envelopes: Reader) -> Result<(), Malformed> {
        // Room is taken only for what can be there.
        if count > envelopes.0.len() / ENVELOPE_NUMBERS {
            return Err(Malformed);
        }
        let mut last = Transfer::default();
        let mut sequences = vec![0u32; self.subjects.len()];
        self.transfers.resize(count, last);
        for transfer in &mut self.transfers {
            // Each arm has its own copy, and the first needs no checks of range.
            last = match envelopes.single_bytes() {
                Some(numbers) => envelope(numbers.map(u64::from), last.communicator)?,
                None => envelope(envelopes.numbers()?, last.communicator)?,
            };
            let sequence = sequences.get_mut(last.subject as usize).ok_or(Malformed)?;
            if let Some(own) = &mut last.sequence {
                *own = sequence.wrapping_add(envelopes.signed()? as u32);
                *sequence = *own;
            }
            *transfer = last;
        }
        Ok(())
    }

    #[inline(never)]
    fn take_amounts(&mut self, mut sizes: Reader, mut shares: Reader) -> Result<(), Malformed> {
        let mut transfers = self.transfers.iter_mut();
        for event in &mut self.events {
            if event.bytes != 0 {
                event.bytes = sizes.amount()?;
            }
            for transfer in transfers.by_ref().take(event.transfers as usize) {
                transfer.bytes = sizes.amount()?;
                transfer.ns = if transfer.ns != 0 { event.duration_ns } else { shares.amount()? };
            }
        }
        Ok(())
    }
}

/// A transfer whose amounts, and whose sequence if it has one, are yet to be read.
#[inline(always)]
fn envelope(numbers: [u64; ENVELOPE_NUMBERS], last: Communicator) -> Result<Transfer, Malformed> {
    let [flags, subject, peer, tag, id, size] = numbers;
    let small = |number| u32::try_from(number).map_err(|_| Malformed);
    Ok(Transfer {
        role: Role::numbered(flags >> TRANSFER_FLAGS)?,
        subject: small(subject)?,
        peer: peer.checked_sub(1).map(small).transpose()?,
        tag: with_sign(tag) as i32,
        communicator: Communicator { id: last.id ^ id, size: last.size ^ small(size)? },
        sequence: (flags & HAS_SEQUENCE != 0).then_some(0),
        bytes: 0,
        ns: flags & HAS_ALL_TIME,
    })
}

/// Its kind, which form of that kind it is, and its fields.
fn put_subject(out: &mut Writer, subject: &Subject, last_path: &mut Vec<u8>) {
    let is_second_form = match subject {
        Subject::Posix { path, .. } => path == last_path && path.len() <= MOST_REPEATED_BYTES,
        _ => {
            matches!(subject, Subject::Members { .. } | Subject::Leave { .. } | Subject::Cpu { .. })
        }
    };
    out.numbers([subject.kind() as u64, is_second_form.into()]);
    match subject {
        Subject::None => {}
        Subject::Fact { key, value } => [key.as_bytes(), value].iter().for_each(|it| out.bytes(it)),
        Subject::Members { communicator, ranks, remote } => {
            out.number(*communicator);
            for group in [ranks, remote] {
                let mut last = 0;
                out.list(group, |out, &rank| {
                    out.signed(i64::from(rank) - core::mem::replace(&mut last, rank.into()));
                });
            }
        }
        Subject::Mpi { function, site } => {
            out.bytes(function.as_bytes());
            out.number(*site);
        }
        Subject::Posix { operation, path, errno, site } => {
            out.bytes(operation.as_bytes());
            if !is_second_form {
                out.bytes(path);
                last_path.clone_from(path);
            }
            out.numbers([(*errno).into(), *site]);
        }
        Subject::Enter { name, site } | Subject::Leave { name, site } => {
            out.bytes(name);
            out.number(*site);
        }
        Subject::Module { path, build_id, start, end } => {
            out.bytes(path);
            out.bytes(build_id);
            out.numbers([*start, *end]);
        }
        Subject::Cpu { cpu } => out.number((*cpu).into()),
    }
}

fn take_subject(input: &mut Reader, last_path: &mut Vec<u8>) -> Result<Subject, Malformed> {
    use super::Kind::*;
    let bytes = |input: &mut Reader| input.bytes().map(<[u8]>::to_vec);
    Ok(match (super::Kind::numbered(input.number()?)?, input.number()?) {
        (None, 0) => Subject::None,
        (Metadata, 0) => Subject::Fact { key: input.text()?, value: bytes(input)? },
        (Metadata, 1) => Subject::Members {
            communicator: input.number()?,
            ranks: take_ranks(input)?,
            remote: take_ranks(input)?,
        },
        (Mpi, 0) => Subject::Mpi { function: input.text()?, site: input.number()? },
        (Posix, form @ (0 | 1)) => Subject::Posix {
            operation: input.text()?,
            path: match form {
                0 => bytes(input).inspect(|path| last_path.clone_from(path))?,
                _ if last_path.len() <= MOST_REPEATED_BYTES => last_path.clone(),
                _ => return Err(Malformed),
            },
            errno: input.small()?,
            site: input.number()?,
        },
        (Region, 0) => Subject::Enter { name: bytes(input)?, site: input.number()? },
        (Region, 1) => Subject::Leave { name: bytes(input)?, site: input.number()? },
        (Map, 0) => Subject::Module {
            path: bytes(input)?,
            build_id: bytes(input)?,
            start: input.number()?,
            end: input.number()?,
        },
        (Map, 1) => Subject::Cpu { cpu: input.small()? },
        _ => return Err(Malformed),
    })
}

fn take_ranks(input: &mut Reader) -> Result<Vec<u32>, Malformed> {
    let mut rank = 0u32;
    input.list(MOST_RANKS, |input| {
        rank = rank.wrapping_add(input.signed()? as u32);
        Ok(rank)
    })
}
