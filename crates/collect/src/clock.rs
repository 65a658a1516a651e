//! The run's clock: which one the probe reads, and what its ticks are in nanoseconds.

use nonius_kernel::clock::{nanoseconds, timestamp_counter};
use std::fs;
use std::time::{Duration, Instant};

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
            Self::Monotonic => kernel_ns(libc::CLOCK_MONOTONIC),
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

fn kernel_ns(clock: libc::clockid_t) -> u64 {
    nanoseconds(clock).unwrap_or(0)
}

/// Time since the run's start. The counter's rate is measured over the run itself, so there is no
/// pause to calibrate it.
#[derive(Clone, Copy)]
pub struct Clock {
    source: Source,
    start: (Instant, u64),
    pub start_unix_ns: u64,
    start_boot_ns: u64,
}

/// The relation between ticks and the run's time at one moment.
#[derive(Clone, Copy)]
pub struct Calibration {
    pub ticks: u64,
    pub elapsed_ns: u64,
    ns_per_tick: f64,
}

impl Clock {
    pub fn start(source: Source) -> Self {
        let (start_unix_ns, start_boot_ns) =
            (kernel_ns(libc::CLOCK_REALTIME), kernel_ns(libc::CLOCK_BOOTTIME));
        Self { source, start: simultaneous(source), start_unix_ns, start_boot_ns }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.0.elapsed()
    }

    pub fn elapsed_ns(&self) -> u64 {
        self.elapsed().as_nanos() as u64
    }

    /// The run's time at a moment that `/proc` gives in time since boot.
    pub fn since_boot(&self, boot_ns: u64) -> u64 {
        boot_ns.saturating_sub(self.start_boot_ns)
    }

    pub fn calibrate(&self) -> Calibration {
        let (instant, ticks) = simultaneous(self.source);
        let elapsed_ns = (instant - self.start.0).as_nanos() as u64;
        let ns_per_tick = match self.source {
            Source::TimestampCounter => {
                elapsed_ns as f64 / ticks.wrapping_sub(self.start.1).max(1) as f64
            }
            Source::Monotonic => 1.0,
        };
        Calibration { ticks, elapsed_ns, ns_per_tick }
    }
}

impl Calibration {
    pub fn duration_ns(&self, ticks: u64) -> u64 {
        (ticks as f64 * self.ns_per_tick).round() as u64
    }

    /// The run's time at `ticks`, no later than this calibration.
    pub fn moment_ns(&self, ticks: u64) -> u64 {
        self.elapsed_ns.saturating_sub(self.duration_ns(self.ticks.saturating_sub(ticks)))
    }
}

/// Both clocks at one moment: the tightest of a few tries, in case one is interrupted.
fn simultaneous(source: Source) -> (Instant, u64) {
    let attempt = || {
        let (before, instant, after) = (source.ticks(), Instant::now(), source.ticks());
        let spread = after.saturating_sub(before);
        (spread, instant, before + spread / 2)
    };
    let (_, instant, ticks) = attempt().min(attempt()).min(attempt());
    (instant, ticks)
}
