//! What the reader has found since the book last took it.

use crate::images::Found;
use nonius_profile::{Link, Place, PlaceId, Sampled, StackId};
use rustc_hash::FxHashMap;

/// Later modules are opened again by their paths, so that these do not use up the descriptors.
const MOST_OPEN_MODULES: usize = 32;

#[derive(Default)]
pub struct News {
    pub modules: Vec<Found>,
    /// Each with its module's id, or 0.
    pub places: Vec<(PlaceId, u64, Place)>,
    pub links: Vec<(StackId, Link)>,
    pub samples: FxHashMap<Sampled, FxHashMap<StackId, u64>>,
    pub totals: Totals,
}

/// Since the start, as in [`nonius_profile::Sampling`].
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub lost: u64,
    pub throttles: u64,
    pub enabled_ns: u64,
    pub running_ns: u64,
}

impl News {
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self { totals: self.totals, ..Self::default() })
    }

    pub fn add_module(&mut self, mut module: Found) {
        module.file = module.file.filter(|_| self.modules.len() < MOST_OPEN_MODULES);
        self.modules.push(module);
    }
}
