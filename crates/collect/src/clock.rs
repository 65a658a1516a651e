//! The run's clock: which one the probe reads, and what its ticks are in nanoseconds.

use nonius_kernel::clock::timestamp_counter;
use nonius_trace::HostClock;
use nonius_wire::hash;
use rustix::time::{ClockId, clock_gettime};
use std::fs;
use std::time::Duration;

/// What the probe reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    TimestampCounter,
    Monotonic,
}

impl Source {
    pub fn choose() -> Self {
        let refused = std::env::var_os("NONIUS_CLOCK")
            .is_some_and(|clock| clock.eq_ignore_ascii_case("monotonic"));
        if !refused && counter_is_steady() { Self::TimestampCounter } else { Self::Monotonic }
    }

    fn ticks(self) -> u64 {
        match self {
            Self::TimestampCounter => timestamp_counter(),
            Self::Monotonic => kernel_ns(ClockId::Monotonic),
        }
    }
}

/// Whether the counter runs at one rate and agrees between CPUs.
fn counter_is_steady() -> bool {
    let lists_counter = |file| {
        let path = format!("/sys/devices/system/clocksource/clocksource0/{file}");
        fs::read_to_string(path)
            .is_ok_and(|names| names.split_whitespace().any(|name| name == "tsc"))
    };
    // Arm's architecture promises both. On x86 the kernel withdraws a counter that it sees drift.
    cfg!(target_arch = "aarch64")
        || lists_counter("current_clocksource")
        || (lists_counter("available_clocksource") && claims_invariance())
}

fn claims_invariance() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::__cpuid;
        const POWER_MANAGEMENT: u32 = 0x8000_0007;
        __cpuid(0x8000_0000).eax >= POWER_MANAGEMENT && __cpuid(POWER_MANAGEMENT).edx & 1 << 8 != 0
    }
    #[cfg(not(target_arch = "x86_64"))]
    true
}

fn kernel_ns(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The binary places in a rate of nanoseconds to a tick.
const RATE_PLACES: u32 = 32;

/// Time since the run's start. The counter's rate is measured over the run itself, so there is no
/// pause to calibrate it.
#[derive(Clone, Copy)]
pub struct Clock {
    source: Source,
    /// On the monotonic clock, and in ticks.
    start: (u64, u64),
    pub start_unix_ns: u64,
    fixed_rate: Option<u64>,
}

/// The relation between ticks and the run's time at one moment.
#[derive(Clone, Copy)]
pub struct Calibration {
    pub ticks: u64,
    pub elapsed_ns: u64,
    rate: u64,
    rate_of_durations: u64,
}

impl Clock {
    pub fn start(source: Source) -> Self {
        let start_unix_ns = kernel_ns(ClockId::Realtime);
        let start = simultaneous(|| source.ticks());
        Self { source, start, start_unix_ns, fixed_rate: None }
    }

    pub fn start_monotonic_ns(&self) -> u64 {
        self.start.0
    }

    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.elapsed_ns())
    }

    pub fn elapsed_ns(&self) -> u64 {
        kernel_ns(ClockId::Monotonic).saturating_sub(self.start.0)
    }

    /// The run's time at a moment that `/proc` gives in time since boot. Only that time goes on
    /// while the machine is suspended, so a moment before a suspension comes out early.
    pub fn since_boot(&self, boot_ns: u64) -> u64 {
        // In this order a stall makes it early too, which no process is given up for.
        let now_ns = self.elapsed_ns();
        now_ns.saturating_sub(kernel_ns(ClockId::Boottime).saturating_sub(boot_ns))
    }

    /// From the first call on, all durations have one rate, so that those of events can add up to
    /// a tally's exactly.
    pub fn fix_rate(&mut self) {
        self.fixed_rate = self.fixed_rate.or_else(|| Some(self.calibrate().rate));
    }

    pub fn calibrate(&self) -> Calibration {
        let (monotonic_ns, ticks) = simultaneous(|| self.source.ticks());
        let elapsed_ns = monotonic_ns.saturating_sub(self.start.0);
        let rate = match self.source {
            Source::TimestampCounter => {
                let passed = u128::from(ticks.wrapping_sub(self.start.1).max(1));
                ((u128::from(elapsed_ns) << RATE_PLACES) / passed) as u64
            }
            Source::Monotonic => 1 << RATE_PLACES,
        };
        Calibration { ticks, elapsed_ns, rate, rate_of_durations: self.fixed_rate.unwrap_or(rate) }
    }

    /// The monotonic clock, which a host's processes share unless a time namespace shifts it.
    pub fn of_host(&self) -> HostClock {
        let marks = ["/proc/sys/kernel/random/boot_id", "/proc/self/timens_offsets"];
        let marks = marks.map(|path| fs::read(path).unwrap_or_default());
        let name = rustix::system::uname();
        let name = if marks[0].is_empty() { name.nodename().to_bytes() } else { &[] };
        let (monotonic_ns, unix_ns) = simultaneous(|| kernel_ns(ClockId::Realtime));
        HostClock {
            id: hash::of_bytes(0, &[&marks[0], &marks[1], name].concat()),
            unix_offset_ns: unix_ns.wrapping_sub(monotonic_ns) as i64,
            error_ns: crate::os::time::clock_error_ns(),
        }
    }
}

impl Calibration {
    #[inline]
    pub fn duration_ns(&self, ticks: u64) -> u64 {
        scaled(ticks, self.rate_of_durations)
    }

    /// The run's time at `ticks`, no later than this calibration.
    #[inline]
    pub fn moment_ns(&self, ticks: u64) -> u64 {
        self.elapsed_ns.saturating_sub(scaled(self.ticks.saturating_sub(ticks), self.rate))
    }
}

#[inline]
fn scaled(ticks: u64, rate: u64) -> u64 {
    let product = u128::from(ticks) * u128::from(rate) + (1 << (RATE_PLACES - 1));
    (product >> RATE_PLACES).try_into().unwrap_or(u64::MAX)
}

/// The monotonic clock and another at one moment: the tightest of a few tries, in case one is
/// interrupted.
fn simultaneous(other: impl Fn() -> u64) -> (u64, u64) {
    let attempt = || {
        let (before, monotonic_ns, after) = (other(), kernel_ns(ClockId::Monotonic), other());
        let spread = after.saturating_sub(before);
        (spread, monotonic_ns, before + spread / 2)
    };
    let (_, monotonic_ns, reading) = attempt().min(attempt()).min(attempt());
    (monotonic_ns, reading)
}
