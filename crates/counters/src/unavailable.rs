//! Why an event that exists does not count here.

use std::io;

/// Why an event cannot be counted here. It displays as one line: the cause, then the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unavailable {
    /// The processor's counters are not exposed.
    #[error(
        "this machine has no PMU (hardware counters), as is usual in a virtual machine; \
         enable the hypervisor's virtual PMU or run on bare metal"
    )]
    NoPmu,
    /// The kernel's list of PMUs cannot be read.
    #[error("/sys/bus/event_source cannot be read, so no PMU can be found; mount sysfs on /sys")]
    NoSysfs,
    /// The kernel has no `perf_event_open`.
    #[error("this kernel has no perf_event support; use one built with CONFIG_PERF_EVENTS")]
    NoPerf,
    /// A seccomp filter stops the system call.
    #[error(
        "a seccomp filter forbids perf_event_open, as in most containers; allow it in the \
         seccomp profile (Docker: --cap-add PERFMON)"
    )]
    Seccomp,
    /// `kernel.perf_event_paranoid` is too high.
    #[error(
        "kernel.perf_event_paranoid is {level}, which forbids {}; \
         run `sudo sysctl kernel.perf_event_paranoid={needed}`",
        permitted_at(*.needed)
    )]
    Paranoid {
        /// The present setting.
        level: i32,
        /// The highest setting that allows the event.
        needed: i32,
    },
    /// Something other than the paranoid level or seccomp denies access.
    #[error(
        "the kernel denies access although perf_event_paranoid is not the cause; \
         grant CAP_PERFMON, or check the SELinux, AppArmor or lockdown policy"
    )]
    Denied,
    /// The thread to count is not one that this user may trace.
    #[error("that thread belongs to another user or is privileged; grant CAP_PERFMON")]
    ForeignThread,
    /// The PMU does not have the event.
    #[error("the PMU {pmu} does not have this event; `nonius events` lists those that it has")]
    NotOnPmu {
        /// The PMU's name in sysfs.
        pmu: String,
    },
    /// A PAPI preset with no formula for this processor.
    #[error(
        "this preset has no formula for this processor; name the processor's own event or its \
         raw code (rNNNN), or define it in PAPI_USER_EVENTS_FILE"
    )]
    UnmappedPreset,
    /// libpfm knows the PMU, and the kernel does not show it.
    #[error("the kernel does not show the PMU {pmu}; run on bare metal, with its driver loaded")]
    NoDriver {
        /// The PMU's name in libpfm.
        pmu: String,
    },
    /// The event is calculated from a frequency that the machine does not state.
    #[error(
        "it needs the processor's nominal frequency, which this machine does not state; \
         count task-clock instead"
    )]
    NoFrequency,
    /// A derived event whose operands do not fit on the PMU together.
    #[error("its operands do not fit on the processor's counters at once; multiplex them")]
    TooFewCounters,
    /// A derived event, such as a ratio, whose values for a job's threads cannot be added.
    #[error(
        "its values for several threads do not add up, so only an event set can count it; \
         name its operands"
    )]
    NotAdditive,
    /// User mode was asked of an event that would always read 0 there.
    #[error("this event happens only in kernel mode; remove the user-mode modifier")]
    OnlyInKernel,
    /// A mode was asked of a PMU that cannot filter by mode.
    #[error("its PMU cannot tell user mode from kernel mode; remove the modifier")]
    NoModeFilter,
    /// The processor's debug registers are used up.
    #[error("all of the processor's breakpoint slots are taken; name fewer breakpoints")]
    NoBreakpointSlot,
    /// The processor cannot watch that range or access.
    #[error(
        "the processor cannot set this breakpoint; give a user address aligned to a length of \
         1, 2, 4 or 8, and on x86 use rw in place of r"
    )]
    BadBreakpoint,
    /// The process has no descriptor left.
    #[error("no file descriptor is left for the counter; raise the limit with `ulimit -n`")]
    NoDescriptor,
    /// A job's derived event over context switches that come from the kernel's accounting.
    #[error(
        "it needs context switches from the kernel's counter, which this user may not open; \
         name each operand, or run `sudo sysctl kernel.perf_event_paranoid=1`"
    )]
    MixedSources,
    /// A component has nothing to measure here.
    #[error("{0}")]
    Component(String),
    /// Any other refusal.
    #[error(
        "the kernel refused it: {}; `nonius events` lists what this machine counts",
        io::Error::from_raw_os_error(*.errno)
    )]
    Refused {
        /// What `perf_event_open` returned.
        errno: i32,
    },
}

fn permitted_at(level: i32) -> &'static str {
    match level {
        ..=0 => "counting for the whole machine",
        1 => "counting in kernel mode",
        _ => "all counters",
    }
}
