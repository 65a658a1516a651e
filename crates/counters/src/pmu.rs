//! One PMU, as its directory in sysfs describes it.

use crate::machine::{child, children, file_name, read_line};
use crate::names::parse_number;
use nonius_perf::Attr;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

const CONFIGS: [&str; 3] = ["config", "config1", "config2"];

/// Files in `events` that describe another event.
const PROPERTIES: [&str; 4] = [".scale", ".unit", ".per-pkg", ".snapshot"];

/// Arm's common events, of which a PMU says which it implements.
const ARM_COMMON_EVENTS: std::ops::Range<u64> = 0..0x40;

#[derive(Clone, Debug)]
pub(crate) struct Pmu {
    pub name: String,
    pub kind: u32,
    directory: PathBuf,
}

/// An event in a PMU's own terms.
pub(crate) struct Encoded {
    pub attr: Attr,
    pub unit: String,
    pub scale: Option<f64>,
}

impl Pmu {
    pub fn load(directory: PathBuf) -> Option<Self> {
        let kind = read_line(&directory.join("type"))?.parse().ok()?;
        Some(Self { name: file_name(&directory).to_owned(), kind, directory })
    }

    /// The name without the number that tells like PMUs apart.
    pub fn family(&self) -> &str {
        match self.name.rsplit_once('_') {
            Some((family, number)) if number.parse::<u32>().is_ok() => family,
            _ => &self.name,
        }
    }

    /// Whether `name` means this PMU. `uncore_imc` and `imc` mean every `uncore_imc_N`.
    pub fn answers_to(&self, name: &str) -> bool {
        [self.name.as_str(), self.family()].into_iter().any(|own| {
            own.eq_ignore_ascii_case(name)
                || own.trim_start_matches("uncore_").eq_ignore_ascii_case(name)
        })
    }

    /// The CPUs to open it on, if it counts for the whole machine and not for a thread.
    pub fn node_cpus(&self) -> Option<Vec<u32>> {
        let ranges = parse_ranges(&read_line(&self.directory.join("cpumask"))?)?;
        Some(ranges.into_iter().flatten().collect())
    }

    /// One of the CPUs that have it, where a machine may have several types of core.
    pub fn first_cpu(&self) -> Option<u32> {
        Some(*parse_ranges(&read_line(&self.directory.join("cpus"))?)?.first()?.start())
    }

    pub fn event_names(&self) -> Vec<String> {
        let files = children(&self.directory.join("events"));
        files.iter().filter(|path| is_event(path)).map(|path| file_name(path).to_owned()).collect()
    }

    /// The terms that define the event `name`.
    pub fn definition(&self, name: &str) -> Option<String> {
        read_line(&self.event_file(name)?)
    }

    /// Arm's driver opens events that the PMU does not implement, and they then read 0.
    /// Only its list in sysfs tells them apart.
    pub fn is_arm(&self) -> bool {
        self.name.starts_with("armv8") || self.name.starts_with("armv9")
    }

    /// The config bits that ask for reads from user space, on a PMU where they must be asked for.
    pub fn user_read_bits(&self) -> [u64; 3] {
        let mut configs = [0; 3];
        if self.is_arm() {
            let _ = self.set_field(&mut configs, "rdpmc", "1");
        }
        configs
    }

    /// Whether sysfs shows that the event numbered `code` would only ever read 0.
    pub fn lacks_code(&self, code: u64) -> bool {
        let has_code = |file: &PathBuf| {
            read_line(file).and_then(|it| parse_number(it.strip_prefix("event=")?)) == Some(code)
        };
        self.is_arm()
            && ARM_COMMON_EVENTS.contains(&code)
            && !children(&self.directory.join("events")).iter().any(has_code)
    }

    /// `attr` with `value` in its `field`.
    pub fn with_field(&self, attr: Attr, field: &str, value: u64) -> Result<Attr, String> {
        let mut configs = attr.configs();
        self.set_field(&mut configs, field, &value.to_string())?;
        Ok(attr.replace_configs(configs))
    }

