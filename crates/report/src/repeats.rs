//! The spread of repeated runs.

use crate::units::{in_unit, percent};
use nonius_analysis::comparison::Spread;
use nonius_analysis::{Metric, Unit};
use nonius_profile::{Repeat, Run};

/// The metrics that all the runs have. Empty unless there are several.
pub fn spreads(run: &Run) -> Vec<(&'static Metric, Spread)> {
    type Figure = fn(&Repeat) -> Option<u64>;
    let figures: [(_, Figure); 3] = [
        (Metric::WALL, |it| Some(it.wall_ns)),
        (Metric::CPU, |it| it.cpu_ns),
        (Metric::PEAK_MEMORY, |it| it.max_rss_bytes),
    ];
    let spread = |(metric, figure): (_, Figure)| {
        let values: Vec<_> = run.repeats.iter().map(figure).collect::<Option<_>>()?;
        Some((metric, Spread::of(values.iter().map(|&it| it as f64)).filter(|it| it.runs > 1)?))
    };
    figures.into_iter().filter_map(spread).collect()
}

/// `1.20 s on average, 1.10 s to 1.31 s, deviation 4%`.
pub fn words(spread: &Spread, unit: Unit) -> String {
    let [mean, min, max] = [spread.mean, spread.min, spread.max].map(|it| in_unit(it, unit));
    let deviation = spread.deviation.filter(|_| spread.mean > 0.0).map(|it| it / spread.mean);
    format!("{mean} on average, {min} to {max}, deviation {}", percent(deviation.unwrap_or(0.0)))
}
