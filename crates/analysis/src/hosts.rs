//! Events of the whole machine, which count once on each host however many collectors ran there.

use nonius_profile::{Count, HostValue, Level, Profile, Stretch};
use std::collections::BTreeSet;

/// The sum over the hosts, and whether it misses a host or a part of the time.
pub(crate) fn count(stretches: &[Stretch], profile: &Profile) -> Option<(Count, bool)> {
    let counted = stretches.iter().filter_map(|stretch| match stretch.value {
        HostValue::Count(count) => Some((stretch, count)),
        HostValue::Level(_) => None,
    });
    let mut counted: Vec<_> = counted.collect();
    counted.sort_by_key(|(stretch, _)| (&stretch.host, stretch.start_unix_ns));
    let hosts: BTreeSet<_> = counted.iter().map(|(stretch, _)| &stretch.host).collect();
    let mut is_short = profile.processes.iter().any(|process| !hosts.contains(&process.host));

    let mut total = Count::default();
    let mut rest = counted.as_slice();
    while let [(first, _), ..] = rest {
        // How much two overlapping stretches have in common is unknown, so only one is taken.
        let mut end = first.end_unix_ns();
        let overlapping = rest[1..].iter().take_while(|(next, _)| {
            let overlaps = next.host == first.host && next.start_unix_ns < end;
            end = if overlaps { end.max(next.end_unix_ns()) } else { end };
            overlaps
        });
        let (group, later) = rest.split_at(1 + overlapping.count());
        let (taken, count) = group.iter().max_by_key(|(it, count)| (count.value, it.wall_ns))?;
        is_short |= (taken.start_unix_ns, taken.end_unix_ns()) != (first.start_unix_ns, end);
        total += *count;
        rest = later;
    }
    (!counted.is_empty()).then_some((total, is_short))
}

/// The extremes on any host, and the mean with each stretch weighed by its length.
pub(crate) fn level(stretches: &[Stretch]) -> Option<Level> {
    let levels = stretches.iter().filter_map(|stretch| match stretch.value {
        HostValue::Level(level) => Some((level, stretch.wall_ns.max(1) as f64)),
        HostValue::Count(_) => None,
    });
    let time: f64 = levels.clone().map(|(_, weight)| weight).sum();
    let area: f64 = levels.clone().map(|(level, weight)| level.mean as f64 * weight).sum();
    Some(Level {
        min: levels.clone().map(|(level, _)| level.min).min()?,
        mean: (area / time).round() as i64,
        max: levels.map(|(level, _)| level.max).max()?,
    })
}
