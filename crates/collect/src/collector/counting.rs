//! The job's counters: those that threads hand in, and the totals.

use super::intake::Intake;
use crate::ledger::{CountSource, Ledger};
use crate::os::arena::Arena;
use crate::readings::{count, event_of, read, switches};
use nonius_appio::Sums;
use nonius_counters::{Plan, Planned, ReapedIo, Source, Totals};
use nonius_perf::{Counter, Reading};
use nonius_profile::{
    Count, Event, Gap, HostValue, Level, Process, Scope, Stretch, Thread, Unprobed, Usage,
};
use nonius_wire::region;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;

/// Far more CPU time than a thread uses before its counters start.
const UNCOUNTED_NS: u64 = 50_000_000;
const DETACHED: &str = "the kernel detaches counters from a program that is setuid, setgid, has \
                        capabilities or is not readable; run a readable copy without those rights";
const NEVER_STARTED: &str = "the counter for the whole machine never ran; see `nonius doctor`";
const NO_ROOM: &str = "its counters do not fit beside those of the threads; count fewer events";
const NO_CALLS: &str = "appio events are counted by the probe, which was at work in no process; \
                        for a static program, link it with libpapi.a and count them there";

pub struct Counting {
    plan: Plan,
    totals: Totals,
    /// The totals have the I/O of the first process as it was at its end.
    io_is_final: bool,
    pub intake: Intake,
    /// By thread serial.
    readings: HashMap<u64, Vec<Reading>>,
    /// The counters of the command's main thread, if that has no probe to open them.
    unprobed_root: Option<Vec<Counter>>,
    /// The ids of processes that the kernel took the counters from, and of those with a count.
    detached: HashSet<u64>,
    counted: HashSet<u64>,
}

impl Counting {
    /// Opens the totals on `pid`, and tells the probes of `arena` what to open.
    pub fn start(plan: Plan, pid: u32, arena: Option<&Arena>) -> Self {
        let attrs = plan.thread_attrs();
        let intake = Intake::new(arena, attrs.len());
        if let Some(header) = arena.map(Arena::header) {
            for (place, attr) in header.attrs.iter().zip(&attrs) {
                place
                    .iter()
                    .zip(attr.to_words())
                    .for_each(|(word, value)| word.store(value, Relaxed));
            }
            header.counters.store(attrs.len() as u32, Relaxed);
            let flag =
                |flag, is: fn(&Planned) -> bool| flag * u32::from(plan.events.iter().any(is));
            let options = flag(region::READS_SLOWLY, |event| event.requested)
                | flag(region::COUNTS_SWITCHES, |event| event.source == Source::ContextSwitches);
            header.region_options.fetch_or(options, Relaxed);
            header.appio_needs.store(plan.call_needs().0, Relaxed);
        }
        let unprobed_root = arena.is_none().then(|| plan.open_main_thread(pid)).flatten();
        Self {
            totals: plan.open_totals(pid, arena.is_none()),
            io_is_final: false,
            plan,
            intake,
            readings: HashMap::new(),
            unprobed_root,
            detached: HashSet::new(),
            counted: HashSet::new(),
        }
    }

    /// Takes the last reading of threads that have ended.
    pub fn close(&mut self, threads: Vec<u64>) {
        for thread in threads {
            if let Some(counters) = self.intake.open.remove(&thread) {
                self.readings.insert(thread, read(&counters));
            }
        }
    }

    /// Reads the events that come from files.
    pub fn follow(&mut self) {
        self.totals.follow();
    }

    /// Reads them for the last time.
    pub fn finish(&mut self, io: Option<ReapedIo>) {
        self.totals.follow();
        if let Some(io) = io {
            self.totals.settle(&io);
            self.io_is_final = true;
        }
    }

    pub fn read_open(&mut self) {
        self.readings
            .extend(self.intake.open.iter().map(|(&thread, counters)| (thread, read(counters))));
    }

    /// Corrects the counts of programs that ran without the probe. Every process must pass through
    /// here before `events` and `gaps` are asked for.
    pub fn amend(&mut self, processes: &mut [Process]) {
        for process in processes {
            if let Some(counters) = self.unprobed_root.as_ref().filter(|_| process.root)
                && let Some(main) = process.threads.first_mut()
            {
                main.counters = self.named_counts(&read(counters), &main.usage, None);
            }
            let is_detached = is_detached(process);
            if is_detached {
                for thread in &mut process.threads {
                    thread.counters = self.named_counts(&[], &thread.usage, None);
                }
            }
            let mut counts = process.threads.iter().flat_map(|thread| thread.counters.values());
            let is_counted = counts.any(|count| count.enabled_ns > 0);
            // Either may be taken back: an `exec` can fail, or lose what was counted before it.
            for (set, belongs) in
                [(&mut self.detached, is_detached), (&mut self.counted, is_counted)]
            {
                if belongs {
                    set.insert(process.id)
                } else {
                    set.remove(&process.id)
                };
            }
        }
    }

    pub fn gaps(&self) -> [(Gap, u64); 2] {
        let detached = if self.intake.per_thread == 0 { 0 } else { self.detached.len() as u64 };
        [(Gap::CountersLost, self.intake.lost), (Gap::CountersDetached, detached)]
    }

