//! The regions and calipers that a program marks.
//!
//! Each thread has a tree of nodes in its private memory, and each node a tally in shared memory.
//! An edge finds the node, reads the clock and adds to the tally. Named regions and functions form
//! two trees, since a scope guard's constructor may itself be a marked function.

mod calipers;
mod meters;
mod name;
mod nesting;
mod node;

pub use calipers::{accumulate, start, stop};
pub use meters::{is_filtered, note_filter};
pub use name::Name;
pub use nesting::{begin, end, enter_function, exit_function, marks_functions};

use crate::arena;
use crate::events::Events;
use crate::files::{self, Amount};
use crate::memory::Zeroed;
use crate::pool::{Key, Table};
use crate::session::Session;
use crate::thread::Thread;
use core::cell::Cell;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::compiler_fence;
use meters::Meters;
use node::{Link, Node, Nodes, Words};
use nonius_kernel::signals::is_on_alternate_stack;
use nonius_mpi::{Function, Group};
use nonius_wire::record::Misuse;
use nonius_wire::region::{self, CALIBRATION, CALIBRATION_PAIRS, EMPTY, Fault};
use nonius_wire::{Operation, hash};

const MOST_MISUSES: usize = 64;
const LEAST_SIGNAL_FRAME_BYTES: usize = 512;
const CALIBRATION_ROUNDS: usize = 8;

/// The nodes that are open in one tree.
struct Path {
    innermost: Link,
    /// Its tally, which an I/O call then reaches by one load less.
    tally: Cell<Option<&'static Words>>,
    /// Those that were open in the parent at a fork, and that the child may still end.
    inherited: Link,
    /// How many were begun above `innermost` with no memory for a node.
    unmeasured: Cell<u32>,
}

impl Path {
    #[inline(always)]
    fn move_to(&self, node: Option<&'static Node>) {
        self.innermost.set(node);
        self.tally.set(node.and_then(Node::tally));
    }
}

/// What an I/O call looks at comes first.
#[repr(C, align(64))]
pub struct Regions {
    /// The thread has marked something since it began or was forked.
    is_used: Cell<bool>,
    /// Where on the stack an edge is under way, which a signal handler may have interrupted, or 0.
    busy_at: Cell<usize>,
    named: Path,
    functions: Path,
    calipers: calipers::Calipers,
    meters: Meters,
    /// The thread's, if they are recorded.
    events: Cell<Option<&'static Events>>,
    nodes: Nodes,
    reported: Table<Cell<bool>>,
}

// SAFETY: zero is false.
unsafe impl Zeroed for Cell<bool> {}

