//! The job's use of CPUs, memory, I/O and MPI in even steps of time.

use nonius_profile::{Moment, Profile, Timeline};
use std::collections::HashMap;

const MOST_STEPS: usize = 100;
/// Fewer would show no shape.
const FEWEST_STEPS: usize = 4;

/// The sums over all collectors. Each host's time counts from its first start, since clocks differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Steps {
    /// How long each is.
    pub step_ns: u64,
    /// What was used in each. Its memory is the most that was seen, and `at_ns` its start.
    pub used: Vec<Moment>,
}

impl Steps {
    /// `None` if the job was too short, or has no timeline.
    pub fn of(profile: &Profile) -> Option<Self> {
        let mut first_starts = HashMap::new();
        for Timeline { host, start_unix_ns, .. } in &profile.timelines {
            let first = first_starts.entry(host).or_insert(*start_unix_ns);
            *first = (*first).min(*start_unix_ns);
        }
        let all = profile.timelines.iter();
        let all = all.map(|it| (it.start_unix_ns - first_starts[&it.host], &it.moments[..]));
        let ends =
            all.clone().filter_map(|(start, it)| Some(start.saturating_add(it.last()?.at_ns)));
        let steps = all.clone().map(|(_, moments)| moments.len()).max()?.min(MOST_STEPS);
        if steps < FEWEST_STEPS {
            return None;
        }
        let step_ns = ends.max()?.div_ceil(steps as u64).max(1);
        let start = |step| Moment { at_ns: step_ns.saturating_mul(step), ..Moment::default() };
        let mut sums = Self { step_ns, used: (0..steps as u64).map(start).collect() };
        all.for_each(|(start_ns, moments)| sums.add(start_ns, moments));
        Some(sums)
    }

    fn add(&mut self, start_ns: u64, moments: &[Moment]) {
        let mut before = Moment::default();
        for step in &mut self.used {
            let to_ns = step.at_ns.saturating_add(self.step_ns).saturating_sub(start_ns);
            let after = at(moments, to_ns);
            let inside = moments.iter().filter(|it| (before.at_ns..to_ns).contains(&it.at_ns));
            let peak = inside.fold(after.resident_bytes, |most, it| most.max(it.resident_bytes));
            let grow = |sum: &mut u64, after: u64, before: u64| {
                *sum = sum.saturating_add(after.saturating_sub(before));
            };
            grow(&mut step.resident_bytes, peak, 0);
            grow(&mut step.cpu_ns, after.cpu_ns, before.cpu_ns);
            grow(&mut step.read_bytes, after.read_bytes, before.read_bytes);
            grow(&mut step.write_bytes, after.write_bytes, before.write_bytes);
            grow(&mut step.mpi_ns, after.mpi_ns, before.mpi_ns);
            before = after;
        }
    }
}

/// Totals grow evenly between two moments, and memory stays as it was last seen.
fn at(moments: &[Moment], at_ns: u64) -> Moment {
    let (earlier, later) = moments.split_at(moments.partition_point(|it| it.at_ns <= at_ns));
    let from = earlier.last().copied().unwrap_or_default();
    let Some(to) = later.first() else {
        let is_there = at_ns.saturating_sub(from.at_ns) < MOST_STEPS as u64;
        let last_seen = earlier.iter().rev().take(2).map(|it| it.resident_bytes).max();
        let resident_bytes = last_seen.filter(|_| is_there).unwrap_or(0);
        return Moment { at_ns, resident_bytes, ..from };
    };
    let share =
        at_ns.saturating_sub(from.at_ns) as f64 / to.at_ns.saturating_sub(from.at_ns) as f64;
    let between = |figure: fn(&Moment) -> u64| {
        figure(&from)
            .saturating_add((figure(to).saturating_sub(figure(&from)) as f64 * share) as u64)
    };
    Moment {
        at_ns,
        cpu_ns: between(|it| it.cpu_ns),
        resident_bytes: if earlier.is_empty() && at_ns > 0 { to } else { &from }.resident_bytes,
        read_bytes: between(|it| it.read_bytes),
        write_bytes: between(|it| it.write_bytes),
        mpi_ns: between(|it| it.mpi_ns),
    }
}

#[cfg(test)]
#[test]
fn steps_add_up_over_collectors_and_align_hosts_by_their_first_start() {
    let timeline = |host: &str, start_unix_ns, steps: u64| Timeline {
        host: host.into(),
        start_unix_ns,
        moments: (1..=steps).map(|n| Moment::from([1000 * n, 500 * n, 7, n * n, 0, 0])).collect(),
    };
    let timelines = vec![timeline("a", 10, 4), timeline("a", 2010, 2), timeline("b", 1 << 60, 1)];
    let steps = Steps::of(&Profile { timelines, ..Profile::default() }).unwrap();
    let column = |figure: fn(&Moment) -> u64| Vec::from_iter(steps.used.iter().map(figure));
    assert_eq!(steps.step_ns, 1000);
    assert_eq!(column(|it| it.cpu_ns), [1000, 500, 1000, 1000]);
    assert_eq!(column(|it| it.read_bytes), [2, 3, 6, 10]);
    assert_eq!(column(|it| it.resident_bytes), [14, 14, 14, 14]);
}
