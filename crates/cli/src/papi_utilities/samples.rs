//! Many timings of one thing.

/// In rising order, and at least one.
pub struct Samples(Vec<i64>);

impl Samples {
    pub fn new(mut values: Vec<i64>) -> Self {
        values.sort_unstable();
        Self(values)
    }

    pub fn values(&self) -> &[i64] {
        &self.0
    }

    /// 0 gives the least and 100 the greatest.
    pub fn percentile(&self, percent: usize) -> i64 {
        self.0[(self.0.len() * percent / 100).min(self.0.len() - 1)]
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<i64>() as f64 / self.0.len() as f64
    }

    pub fn deviation(&self) -> f64 {
        let mean = self.mean();
        let squares: f64 = self.0.iter().map(|&value| (value as f64 - mean).powi(2)).sum();
        (squares / (self.0.len() - 1).max(1) as f64).sqrt()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn figures_of_a_known_series() {
        let samples = super::Samples::new(vec![9, 1, 5, 1, 9]);
        assert_eq!([0, 25, 50, 75, 100].map(|it| samples.percentile(it)), [1, 1, 5, 9, 9]);
        assert_eq!((samples.mean(), samples.deviation()), (5.0, 4.0));
    }
}
