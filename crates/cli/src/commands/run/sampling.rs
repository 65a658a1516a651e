//! The flags by which `nonius run` samples call stacks.

use nonius_counters::{Machine, Pace, Trigger};

/// A prime, so that samples do not fall in step with the program's or the kernel's timers.
const USUAL_HERTZ: u32 = 499;
const MOST_HERTZ: u32 = 20_000;

#[derive(clap::Args)]
pub struct Sampling {
    /// Also sample call stacks, for hot functions and lines, HZ times in a second of CPU time
    /// [default: 499]
    #[arg(long, value_name = "HZ", require_equals = true, value_parser = hertz)]
    sample: Option<Option<u32>>,

    /// Sample by this event, such as cache-misses or page-faults [default: cycles, or cpu-clock
    /// where there is no PMU]
    #[arg(long, value_name = "EVENT")]
    sample_event: Option<String>,

    /// Take a sample after each N events [default for an event that keeps no step with time:
    /// 1000003 if it is the processor's, else 101]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..1 << 62))]
    sample_period: Option<u64>,
}

impl Sampling {
    pub fn trigger(&self, machine: impl FnOnce() -> Machine) -> anyhow::Result<Option<Trigger>> {
        let pace = match (self.sample, self.sample_period) {
            (None, None) if self.sample_event.is_none() => return Ok(None),
            (Some(Some(_)), Some(_)) => {
                anyhow::bail!("--sample=HZ and --sample-period both set the pace; give only one")
            }
            (Some(Some(hertz)), None) => Pace::Hertz(hertz),
            (_, Some(period)) => Pace::Period(period),
            (_, None) => Pace::Usual(USUAL_HERTZ),
        };
        Ok(Some(Trigger::on(&machine(), self.sample_event.as_deref().map(str::trim), pace)?))
    }
}

fn hertz(text: &str) -> Result<u32, String> {
    let text = text.trim().to_ascii_lowercase();
    let number = text.strip_suffix("hz").unwrap_or(&text).trim().parse().ok();
    number.filter(|hertz| (1..=MOST_HERTZ).contains(hertz)).ok_or_else(|| {
        format!("give samples per second, from 1 to {MOST_HERTZ}; an event goes in --sample-event")
    })
}

/// How `--sample` would work here, or why it would not.
pub fn check(machine: &Machine) -> Result<String, String> {
    let trigger = Trigger::on(machine, None, Pace::Usual(USUAL_HERTZ));
    nonius_collect::check_sampling(&trigger.map_err(|error| error.to_string())?)
}
