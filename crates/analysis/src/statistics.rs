//! The spread of one quantity.

/// Statistics over the processes or threads in which a quantity was measured.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Statistics {
    /// How many values there were.
    pub count: usize,
    pub sum: u64,
    pub min: u64,
    pub max: u64,
    pub mean: f64,
    /// The coefficient of variation: the standard deviation over the mean, unless that is zero.
    /// The values are the whole population, so the variance is divided by `count`.
    pub cv: Option<f64>,
}

impl Statistics {
    /// `None` if there are no values.
    pub fn of(values: impl IntoIterator<Item = u64>) -> Option<Self> {
        let values: Vec<u64> = values.into_iter().collect();
        let (&min, &max) = values.iter().min().zip(values.iter().max())?;
        let count = values.len();
        let sum: u128 = values.iter().map(|&value| u128::from(value)).sum();
        let mean = sum as f64 / count as f64;
        let squares: f64 = values.iter().map(|&value| (value as f64 - mean).powi(2)).sum();
        let cv = (sum > 0).then(|| (squares / count as f64).sqrt() / mean);
        Some(Self { count, sum: sum.try_into().unwrap_or(u64::MAX), min, max, mean, cv })
    }
}
