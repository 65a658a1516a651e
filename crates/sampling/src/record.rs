//! The records that the kernel is asked for, and how they lie in a ring.

use crate::ring::Ring;
use crate::spaces::{MappedFile, Mapping};
use crate::unwind::{Registers, SAMPLED_REGISTERS, Snapshot};
use perf_event_open_sys::bindings::{self as kernel, perf_event_attr};

/// The kernel's own default for `perf_event_max_stack`, above which it refuses the event.
const MOST_CHAINED: usize = 127;

pub enum Record {
    /// The rest is in the snapshot.
    Sample {
        pid: u32,
        tid: u32,
        in_kernel: bool,
    },
    Map {
        pid: u32,
        mapping: Mapping,
    },
    Exec {
        pid: u32,
        program: Vec<u8>,
    },
    /// A new process or, if `pid` is `parent`, thread.
    Start {
        pid: u32,
        tid: u32,
        parent: u32,
    },
    Exit {
        pid: u32,
        tid: u32,
    },
    Lost(u64),
    Throttle,
    Other,
}

pub fn ask_for_records(attr: &mut perf_event_attr, stack_bytes: u32) {
    attr.sample_type = u64::from(
        kernel::PERF_SAMPLE_TID
            | kernel::PERF_SAMPLE_TIME
            | kernel::PERF_SAMPLE_CALLCHAIN
            | kernel::PERF_SAMPLE_REGS_USER
            | kernel::PERF_SAMPLE_STACK_USER,
    );
    attr.sample_regs_user = SAMPLED_REGISTERS.iter().fold(0, |mask, (bit, _)| mask | 1 << bit);
    attr.sample_stack_user = stack_bytes;
    attr.set_exclude_callchain_kernel(1);
    let setters = [
        perf_event_attr::set_mmap,
        perf_event_attr::set_mmap2,
        perf_event_attr::set_comm,
        perf_event_attr::set_comm_exec,
        perf_event_attr::set_task,
        perf_event_attr::set_sample_id_all,
        perf_event_attr::set_use_clockid,
    ];
    setters.into_iter().for_each(|set| set(attr, 1));
    // The default clock differs from one CPU to the next.
    attr.clockid = libc::CLOCK_MONOTONIC;
}

/// What comes first in every record.
#[derive(Clone, Copy)]
pub struct Header {
    kind: u32,
    misc: u32,
    position: u64,
    /// Where the next record starts.
    pub end: u64,
}

impl Header {
    pub fn at(ring: &Ring, position: u64) -> Self {
        let word = ring.word(position);
        let end = position + (word >> 48).max(8);
        Self { kind: word as u32, misc: (word >> 32) as u32 & 0xffff, position, end }
    }

    pub fn time_ns(&self, ring: &Ring) -> u64 {
        let is_sample = self.kind == kernel::PERF_RECORD_SAMPLE;
        ring.word(if is_sample { self.position + 16 } else { self.end - 8 })
    }

    /// Reads the rest. A sample also fills `snapshot`.
    pub fn read(&self, ring: &Ring, snapshot: &mut Snapshot) -> Record {
        let mut fields = Fields { ring, position: self.position + 8, end: self.end };
        let has = |flag| self.misc & flag != 0;
        match self.kind {
            kernel::PERF_RECORD_SAMPLE => {
                let ((pid, tid), _time) = (fields.halves(), fields.word());
                fields.snapshot(snapshot);
                let mode = self.misc & kernel::PERF_RECORD_MISC_CPUMODE_MASK;
                Record::Sample { pid, tid, in_kernel: mode != kernel::PERF_RECORD_MISC_USER }
            }
            kernel::PERF_RECORD_MMAP2 => {
                let (pid, _) = fields.halves();
                let mapping = fields.mapping(has(kernel::PERF_RECORD_MISC_MMAP_BUILD_ID));
                Record::Map { pid, mapping }
            }
            kernel::PERF_RECORD_COMM if has(kernel::PERF_RECORD_MISC_COMM_EXEC) => {
                Record::Exec { pid: fields.halves().0, program: fields.text() }
            }
            kernel::PERF_RECORD_FORK => {
                let ((pid, parent), (tid, _)) = (fields.halves(), fields.halves());
                Record::Start { pid, tid, parent }
            }
            kernel::PERF_RECORD_EXIT => {
                Record::Exit { pid: fields.halves().0, tid: fields.halves().0 }
            }
            kernel::PERF_RECORD_LOST => Record::Lost((fields.word(), fields.word()).1),
            kernel::PERF_RECORD_THROTTLE => Record::Throttle,
            _ => Record::Other,
        }
    }
}

/// Reads on through one record, and gives zeros past its end.
struct Fields<'a> {
    ring: &'a Ring,
    position: u64,
    end: u64,
}

impl Fields<'_> {
    fn left(&self) -> u64 {
        self.end.saturating_sub(self.position)
    }

    fn word(&mut self) -> u64 {
        let word = if self.left() >= 8 { self.ring.word(self.position) } else { 0 };
        self.position += 8;
        word
    }

    fn halves(&mut self) -> (u32, u32) {
        let word = self.word();
        (word as u32, (word >> 32) as u32)
    }

    fn text(&mut self) -> Vec<u8> {
        let mut bytes = vec![0; self.left() as usize];
        self.ring.copy(self.position, &mut bytes);
        bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
        bytes
    }

    fn mapping(&mut self, has_build_id: bool) -> Mapping {
        let [start, length, offset] = [(); 3].map(|()| self.word());
        let identity = [(); 3].map(|()| self.word());
        let (_access, path) = (self.word(), self.text());
        let file = if has_build_id {
            let bytes = identity.map(u64::to_ne_bytes).concat();
            let build_id = bytes[4..].iter().take(bytes[0].into()).copied().collect();
            MappedFile::with_build_id(path, build_id)
        } else {
            let [_device, inode, generation] = identity;
            MappedFile::with_inode(path, inode, generation)
        };
        Mapping { start, end: start.saturating_add(length), offset, file }
    }

    fn snapshot(&mut self, snapshot: &mut Snapshot) {
        snapshot.chain.clear();
        for _ in 0..self.word().min(self.left() / 8) {
            let entry = self.word();
            // The marker for user mode is followed by the instruction pointer, then its callers.
            if entry < kernel::PERF_CONTEXT_MAX && snapshot.chain.len() < MOST_CHAINED {
                snapshot.chain.push(entry);
            }
        }
        let abi = self.word();
        snapshot.is_native = abi == u64::from(kernel::PERF_SAMPLE_REGS_ABI_64);
        snapshot.registers = Registers::default();
        for (_, register) in SAMPLED_REGISTERS.iter().filter(|_| abi != 0) {
            snapshot.registers.set(*register, Some(self.word()));
        }
        let reserved = self.word().min(self.left());
        let start = self.position;
        self.position += reserved;
        let filled = if reserved == 0 { 0 } else { self.word().min(reserved) };
        snapshot.stack.resize(filled as usize, 0);
        self.ring.copy(start, &mut snapshot.stack);
    }
}
