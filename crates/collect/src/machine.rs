//! Describes this host, so that a comparison can tell when two runs had different ones.

use nonius_profile::{Cpus, Machine, Text};
use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity};

/// As the calling process has it.
pub fn describe() -> Machine {
    let memory = rustix::system::sysinfo();
    Machine {
        processor: processor(),
        cpus: allowed_cpus(0).len(),
        memory_bytes: memory.totalram.saturating_mul(memory.mem_unit.into()),
        kernel: rustix::system::uname().release().to_bytes().into(),
    }
}

/// As the kernel has it.
pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Those that a thread may run on, or for 0 the caller. Empty if it is gone.
pub fn allowed_cpus(tid: u32) -> Cpus {
    let Ok(allowed) = sched_getaffinity(Pid::from_raw(tid as i32)) else { return Cpus::default() };
    (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).take(allowed.count() as usize).collect()
}

/// Not from `/proc/cpuinfo`, for which some kernels interrupt every CPU and sleep.
#[cfg(target_arch = "x86_64")]
fn processor() -> Text {
    let leaves = (0x8000_0002..=0x8000_0004).map(std::arch::x86_64::__cpuid);
    let words = leaves.flat_map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx]);
    let name: Vec<_> = words.flat_map(u32::to_le_bytes).take_while(|&byte| byte != 0).collect();
    name.trim_ascii().into()
}

#[cfg(target_arch = "aarch64")]
fn processor() -> Text {
    let path = "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1";
    let id = std::fs::read_to_string(path).unwrap_or_default();
    format!("aarch64 {}", id.trim().replace("0x00000000", "0x")).trim().into()
}
