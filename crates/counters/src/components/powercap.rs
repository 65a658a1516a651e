//! The energy meters and power limits of RAPL, from `/sys/class/powercap`.

use super::Component;
use super::files::{Files, Nature, Position, Quantity, numbered};
use crate::Machine;
use crate::machine::read_line;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// AMD's processors use this name too. A zone adds `:N`, and a subzone `:N:M`.
const DRIVER: &str = "sys/class/powercap/intel-rapl";
const ENERGY: &str = "energy_uj";
const RANGE: &str = "max_energy_range_uj";

/// Name, file, unit and description. A file that has a unit holds millionths of it.
const ATTRIBUTES: [(&str, &str, &str, &str); 10] = [
    ("ENERGY_UJ", ENERGY, "Joules", "Energy used, in microjoules"),
    ("MAX_ENERGY_RANGE_UJ", RANGE, "Joules", "Where the energy meter wraps"),
    ("MAX_POWER_A_UW", "constraint_0_max_power_uw", "Watts", "Highest long-term limit"),
    ("POWER_LIMIT_A_UW", "constraint_0_power_limit_uw", "Watts", "Long-term power limit"),
    ("TIME_WINDOW_A_US", "constraint_0_time_window_us", "s", "Window of the long-term limit"),
    ("MAX_POWER_B_UW", "constraint_1_max_power_uw", "Watts", "Highest short-term limit"),
    ("POWER_LIMIT_B_UW", "constraint_1_power_limit_uw", "Watts", "Short-term power limit"),
    ("TIME_WINDOW_B", "constraint_1_time_window_us", "s", "Window of the short-term limit"),
    ("ENABLED", "enabled", "", "1 if the limits are in force"),
    ("NAME", "name", "", "Always 0; the zone's name"),
];

pub(super) struct Powercap;

impl Files for Powercap {
    const COMPONENT: Component = Component::POWERCAP;
    const NAME: &str = "powercap";
    const DESCRIPTION: &str = "The energy meters and power limits of packages, cores and memory";
    const ABSENCE: &str = "/sys/class/powercap has no RAPL zone, as is usual in a virtual machine; \
                           on Intel or AMD bare metal run `sudo modprobe intel_rapl_msr`";
    const DENIAL: &str = "since Linux 5.10 only root may; \
                          run `sudo chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj`";

    fn is_present(machine: &Machine) -> bool {
        directory(machine, 0, None).exists()
    }

    fn list(machine: &Machine) -> Vec<(String, String)> {
        let mut events = Vec::new();
        for (zone, index) in zones(machine) {
            let subzones = [None].into_iter().chain((0..).map(Some));
            let places = subzones.map(|subzone| (subzone, directory(machine, index, subzone)));
            for (subzone, place) in places.take_while(|(_, place)| place.exists()) {
                let title = read_line(&place.join("name")).unwrap_or_default();
                for (name, _, _, text) in ATTRIBUTES.iter().filter(|it| place.join(it.1).exists()) {
                    events.push((full_name(name, zone, subzone), format!("{text}: {title}")));
                }
            }
        }
        events
    }

    fn parse(name: &str, machine: &Machine) -> Option<Quantity> {
        let (given, place) = name.split_once(':')?;
        let (name, file, unit, _) =
            ATTRIBUTES.into_iter().find(|it| it.0.eq_ignore_ascii_case(given))?;
        let (zone, subzone) = match place.split_once('_') {
            Some((zone, subzone)) => (numbered(zone, "ZONE")?, Some(numbered(subzone, "SUBZONE")?)),
            None => (numbered(place, "ZONE")?, None),
        };
        let zones = zones(machine);
        let index = if zones.is_empty() { zone } else { *zones.get(&zone)? };
        let directory = directory(machine, index, subzone);
        let range = || read_line(&directory.join(RANGE))?.parse::<i64>().ok()?.checked_add(1);
        let nature = match file {
            // With no known range, a wrap is an error and not a guess.
            ENERGY => range().filter(|&range| range > 1).map_or(Nature::Count, Nature::Wrapping),
            _ => Nature::Level,
        };
        Some(Quantity {
            position: if file == "name" { Position::Nowhere } else { Position::Alone },
            scale: (!unit.is_empty()).then_some(1e-6),
            ..Quantity::new(full_name(name, zone, subzone), directory.join(file), nature, unit)
        })
    }
}

/// The driver's index for each zone. As in PAPI a zone has its package's number, which the driver
/// does not follow. The platform and a package's further dies come after the last package.
fn zones(machine: &Machine) -> BTreeMap<u32, u32> {
    let (mut zones, mut others) = (BTreeMap::new(), Vec::new());
    let title = |index| Some((index, read_line(&directory(machine, index, None).join("name"))?));
    for (index, title) in (0..).map_while(title) {
        match numbered(title.trim_end_matches("-die-0"), "package-") {
            Some(package) => _ = zones.insert(package, index),
            None => others.push(index),
        }
    }
    let next = zones.keys().next_back().map_or(0, |last| last + 1);
    zones.extend((next..).zip(others));
    zones
}

fn directory(machine: &Machine, index: u32, subzone: Option<u32>) -> PathBuf {
    let subzone = subzone.map(|subzone| format!(":{subzone}")).unwrap_or_default();
    machine.path(&format!("{DRIVER}:{index}{subzone}"))
}

fn full_name(attribute: &str, zone: u32, subzone: Option<u32>) -> String {
    let subzone = subzone.map(|subzone| format!("_SUBZONE{subzone}")).unwrap_or_default();
    format!("{attribute}:ZONE{zone}{subzone}")
}
