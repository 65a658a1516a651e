//! The keys for processes and threads. The comments on them are the schema's descriptions.

use super::derived::{ById, by_id};
use super::mpi::MpiTotals;
use super::regions::Regions;
use super::values::{
    PerEvent, PerMetric, Rows, hex_if_any_invalid, hex_if_invalid, per_event, string,
};
use crate::fields::{ending_fields, lower_bounds, unseen_io};
use crate::metrics::Deriver;
use crate::wording::unprobed_reason;
use nonius_analysis::{self as analysis, Quantity, Unattributed};
use nonius_profile as profile;
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Ending {
    #[cfg_attr(test, schemars(extend("enum" = ["exited", "signalled", "running", "unknown"])))]
    ending: &'static str,
    exit_code: Option<i32>,
    signal: Option<i32>,
}

impl From<profile::Ending> for Ending {
    fn from(ending: profile::Ending) -> Self {
        let (ending, exit_code, signal) = ending_fields(ending);
        Self { ending, exit_code, signal }
    }
}

/// One process, through every `exec`, under its last arguments.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Process<'a> {
    pid: u32,
    ppid: u32,
    host: &'a str,
    /// The rank that it is or belongs to. Null for a launcher.
    rank: Option<u32>,
    /// It only starts ranks, so it is in none of the job's totals and statistics.
    launcher: bool,
    /// It is the command that the user gave.
    root: bool,
    argv: Vec<Cow<'a, str>>,
    /// The bytes of each argument in hexadecimal. Present only if one is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    argv_hex: Option<Vec<String>>,
    /// Whether its files were measured.
    probed: bool,
    /// Why not, in words.
    unprobed_reason: Option<&'static str>,
    #[serde(flatten)]
    ending: Ending,
    start_unix_ns: u64,
    /// Its usage is from the last look before its end, and so a lower bound.
    sampled: bool,
    #[serde(flatten)]
    metrics: PerMetric<u64>,
    /// The keys whose values are only lower bounds.
    at_least: Vec<&'static str>,
    /// The sum over its threads; null if one of them was not counted.
    counters: PerEvent<'a, u64>,
    /// The kernel's calls and bytes for the time in which it ran without the probe. They include
    /// the loader's reads and the children that it waited for, and leave out `send` and `recv`.
    #[cfg_attr(test, schemars(with = "Option<BTreeMap<String, u64>>"))]
    kernel_io: Option<profile::KernelIo>,
    /// Null if the kernel's totals were not read at its end, as after a kill.
    balance: Option<Balance>,
    /// The bytes of files that it mapped. How many of them it touched is not known.
    mapped_bytes: Option<u64>,
    /// It used POSIX AIO, Linux AIO or io_uring, whose transfers are not measured.
    asynchronous_io: Option<bool>,
    derived: ById<'a>,
    threads: Rows<'a, Thread<'a>>,
}

/// A process's bytes as the kernel counted them, beside those that are in `files`. Both leave out
/// `send`, `recv`, `splice` and their kin, its children, and the loading of the program.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Balance {
    kernel_read_bytes: u64,
    kernel_write_bytes: u64,
    attributed_read_bytes: u64,
    attributed_write_bytes: u64,
    /// The kernel's less the attributed.
    unattributed_read_bytes: i64,
    /// The kernel's less the attributed.
    unattributed_write_bytes: i64,
}

impl From<profile::Balance> for Balance {
    fn from(balance: profile::Balance) -> Self {
        let unattributed = Unattributed::of(&balance);
        Self {
            kernel_read_bytes: balance.kernel_read_bytes,
            kernel_write_bytes: balance.kernel_write_bytes,
            attributed_read_bytes: balance.attributed_read_bytes,
            attributed_write_bytes: balance.attributed_write_bytes,
            unattributed_read_bytes: unattributed.read_bytes,
            unattributed_write_bytes: unattributed.write_bytes,
        }
    }
}

impl<'a> Process<'a> {
    pub fn of(process: &'a profile::Process, launcher: bool, deriver: &'a Deriver) -> Self {
        let (run, events) = (&deriver.profile.run, deriver.events);
        let (mapped_bytes, asynchronous_io) = unseen_io(process, run);
        let mut at_least = lower_bounds(|metric| metric.is_lower_bound_in_process(process));
        at_least.extend(process.kernel_io_sampled.then_some("kernel_io"));
        Self {
            pid: process.pid,
            ppid: process.ppid,
            host: &process.host,
            rank: process.rank.filter(|_| !launcher),
            launcher,
            root: process.root,
            argv: process.argv.iter().map(string).collect(),
            argv_hex: hex_if_any_invalid(&process.argv),
            probed: process.unprobed.is_none(),
            unprobed_reason: process.unprobed.map(unprobed_reason),
            ending: process.ending.into(),
            start_unix_ns: process.start_unix_ns,
            sampled: process.usage.sampled,
            metrics: PerMetric::new(|metric| metric.of_process(process)),
            at_least,
            counters: per_event(events, |counted| counted.event.of_process(process)),
            kernel_io: process.kernel_io,
            balance: process.balance.map(Balance::from),
            mapped_bytes,
            asynchronous_io,
            derived: by_id(deriver.process(process)),
            threads: Rows::new(process.threads.iter().map(|thread| Thread::of(thread, deriver))),
        }
    }
}

/// One thread. Its `max_rss_bytes` is always null, since memory belongs to the process.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Thread<'a> {
    tid: u32,
    name: Cow<'a, str>,
    /// The bytes of the name in hexadecimal. Present only if it is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    name_hex: Option<String>,
    start_unix_ns: u64,
    /// Its usage is from the last look before its end, and so a lower bound.
    sampled: bool,
    #[serde(flatten)]
    metrics: PerMetric<u64>,
    /// The keys whose values are only lower bounds.
    at_least: Vec<&'static str>,
    /// Every event of the run; null if it was not counted in this thread.
    counters: PerEvent<'a, u64>,
    /// For each count that is not exact, the part of the time for which it was counted.
    coverage: BTreeMap<&'a str, f64>,
    /// The kernel's calls and bytes. Present only under `nonius attach`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<BTreeMap<String, u64>>"))]
    kernel_io: Option<profile::KernelIo>,
    /// Absent if it made no MPI call that was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    mpi: Option<MpiTotals>,
    derived: ById<'a>,
    #[serde(flatten)]
    regions: Regions<'a>,
}

impl<'a> Thread<'a> {
    fn of(thread: &'a profile::Thread, deriver: &'a Deriver) -> Self {
        let (profile, events) = (deriver.profile, deriver.events);
        let counts = thread.counters.iter();
        Self {
            tid: thread.tid,
            name: string(&thread.name),
            name_hex: hex_if_invalid(&thread.name),
            start_unix_ns: thread.start_unix_ns,
            sampled: thread.usage.sampled,
            metrics: PerMetric::new(|metric| metric.of_thread(thread)),
            at_least: lower_bounds(|metric| metric.is_lower_bound_in_thread(thread)),
            counters: per_event(events, |counted| counted.event.of_thread(thread)),
            coverage: counts
                .filter_map(|(name, c)| Some((&**name, analysis::coverage(c)?)))
                .collect(),
            kernel_io: thread.kernel_io,
            mpi: thread.mpi.as_ref().map(|mpi| mpi.totals.into()),
            derived: by_id(deriver.thread(thread)),
            regions: Regions::of(analysis::Regions::of([thread], profile, events), deriver),
        }
    }
}