    pub fn events(
        &self,
        ledger: &Ledger,
        gaps: &BTreeMap<Gap, u64>,
        start_unix_ns: u64,
        wall_ns: u64,
    ) -> Vec<Event> {
        let events = self.plan.events.iter().zip(self.totals.read()).enumerate();
        let events = events.map(|(index, (planned, total))| {
            let mut event = self.describe(index, planned, total);
            event.total_is_short =
                self.plan.uses_io(index) && !(self.io_is_final && ledger.all_are_reaped());
            if self.plan.uses_calls(index) {
                let blinding = [Gap::MemoryFull, Gap::Damaged, Gap::StdioUnseen];
                event.total_is_short = blinding.iter().any(|gap| gaps.contains_key(gap));
                event.is_mean = self.plan.calls_in_mean(index, &Sums::ZERO).is_some();
                if !ledger.has_probed_processes() {
                    event.unavailable = Some(NO_CALLS.into());
                }
            }
            if event.scope == Scope::Node {
                let level = self.totals.level(index);
                let level = level.map(|it| Level { min: it.min, mean: it.mean, max: it.max });
                let value =
                    level.map(HostValue::Level).or(event.total.take().map(HostValue::Count));
                let host = ledger.host().to_owned();
                event.stretches.extend(value.map(|value| Stretch {
                    host,
                    start_unix_ns,
                    wall_ns,
                    value,
                }));
            }
            event
        });
        events.collect()
    }

    fn describe(&self, index: usize, planned: &Planned, total: Option<Reading>) -> Event {
        // Such a total misses a process with no sign of it. The threads' sum says what it misses.
        let uses_threads = !planned.domain.is_empty() && planned.source != Source::ContextSwitches;
        let is_cut_short = uses_threads && !self.detached.is_empty();
        let event = event_of(planned);
        let has_only_total = event.scope != Scope::Thread;
        Event {
            unavailable: match &planned.source {
                Source::Unavailable(reason) => Some(reason.clone()),
                _ if has_only_total && total.is_none() && self.totals.level(index).is_none() => {
                    let otherwise = if uses_threads { NO_ROOM } else { NEVER_STARTED };
                    // The analysis explains a difference that has no value.
                    let otherwise = (!planned.may_be_negative).then(|| otherwise.into());
                    self.totals.refusal(index).map(|why| why.to_string()).or(otherwise)
                }
                _ if is_cut_short && (has_only_total || self.counted.is_empty()) => {
                    Some(DETACHED.into())
                }
                _ => None,
            },
            total: total.filter(|_| !is_cut_short).map(count),
            ..event
        }
    }

    fn named_counts(
        &self,
        readings: &[Reading],
        usage: &Usage,
        calls: Option<&Sums>,
    ) -> BTreeMap<String, Count> {
        let counted = self.plan.thread_counts_with(readings, calls);
        let named = self.plan.events.iter().zip(counted).filter_map(|(event, reading)| {
            let count = match event.source {
                Source::ContextSwitches => switches(usage)?,
                _ => count(reading?),
            };
            Some((event.name.clone(), count))
        });
        let weights = self.plan.events.iter().enumerate().filter_map(|(index, event)| {
            let value = self.plan.calls_in_mean(index, calls?)?;
            Some((Event::divisor_of(&event.name), Count { value, ..Count::default() }))
        });
        named.chain(weights).collect()
    }
}

impl CountSource for Counting {
    fn counts(
        &self,
        serials: &[u64],
        usage: &Usage,
        calls: Option<&Sums>,
    ) -> BTreeMap<String, Count> {
        let readings = serials.iter().find_map(|serial| self.readings.get(serial));
        self.named_counts(readings.map_or(&[], Vec::as_slice), usage, calls)
    }

    /// A region's own share of a counter's time is not known, so it is scaled as its thread is.
    fn region_counts(
        &self,
        serials: &[u64],
        values: &[u64],
    ) -> (BTreeMap<String, u64>, Option<u16>) {
        let whole = serials.iter().find_map(|serial| self.readings.get(serial));
        let times = |index| whole.and_then(|all| all.get(index).copied()).unwrap_or_default();
        let parts = values.iter().take(self.intake.per_thread).enumerate();
        let readings: Vec<_> =
            parts.map(|(index, &value)| Reading { value, ..times(index) }).collect();
        let switches = values.get(self.intake.per_thread).copied();
        let usage = Usage {
            voluntary_switches: switches,
            involuntary_switches: Some(0),
            ..Usage::default()
        };
        let mut counts = self.named_counts(&readings, &usage, None);
        counts.retain(|_, count| count.running_ns > 0 || count.enabled_ns == 0);
        let scaled = counts.values().filter(|count| count.running_ns < count.enabled_ns);
        let share =
            |count: &Count| (1000.0 * count.running_ns as f64 / count.enabled_ns as f64) as u16;
        let coverage = scaled.map(share).min();
        (counts.into_iter().map(|(name, count)| (name, count.value)).collect(), coverage)
    }
}

/// Whether the kernel took the process's counters at an `exec`. They just stop, with no error.
fn is_detached(process: &Process) -> bool {
    // With no probe to tell of the `exec`, the only sign is CPU time that the counters did not see.
    let outran_counters = |thread: &Thread| {
        let enabled_ns = thread.counters.values().map(|count| count.enabled_ns).max();
        let times = enabled_ns.filter(|&enabled_ns| enabled_ns > 0).zip(thread.usage.cpu_ns);
        times.is_some_and(|(enabled_ns, cpu_ns)| {
            cpu_ns.saturating_sub(UNCOUNTED_NS) / 2 > enabled_ns
        })
    };
    match process.unprobed {
        None => false,
        Some(Unprobed::Privileged | Unprobed::Unreadable) => true,
        Some(_) => process.threads.first().is_some_and(outran_counters),
    }
}
