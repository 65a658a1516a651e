//! The ways in which two sides may differ besides the change that is under test.

use super::Measures;
use nonius_profile::Machine;

/// One way in which the sides are not alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// A run is partial.
    Partial,
    /// The commands did not all end alike.
    Endings,
    /// The processors, CPUs, memory or kernels differ.
    Machines,
    /// Only the hosts' names are known to.
    Hosts,
    /// The counted events or their modes differ.
    Events,
    /// One side has no samples, or took them by another event or in another mode.
    Sampling,
    /// The numbers of ranks differ.
    Ranks,
    /// Only one side has processes whose files were not measured.
    Unprobed,
    /// A run has I/O that the probe could not see.
    UnseenIo,
    /// Only one side was saved in the first format.
    Formats,
}

pub(super) fn between(old: &[Measures], new: &[Measures]) -> Vec<Caveat> {
    let mut runs = old.iter().chain(new);
    let (first, last) = (&old[0], &new[0]);
    let way = |run: &Measures| run.sampling.clone().map(|way| (way.event, way.domain));
    let are_known = !first.machines.is_empty() && !last.machines.is_empty();
    let machines_differ =
        are_known && (has_other_machine(first, last) || has_other_machine(last, first));
    let all = [
        (Caveat::Partial, runs.clone().any(|run| !run.is_complete)),
        (Caveat::Endings, runs.any(|run| run.ending != first.ending)),
        (Caveat::Machines, machines_differ),
        (Caveat::Hosts, !machines_differ && first.hosts != last.hosts),
        (Caveat::Events, first.events != last.events),
        (Caveat::Sampling, way(first) != way(last)),
        (Caveat::Ranks, first.ranks != last.ranks),
        (Caveat::Unprobed, (first.unprobed == 0) != (last.unprobed == 0)),
        (Caveat::UnseenIo, first.misses_io || last.misses_io),
        (Caveat::Formats, first.totals_only != last.totals_only),
    ];
    all.into_iter().filter(|caveat| caveat.1).map(|caveat| caveat.0).collect()
}

fn has_other_machine(run: &Measures, other: &Measures) -> bool {
    let are_alike = |a: &Machine, b: &Machine| {
        // What the kernel keeps for itself varies from boot to boot.
        a.memory_bytes.abs_diff(b.memory_bytes) <= a.memory_bytes / 50
            && (&a.processor, a.cpus, &a.kernel) == (&b.processor, b.cpus, &b.kernel)
    };
    run.machines.iter().any(|a| !other.machines.iter().any(|b| are_alike(a, b)))
}
