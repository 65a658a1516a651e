//! Opens a ring on each CPU that the job may use, as large as this user may lock in memory.

use crate::record;
use crate::ring::{self, Ring};
use nonius_counters::Trigger;
use nonius_perf::Attr;
use perf_event_open_sys::bindings::{self as kernel, perf_event_attr};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::{CpuSet, sched_getaffinity};
use std::os::fd::OwnedFd;
use std::{fs, io};

/// A record's size has 16 bits, and the registers and the chain of frame pointers need their part.
const MOST_STACK_BYTES: usize = 62 << 10;
/// A record takes its full size in the ring, however little of the stack is in use.
const FEWEST_RECORDS: usize = 16;
/// How long the reader may be kept from its work, as when it reads a large library's tables.
const SLACK_SECONDS: f64 = 0.25;
/// For an event whose rate is not known.
const ASSUMED_HERTZ: f64 = 1000.0;
const SMALLEST_RING: usize = 64 << 10;
/// Every user may lock this much for each CPU.
const USUAL_RING: usize = 512 << 10;
const LARGEST_RING: usize = 16 << 20;
/// Rings are larger than usual only while all together stay within this.
const GENEROUS_TOTAL: usize = 64 << 20;

/// What newer kernels add.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Era {
    Oldest,
    /// Linux 5.12 names a mapped file by its build id.
    BuildIds,
    /// Linux 6.0 counts lost records that no later record tells of.
    LostCounts,
}

/// The rings, and how much of a stack their samples hold. An error is a line for the user.
pub fn open(trigger: &Trigger, pid: u32) -> Result<(Vec<Ring>, u32), String> {
    let attrs = trigger.attrs.as_ref().map_err(ToString::to_string)?;
    let allowed = sched_getaffinity(Pid::from_raw(pid as i32)).map_err(|it| refusal(it.into()))?;
    let cpus: Vec<_> = (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).collect();
    let maximum = getrlimit(Resource::Memlock).maximum;
    let _ = setrlimit(Resource::Memlock, Rlimit { current: maximum, maximum });

    let (mut bytes, mut era) = (wanted_bytes(trigger.hertz, cpus.len()), Era::LostCounts);
    loop {
        let stack_bytes = MOST_STACK_BYTES.min(bytes / FEWEST_RECORDS) as u32;
        let attrs: Vec<_> = attrs.iter().map(|it| sampling(it, stack_bytes, bytes, era)).collect();
        let events = cpus.iter().filter_map(|&cpu| open_on(&attrs, pid, cpu).transpose());
        let events: Vec<_> = match (events.collect::<io::Result<_>>(), era) {
            (Ok(events), _) => events,
            (Err(cause), Era::LostCounts | Era::BuildIds)
                if cause.raw_os_error() == Some(libc::EINVAL) =>
            {
                era = if era == Era::LostCounts { Era::BuildIds } else { Era::Oldest };
                continue;
            }
            (Err(cause), _) => return Err(refusal(cause)),
        };
        if events.is_empty() {
            return Err("none of the job's CPUs has this event; sample by cycles".into());
        }
        match events.into_iter().map(|event| Ring::map(event, bytes)).collect() {
            Ok(rings) => return Ok((rings, stack_bytes)),
            Err(_) if bytes > SMALLEST_RING => bytes /= 2,
            Err(cause) => {
                return Err(format!("no memory for samples: {cause}; {}", locked_memory_note()));
            }
        }
    }
}

/// Opens rings for this process, and says how much of a stack a sample would hold.
pub fn check(trigger: &Trigger) -> Result<String, String> {
    let (name, mode) = (&trigger.name, trigger.domain);
    match open(trigger, std::process::id())?.1 as usize {
        MOST_STACK_BYTES => Ok(format!("by {name}, in {mode} mode")),
        bytes => Ok(format!(
            "by {name}, in {mode} mode; for more than {} KiB of a stack, {}",
            bytes >> 10,
            locked_memory_note()
        )),
    }
}

/// How to get larger rings.
fn locked_memory_note() -> String {
    let setting = fs::read_to_string("/proc/sys/kernel/perf_event_mlock_kb").unwrap_or_default();
    let now = if setting.is_empty() { String::new() } else { format!(" (now {})", setting.trim()) };
    format!("raise `ulimit -l`, or kernel.perf_event_mlock_kb{now}")
}

fn wanted_bytes(hertz: Option<f64>, cpus: usize) -> usize {
    let records = hertz.unwrap_or(ASSUMED_HERTZ) * SLACK_SECONDS;
    let enough = (records as usize).max(FEWEST_RECORDS).saturating_mul(MOST_STACK_BYTES);
    let share = (GENEROUS_TOTAL / cpus.max(1)).max(USUAL_RING);
    enough.min(LARGEST_RING).next_power_of_two().min(1 << share.ilog2())
}

fn sampling(attr: &Attr, stack_bytes: u32, ring_bytes: usize, era: Era) -> perf_event_attr {
    let mut attr = ring::expand(&attr.inherit().enable_on_exec());
    record::ask_for_records(&mut attr, stack_bytes);
    attr.set_build_id((era >= Era::BuildIds).into());
    if era >= Era::LostCounts {
        attr.read_format |= u64::from(kernel::PERF_FORMAT_LOST);
    }
    attr.set_watermark(1);
    attr.wakeup_watermark = (ring_bytes / 4) as u32;
    attr
}

/// `None` for a type of core that has none of the `attrs`.
fn open_on(attrs: &[perf_event_attr], pid: u32, cpu: usize) -> io::Result<Option<OwnedFd>> {
    let is_foreign = |cause: &io::Error| cause.raw_os_error() == Some(libc::ENOENT);
    let mut outcomes = attrs.iter().map(|&attr| ring::open_event(attr, pid, cpu));
    outcomes.find(|outcome| !outcome.as_ref().is_err_and(is_foreign)).transpose()
}

fn refusal(cause: io::Error) -> String {
    let remedy = match cause.raw_os_error() {
        Some(libc::EMFILE | libc::ENFILE) => "each CPU takes a descriptor, so raise `ulimit -n`",
        Some(libc::EACCES | libc::EPERM) => "grant CAP_PERFMON, or check the security policy",
        Some(libc::ENOSPC) => "count fewer breakpoints",
        _ => "try --sample-event cpu-clock, and see `nonius doctor`",
    };
    format!("the kernel refuses to copy stacks: {cause}; {remedy}")
}

#[cfg(test)]
#[test]
fn rings_hold_a_quarter_second_within_their_share() {
    let mebibytes = |hertz, cpus| wanted_bytes(hertz, cpus) as f64 / f64::from(1 << 20);
    assert_eq!(mebibytes(Some(1.0), 2), 1.0);
    assert_eq!(mebibytes(Some(499.0), 2), 8.0);
    assert_eq!(mebibytes(Some(1e5), 2), 16.0);
    assert_eq!(mebibytes(None, 24), 2.0);
    assert_eq!(mebibytes(Some(499.0), 512), 0.5);
}
