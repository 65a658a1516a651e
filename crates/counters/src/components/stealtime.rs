//! The time for which a hypervisor ran something else, from `/proc/stat`.

use super::Component;
use super::files::{Files, Nature, Quantity, numbered};
use crate::Machine;
use nonius_kernel::procfs::NS_PER_TICK;
use nonius_perf::Target;
use std::fs;

const FILE: &str = "proc/stat";
const STEAL_COLUMN: usize = 7;
const TOTAL: &str = "TOTAL";

pub(super) struct StealTime;

impl Files for StealTime {
    const COMPONENT: Component = Component::STEAL_TIME;
    const NAME: &str = "stealtime";
    const DESCRIPTION: &str = "The time for which a hypervisor kept this machine's CPUs waiting";
    const ABSENCE: &str = "there is no /proc/stat; mount /proc";

    fn is_present(machine: &Machine) -> bool {
        machine.path(FILE).exists()
    }

    fn list(machine: &Machine) -> Vec<(String, String)> {
        let event = |line: &str| match line.split(' ').next()? {
            "cpu" => Some((TOTAL.into(), "Time stolen from all CPUs together".into())),
            label => {
                numbered(label, "cpu").map(|cpu| (name(cpu), format!("Time stolen from CPU {cpu}")))
            }
        };
        fs::read_to_string(machine.path(FILE))
            .unwrap_or_default()
            .lines()
            .filter_map(event)
            .collect()
    }

    fn parse(given: &str, machine: &Machine) -> Option<Quantity> {
        let (name, label) = if given.eq_ignore_ascii_case(TOTAL) {
            (TOTAL.to_owned(), "cpu".to_owned())
        } else {
            let cpu = numbered(given, "CPU")?.checked_sub(1)?;
            (name(cpu), format!("cpu{cpu}"))
        };
        let quantity = Quantity::new(name, machine.path(FILE), Nature::Count, "us");
        Some(Quantity { factor: NS_PER_TICK as i64 / 1000, ..quantity.in_row(label, STEAL_COLUMN) })
    }

    fn aim(quantity: &mut Quantity, target: Target, _: &Machine) -> Result<(), &'static str> {
        match target {
            Target::Cpu(cpu) if quantity.name != name(cpu) => {
                Err("it covers other CPUs than the set's; name CPU1 for CPU 0, and so on")
            }
            _ => Ok(()),
        }
    }
}

/// PAPI numbers the CPUs from 1.
fn name(cpu: u32) -> String {
    format!("CPU{}", u64::from(cpu) + 1)
}
