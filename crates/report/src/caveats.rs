//! The words for why two runs may not be comparable.

use crate::endings::outcome;
use crate::escape::printable;
use crate::units::{counted, size};
use nonius_analysis::comparison::{Caveat, Comparison, Measures};
use nonius_profile::Text;
use std::collections::BTreeSet;

fn list(items: impl Iterator<Item = String>) -> String {
    const MOST_ITEMS: usize = 4;
    let mut items: Vec<_> = items.collect();
    let more = items.split_off(items.len().min(MOST_ITEMS)).len();
    items.extend((more > 0).then(|| format!("{more} more")));
    if items.is_empty() { "none".to_owned() } else { printable(items.join(", ").as_bytes()) }
}

/// Its id and its text.
pub fn warning(caveat: Caveat, Comparison { old, new, .. }: &Comparison) -> (&'static str, String) {
    let both = |what: &str, describe: &dyn Fn(&Measures, &Measures) -> String| {
        format!("{what} (old: {}; new: {})", describe(&old[0], &new[0]), describe(&new[0], &old[0]))
    };
    match caveat {
        Caveat::Partial => {
            ("partial", "a run is partial, so its figures are lower bounds".to_owned())
        }
        Caveat::Endings => {
            let endings = |runs: &[Measures]| {
                let all = runs.iter().map(|run| outcome(run.ending).0);
                list(BTreeSet::from_iter(all).into_iter())
            };
            (
                "endings",
                format!(
                    "the runs ended differently (old: {}; new: {})",
                    endings(old),
                    endings(new)
                ),
            )
        }
        Caveat::Machines => ("machines", both("the machines differ", &machines)),
        Caveat::Hosts => (
            "hosts",
            both("the machines have different host names", &|run, _| {
                list(run.hosts.iter().cloned())
            }),
        ),
        Caveat::Events => {
            let (old, new) = (events(&old[0], &new[0]), events(&new[0], &old[0]));
            ("events", format!("the events differ (only in old: {old}; only in new: {new})"))
        }
        Caveat::Sampling => {
            let way = |run: &Measures, _: &Measures| {
                list(run.sampling.iter().map(|way| format!("{} in {} mode", way.event, way.domain)))
            };
            ("sampling", both("the sampling differs", &way))
        }
        Caveat::Ranks => (
            "ranks",
            both("the numbers of ranks differ, and figures are sums", &|run, _| {
                run.ranks.to_string()
            }),
        ),
        Caveat::Formats => {
            let side = if old[0].totals_only { "old" } else { "new" };
            (
                "formats",
                format!(
                    "the {side} run is from an earlier Nonius, so its files have only reads and writes"
                ),
            )
        }
        Caveat::UnseenIo => {
            let sides = match (old[0].misses_io, new[0].misses_io) {
                (true, true) => "both runs",
                (true, false) => "the old run",
                _ => "the new run",
            };
            let why = "so its figures are lower bounds; `nonius report` says why";
            ("unseen-io", format!("some I/O was not measured in {sides}, {why}"))
        }
        Caveat::Unprobed => {
            let processes = |run: &Measures, _: &Measures| counted(run.unprobed, "process");
            ("unprobed", both("files were not measured in some processes", &processes))
        }
    }
}

/// Only those that the other side lacks.
fn events(run: &Measures, other: &Measures) -> String {
    list(run.events.difference(&other.events).map(|(name, mode, is_estimated)| {
        let is_in_both = other.events.iter().any(|it| it.0 == *name);
        match (is_in_both, is_estimated) {
            (false, _) => name.clone(),
            (true, true) => format!("{name} estimated"),
            (true, false) => format!("{name} in {mode} mode"),
        }
    }))
}

/// Only the properties that differ.
fn machines(run: &Measures, other: &Measures) -> String {
    let properties = |run: &Measures| -> BTreeSet<String> {
        let each = run.machines.iter().flat_map(|it| {
            let text = |text: &Text| String::from_utf8_lossy(text.as_bytes()).into_owned();
            let memory = format!("{} of memory", size(it.memory_bytes));
            [
                text(&it.processor),
                counted(it.cpus as usize, "CPU"),
                memory,
                format!("Linux {}", text(&it.kernel)),
            ]
        });
        each.collect()
    };
    list(properties(run).difference(&properties(other)).cloned())
}
