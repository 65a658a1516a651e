//! The regions of some threads, merged by path and by name.

use crate::{JobEvent, Metric};
use nonius_profile::file_name;
use nonius_profile::{Io, MpiTotals, Profile, Region, RegionKind, Text, Thread};
use std::cmp::Reverse;
use std::collections::HashMap;

/// A region is too short to trust unless it lasts this many times what measuring it costs.
pub const LEAST_COSTS: u64 = 10;

/// What the calls of a region did, at one place in the tree or at all of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegionRow {
    /// Its name, label or function.
    pub name: Text,
    /// `named`, `caliper` or `function`.
    pub kind: &'static str,
    /// In the tree, the index of the row that it lies in.
    pub parent: Option<usize>,
    /// In the tree, how many rows it lies in.
    pub depth: usize,
    /// How many calls ended.
    pub calls: u64,
    /// How many never did.
    pub open: u64,
    /// The time of both, with the regions inside.
    pub wall_ns: u64,
    /// Without them.
    pub self_ns: u64,
    /// The part of `wall_ns` that is of calls that never ended.
    pub open_ns: u64,
    /// The shortest call that ended.
    pub min_ns: Option<u64>,
    /// The longest.
    pub max_ns: Option<u64>,
    /// The I/O, with the regions inside.
    pub io: Io,
    /// The MPI calls that returned, likewise.
    pub mpi: MpiTotals,
    /// For each of the job's events, the count of the calls that ended. `None` if none did, or if
    /// one was not counted.
    pub counters: Vec<Option<u64>>,
    /// Without the regions inside. `None` also if a call is open.
    pub self_counters: Vec<Option<u64>>,
    /// The least share of the time, in thousandths, for which a count was taken, if not all.
    coverage_permille: Option<u16>,
    /// The calls whose cost is in `wall_ns`: its own and those inside it.
    measured_calls: u64,
}

impl RegionRow {
    /// Whether measuring may be more than a tenth of its time. `None` if the cost is not known.
    pub fn is_too_short(&self, profile: &Profile) -> Option<bool> {
        let cost = profile.run.region_cost.as_ref()?.ns.saturating_mul(self.measured_calls);
        Some(self.wall_ns < cost.saturating_mul(LEAST_COSTS))
    }

    /// If counts were scaled, the least part of the time for which one was taken.
    pub fn coverage(&self) -> Option<f64> {
        self.coverage_permille.map(|share| f64::from(share) / 1000.0)
    }

    /// The wall time or a figure of I/O. A region has no other metric.
    pub fn value(&self, metric: &Metric) -> Option<u64> {
        if metric.key == Metric::WALL.key {
            Some(self.wall_ns)
        } else {
            metric.of_io(&self.io, false)
        }
    }

    fn of(region: &Region, profile: &Profile, events: &[JobEvent]) -> Self {
        let (name, kind) = identify(region, profile);
        let count = |counted: &JobEvent| {
            let is_counted = region.calls > 0 && counted.event.unavailable.is_none();
            region.counters.get(&counted.event.name).copied().filter(|_| is_counted)
        };
        let counters: Vec<_> = events.iter().map(count).collect();
        let wall_ns = region.wall_ns.saturating_add(region.open_ns);
        Self {
            name,
            kind,
            parent: None,
            depth: 0,
            calls: region.calls,
            open: region.is_open.into(),
            wall_ns,
            self_ns: wall_ns,
            open_ns: region.open_ns,
            min_ns: region.min_ns,
            max_ns: region.max_ns,
            io: region.io,
            mpi: region.mpi,
            self_counters: counters.iter().map(|count| count.filter(|_| !region.is_open)).collect(),
            counters,
            coverage_permille: region.coverage_permille,
            measured_calls: region.calls.saturating_add(region.is_open.into()),
        }
    }

    fn take_out(&mut self, inner: &Self) {
        self.self_ns = self.self_ns.saturating_sub(inner.wall_ns);
        self.measured_calls = self.measured_calls.saturating_add(inner.measured_calls);
        combine(&mut self.self_counters, &inner.counters, u64::saturating_sub);
    }

    /// Of calls that lie inside this row's own, it has the inclusive figures already.
    fn add(&mut self, other: &Self, is_inside: bool) {
        let grow = |ours: &mut u64, theirs: u64| *ours = ours.saturating_add(theirs);
        if !is_inside {
            grow(&mut self.wall_ns, other.wall_ns);
            grow(&mut self.open_ns, other.open_ns);
            grow(&mut self.measured_calls, other.measured_calls);
            self.io += other.io;
            self.mpi += other.mpi;
            match (self.calls, other.calls) {
                (_, 0) => {}
                (0, _) => self.counters.clone_from(&other.counters),
                _ => combine(&mut self.counters, &other.counters, u64::saturating_add),
            }
        }
        grow(&mut self.calls, other.calls);
        grow(&mut self.open, other.open);
        grow(&mut self.self_ns, other.self_ns);
        combine(&mut self.self_counters, &other.self_counters, u64::saturating_add);
        self.min_ns = self.min_ns.into_iter().chain(other.min_ns).min();
        self.max_ns = self.max_ns.max(other.max_ns);
        self.coverage_permille =
            self.coverage_permille.into_iter().chain(other.coverage_permille).min();
    }
}

