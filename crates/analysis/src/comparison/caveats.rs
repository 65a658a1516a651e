//! The ways in which two sides may differ besides the change that is under test.

use super::Measures;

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
}

pub(super) fn between(old: &[Measures], new: &[Measures]) -> Vec<Caveat> {
    let mut runs = old.iter().chain(new);
    let (first, last) = (&old[0], &new[0]);
    let way = |run: &Measures| run.sampling.clone().map(|way| (way.event, way.domain));
    let are_known = !first.machines.is_empty() && !last.machines.is_empty();
    let machines_differ = are_known && first.machines != last.machines;
    let all = [
        (Caveat::Partial, runs.clone().any(|run| !run.is_complete)),
        (Caveat::Endings, runs.any(|run| run.ending != first.ending)),
        (Caveat::Machines, machines_differ),
        (Caveat::Hosts, !machines_differ && first.hosts != last.hosts),
        (Caveat::Events, first.events != last.events),
        (Caveat::Sampling, way(first) != way(last)),
        (Caveat::Ranks, first.ranks != last.ranks),
        (Caveat::Unprobed, (first.unprobed == 0) != (last.unprobed == 0)),
    ];
    all.into_iter().filter(|caveat| caveat.1).map(|caveat| caveat.0).collect()
}
