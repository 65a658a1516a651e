//! Counters on the threads of a running process.

use super::target::thread_ids;
use crate::os::descriptors::raise_descriptor_limit;
use crate::readings::{count, event_of, read, switches};
use nonius_counters::{Plan, Planned, Source};
use nonius_perf::{Attr, Counter, Errno, Reading, Target};
use nonius_profile::{Count, Event, Usage};
use std::collections::BTreeMap;

/// Descriptors that counters leave for `/proc` and for saving.
const SPARE_DESCRIPTORS: u64 = 32;
const NOT_OF_THREADS: &str =
    "`nonius attach` has only the kernel's counters of threads; count it with `nonius run`";

pub struct Counters<'a> {
    plan: &'a Plan,
    attrs: Vec<Attr>,
    /// Inherited counters on the first threads, which also see every thread that starts later.
    family: Option<Vec<Vec<Counter>>>,
    /// A thread started while those were opened, and may not have inherited them.
    family_is_short: bool,
    free_descriptors: usize,
    refusal: Option<Errno>,
    any_opened: bool,
    /// How many threads have no counters.
    pub lost: u64,
}

impl<'a> Counters<'a> {
    pub fn start(plan: &'a Plan, pid: u32) -> Self {
        let mut counters = Self {
            plan,
            attrs: plan.thread_attrs(),
            family: None,
            family_is_short: false,
            free_descriptors: raise_descriptor_limit().saturating_sub(SPARE_DESCRIPTORS) as usize,
            refusal: None,
            any_opened: false,
            lost: 0,
        };
        let first = thread_ids(pid);
        // This opens only where a thread has room for each counter twice.
        let fit_twice = plan.open_main_thread(std::process::id()).is_some();
        if fit_twice && 2 * first.len() * counters.attrs.len() <= counters.free_descriptors {
            let opened = first.iter().map(|&tid| counters.open_as(tid, Attr::inherit));
            let opened = opened.filter(|it| !matches!(it, Err(Errno(libc::ESRCH))));
            counters.family = opened.collect::<Result<_, _>>().ok();
            counters.family_is_short = thread_ids(pid) != first;
        }
        counters
    }

    fn open_as(&mut self, tid: u32, change: fn(Attr) -> Attr) -> Result<Vec<Counter>, Errno> {
        let left =
            self.free_descriptors.checked_sub(self.attrs.len()).ok_or(Errno(libc::EMFILE))?;
        let open = |&attr| Counter::open(&change(attr), Target::Thread(tid));
        let opened = self.attrs.iter().map(open).collect::<Result<_, _>>()?;
        self.free_descriptors = left;
        Ok(opened)
    }

    /// The thread's own counters, or none.
    pub fn open(&mut self, tid: u32) -> Vec<Counter> {
        match self.open_as(tid, |attr| attr) {
            Ok(counters) => {
                self.any_opened = true;
                return counters;
            }
            Err(Errno(libc::ESRCH)) => {}
            Err(errno) => (self.refusal, self.lost) = (Some(errno), self.lost + 1),
        }
        Vec::new()
    }

    /// The last readings of a thread's counters.
    pub fn close(&mut self, counters: Vec<Counter>) -> Vec<Reading> {
        self.free_descriptors += counters.len();
        read(&counters)
    }

    pub fn of_thread(&self, readings: &[Reading], usage: &Usage) -> BTreeMap<String, Count> {
        let counts = self.plan.events.iter().zip(self.plan.thread_counts(readings));
        let named = counts.filter_map(|(event, reading)| {
            let is_switches = event.source == Source::ContextSwitches;
            Some((
                event.name.clone(),
                if is_switches { switches(usage) } else { reading.map(count) }?,
            ))
        });
        named.collect()
    }

    pub fn events(&self) -> Vec<Event> {
        let family = self.family.iter().flatten();
        let family: Vec<_> = family.map(|own| self.plan.thread_counts(&read(own))).collect();
        let describe = |(index, planned): (usize, &Planned)| {
            let total = family.iter().try_fold(Count::default(), |mut total, counts| {
                total += count(counts[index]?);
                Some(total)
            });
            let total = total.filter(|_| !family.is_empty());
            let unavailable = match &planned.source {
                Source::Unavailable(reason) => Some(reason.clone()),
                Source::ContextSwitches => None,
                Source::PerThread if !self.plan.uses_calls(index) => {
                    self.refusal.filter(|_| !self.any_opened).map(refused)
                }
                _ => Some(NOT_OF_THREADS.to_owned()),
            };
            // The threads' sum misses those that were too brief to be seen.
            let total_is_short = total.is_none() || self.family_is_short;
            Event { unavailable, total, total_is_short, ..event_of(planned) }
        };
        self.plan.events.iter().enumerate().map(describe).collect()
    }
}

fn refused(Errno(errno): Errno) -> String {
    let remedy = match errno {
        libc::EACCES | libc::EPERM => "run as root or with CAP_PERFMON, or see `nonius doctor`",
        libc::EMFILE | libc::ENFILE => "raise `ulimit -n`",
        _ => "count fewer events, or see `nonius doctor`",
    };
    let cause = std::io::Error::from_raw_os_error(errno);
    format!("the kernel refused counters on the process: {cause}; {remedy}")
}
