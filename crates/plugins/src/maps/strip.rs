//! Figures over time, in a bounded number of bins.
//!
//! A bin's width is a power of two, and it starts at a multiple of that since the Unix epoch. So
//! bins of any two strips nest, and a strip does not depend on the order in which it was filled.

use crate::{Figures, Merge};
use serde::{Deserialize, Serialize};

/// When more would be needed, bins double in width.
pub const MOST_BINS: usize = 128;
/// About a microsecond.
const LEAST_SHIFT: u32 = 10;

/// A run of bins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    shift: u32,
    first: u64,
    /// How many there are.
    pub bins: usize,
}

impl Axis {
    /// The finest that has both these times, and no finer a `shift`.
    fn over(from_ns: u64, to_ns: u64, mut shift: u32) -> Self {
        while (to_ns >> shift) - (from_ns >> shift) >= MOST_BINS as u64 {
            shift += 1;
        }
        let first = from_ns >> shift;
        Self { shift, first, bins: ((to_ns >> shift) - first) as usize + 1 }
    }

    /// The finest into which the bins of both fit.
    pub fn join(self, other: Self) -> Self {
        let from_ns = self.start_ns().min(other.start_ns());
        Self::over(from_ns, self.last_ns().max(other.last_ns()), self.shift.max(other.shift))
    }

    /// Since the Unix epoch.
    pub fn start_ns(&self) -> u64 {
        self.first << self.shift
    }

    /// The width of each bin.
    pub fn bin_ns(&self) -> u64 {
        1 << self.shift
    }

    fn last_ns(&self) -> u64 {
        (self.first + self.bins as u64 - 1) << self.shift
    }
}

/// One row's calls of one group.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Strip {
    shift: u32,
    first: u64,
    bins: Vec<Figures>,
}

#[derive(Deserialize)]
struct Stored {
    shift: u32,
    first: u64,
    bins: Vec<Figures>,
}

impl TryFrom<Stored> for Strip {
    type Error = &'static str;

    fn try_from(Stored { shift, first, bins }: Stored) -> Result<Self, Self::Error> {
        let last = first.checked_add(bins.len().saturating_sub(1) as u64);
        let fits = last.zip(u64::MAX.checked_shr(shift)).is_some_and(|(last, most)| last <= most);
        fits.then_some(Self { shift, first, bins }).ok_or("bins past the end of time")
    }
}

impl Strip {
    /// `None` while it is empty.
    pub fn axis(&self) -> Option<Axis> {
        let Self { shift, first, ref bins } = *self;
        (!bins.is_empty()).then_some(Axis { shift, first, bins: bins.len() })
    }

    /// Adds its figures to `bins`, which are on an `axis` that has been joined with its own.
    pub fn add_to(&self, axis: Axis, bins: &mut [Figures]) {
        for (&figures, bin) in self.bins.iter().zip(self.first..) {
            bins[((bin >> (axis.shift - self.shift)) - axis.first) as usize].merge(figures);
        }
    }

    /// Calls count where they end. Time and bytes are spread over all their bins.
    #[inline(always)]
    pub(super) fn add(&mut self, start_ns: u64, end_ns: u64, figures: Figures) {
        let bin = end_ns >> self.shift;
        let is_in_one = start_ns >> self.shift == bin;
        match self.bins.get_mut(bin.wrapping_sub(self.first) as usize) {
            Some(sum) if is_in_one => sum.merge(figures),
            _ => self.spread(start_ns, end_ns, figures),
        }
    }

    /// Shares are differences of running totals, so rounding loses nothing.
    #[cold]
    fn spread(&mut self, start_ns: u64, end_ns: u64, figures: Figures) {
        self.cover(Axis::over(start_ns, end_ns, LEAST_SHIFT));
        let (first, last) = (start_ns >> self.shift, end_ns >> self.shift);
        let mut before = Figures::default();
        for bin in first..=last {
            let part = |whole: u64| {
                let passed_ns = ((bin + 1) << self.shift) - start_ns;
                (u128::from(whole) * u128::from(passed_ns) / u128::from(end_ns - start_ns)) as u64
            };
            let until = match bin == last {
                true => figures,
                false => Figures { count: 0, bytes: part(figures.bytes), ns: part(figures.ns) },
            };
            let (bytes, ns) = (until.bytes - before.bytes, until.ns - before.ns);
            self.bins[(bin - self.first) as usize].merge(Figures { bytes, ns, ..until });
            before = until;
        }
    }

    fn cover(&mut self, wanted: Axis) -> Axis {
        let axis = self.axis().map_or(wanted, |own| own.join(wanted));
        if (axis.shift, axis.first) == (self.shift, self.first) {
            self.bins.resize(axis.bins, Figures::default());
        } else {
            let mut bins = vec![Figures::default(); axis.bins];
            self.add_to(axis, &mut bins);
            *self = Self { shift: axis.shift, first: axis.first, bins };
        }
        axis
    }
}

impl Merge for Strip {
    fn merge(&mut self, other: Self) {
        if let Some(theirs) = other.axis() {
            let axis = self.cover(theirs);
            other.add_to(axis, &mut self.bins);
        }
    }
}
