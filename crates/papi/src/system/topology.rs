//! CPUs, cores, sockets and NUMA nodes.

use super::{CPUS, field, leading_number, read};
use once_cell::race::OnceBox;
use std::collections::BTreeSet;

const NODES: &str = "/sys/devices/system/node";

/// Of the CPUs that are online. Each count is at least 1.
pub struct Topology {
    pub cpus: Vec<u32>,
    pub cores: usize,
    pub sockets: usize,
    /// The most on any core.
    pub threads_per_core: usize,
    pub nodes: Vec<Node>,
}

pub struct Node {
    pub cpus: Vec<u32>,
    pub mebibytes: u32,
}

pub fn topology() -> &'static Topology {
    static TOPOLOGY: OnceBox<Topology> = OnceBox::new();
    TOPOLOGY.get_or_init(|| {
        let mut cpus = numbers(&read(format!("{CPUS}/online")));
        if cpus.is_empty() {
            cpus.extend(0..std::thread::available_parallelism().map_or(1, usize::from) as u32);
        }
        let cores = groups(&cpus, "thread_siblings_list");
        Box::new(Topology {
            cores: cores.len(),
            sockets: groups(&cpus, "core_siblings_list").len(),
            threads_per_core: cores.iter().map(Vec::len).max().unwrap_or(1),
            nodes: nodes(&cpus),
            cpus,
        })
    })
}

/// Reads one file for each group, since a server has hundreds of CPUs.
fn groups(cpus: &[u32], file: &str) -> Vec<Vec<u32>> {
    let (mut left, mut groups) = (BTreeSet::from_iter(cpus.iter().copied()), Vec::new());
    while let Some(first) = left.pop_first() {
        let mut group = numbers(&read(format!("{CPUS}/cpu{first}/topology/{file}")));
        group.retain(|cpu| left.remove(cpu));
        group.push(first);
        groups.push(group);
    }
    groups
}

/// A kernel without NUMA has one node.
fn nodes(all_cpus: &[u32]) -> Vec<Node> {
    let node = |cpus, file: &str, key: &str| {
        let kibibytes = field(&read(file), key).and_then(leading_number::<u64>);
        Node { cpus, mebibytes: (kibibytes.unwrap_or(0) / 1024) as u32 }
    };
    let online = numbers(&read(format!("{NODES}/online")));
    if online.is_empty() {
        return vec![node(all_cpus.to_vec(), "/proc/meminfo", "MemTotal")];
    }
    let numbered = |number| {
        let cpus = numbers(&read(format!("{NODES}/node{number}/cpulist")));
        node(cpus, &format!("{NODES}/node{number}/meminfo"), &format!("Node {number} MemTotal"))
    };
    online.into_iter().map(numbered).collect()
}

/// From a list such as `0-3,8`.
fn numbers(list: &str) -> Vec<u32> {
    let range = |item: &str| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    list.split(',').filter_map(range).flatten().collect()
}
