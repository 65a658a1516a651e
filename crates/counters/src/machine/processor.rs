//! Which processor a machine has, and how fast its clock is.

use super::{Machine, read_line};
use crate::names::parse_number;
use crate::pmu::Pmu;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};

const CPUS: &str = "sys/devices/system/cpu";
const HIGHEST_KILOHERTZ: &str = "cpufreq/cpuinfo_max_freq";

/// Firmware leaves zeros and other filler where it does not know.
const PLAUSIBLE_HERTZ: std::ops::Range<f64> = 1e8..1e10;

pub(crate) struct Frequency {
    pub hertz: f64,
    pub source: &'static str,
}

impl Machine {
    /// `intel-FAMILY-MODEL`, `amd-FAMILY-MODEL` or `arm-IMPLEMENTER-PART`, in hexadecimal.
    pub(crate) fn processor(&self, core: &Pmu) -> Option<String> {
        let cpus = self.root.join(CPUS);
        if core.is_arm() {
            let register = format!("cpu{}/regs/identification/midr_el1", core.first_cpu()?);
            let midr = parse_number(&read_line(&cpus.join(register))?)?;
            return Some(format!("arm-{:02x}-{:03x}", midr >> 24 & 0xff, midr >> 4 & 0xfff));
        }
        // Unlike /proc/cpuinfo, this file makes the kernel ask nothing of other CPUs.
        let alias = read_line(&cpus.join("modalias"))?;
        let number = |key| u16::from_str_radix(alias.split_once(key)?.1.get(..4)?, 16).ok();
        let vendor = match number("x86,ven")? {
            0 => "intel",
            2 => "amd",
            _ => return None,
        };
        Some(format!("{vendor}-{:x}-{:02x}", number("fam")?, number("mod")?))
    }

    /// That of the first CPU, without turbo where the machine tells the two apart.
    pub(crate) fn nominal_frequency(&self) -> Option<Frequency> {
        type Read = fn(&Machine) -> Option<f64>;
        const SOURCES: [(&str, Read); 5] = [
            ("the base frequency in cpufreq", |it| it.cpu_number("cpufreq/base_frequency", 1e3)),
            ("the nominal frequency in ACPI", |it| it.cpu_number("acpi_cppc/nominal_freq", 1e6)),
            ("the rate of the time-stamp counter", Machine::time_stamp_hertz),
            ("the frequency in the device tree", Machine::device_tree_hertz),
            ("the highest frequency in cpufreq", |it| it.cpu_number(HIGHEST_KILOHERTZ, 1e3)),
        ];
        SOURCES.into_iter().find_map(|(source, read)| {
            let hertz = read(self).filter(|hertz| PLAUSIBLE_HERTZ.contains(hertz))?;
            Some(Frequency { hertz, source })
        })
    }

    /// The first CPU's highest frequency, or else its nominal one, if the machine states either.
    pub fn highest_hertz(&self) -> Option<f64> {
        self.cpu_number(HIGHEST_KILOHERTZ, 1e3).or_else(|| Some(self.nominal_frequency()?.hertz))
    }

    fn cpu_number(&self, file: &str, unit: f64) -> Option<f64> {
        Some(read_line(&self.root.join(CPUS).join("cpu0").join(file))?.parse::<f64>().ok()? * unit)
    }

    /// x86 sets BogoMIPS to twice this rate, also in a virtual machine, whereas `cpu MHz` may
    /// follow the present clock. Arm's BogoMIPS is unrelated to the processor's clock.
    fn time_stamp_hertz(&self) -> Option<f64> {
        let lines = BufReader::new(File::open(self.root.join("proc/cpuinfo")).ok()?).lines();
        let first: Vec<_> = lines.map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
        let field = |key| Some(first.iter().find(|it| it.starts_with(key))?.split_once(':')?.1);
        let is_steady = |flag: &&str| ["constant_tsc", "tsc_known_freq"].contains(flag);
        field("flags")?.split(' ').find(is_steady)?;
        Some(field("bogomips")?.trim().parse::<f64>().ok()? * 5e5)
    }

    fn device_tree_hertz(&self) -> Option<f64> {
        let bytes = fs::read(self.root.join(CPUS).join("cpu0/of_node/clock-frequency")).ok()?;
        Some(bytes.iter().fold(0.0, |number, &byte| number * 256.0 + f64::from(byte)))
    }
}
