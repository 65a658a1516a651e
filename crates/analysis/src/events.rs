//! Each event's count for the job, and how far it can be trusted.

use crate::{hosts, workers};
use nonius_profile::{Count, Event, Level, Process, Profile, Scope, Thread};

const NEVER_SCHEDULED: &str = "other events held every hardware counter; count fewer at once";
const NEVER_READ: &str = "no thread's count could be read; `nonius doctor` may say why";
const NO_SUM: &str = "the job has several parts, and theirs do not add up to a value for all; \
                      name each operand, and check that every host has it";
const NEGATIVE: &str = "it is a difference, and some of it is negative or was not read; \
                        count its operands";
const PARTIAL_MEAN: &str = "it is a mean, and the calls of some threads were not seen; \
                            see each process's own";

/// An event with its count for the whole job.
#[derive(Clone, Debug, PartialEq)]
pub struct JobEvent<'a> {
    /// The event.
    pub event: &'a Event,
    /// Its count, unless it is unavailable. For a level, its mean unless that is negative.
    pub value: Option<u64>,
    /// Its readings, if it is a state such as a temperature.
    pub level: Option<Level>,
    /// `value` leaves out some threads, processes, hosts or time.
    pub is_lower_bound: bool,
    /// How the count was obtained.
    pub status: Status<'a>,
    /// How many threads the count leaves out, when it is a sum over threads.
    pub threads_missed: usize,
}

/// How a count was obtained.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Status<'a> {
    /// It was counted all the time.
    Measured,
    /// It was counted for a part of the time, between 0 and 1, and scaled up.
    Scaled { coverage: f64 },
    /// It was calculated from something else.
    Estimated { method: &'a str },
    /// It was not counted.
    Unavailable { reason: &'a str },
}

/// The job's events in the user's order, each name once.
pub fn job_events(profile: &Profile) -> Vec<JobEvent<'_>> {
    let mut events: Vec<JobEvent> = Vec::new();
    let workers = workers(profile);
    for event in &profile.run.events {
        if events.iter().all(|seen| seen.event.name != event.name) {
            events.push(job_event(profile, &workers, event));
        }
    }
    events
}

fn job_event<'a>(profile: &Profile, workers: &[&Process], event: &'a Event) -> JobEvent<'a> {
    let threads = || workers.iter().flat_map(|process| &process.threads);
    let bare = |status| JobEvent {
        event,
        value: None,
        level: None,
        is_lower_bound: false,
        status,
        threads_missed: 0,
    };
    if let Some(level) = hosts::level(&event.stretches) {
        let value = level.mean.try_into().ok();
        return JobEvent { value, level: Some(level), ..bare(Status::Measured) };
    }
    let (total, is_short) = match hosts::count(&event.stretches, profile) {
        Some((count, is_short)) => (Some(count), is_short),
        None => (event.total, event.total_is_short),
    };
    let (mut in_threads, mut counted, mut opened) = (Count::default(), 0, total.is_some());
    for count in threads().filter_map(|thread| thread.counters.get(&event.name)) {
        opened = true;
        if value(count).is_some() {
            in_threads += *count;
            counted += 1;
        }
    }
    let mut total = total.filter(|total| value(total).is_some());
    if let Some(total) = total.as_mut().filter(|_| event.stretches.is_empty()) {
        // The kernel's total for the command includes its launchers.
        let all = profile.processes.iter().flat_map(|process| &process.threads);
        let all = crate::sum(all.map(|it| it.counters.get(&event.name).and_then(value)));
        total.value = total.value.saturating_sub(all.unwrap_or(0).saturating_sub(in_threads.value));
    }
    let count = total.or((counted > 0).then_some(in_threads));
    let Some(count) = count.filter(|_| event.unavailable.is_none()) else {
        let otherwise = match event.scope {
            _ if opened => NEVER_SCHEDULED,
            _ if event.may_be_negative => NEGATIVE,
            Scope::Job | Scope::Mixed => NO_SUM,
            Scope::Thread | Scope::Node => NEVER_READ,
        };
        let reason = event.unavailable.as_deref().unwrap_or(otherwise);
        return bare(Status::Unavailable { reason });
    };
    // The status also speaks for the threads' own counts, which reports show beside the job's.
    let coverage = coverage(&count).into_iter().chain(coverage(&in_threads)).reduce(f64::min);
    // A process has a thread even if none was seen.
    let all: usize = workers.iter().map(|process| process.threads.len().max(1)).sum();
    let threads_missed = if total.is_some() { 0 } else { all - counted };
    let is_lower_bound = is_short || threads_missed > 0;
    if is_lower_bound && event.may_be_negative {
        return bare(Status::Unavailable { reason: NEGATIVE });
    } else if is_lower_bound && event.is_mean {
        return bare(Status::Unavailable { reason: PARTIAL_MEAN });
    }
    JobEvent {
        event,
        value: finish(event, count.value, threads()),
        level: None,
        is_lower_bound,
        status: match (&event.estimate, coverage) {
            (Some(method), _) => Status::Estimated { method },
            (None, Some(coverage)) => Status::Scaled { coverage },
            (None, None) => Status::Measured,
        },
        threads_missed,
    }
}

/// The event's value, from the `total` of its counts in `threads`.
pub(crate) fn finish<'a>(
    event: &Event,
    total: u64,
    threads: impl IntoIterator<Item = &'a Thread>,
) -> Option<u64> {
    if !event.is_mean {
        return Some(total);
    }
    let key = Event::divisor_of(&event.name);
    let calls = crate::sum(threads.into_iter().map(|it| it.counters.get(&key).and_then(value)))?;
    Some(total.checked_div(calls).unwrap_or(0))
}

/// The event's value over `threads`. A sum that misses one of them is no value.
pub(crate) fn over<'a>(
    event: &Event,
    threads: impl Iterator<Item = &'a Thread> + Clone,
) -> Option<u64> {
    let counts = threads.clone().map(|it| it.counters.get(&event.name).and_then(value));
    let total = counts.clone().all(|count| count.is_some()).then(|| crate::sum(counts))??;
    finish(event, total, threads)
}

/// An event that was enabled but never had a counter has no value.
pub(crate) fn value(count: &Count) -> Option<u64> {
    (count.running_ns > 0 || count.enabled_ns == 0).then_some(count.value)
}

/// The part of the time for which an event was counted, if that is less than all of it.
pub fn coverage(count: &Count) -> Option<f64> {
    (count.running_ns < count.enabled_ns).then(|| count.running_ns as f64 / count.enabled_ns as f64)
}

/// Instructions per cycle, if both were counted in the same mode and in the same threads.
pub fn instructions_per_cycle(events: &[JobEvent]) -> Option<f64> {
    let named = |names: &'static [&str]| {
        events.iter().filter(move |counted| {
            let name = &counted.event.name;
            let name = without_prefix(name, "perf::").unwrap_or(name).split(':').next();
            names.iter().any(|known| name.is_some_and(|name| name.eq_ignore_ascii_case(known)))
        })
    };
    named(&["instructions", "PAPI_TOT_INS"]).find_map(|instructions| {
        let cycles = named(&["cycles", "cpu-cycles", "PAPI_TOT_CYC"]).find(|cycles| {
            cycles.event.domain == instructions.event.domain
                && cycles.threads_missed == instructions.threads_missed
        })?;
        Some(instructions.value? as f64 / cycles.value.filter(|&value| value > 0)? as f64)
    })
}

/// An event's name is kept as it was typed, in any letter case.
pub(crate) fn without_prefix<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = name.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}
