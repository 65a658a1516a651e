//! Temperatures, voltages and fan speeds, from every driver in `/sys/class/hwmon`.

use super::Component;
use super::files::{Files, Nature, Quantity, numbered};
use crate::Machine;
use crate::machine::{children, file_name, read_line};
use std::path::{Path, PathBuf};

const CHIPS: &str = "sys/class/hwmon";

struct Family {
    prefix: &'static str,
    description: &'static str,
    unit: &'static str,
    scale: Option<f64>,
}

const FAMILIES: [Family; 3] = [
    Family { prefix: "in", description: "Voltage in mV", unit: "V", scale: Some(1e-3) },
    Family {
        prefix: "temp",
        description: "Temperature in millidegrees",
        unit: "degrees C",
        scale: Some(1e-3),
    },
    Family { prefix: "fan", description: "Fan speed in RPM", unit: "RPM", scale: None },
];

pub(super) struct CoreTemp;

impl Files for CoreTemp {
    const COMPONENT: Component = Component::CORETEMP;
    const NAME: &str = "coretemp";
    const DESCRIPTION: &str = "Temperatures, voltages and fan speeds";
    const ABSENCE: &str = "/sys/class/hwmon has no sensors, as is usual in a virtual machine; \
                           on bare metal run `sudo modprobe coretemp` (Intel) or `k10temp` (AMD)";

    fn is_present(machine: &Machine) -> bool {
        machine.path(CHIPS).read_dir().is_ok_and(|mut chips| chips.next().is_some())
    }

    fn list(machine: &Machine) -> Vec<(String, String)> {
        let mut events = Vec::new();
        for chip in children(&machine.path(CHIPS)) {
            let directory = sensors_of(&chip);
            let driver = read_line(&directory.join("name")).unwrap_or_default();
            let files = children(&directory);
            let mut sensors: Vec<_> = files.iter().filter_map(|it| sensor(file_name(it))).collect();
            sensors.sort_by_key(|(family, number)| (family.prefix, *number));
            for (Family { prefix, description, .. }, number) in sensors {
                let label = read_line(&directory.join(format!("{prefix}{number}_label")));
                let label = label.map(|label| format!(", {label}")).unwrap_or_default();
                let name = format!("{}:{prefix}{number}_input", file_name(&chip));
                events.push((name, format!("{description}: {driver}{label}")));
            }
        }
        events
    }

    fn parse(name: &str, machine: &Machine) -> Option<Quantity> {
        let (chip, file) = name.split_once(':')?;
        let chip = format!("hwmon{}", numbered(chip, "hwmon")?);
        let (family, number) = sensor(&file.to_ascii_lowercase())?;
        let file = format!("{}{number}_input", family.prefix);
        let path = sensors_of(&machine.path(CHIPS).join(&chip)).join(&file);
        let quantity = Quantity::new(format!("{chip}:{file}"), path, Nature::Level, family.unit);
        Some(Quantity { scale: family.scale, ..quantity })
    }
}

/// Older drivers keep their files with the device.
fn sensors_of(chip: &Path) -> PathBuf {
    if chip.join("name").exists() { chip.to_owned() } else { chip.join("device") }
}

fn sensor(file: &str) -> Option<(&'static Family, u32)> {
    let stem = file.strip_suffix("_input")?;
    FAMILIES.iter().find_map(|family| Some((family, numbered(stem, family.prefix)?)))
}
