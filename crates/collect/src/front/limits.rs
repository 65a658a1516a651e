//! What measuring takes of the limits that the program has to live within.

use crate::os::arena::Arena;
use rustix::process::{Resource, getrlimit};

/// The front, the witness and the collector.
const OWN_PROCESSES: u64 = 3;
/// Under a higher limit, so few more are unlikely to be what failed a program.
const FEW_PROCESSES: u64 = 64;
/// The probe's code and private tables, in a program of few threads.
const PROBE_BYTES: usize = 4 << 20;

/// For a program that has failed: the limits that it may have met only because it was measured.
pub fn shares_taken(arena: Option<&Arena>, own_threads: u64) -> Vec<String> {
    let limit = |resource| getrlimit(resource).current;
    let processes = limit(Resource::Nproc).filter(|&limit| limit <= FEW_PROCESSES).map(|limit| {
        let taken = OWN_PROCESSES + own_threads;
        format!(
            "Nonius took {taken} of the {limit} processes that this user may have; if the program \
             lacked any, raise `ulimit -u` by that many"
        )
    });
    let address_space = limit(Resource::As).zip(arena).map(|(limit, arena)| {
        let taken = PROBE_BYTES + arena.bytes() + size_of_val(arena.spool_buffers());
        format!(
            "Nonius took up to {} of the {} MiB of address space that a process may have; if the \
             program lacked memory, raise `ulimit -v`",
            taken.div_ceil(1 << 20),
            limit >> 20
        )
    });
    processes.into_iter().chain(address_space).collect()
}
