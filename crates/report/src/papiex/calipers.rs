//! A thread's calipers, and its functions as calipers.

use super::Writer;
use super::sheet::{Fields, REAL_CYCLES, measured};
use crate::{escape, places};
use nonius_profile::{Profile, Region, RegionKind, SiteId, Thread};
use std::collections::{BTreeMap, BTreeSet};

pub const MEASUREMENTS: &str = "Measurements";
/// The points below are the program's own.
const FIRST_FUNCTION_POINT: u32 = 33;

pub struct Caliper {
    pub point: u32,
    pub label: String,
    pub counts: Fields,
}

/// The point and label of each function.
pub type Points = BTreeMap<SiteId, (u32, String)>;

impl Caliper {
    /// The name of one of its fields among the thread's own.
    pub fn qualify(&self, field: &str) -> String {
        match self.label.as_str() {
            "" => format!("[{}] {field}", self.point),
            label => format!("[{label}] {field}"),
        }
    }
}

/// Numbers the functions by name, so that all threads and ranks agree.
pub fn function_points(profile: &Profile) -> Points {
    let threads = profile.processes.iter().flat_map(|process| &process.threads);
    let regions = threads.flat_map(|thread| &thread.regions);
    let functions = regions.filter_map(|region| match region.kind {
        RegionKind::Function(id) => Some(id),
        _ => None,
    });
    let label = |id| match profile.sites.get(&id) {
        Some(site) => site.function.as_ref().map_or_else(|| places::place(site).0, escape::name),
        None => String::new(),
    };
    let named: BTreeSet<_> =
        BTreeSet::from_iter(functions).into_iter().map(|id| (label(id), id)).collect();
    let numbered = named.into_iter().zip(FIRST_FUNCTION_POINT..);
    numbered.map(|((label, id), point)| (id, (point, label))).collect()
}

/// Those that have ended at least once, by point.
pub fn of(writer: &Writer, thread: &Thread) -> Vec<Caliper> {
    let mut by_point: BTreeMap<u32, (String, Vec<usize>)> = BTreeMap::new();
    for (index, region) in thread.regions.iter().enumerate().filter(|(_, it)| it.calls > 0) {
        let (point, label) = match region.kind {
            RegionKind::Caliper(point) => (point, escape::name(&region.name)),
            RegionKind::Function(id) => writer.points[&id].clone(),
            RegionKind::Named => continue,
        };
        by_point.entry(point).or_insert((label, Vec::new())).1.push(index);
    }
    let regions = &thread.regions;
    let caliper = |(point, (label, places)): (u32, (String, Vec<usize>))| {
        let calls = places.iter().fold(0_u64, |sum, &at| sum.saturating_add(regions[at].calls));
        let outermost: Vec<_> = places.into_iter().filter(|&at| !recurs(regions, at)).collect();
        let sum = |figure: &dyn Fn(&Region) -> Option<u64>| {
            let add = |sum: u64, &at: &usize| Some(sum.saturating_add(figure(&regions[at])?));
            outermost.iter().try_fold(0, add)
        };
        let cycles = sum(&|region| Some(region.wall_ns)).map(|ns| writer.cycles(ns));
        let events = writer.settings.events.iter().map(|event| {
            (event.name.as_str(), sum(&|region| region.counters.get(&event.key).copied()))
        });
        let counts = [(MEASUREMENTS, Some(calls)), (REAL_CYCLES, cycles)].into_iter().chain(events);
        Caliper { point, label, counts: measured(counts) }
    };
    by_point.into_iter().map(caliper).collect()
}

/// Whether a call of the same function lies around the region, and so holds its figures already.
fn recurs(regions: &[Region], index: usize) -> bool {
    let parent = |&at: &usize| regions[at].parent.map(|it| it as usize).filter(|&it| it < at);
    std::iter::successors(parent(&index), parent)
        .any(|at| regions[at].kind == regions[index].kind && regions[at].calls > 0)
}
