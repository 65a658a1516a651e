//! What a job ran on.

use crate::Text;
use serde::{Deserialize, Serialize};

/// A kind of host, as far as it bears on a program's speed.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    /// The processor's model.
    pub processor: Text,
    /// How many CPUs the command was allowed as it started.
    pub cpus: u32,
    /// The host's memory.
    pub memory_bytes: u64,
    /// The kernel's release.
    pub kernel: Text,
}

/// Some of a host's CPUs, one bit for each.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cpus(Vec<u64>);

impl Cpus {
    /// How many there are.
    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// Whether none is known.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds those of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours |= theirs);
    }
}

impl FromIterator<usize> for Cpus {
    fn from_iter<I: IntoIterator<Item = usize>>(numbers: I) -> Self {
        let mut words = Vec::new();
        for number in numbers {
            words.resize(words.len().max(number / 64 + 1), 0);
            words[number / 64] |= 1 << (number % 64);
        }
        Self(words)
    }
}
