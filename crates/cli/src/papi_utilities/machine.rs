//! The description of the machine that begins each listing.

use super::{Out, rule};
use nonius_papi::tools::{self, ComponentFacts};
use std::fmt::Display;
use std::io;

pub fn cpu_component() -> ComponentFacts {
    tools::components().next().expect("the processor's component is always there")
}

pub fn print(out: Out, title: &str) -> io::Result<()> {
    writeln!(out, "{title}")?;
    rule(out, "-", 80)?;
    let (it, machine, system) = (tools::hardware(), tools::machine(), rustix::system::uname());
    let mut row = |label: &str, value: &dyn Display| writeln!(out, "{label:<25}: {value}");
    let coded = |text: &dyn Display, code| format!("{text} ({code}, {code:#x})");
    let yes_or_no = |holds| if holds { "yes" } else { "no" };
    let [name, release] = [system.sysname(), system.release()].map(|it| it.to_string_lossy());
    let [family, model, step] = [it.cpuid_family, it.cpuid_model, it.cpuid_stepping];
    let cpuid = format!("{family}/{model}/{step}, {family:#04x}/{model:#04x}/{step:#04x}");

    row("PAPI version", &tools::version())?;
    row("Operating system", &format_args!("{name} {release}"))?;
    row("Vendor string and code", &coded(&it.vendor_string, it.vendor))?;
    row("Model string and code", &coded(&it.model_string, it.model))?;
    row("CPU revision", &format_args!("{:.6}", it.revision))?;
    row("CPUID", &format_args!("Family/Model/Stepping {cpuid}"))?;
    row("CPU Max MHz", &it.highest_megahertz)?;
    row("CPU Min MHz", &it.lowest_megahertz)?;
    if tools::stated_megahertz().is_none() {
        row("Clock rate", &"not stated by this machine; the timers count nanoseconds as cycles")?;
    }
    row("Total cores", &it.cpus)?;
    row("SMT threads per core", &it.threads_per_core)?;
    row("Cores per socket", &it.cores_per_socket)?;
    row("Sockets", &it.sockets)?;
    row("Cores per NUMA region", &it.cpus_per_node)?;
    row("NUMA regions", &it.nodes)?;
    row("Running in a VM", &yes_or_no(it.virtualized != 0))?;
    if it.virtualized != 0 {
        row("VM Vendor", &it.hypervisor)?;
    }
    row("Number Hardware Counters", &machine.hardware_counters())?;
    row("Max Multiplex Counters", &cpu_component().most_events)?;
    row("Fast counter read (rdpmc)", &yes_or_no(machine.allows_user_reads()))?;
    rule(out, "-", 80)?;
    writeln!(out)
}

/// Why no hardware event counts here, if none does.
pub fn lack_of_counters() -> Option<String> {
    cpu_component().trouble.or_else(|| Some(tools::machine().core_pmu_names().err()?.to_string()))
}