fn combine(ours: &mut [Option<u64>], theirs: &[Option<u64>], by: fn(u64, u64) -> u64) {
    for (ours, theirs) in ours.iter_mut().zip(theirs) {
        *ours = ours.zip(*theirs).map(|(ours, theirs)| by(ours, theirs));
    }
}

/// A region's name, label or function, and its kind, as a [`RegionRow`] has them.
pub fn identify(region: &Region, profile: &Profile) -> (Text, &'static str) {
    match region.kind {
        RegionKind::Named => (region.name.clone(), "named"),
        RegionKind::Caliper(point) if region.name.as_bytes().is_empty() => {
            (format!("caliper {point}").as_str().into(), "caliper")
        }
        RegionKind::Caliper(_) => (region.name.clone(), "caliper"),
        RegionKind::Function(id) => {
            let name = match profile.sites.get(&id) {
                Some(site) => site.function.clone().unwrap_or_else(|| {
                    let path = site.module.as_ref().map_or(&[][..], Text::as_bytes);
                    let module = file_name(path);
                    [module, format!("+{:#x}", site.offset).as_bytes()].concat().as_slice().into()
                }),
                None => format!("function {:x}", id.0).as_str().into(),
            };
            (name, "function")
        }
    }
}

/// The regions of some threads.
#[derive(Clone, Debug, Default)]
pub struct Regions {
    /// One row for each path. A row is followed by those inside it, the longest first.
    pub tree: Vec<RegionRow>,
    /// One row for each name and kind, the longest first. Recursion is not counted twice.
    pub by_name: Vec<RegionRow>,
}

impl Regions {
    /// Those of a whole job.
    pub fn of_job(profile: &Profile, events: &[JobEvent]) -> Self {
        Self::of(crate::threads(profile).map(|(_, thread)| thread), profile, events)
    }

    /// Those of some of its threads.
    pub fn of<'a>(
        threads: impl IntoIterator<Item = &'a Thread>,
        profile: &Profile,
        events: &[JobEvent],
    ) -> Self {
        let (mut paths, mut index_of) = (Vec::<RegionRow>::new(), HashMap::new());
        for thread in threads {
            let mut places = Vec::new();
            for mut row in rows_of(thread, profile, events) {
                row.parent = row.parent.map(|parent| places[parent]);
                let key = (row.parent, row.kind, row.name.clone());
                let place = *index_of.entry(key).or_insert(paths.len());
                places.push(place);
                match paths.get_mut(place) {
                    Some(same) => same.add(&row, false),
                    None => paths.push(row),
                }
            }
        }
        let tree = in_tree_order(paths);
        Self { by_name: by_name(&tree), tree }
    }
}

/// A parent that does not come before its child can only be damage, and is ignored.
fn rows_of(thread: &Thread, profile: &Profile, events: &[JobEvent]) -> Vec<RegionRow> {
    let mut rows: Vec<_> =
        thread.regions.iter().map(|it| RegionRow::of(it, profile, events)).collect();
    for (index, region) in thread.regions.iter().enumerate().rev() {
        let (before, rest) = rows.split_at_mut(index);
        rest[0].parent = region.parent.map(|parent| parent as usize).filter(|&it| it < index);
        if let Some(parent) = rest[0].parent {
            before[parent].take_out(&rest[0]);
        }
    }
    rows
}

fn in_tree_order(mut paths: Vec<RegionRow>) -> Vec<RegionRow> {
    let mut order: Vec<_> = (0..paths.len()).collect();
    order.sort_by_key(|&index| (paths[index].wall_ns, Reverse(index)));
    let (mut children, mut waiting) = (vec![Vec::new(); paths.len()], Vec::new());
    for index in order {
        match paths[index].parent {
            Some(parent) => children[parent].push(index),
            None => waiting.push((index, None, 0)),
        }
    }
    let mut tree = Vec::with_capacity(paths.len());
    while let Some((index, parent, depth)) = waiting.pop() {
        waiting.extend(children[index].iter().map(|&child| (child, Some(tree.len()), depth + 1)));
        tree.push(RegionRow { parent, depth, ..std::mem::take(&mut paths[index]) });
    }
    tree
}

fn by_name(tree: &[RegionRow]) -> Vec<RegionRow> {
    let (mut rows, mut index_of) = (Vec::<RegionRow>::new(), HashMap::new());
    // The names on the way to the present row, and how often each name is among them.
    let (mut path, mut on_path) = (Vec::<usize>::new(), vec![0_usize; tree.len()]);
    for row in tree {
        path.drain(row.depth..).for_each(|left| on_path[left] -= 1);
        let index = *index_of.entry((&row.name, row.kind)).or_insert(rows.len());
        match rows.get_mut(index) {
            Some(same) => same.add(row, on_path[index] > 0),
            None => rows.push(RegionRow { parent: None, depth: 0, ..row.clone() }),
        }
        on_path[index] += 1;
        path.push(index);
    }
    rows.sort_by_key(|row| Reverse(row.wall_ns));
    rows
}
