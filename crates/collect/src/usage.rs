//! Arithmetic on the kernel's figures, and their form in a profile.

use nonius_profile as profile;
use nonius_wire::{KernelIo, Maybe, Usage};

/// Adds each pair of figures, taking an unknown one as nothing.
pub fn sum(first: Usage, second: Usage) -> Usage {
    first.zip(second, |a, b| a.or(b).map(|_| a.unwrap_or(0).saturating_add(b.unwrap_or(0))))
}

pub fn less(all: Usage, part: Usage) -> Usage {
    all.zip(part, |all, part| Some(all?.saturating_sub(part.unwrap_or(0))))
}

pub fn cpu_ns(usage: Usage) -> Maybe {
    Some(usage.user_ns?.saturating_add(usage.system_ns?))
}

pub fn convert_io(io: KernelIo) -> profile::KernelIo {
    let KernelIo { read_calls, read_bytes, write_calls, write_bytes } = io;
    profile::KernelIo { read_calls, read_bytes, write_calls, write_bytes }
}

pub fn convert(usage: Usage, is_sample: bool) -> profile::Usage {
    profile::Usage {
        sampled: is_sample && usage != Usage::default(),
        cpu_ns: cpu_ns(usage),
        user_ns: usage.user_ns,
        system_ns: usage.system_ns,
        cpu_wait_ns: usage.cpu_wait_ns,
        minor_faults: usage.minor_faults,
        major_faults: usage.major_faults,
        voluntary_switches: usage.voluntary_switches,
        involuntary_switches: usage.involuntary_switches,
    }
}
