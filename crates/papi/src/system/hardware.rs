//! What `PAPI_get_hardware_info` says.

use super::caches::caches;
use super::topology::topology;
use super::{CPUS, field, leading_number, read};
use crate::abi::system_info::*;
use once_cell::race::OnceBox;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

/// Where the machine states no frequency, a cycle is a nanosecond.
const UNSTATED_MEGAHERTZ: i32 = 1000;

/// By the implementer's number, which is also PAPI's code for the vendor.
const ARM_VENDORS: [(i32, &str); 11] = [
    (0x41, "ARM_ARM"),
    (0x42, "ARM_BROADCOM"),
    (0x43, "ARM_CAVIUM"),
    (0x46, "ARM_FUJITSU"),
    (0x48, "ARM_HISILICON"),
    (0x4e, "ARM_NVIDIA"),
    (0x50, "ARM_APM"),
    (0x51, "ARM_QUALCOMM"),
    (0x61, "ARM_APPLE"),
    (0x6d, "ARM_MICROSOFT"),
    (0xc0, "ARM_AMPERE"),
];
const OTHER_ARM_VENDOR: (i32, &str) = (7, "ARM");

/// Only the first call allocates.
#[inline]
pub fn highest_megahertz() -> i32 {
    static MEGAHERTZ: AtomicI32 = AtomicI32::new(0);
    if MEGAHERTZ.load(Relaxed) == 0 {
        let stated = crate::c::without_cancellation(stated_megahertz);
        MEGAHERTZ.store(stated.unwrap_or(UNSTATED_MEGAHERTZ), Relaxed);
    }
    MEGAHERTZ.load(Relaxed)
}

#[cold]
pub fn stated_megahertz() -> Option<i32> {
    crate::library::machine().highest_hertz().map(|hertz| (hertz / 1e6).round() as i32)
}

fn lowest_megahertz() -> Option<i32> {
    let kilohertz: i32 = leading_number(&read(format!("{CPUS}/cpu0/cpufreq/cpuinfo_min_freq")))?;
    Some(kilohertz / 1000).filter(|&megahertz| megahertz > 0)
}

pub fn hardware() -> &'static Hardware {
    static HARDWARE: OnceBox<Hardware> = OnceBox::new();
    HARDWARE.get_or_init(|| {
        let (topology, megahertz) = (topology(), highest_megahertz());
        let nodes_with_cpus = topology.nodes.iter().filter(|node| !node.cpus.is_empty()).count();
        let mut hardware = Box::new(Hardware {
            cpus_per_node: (topology.cpus.len() / nodes_with_cpus.max(1)) as i32,
            threads_per_core: topology.threads_per_core as i32,
            cores_per_socket: (topology.cores / topology.sockets) as i32,
            sockets: topology.sockets as i32,
            nodes: topology.nodes.len() as i32,
            cpus: topology.cpus.len() as i32,
            highest_megahertz: megahertz,
            lowest_megahertz: lowest_megahertz().unwrap_or(megahertz),
            old_megahertz: megahertz as f32,
            old_clock_megahertz: megahertz,
            ..identity(&first_processor())
        });
        add_levels(&mut hardware, topology.cpus[0]);
        if let Some(hypervisor) = hypervisor() {
            (hardware.virtualized, hardware.hypervisor) = (1, hypervisor.as_str().into());
        }
        hardware
    })
}

/// The kernel makes the rest of the file only if it is read.
fn first_processor() -> String {
    let lines = File::open("/proc/cpuinfo").into_iter().flat_map(|it| BufReader::new(it).lines());
    lines.map_while(Result::ok).take_while(|line| !line.is_empty()).map(|it| it + "\n").collect()
}

fn identity(processor: &str) -> Hardware {
    let text = |key| field(processor, key).unwrap_or_default();
    let number = |key| match text(key).strip_prefix("0x") {
        Some(digits) => i32::from_str_radix(digits, 16).unwrap_or(0),
        None => leading_number(text(key)).unwrap_or(0),
    };
    let is_arm = !text("CPU implementer").is_empty();
    let (vendor, vendor_name) = match text("vendor_id") {
        _ if is_arm => {
            let known = ARM_VENDORS.into_iter().find(|it| it.0 == number("CPU implementer"));
            known.unwrap_or(OTHER_ARM_VENDOR)
        }
        name @ "GenuineIntel" => (VENDOR_INTEL, name),
        name @ ("AuthenticAMD" | "HygonGenuine") => (VENDOR_AMD, name),
        name => (VENDOR_UNKNOWN, name),
    };
    let [family, model, stepping, revision] = match is_arm {
        true => ["CPU architecture", "CPU part", "CPU variant", "CPU revision"].map(number),
        false => ["cpu family", "model", "stepping", "stepping"].map(number),
    };
    let model_name = match text("model name") {
        "" if is_arm => format!("ARMv{family} part {model:#05x} r{stepping}p{revision}"),
        name => name.to_owned(),
    };
    Hardware {
        vendor,
        vendor_string: vendor_name.into(),
        model,
        model_string: model_name.as_str().into(),
        revision: revision as f32,
        cpuid_family: family,
        cpuid_model: model,
        cpuid_stepping: stepping,
        ..Hardware::default()
    }
}

fn add_levels(hardware: &mut Hardware, cpu: u32) {
    #[cfg(target_arch = "x86_64")]
    let tlbs = super::cpuid::tlbs(hardware.vendor);
    #[cfg(not(target_arch = "x86_64"))]
    let tlbs = Vec::new();
    let caches: Vec<_> = caches(cpu).collect();
    for (number, level) in (1..).zip(&mut hardware.levels) {
        if fill(&mut level.tlbs, &tlbs, number) + fill(&mut level.caches, &caches, number) > 0 {
            hardware.level_count = number as i32;
        }
    }
}

/// Returns how many places it filled.
fn fill<T: Copy>(places: &mut [T], items: &[(usize, T)], level: usize) -> usize {
    let of_level = items.iter().filter(|item| item.0 == level);
    places.iter_mut().zip(of_level).map(|(place, item)| *place = item.1).count()
}

#[cfg(target_arch = "x86_64")]
use super::cpuid::hypervisor;

/// An Arm processor does not tell, but the firmware names the maker of the machine.
#[cfg(not(target_arch = "x86_64"))]
fn hypervisor() -> Option<String> {
    const SIGNS: [(&str, &str); 6] = [
        ("KVM", "KVM"),
        ("QEMU", "QEMU"),
        ("dummy-virt", "QEMU"),
        ("VMware", "VMware"),
        ("xen", "Xen"),
        ("Virtual Machine", "Microsoft"),
    ];
    let files = [
        "/sys/class/dmi/id/product_name",
        "/sys/class/dmi/id/sys_vendor",
        "/sys/hypervisor/type",
        "/sys/firmware/devicetree/base/compatible",
    ];
    let text = files.map(read).join("\n");
    let is_ec2_guest = text.contains("Amazon EC2") && !text.contains(".metal");
    let named = SIGNS.into_iter().find(|(sign, _)| text.contains(sign)).map(|(_, name)| name);
    named.or(is_ec2_guest.then_some("Amazon EC2")).map(str::to_owned)
}
