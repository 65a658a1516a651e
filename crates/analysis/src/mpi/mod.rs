//! Where ranks spent their time in MPI, and who waited for whom.

mod calls;
mod efficiency;
mod incidental;
mod matrix;
mod waiting;

pub use calls::{Figures, FunctionUse, SiteUse, functions};
pub use efficiency::Efficiency;
pub(crate) use incidental::is_incidental;
pub use matrix::Cell;
pub use waiting::Imbalance;

use crate::Rank;
use crate::ranks::measured;
use nonius_mpi::{Function, Group};
use nonius_profile::{Mpi, MpiTotals, OpenCall, Process, Thread, ThreadMpi};

/// A rank's time from the end of `MPI_Init` to the start of `MPI_Finalize`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RankMpi<'a> {
    /// Its library, calls and peers.
    pub record: &'a Mpi,
    /// All of that time.
    pub elapsed_ns: u64,
    /// The part that its threads spent in MPI or, if they may be there at once, the longest did.
    pub inside_ns: u64,
    /// It called `MPI_Finalize`.
    pub is_finalized: bool,
}

impl RankMpi<'_> {
    /// The time that it had for its own work.
    pub fn outside_ns(&self) -> u64 {
        self.elapsed_ns - self.inside_ns
    }
}

/// Where a rank was in MPI when it ended, or was last seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LastCall<'a> {
    /// The call.
    pub call: &'a OpenCall,
    /// It had come back from that call, and made no other.
    pub has_returned: bool,
}

/// Whether the function of this name starts or ends MPI. Its time is in no rank's elapsed time.
pub fn starts_or_ends(name: &str) -> bool {
    Function::named(name).is_some_and(|function| function.group == Group::Life)
}

fn threads(process: &Process) -> impl Iterator<Item = &ThreadMpi> {
    process.threads.iter().filter_map(|thread| thread.mpi.as_deref())
}

/// The sum over the processes whose MPI was initialised and measured, if there is one.
pub fn totals<'a>(processes: impl IntoIterator<Item = &'a Process>) -> Option<MpiTotals> {
    let mut ranks = processes.into_iter().filter(|it| measured(it).is_some()).peekable();
    let mut all = ranks.peek().map(|_| MpiTotals::default())?;
    ranks.flat_map(threads).for_each(|thread| all += thread.totals);
    Some(all)
}

/// The threads of ranks that never call MPI and only wait for descriptors, as an MPI library's do.
pub(crate) fn idle_helpers<'a>(
    processes: impl Iterator<Item = &'a Process>,
) -> impl Iterator<Item = &'a Thread> {
    let is_idle = |thread: &&Thread| {
        thread.mpi.is_none() && thread.io.is_some_and(|io| io.wait_ns > thread.wall_ns / 10 * 8)
    };
    processes.filter(|it| measured(it).is_some()).flat_map(|it| &it.threads).filter(is_idle)
}

impl<'a> Rank<'a> {
    /// `None` unless it initialised an MPI that was measured.
    pub fn mpi(&self) -> Option<RankMpi<'a>> {
        let (record, world) = measured(self.process)?;
        let inside = |thread: &ThreadMpi| {
            let open = thread.open.as_ref().filter(|call| !starts_or_ends(&call.function));
            thread.totals.ns.saturating_add(open.map_or(0, |call| call.ns))
        };
        let join = if world.takes_turns { u64::saturating_add } else { u64::max };
        let inside_ns = threads(self.process).map(inside).fold(0, join).min(world.wall_ns);
        let is_finalized = world.is_finalized;
        Some(RankMpi { record, elapsed_ns: world.wall_ns, inside_ns, is_finalized })
    }

    /// The call that one of its threads had been in for longest or, if it was in none and never
    /// called `MPI_Finalize`, its latest.
    pub fn last_call(&self) -> Option<LastCall<'a>> {
        let open = threads(self.process).filter_map(|thread| thread.open.as_ref());
        if let Some(call) = open.max_by_key(|call| call.ns) {
            return Some(LastCall { call, has_returned: false });
        }
        let is_finalized = measured(self.process).is_some_and(|(_, world)| world.is_finalized);
        let last = threads(self.process).filter_map(|thread| thread.last.as_ref());
        let call = last.min_by_key(|call| call.ns).filter(|_| !is_finalized)?;
        Some(LastCall { call, has_returned: true })
    }
}
