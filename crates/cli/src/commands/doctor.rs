//! `nonius doctor`: what this machine can measure, and the remedy for the rest.

use super::machine::{SAMPLE_BREAKPOINT, file_components, try_event};
use super::output::print;
use crate::probe_file;
use nonius_counters::{Component, Kind, Machine, catalog};
use rustix::process::{Resource, getrlimit};
use std::ffi::CStr;
use std::fmt::Write as _;
use std::fs;

/// Below this, a few hundred threads with two counters each exhaust the collector's descriptors.
const ENOUGH_DESCRIPTORS: u64 = 1024;

/// Say what this machine can measure, and how to enable the rest
#[derive(clap::Args)]
pub struct Args {}

/// What works, or else the cause and the remedy.
type Outcome = Result<String, String>;

impl Args {
    pub fn execute(self) -> anyhow::Result<u8> {
        let machine = Machine::local();
        let mut checks = vec![
            ("C library", Ok(format!("glibc {}", glibc_version()))),
            ("probe library", probe_library()),
            ("waiting for a CPU", scheduler_statistics()),
            ("kernel I/O totals", io_accounting()),
            ("descriptors", descriptor_limit()),
        ];
        checks.extend(
            nonius_collect::checks().into_iter().map(|check| (check.subject, check.outcome)),
        );
        checks.extend(counter_checks(&machine));
        checks.extend(file_components().map(|it| (it.name(), component(it, &machine))));
        print(&table(&checks))?;
        Ok(0)
    }
}

fn counter_checks(machine: &Machine) -> Vec<(&'static str, Outcome)> {
    let system_call = ("perf_event_open", perf_event_open(machine));
    let hardware = ("hardware counters", hardware_counters(machine));
    if system_call.1.is_err() {
        // The other checks would only repeat its reason. A missing PMU is a second obstacle.
        let hardware = machine.core_pmu_names().is_err().then_some(hardware);
        return [system_call].into_iter().chain(hardware).collect();
    }
    let sample = |name, works: &str| try_event(name, machine).map(|()| works.to_owned());
    let entries = catalog(machine);
    let first_of = |kind, absent: &str| {
        let entry = entries.iter().find(|entry| entry.kind == kind).ok_or(absent)?;
        try_event(&entry.name, machine).map(|()| format!("such as {}", entry.name))
    };
    let no_node_pmu =
        "the kernel shows no energy or uncore PMU; run on bare metal, with its driver";
    let no_tracefs = "tracefs cannot be read; run `sudo mount -t tracefs none /sys/kernel/tracing` \
                      and give this user access to it";
    vec![
        system_call,
        hardware,
        ("software events", sample("task-clock", "such as task-clock and page-faults")),
        ("call stacks", super::run::check_sampling(machine)),
        ("kernel mode", sample("page-faults:k", "events can count in the kernel, with :k or :uk")),
        ("breakpoints", sample(SAMPLE_BREAKPOINT, "as mem:ADDRESS[/LENGTH][:rwx]")),
        ("uncore PMUs", first_of(Kind::Node, no_node_pmu)),
        ("tracepoints", first_of(Kind::Tracepoint, no_tracefs)),
    ]
}

/// Tries the component's first event, which for `powercap` is the one that needs rights.
fn component(component: Component, machine: &Machine) -> Outcome {
    component.check(machine).map_err(|reason| reason.to_string())?;
    let events = component.events(machine);
    let first = events.first().ok_or("its drivers offer nothing that it can read")?;
    try_event(&first.name, machine)?;
    Ok(format!("{} events, such as {}", events.len(), first.name))
}

fn perf_event_open(machine: &Machine) -> Outcome {
    machine.check_system_call().map_err(|reason| reason.to_string())?;
    Ok(match machine.paranoid_level() {
        Some(level) => format!("reaches the kernel; kernel.perf_event_paranoid is {level}"),
        None => "reaches the kernel".to_owned(),
    })
}

fn hardware_counters(machine: &Machine) -> Outcome {
    let pmus = machine.core_pmu_names().map_err(|reason| reason.to_string())?.join(" and ");
    try_event("cycles", machine)?;
    try_event("instructions", machine)?;
    let mut text = format!("cycles and instructions count on {pmus}");
    if machine.has_nmi_watchdog() {
        text += "; `sudo sysctl kernel.nmi_watchdog=0` frees one more counter";
    }
    Ok(text)
}

fn glibc_version() -> String {
    // SAFETY: glibc returns a static string that ends in NUL.
    unsafe { CStr::from_ptr(libc::gnu_get_libc_version()) }.to_string_lossy().into_owned()
}

fn probe_library() -> Outcome {
    probe_file::locate()
        .map(|path| path.display().to_string())
        .map_err(|error| format!("{error:#}"))
}

fn scheduler_statistics() -> Outcome {
    let text = read_own("schedstat", "CONFIG_SCHED_INFO")?;
    // The last field counts this thread's turns on a CPU, and it has had one.
    match text.split_whitespace().last() {
        None | Some("0") => Err("/proc/PID/schedstat holds only zeros; \
                                 run `sudo sysctl kernel.sched_schedstats=1`"
            .to_owned()),
        Some(_) => Ok("from /proc/PID/schedstat".to_owned()),
    }
}

fn io_accounting() -> Outcome {
    read_own("io", "CONFIG_TASK_IO_ACCOUNTING").map(|_| "from /proc/PID/io".to_owned())
}

fn read_own(file: &str, kernel_option: &str) -> Result<String, String> {
    fs::read_to_string(format!("/proc/self/{file}")).map_err(|error| {
        format!("/proc/PID/{file}: {error}; mount /proc, on a kernel built with {kernel_option}")
    })
}

fn descriptor_limit() -> Outcome {
    match getrlimit(Resource::Nofile).maximum {
        None => Ok("no limit".to_owned()),
        Some(limit) if limit >= ENOUGH_DESCRIPTORS => Ok(format!("the hard limit is {limit}")),
        Some(limit) => Err(format!(
            "the hard limit is {limit}, and each counter of each thread takes one; \
             raise `nofile` in /etc/security/limits.conf or in the container's ulimits"
        )),
    }
}

fn table(checks: &[(&str, Outcome)]) -> String {
    let width = checks.iter().map(|(subject, _)| subject.len()).max().unwrap_or_default();
    let mut text = String::new();
    for (subject, outcome) in checks {
        let (Ok(detail) | Err(detail)) = outcome;
        let verdict = if outcome.is_ok() { "yes" } else { "no" };
        let _ = writeln!(text, "{verdict:3}  {subject:width$}  {detail}");
    }
    text
}
