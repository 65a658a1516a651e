//! The kernel's generic cache events: a cache, an operation and a result.

use super::generic::Generic;
use nonius_perf::Attr;

struct Cache {
    /// perf's name, then its aliases and the kernel's constant.
    names: &'static [&'static str],
    description: &'static str,
    /// The events of which an Arm PMU must list one, for accesses and for misses.
    arm_events: [&'static [&'static str]; 2],
}

/// In the order of the kernel's numbers, as are the operations and the results.
#[rustfmt::skip]
const CACHES: [Cache; 7] = [
    Cache { names: &["L1-dcache", "l1-data", "l1-d", "l1d", "perf_count_hw_cache_l1d"],
        description: "the level 1 data cache",
        arm_events: [&["l1d_cache"], &["l1d_cache_refill"]] },
    Cache { names: &["L1-icache", "l1-instruction", "l1-i", "l1i", "perf_count_hw_cache_l1i"],
        description: "the level 1 instruction cache",
        arm_events: [&["l1i_cache"], &["l1i_cache_refill"]] },
    Cache { names: &["LLC", "perf_count_hw_cache_ll"],
        description: "the last cache before memory",
        arm_events: [&["ll_cache_rd"], &["ll_cache_miss_rd"]] },
    Cache { names: &["dTLB", "d-tlb", "data-tlb", "perf_count_hw_cache_dtlb"],
        description: "the data TLB",
        arm_events: [&["l1d_tlb"], &["l1d_tlb_refill"]] },
    Cache { names: &["iTLB", "i-tlb", "instruction-tlb", "perf_count_hw_cache_itlb"],
        description: "the instruction TLB",
        arm_events: [&["l1i_tlb"], &["l1i_tlb_refill"]] },
    Cache { names: &["branch", "bpu", "btb", "bpc", "perf_count_hw_cache_bpu"],
        description: "the branch predictor",
        arm_events: [&["br_pred"], &["br_mis_pred"]] },
    Cache { names: &["node", "perf_count_hw_cache_node"],
        description: "this NUMA node's memory",
        arm_events: [&["bus_access"], &["bus_access"]] },
];

/// Each begins with perf's singular and plural.
const OPERATIONS: [&[&str]; 3] =
    [&["load", "loads", "read"], &["store", "stores", "write"], &["prefetch", "prefetches"]];

const RESULTS: [&[&str]; 2] = [&["access", "refs", "reference", "ops"], &["miss", "misses"]];

/// Finds `l1-dcache-load-misses`, `perf_count_hw_cache_l1d:read:miss` and the like. The operation
/// defaults to loads and the result to accesses.
pub(super) fn find(name: &str) -> Option<Generic> {
    CACHES.iter().zip(0..).find_map(|(cache, number)| {
        let words = cache
            .names
            .iter()
            .find_map(|own| name.strip_prefix(&own.to_ascii_lowercase())?.strip_prefix(['-', ':']));
        // Only the kernel's constant stands alone: libpfm has other events called `L1D` and `ITLB`.
        let words = words.or((cache.names.last() == Some(&name)).then_some("read"))?;
        let (operation, result) = parse_words(words)?;
        let attr = Attr::new(Attr::CACHE, number | (operation as u64) << 8 | (result as u64) << 16);
        Some(Generic::Hardware { attr, arm_events: cache.arm_events[result] })
    })
}

fn parse_words(words: &str) -> Option<(usize, usize)> {
    let (mut operation, mut result) = (None, None);
    for word in words.split(['-', ':']) {
        let position = |table: &[&[&str]]| table.iter().position(|names| names.contains(&word));
        let repeated = match position(&OPERATIONS) {
            Some(number) => operation.replace(number),
            None => result.replace(position(&RESULTS)?),
        };
        if repeated.is_some() {
            return None;
        }
    }
    Some((operation.unwrap_or(0), result.unwrap_or(0)))
}

/// Every cache event under perf's name, with its description.
pub(crate) fn all() -> Vec<(String, String)> {
    let mut events = Vec::new();
    for Cache { names, description, .. } in &CACHES {
        for operation in OPERATIONS {
            let (cache, one, many) = (names[0], operation[0], operation[1]);
            events.push((format!("{cache}-{many}"), format!("All {many} that try {description}")));
            events.push((
                format!("{cache}-{one}-misses"),
                format!("The {many} that miss {description}"),
            ));
        }
    }
    events
}