    /// Encodes a comma-separated list of `field=value` terms, flags and at most one event name.
    pub fn encode(&self, terms: &str) -> Result<Encoded, String> {
        let mut events = Vec::new();
        let mut fields = Vec::new();
        for term in terms.split(',').map(str::trim) {
            match self.event_file(term) {
                Some(file) => events.push(file),
                None => fields.push(split_term(term)),
            }
        }
        if events.len() > 1 {
            return Err(format!("it names several events; write each as {}/EVENT/", self.name));
        }
        let event = events.first();
        let definition = event.and_then(|file| read_line(file)).unwrap_or_default();
        let overridden = |name: &str| fields.iter().any(|(own, _)| own.eq_ignore_ascii_case(name));
        let defined = definition.split_terminator(',').map(split_term);

        let mut configs = [0; 3];
        for (field, value) in defined.filter(|(name, _)| !overridden(name)).chain(fields.clone()) {
            self.set_field(&mut configs, field, value)?;
        }
        let property = |name| read_line(&event?.with_added_extension(name));
        Ok(Encoded {
            attr: Attr::with_configs(self.kind, configs),
            unit: property("unit").unwrap_or_default(),
            scale: property("scale").and_then(|text| text.parse().ok()).filter(|&it| it != 1.0),
        })
    }

    fn event_file(&self, name: &str) -> Option<PathBuf> {
        child(&self.directory.join("events"), name).filter(|path| is_event(path))
    }

    fn set_field(&self, configs: &mut [u64; 3], field: &str, text: &str) -> Result<(), String> {
        let (config, ranges) = self.field_layout(field)?;
        let mut value = parse_number(text)
            .ok_or_else(|| format!("`{field}` needs a number, as in {field}=0x1, not `{text}`"))?;
        // A field may lie in pieces, such as AMD's event number. Low bits fill the first piece.
        let mut width = 0;
        for bit in ranges.into_iter().flatten() {
            configs[config] = configs[config] & !(1 << bit) | (value & 1) << bit;
            value >>= 1;
            width += 1;
        }
        match value {
            0 => Ok(()),
            _ => Err(format!("{text} does not fit the {width} bits of `{field}`")),
        }
    }

    /// Which config word holds `field`, and in which bits.
    fn field_layout(&self, field: &str) -> Result<(usize, Vec<RangeInclusive<u32>>), String> {
        let config_index = |name: &str| CONFIGS.iter().position(|it| it.eq_ignore_ascii_case(name));
        if let Some(config) = config_index(field) {
            return Ok((config, vec![0..=63]));
        }
        let formats = self.directory.join("format");
        let Some(format) = child(&formats, field).and_then(|file| read_line(&file)) else {
            let files = children(&formats);
            let known: Vec<_> = files.iter().map(|file| file_name(file)).chain(CONFIGS).collect();
            let (pmu, known) = (&self.name, known.join(", "));
            return Err(format!("the PMU {pmu} has no term `{field}`; its terms are {known}"));
        };
        format
            .split_once(':')
            .and_then(|(config, bits)| Some((config_index(config)?, parse_ranges(bits)?)))
            .filter(|(_, ranges)| ranges.iter().all(|range| *range.end() < u64::BITS))
            .ok_or_else(|| format!("`{field}` lies in {format}, which is not supported; omit it"))
    }
}

fn is_event(file: &Path) -> bool {
    !PROPERTIES.iter().any(|suffix| file_name(file).ends_with(suffix))
}

/// A term without a value is a flag.
fn split_term(term: &str) -> (&str, &str) {
    term.split_once('=').map_or((term, "1"), |(field, value)| (field.trim(), value.trim()))
}

/// Parses the kernel's lists of CPUs and of bits, such as `0-7,32`.
fn parse_ranges(list: &str) -> Option<Vec<RangeInclusive<u32>>> {
    list.split(',')
        .map(|range| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            Some(first.parse().ok()?..=last.parse().ok()?)
        })
        .collect()
}
