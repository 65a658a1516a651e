//! Whether two sets of measurements differ by more than their spread.

/// Student's t for 99%, two-sided, from 1 degree of freedom on.
const CRITICAL: [f64; 12] =
    [63.66, 9.92, 5.84, 4.60, 4.03, 3.71, 3.50, 3.36, 3.25, 3.17, 3.11, 3.05];
const NORMAL: f64 = 2.576;

/// One figure over the runs of one side.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Spread {
    pub runs: usize,
    pub mean: f64,
    pub min: f64,
    pub max: f64,
    /// The sample's standard deviation. `None` for one run.
    pub deviation: Option<f64>,
}

impl Spread {
    /// `None` if there are no values.
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let (min, max) = (values.clone().reduce(f64::min)?, values.clone().reduce(f64::max)?);
        let runs = values.clone().count();
        let mean = if min == max { min } else { values.clone().sum::<f64>() / runs as f64 };
        let squares: f64 = values.map(|value| (value - mean).powi(2)).sum();
        let deviation = (runs > 1).then(|| (squares / (runs - 1) as f64).sqrt());
        Some(Self { runs, mean, min, max, deviation })
    }
}

/// How far apart chance alone puts the two means in one comparison of a hundred. `None` if neither
/// side was repeated.
pub(super) fn margin(old: &Spread, new: &Spread) -> Option<f64> {
    let freedom = Some(old.runs + new.runs - 2).filter(|&freedom| freedom > 0)?;
    let squares = |it: &Spread| it.deviation.unwrap_or(0.0).powi(2) * (it.runs - 1) as f64;
    let variance = (squares(old) + squares(new)) / freedom as f64;
    // Within 0.2% of the true value from there on.
    let beyond_table = NORMAL + 4.92 / freedom as f64 + 9.9 / (freedom as f64).powi(2);
    let critical = CRITICAL.get(freedom - 1).copied().unwrap_or(beyond_table);
    Some(critical * (variance * (1.0 / old.runs as f64 + 1.0 / new.runs as f64)).sqrt())
}

/// The same for figures that are counts of samples, each worth `step`.
pub(super) fn sampling_margin(old: &Spread, new: &Spread, step: f64) -> f64 {
    NORMAL * (step * (old.mean / old.runs as f64 + new.mean / new.runs as f64)).sqrt()
}

#[cfg(test)]
#[test]
fn the_margin_is_that_of_students_test() {
    let spread = |values: &[f64]| Spread::of(values.iter().copied()).unwrap();
    let hundredths = |old: &[f64], new: &[f64]| {
        margin(&spread(old), &spread(new)).map(|margin| (100.0 * margin).round())
    };
    assert_eq!(hundredths(&[1.0], &[9.0]), None);
    assert_eq!(hundredths(&[4.0, 4.0], &[9.0]), Some(0.0));
    // 4.60 * sqrt(2 / 3), and 2.75 * sqrt(16 / 15 / 8).
    assert_eq!(hundredths(&[1.0, 2.0, 3.0], &[7.0, 8.0, 9.0]), Some(376.0));
    assert_eq!(hundredths(&[0.0, 2.0].repeat(8), &[5.0, 7.0].repeat(8)), Some(100.0));
}
