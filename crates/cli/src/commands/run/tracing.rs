//! The flags by which `nonius run` records events.

use crate::rank::Rank;
use nonius_collect::Streaming;
use nonius_profile::store::RunDir;
use nonius_trace::{Sink, TraceWriter};
use nonius_wire::hash;
use std::os::unix::ffi::OsStrExt;

#[derive(clap::Args)]
pub struct Tracing {
    /// Also store every call and region as an event, for wait states and `nonius export`
    #[arg(long)]
    trace: bool,

    /// Stop the trace at SIZE, such as 500M or 20G. Ranks that each have a `nonius run` share it
    /// evenly
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = size, requires = "trace")]
    trace_limit: u64,

    /// Make the program wait rather than drop events that cannot be taken in time
    #[arg(long)]
    pub lossless: bool,
}

impl Tracing {
    /// What the collector is to do with events, given the `sinks` beside a trace.
    pub fn streaming(
        &self,
        mut sinks: Vec<Box<dyn Sink>>,
        store: Option<&RunDir>,
        rank: Option<&Rank>,
    ) -> Option<Streaming> {
        if let Some(store) = store.filter(|_| self.trace) {
            let sharers = rank.and_then(|rank| rank.size).filter(|_| store.is_shared());
            let share = self.trace_limit / u64::from(sharers.unwrap_or(1).max(1));
            sinks.push(Box::new(TraceWriter::new(store.path(), share)));
        }
        (!sinks.is_empty()).then(|| Streaming {
            sinks,
            is_lossless: self.lossless,
            job: rank.and_then(|rank| job_of(rank, store)),
            rank: rank.map(|rank| (rank.number, rank.size)),
        })
    }

    /// `has_others` says whether events go anywhere but to a trace.
    pub fn check(&self, has_others: bool) -> anyhow::Result<()> {
        anyhow::ensure!(
            !self.lossless || self.trace || has_others,
            "--lossless is about events, and none are recorded; add --trace, --stream or --live"
        );
        Ok(())
    }
}

/// Hosts need not share the directory, but they agree on its name, which tells a job from an
/// earlier one that the launcher called the same.
fn job_of(rank: &Rank, store: Option<&RunDir>) -> Option<u64> {
    let store = store.filter(|store| store.is_shared());
    let name = store.and_then(|store| store.path().file_name()).unwrap_or_default();
    let key = rank.job().key.or(store.map(RunDir::start_unix_ns))?;
    Some(hash::of_bytes(key, name.as_bytes()))
}

fn size(text: &str) -> Result<u64, String> {
    let text = text.trim().to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let prefix = unit.strip_suffix("IB").or(unit.strip_suffix('B')).unwrap_or(unit);
    let power = ["", "K", "M", "G", "T"].iter().position(|&known| known == prefix);
    let bytes = number.trim().parse::<f64>().ok().zip(power);
    let bytes = bytes.map(|(number, power)| number * 1024f64.powi(power as i32));
    bytes.filter(|&bytes| bytes >= 1.0).map(|bytes| bytes as u64).ok_or_else(|| {
        "give a size above zero, in bytes or with K, M, G or T, such as 500M".to_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::size;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        let good = [("4096", 4096), ("1k", 1024), (" 1.5 GiB ", 3 << 29), ("2MB", 2 << 20)];
        good.into_iter().for_each(|(text, bytes)| assert_eq!(size(text), Ok(bytes)));
        ["", "0", "-1M", "M", "5X", "inf"].into_iter().for_each(|it| assert!(size(it).is_err()));
    }
}
