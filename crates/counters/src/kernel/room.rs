//! Whether the processor has counters enough.
//!
//! An exact set is pinned. The kernel then stops whichever pinned group it finds no room for, and
//! that need not be the newcomer. So each start asks first, if its target has other sets running.

use super::group::MOST_MEMBERS;
use crate::formula::{Part, Place};
use crate::names::cores;
use crate::per_process::PerProcess;
use crate::{CountError, Event, Machine};
use nonius_perf::{Attr, Counter, Domain, Page, Reader, Target};
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

static TARGETS: PerProcess<Mutex<HashMap<Target, Weak<Sharers>>>> = PerProcess::new();

/// The sets of this process that count one thread or CPU.
#[derive(Default)]
struct Sharers {
    /// The sum of the running claims' marks, which tells one combination from another.
    running: AtomicU64,
    claims: Mutex<Vec<Weak<Claim>>>,
}

/// The counters that one set takes while it runs.
pub(super) struct Claim {
    parts: Vec<Part>,
    /// Random, and never 0.
    mark: u64,
    is_running: AtomicBool,
    /// The last combination of others beside which it was found to fit.
    fits_beside: AtomicU64,
    sharers: Arc<Sharers>,
    machine: Arc<Machine>,
}

impl Claim {
    pub fn new(parts: Vec<Part>, target: Target, machine: &Arc<Machine>) -> Arc<Self> {
        let target = match target {
            Target::ThisThread => Target::Thread(nonius_kernel::gettid()),
            other => other,
        };
        let mut targets = lock(TARGETS.get());
        let sharers = targets.get(&target).and_then(Weak::upgrade).unwrap_or_else(|| {
            targets.retain(|_, sharers| sharers.strong_count() > 0);
            let sharers = Arc::default();
            targets.insert(target, Arc::downgrade(&sharers));
            sharers
        });
        let (is_running, machine) = (AtomicBool::new(false), machine.clone());
        let (mark, fits_beside) = (RandomState::new().hash_one(target) | 1, AtomicU64::new(0));
        let sharers_too = sharers.clone();
        let claim =
            Arc::new(Self { parts, mark, is_running, fits_beside, sharers: sharers_too, machine });
        let mut claims = lock(&sharers.claims);
        claims.retain(|claim| claim.strong_count() > 0);
        claims.push(Arc::downgrade(&claim));
        claim
    }

    pub fn has_running_rivals(&self) -> bool {
        self.sharers.running.load(SeqCst) != 0
    }

    /// Allocates and locks only beside a new combination of running sets.
    pub fn take(&self) -> Result<(), CountError> {
        self.is_running.store(true, SeqCst);
        let others = self.sharers.running.fetch_add(self.mark, SeqCst);
        if others == 0 || others == self.fits_beside.load(SeqCst) {
            return Ok(());
        }
        let claims: Vec<_> = lock(&self.sharers.claims).iter().filter_map(Weak::upgrade).collect();
        let running = claims.iter().filter(|claim| claim.is_running.load(SeqCst));
        let parts: Vec<_> = running.flat_map(|claim| claim.parts.iter().copied()).collect();
        if !fits_beside_watchdog(&parts, &self.machine) {
            return Err(CountError::NoRoom);
        }
        self.fits_beside.store(others, SeqCst);
        Ok(())
    }

    pub fn release(&self) {
        if self.is_running.swap(false, SeqCst) {
            self.sharers.running.fetch_sub(self.mark, SeqCst);
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.release();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Machine {
    /// Whether a thread can read its own hardware counters with no system call.
    pub fn allows_user_reads(&self) -> bool {
        let Ok(cores) = self.check_system_call().and_then(|()| self.cores()) else { return false };
        cores.iter().any(|core| {
            let cycles = cores::cycles(core, cores).attr.domain(Domain::User).pinned();
            let counter =
                Counter::open(&cycles.or_configs(core.user_read_bits()), Target::ThisThread);
            counter.is_ok_and(|it| {
                Page::map(&it)
                    .is_ok_and(|page| page.and_then(|it| it.read(Reader::current())).is_some())
            })
        })
    }

    /// How many events the processor can count at once, on its poorest type of core. Counters that
    /// serve only one event are left out where the PMU has branch events to tell them by.
    pub fn hardware_counters(&self) -> usize {
        let most = |name| {
            let formula = Event::resolve_on(name, self).ok()?.formula.ok()?;
            self.check_system_call().ok()?;
            let fitting = |part: &Part| {
                let attr = part.attr.domain(Domain::User);
                let leader = Counter::open(&attr, Target::ThisThread).ok()?;
                let open = |_| Counter::open_in_group(&attr, Target::ThisThread, &leader).ok();
                Some(1 + (1..MOST_MEMBERS).map_while(open).collect::<Vec<_>>().len())
            };
            formula.parts().map(fitting).min()?
        };
        ["branch-misses", "instructions"].into_iter().find_map(most).unwrap_or(0)
    }
}

/// Whether each core PMU can hold its share of `parts` at once.
pub(crate) fn fits_beside_watchdog(parts: &[Part], machine: &Machine) -> bool {
    let cores = machine.cores().unwrap_or_default();
    cores.iter().all(|core| {
        let own = parts.iter().filter(|part| part.place == Place::Core(core.kind));
        let mut group: Vec<_> = own.map(|part| part.attr).collect();
        // The kernel's check assumes an empty PMU, so a stand-in takes the watchdog's counter.
        if !group.is_empty() && machine.has_nmi_watchdog() {
            group.push(cores::cycles(core, cores).attr.domain(Domain::User));
        }
        opens_as_group(&group)
    })
}

/// The kernel knows which counters each event may use, and accepts a group only if all of it fits.
/// The leader is enabled, because Arm's driver overlooks one that is not.
pub(crate) fn opens_as_group(attrs: &[Attr]) -> bool {
    let Some((leader, members)) = attrs.split_first() else { return true };
    Counter::open(leader, Target::ThisThread).is_ok_and(|leader| {
        let open = |attr| Counter::open_in_group(attr, Target::ThisThread, &leader);
        members.iter().map(open).collect::<Result<Vec<_>, _>>().is_ok()
    })
}
