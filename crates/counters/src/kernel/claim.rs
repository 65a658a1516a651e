//! Sharing the processor's counters among the sets that count one thread or CPU.
//!
//! An exact set is pinned. The kernel then stops whichever pinned group it finds no room for, and
//! that need not be the newcomer. So each start asks first, if other sets hold counters.
//!
//! Switching counters on and off is nearly all the cost of a start and a stop. So a set that has
//! been restarted is only parked by its stops: it keeps its counters until another set needs them.

use super::group::Group;
use super::room::fits_beside_watchdog;
use crate::per_process::PerProcess;
use crate::set::Options;
use crate::{CountError, Machine};
use nonius_perf::{Process, Target};
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

const IDLE: u8 = 0;
const RUNNING: u8 = 1;
const PARKED: u8 = 2;
const LEAVING: u8 = 3;

static TARGETS: PerProcess<Mutex<HashMap<Target, Weak<Sharers>>>> = PerProcess::new();

/// The sets of this process that have one target.
#[derive(Default)]
struct Sharers {
    /// The sum of the marks of the exact sets that hold counters. It tells combinations apart.
    holders: AtomicU64,
    /// How many multiplexed sets are running.
    turn_takers: AtomicU64,
    claims: Mutex<Vec<Weak<Claim>>>,
}

/// One set's use of the processor's counters.
pub(super) struct Claim {
    groups: Arc<[Group]>,
    takes_turns: bool,
    /// Random, and never 0.
    mark: u64,
    state: AtomicU8,
    has_stopped: AtomicBool,
    /// The last combination of others beside which it was found to fit.
    fits_beside: AtomicU64,
    sharers: Arc<Sharers>,
    machine: Arc<Machine>,
    process: Process,
}

impl Claim {
    /// `None` if the groups need no counter of the processor. Fails if they could never run.
    pub fn new(
        groups: &Arc<[Group]>,
        options: &Options,
        machine: &Arc<Machine>,
    ) -> Result<Option<Arc<Self>>, CountError> {
        if !groups.iter().any(Group::is_on_core) {
            return Ok(None);
        }
        let claim = Arc::new(Self {
            groups: groups.clone(),
            takes_turns: options.multiplex,
            mark: RandomState::new().hash_one(()) | 1,
            state: IDLE.into(),
            has_stopped: false.into(),
            fits_beside: 0.into(),
            sharers: Sharers::of(options.target),
            machine: machine.clone(),
            process: Process::current(),
        });
        // What the kernel holds for itself shows only in a real attempt.
        let is_alone = !options.multiplex && claim.sharers.holders.load(SeqCst) == 0;
        if is_alone && !claim.core_groups().all(Group::can_run) {
            return Err(CountError::NoRoom);
        }
        let mut claims = lock(&claim.sharers.claims);
        claims.retain(|claim| claim.strong_count() > 0);
        claims.push(Arc::downgrade(&claim));
        Ok(Some(claim.clone()))
    }

    /// Returns whether its counters are on already. It allocates and locks only to deal with other
    /// sets that hold counters.
    pub fn take(&self) -> Result<bool, CountError> {
        if self.change(PARKED, RUNNING) {
            return Ok(self.core_groups().all(Group::is_in_registers));
        } else if !self.change(IDLE, RUNNING) {
            return Err(CountError::NoRoom);
        }
        let Sharers { holders, turn_takers, .. } = &*self.sharers;
        if self.takes_turns {
            turn_takers.fetch_add(1, SeqCst);
            if holders.load(SeqCst) != 0 {
                self.sharers.evict_parked();
            }
            return Ok(false);
        }
        let others = holders.fetch_add(self.mark, SeqCst);
        if others != 0 && others != self.fits_beside.load(SeqCst) {
            if self.all_holders_fit() {
                self.fits_beside.store(others, SeqCst);
            } else if !(self.sharers.evict_parked() && self.all_holders_fit()) {
                return Err(CountError::NoRoom);
            }
        }
        Ok(false)
    }

    /// Returns whether its counters are to stay on. If not, [`Claim::release`] must follow.
    pub fn park(&self) -> bool {
        self.has_stopped.swap(true, SeqCst)
            && self.sharers.turn_takers.load(SeqCst) == 0
            && self.core_groups().all(Group::is_in_registers)
            && self.change(RUNNING, PARKED)
    }

    /// Follows the switching off of its counters.
    pub fn release(&self) {
        if self.change(RUNNING, LEAVING) {
            self.leave();
        }
    }

    fn evict(&self) -> bool {
        let is_parked = self.change(PARKED, LEAVING);
        if is_parked {
            self.core_groups().for_each(|group| _ = group.leader().disable());
            self.leave();
        }
        is_parked
    }

    fn leave(&self) {
        match self.takes_turns {
            true => self.sharers.turn_takers.fetch_sub(1, SeqCst),
            false => self.sharers.holders.fetch_sub(self.mark, SeqCst),
        };
        self.state.store(IDLE, SeqCst);
    }

    fn all_holders_fit(&self) -> bool {
        let claims = self.sharers.claims();
        let holders = claims.iter().filter(|it| !it.takes_turns && it.state.load(SeqCst) != IDLE);
        let members =
            holders.flat_map(|claim| claim.core_groups()).flat_map(|group| &group.members);
        fits_beside_watchdog(&Vec::from_iter(members.map(|member| member.wish.part)), &self.machine)
    }

    fn change(&self, from: u8, to: u8) -> bool {
        self.state.compare_exchange(from, to, SeqCst, SeqCst).is_ok()
    }

    fn core_groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| group.is_on_core())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // A child's descriptors would keep a parked set on the processor, and are still its parent's.
        if self.process.is_current() {
            self.evict();
        }
    }
}

impl Sharers {
    fn of(target: Target) -> Arc<Self> {
        let target = match target {
            Target::ThisThread => Target::Thread(nonius_kernel::gettid()),
            other => other,
        };
        let mut targets = lock(TARGETS.get());
        targets.get(&target).and_then(Weak::upgrade).unwrap_or_else(|| {
            targets.retain(|_, sharers| sharers.strong_count() > 0);
            let sharers = Arc::default();
            targets.insert(target, Arc::downgrade(&sharers));
            sharers
        })
    }

    fn claims(&self) -> Vec<Arc<Claim>> {
        lock(&self.claims).iter().filter_map(Weak::upgrade).collect()
    }

    /// Returns whether there were any.
    fn evict_parked(&self) -> bool {
        self.claims().iter().filter(|claim| claim.evict()).count() > 0
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