/// Runs `edge` on the calling thread's regions, if it is being measured.
#[inline(always)]
fn with(edge: impl FnOnce(&'static Regions)) {
    let Some(thread) = files::measured_thread() else { return };
    let regions = &thread.regions;
    if !regions.is_used.get() {
        prepare(thread);
    }
    let anchor = core::mem::MaybeUninit::<u8>::uninit();
    let (here, earlier) = (anchor.as_ptr() as usize, regions.busy_at.get());
    if earlier != 0 && is_interrupting(here, earlier) {
        return note_lost();
    }
    regions.busy_at.set(here);
    compiler_fence(SeqCst);
    edge(regions);
    compiler_fence(SeqCst);
    regions.busy_at.set(0);
}

/// If not, a handler has jumped out of the `earlier` edge.
#[cold]
pub fn is_interrupting(here: usize, earlier: usize) -> bool {
    here + LEAST_SIGNAL_FRAME_BYTES < earlier || !is_filtered() && is_on_alternate_stack()
}

#[cold]
fn note_lost() {
    arena::header().inspect(|header| _ = header.lost_regions.fetch_add(1, Relaxed));
}

#[cold]
#[inline(never)]
fn prepare(thread: &'static Thread) {
    let Some(mut session) = Session::enter().filter(|_| !thread.regions.is_used.get()) else {
        return;
    };
    thread.regions.meters.open(&mut session);
    thread.regions.events.set(Some(&thread.events).filter(|events| events.are_on()));
    thread.regions.is_used.set(true);
    thread.slots.entries().for_each(|(_, slot)| slot.regions.set(Some(&thread.regions)));
    drop(session);
    if arena::header().is_some_and(|header| header.calibrated.swap(1, Relaxed) == 0) {
        calibrate(&thread.regions);
    }
}

/// Times empty regions by the same code as the program's.
fn calibrate(regions: &Regions) {
    type Edge = unsafe extern "C" fn(*const core::ffi::c_char);
    let edges: [Edge; 2] = [crate::exports::own_region_begin, crate::exports::own_region_end];
    let [begin, end] = core::hint::black_box(edges);
    let (outer, inner) = (CALIBRATION.as_ptr(), EMPTY.as_ptr());
    for round in 0..=CALIBRATION_ROUNDS {
        // SAFETY: the names are C strings.
        unsafe {
            begin(outer);
            let node = regions.named.innermost.get();
            (0..CALIBRATION_PAIRS).for_each(|_| _ = (begin(inner), end(inner)));
            end(outer);
            // The first round has made the nodes.
            node.filter(|_| round == 0).inspect(|node| node.clear());
        }
    }
}

impl Regions {
    /// Charges an I/O call to the regions that are open.
    #[inline(always)]
    pub fn add_io(&self, operation: Operation, has_failed: bool, amount: Amount) {
        if let Some(tally) = self.named.tally.get() {
            node::add_io(tally, operation, has_failed, amount);
        }
        if self.functions.tally.get().is_some() || self.calipers.are_running() {
            self.add_io_to_others(operation, has_failed, amount.calls, amount.bytes, amount.ticks);
        }
    }

    #[inline(never)]
    fn add_io_to_others(
        &self,
        operation: Operation,
        has_failed: bool,
        calls: u64,
        bytes: u64,
        ticks: u64,
    ) {
        let amount = Amount { calls, bytes, ticks, ..Amount::default() };
        let add = |tally: &Words| node::add_io(tally, operation, has_failed, amount);
        self.calipers.for_each_running(|node| node.tally().into_iter().for_each(add));
        self.functions.tally.get().into_iter().for_each(add);
    }

    /// Charges an MPI call to the regions that are open.
    #[inline(never)]
    pub fn add_mpi_calls(&self, function: &Function, calls: u64, ticks: u64) {
        let ticks = if function.group == Group::Life { 0 } else { ticks };
        self.add_mpi([calls, 0, ticks, if function.only_waits() { ticks } else { 0 }]);
    }

    #[inline(never)]
    pub fn add_mpi_bytes(&self, bytes: u64) {
        self.add_mpi([0, bytes, 0, 0]);
    }

    #[inline(always)]
    fn add_mpi(&self, amounts: [u64; 4]) {
        let add = |tally: &Words| node::add_mpi(tally, amounts);
        self.named.tally.get().into_iter().for_each(add);
        self.functions.tally.get().into_iter().for_each(add);
        self.calipers.for_each_running(|node| node.tally().into_iter().for_each(add));
    }

    #[inline(always)]
    pub fn tally_address(&self) -> usize {
        self.named.tally.get().map_or(0, |tally| tally[region::IO].as_ptr() as usize)
    }

    pub fn is_used(&self) -> bool {
        self.is_used.get()
    }

    /// The thread is ending, though its last destructors may still mark regions.
    pub fn end_thread(&self) {
        self.meters.close(true);
    }

    /// Lets the collector have the tallies of a thread that is gone.
    pub fn retire(&self) {
        self.nodes.end(true);
        self.abandon();
        self.calipers.disinherit();
        self.paths().iter().for_each(|path| path.inherited.set(None));
    }

    /// For a forked child, which must not touch the tallies.
    pub fn abandon(&self) {
        if self.is_used.replace(false) {
            self.nodes.end(false);
            self.meters.close(false);
            self.calipers.pass_on();
            for path in self.paths() {
                path.inherited.set(path.innermost.get().or(path.inherited.get()));
                path.move_to(None);
                path.unmeasured.set(0);
            }
            self.busy_at.set(0);
        }
    }

    fn paths(&self) -> [&Path; 2] {
        [&self.named, &self.functions]
    }

    /// Whether [`report`](Self::report) has anything to say.
    fn is_news(&self, fault: Fault, subject: &[u8]) -> Option<Key> {
        let key = (fault as usize, hash::of_bytes(0, subject) as usize);
        (self.reported.get(key).is_none() && self.reported.len() < MOST_MISUSES).then_some(key)
    }

    /// Tells the collector, once.
    #[cold]
    #[inline(never)]
    fn report(&self, fault: Fault, subject: &[u8]) {
        if let Some(key) = self.is_news(fault, subject)
            && let Some(mut session) = Session::enter()
            && self.reported.enter(key, &session.thread().pool).is_some()
        {
            session.log.write_with(&Misuse { fault }, subject);
        }
    }
}
