//! Which process started which.

use nonius_profile::Process;
use std::collections::HashMap;

/// For each of a profile's processes, the index of the one that started it, which is below its own.
pub fn parents(all: &[Process]) -> Vec<Option<usize>> {
    // They are in order of start, so a number that is used again finds its latest holder.
    let mut holders = HashMap::with_capacity(all.len());
    let mut parents = Vec::with_capacity(all.len());
    for (index, process) in all.iter().enumerate() {
        parents
            .push(holders.get(&(&process.host, process.ppid)).filter(|_| !process.root).copied());
        holders.insert((&process.host, process.pid), index);
    }
    parents
}
