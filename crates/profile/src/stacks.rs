//! Sampled call stacks.
//!
//! Every id is a hash of what it stands for, so the parts of a job agree on them, and a stack that
//! ten thousand ranks share is held once.

use crate::Text;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How samples were taken, and what they missed. Parts that sampled alike share one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sampling {
    /// The event whose overflow took a sample.
    pub event: String,
    /// Where it counted: `user`, `kernel` or `user+kernel`.
    pub domain: String,
    /// How many events one sample stands for.
    pub period: u64,
    /// The event is a clock, so those are nanoseconds.
    pub is_clock: bool,
    /// Why there are no samples, with the remedy, in one line.
    pub unavailable: Option<String>,
    /// How many collectors sampled like this.
    pub parts: u64,
    /// The most of a stack that a sample held. Of several parts, the least.
    pub stack_bytes: u32,
    /// Records that the kernel dropped because the collector had not made room.
    pub lost: u64,
    /// Times that the kernel paused sampling because it took too much of a CPU.
    pub throttles: u64,
    /// The CPU time of the threads that were followed.
    pub enabled_ns: u64,
    /// The part of it in which the event had a counter and the CPU was watched.
    pub running_ns: u64,
}

/// Stands for a [`Place`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlaceId(pub u64);

/// Stands for a [`Link`] and all its callers, or for one of the ends that have no link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StackId(pub u64);

impl PlaceId {
    /// Anywhere in the kernel. No [`Place`] has it.
    pub const KERNEL: Self = Self(0);
}

impl StackId {
    /// The caller of a thread's first function.
    pub const START: Self = Self(0);
    /// Callers that lay beyond what the sample held of the stack.
    pub const TOO_DEEP: Self = Self(2);
    /// The callers of code that does not say where to find them.
    pub const UNDESCRIBED: Self = Self(4);
    /// Callers that were dropped because the collector held too many different stacks.
    pub const TOO_MANY: Self = Self(6);
}

/// The innermost frame of a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link(pub PlaceId, pub StackId);

/// An instruction. Of two places for one id, the greater knows more.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// The functions that run there, innermost first. All but the last were inlined. Empty until
    /// they have been looked up.
    pub functions: Vec<InFunction>,
    /// The executable or library. `None` for code that was made at run time.
    pub module: Option<Text>,
    /// Its address, as the module's own file numbers it.
    pub offset: u64,
    /// Likewise, the start of its function, which tells apart those that have no name.
    pub function_offset: Option<u64>,
    /// The module is the probe.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_probe: bool,
}

/// A function, and how far it has come.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct InFunction {
    /// The source file.
    pub file: Option<Text>,
    /// The line in that file, from 1.
    pub line: Option<u32>,
    /// Its demangled name.
    pub name: Option<Text>,
    /// It belongs to a language's runtime or standard library.
    pub in_runtime: bool,
}

/// A thread, for as long as its process ran one program.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Sampled {
    /// The host's name.
    pub host: String,
    /// The process id, as the collector's PID namespace has it.
    pub pid: u32,
    /// Likewise, the thread id.
    pub tid: u32,
    /// The program, by the kernel's name for it, which has up to 15 bytes.
    pub program: Text,
}

/// A job's samples.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stacks {
    /// The instructions that are on any stack.
    pub places: BTreeMap<PlaceId, Place>,
    /// The stacks, and those of their callers.
    pub links: BTreeMap<StackId, Link>,
    /// How often each thread was found with each stack.
    #[serde(with = "pairs")]
    pub threads: BTreeMap<Sampled, BTreeMap<StackId, u64>>,
}

impl Stacks {
    /// Whether there is nothing in it.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty() && self.links.is_empty() && self.threads.is_empty()
    }

    /// Adds the samples of `other`.
    pub fn merge(&mut self, other: Self) {
        for (id, place) in other.places {
            let ours = self.places.entry(id).or_default();
            *ours = std::mem::take(ours).max(place);
        }
        self.links.extend(other.links);
        for (thread, counts) in other.threads {
            let ours = self.threads.entry(thread).or_default();
            for (stack, count) in counts {
                let sum = ours.entry(stack).or_default();
                *sum = sum.saturating_add(count);
            }
        }
    }

    /// Takes over each place, link and count of `newer`.
    pub(crate) fn update(&mut self, newer: Self) {
        if self.is_empty() {
            return *self = newer;
        }
        self.places.extend(newer.places);
        self.links.extend(newer.links);
        for (thread, counts) in newer.threads {
            self.threads.entry(thread).or_default().extend(counts);
        }
    }
}

impl Sampling {
    /// Adds `other` to a list that has each way of sampling once, in order.
    pub(crate) fn merge_into(list: &mut Vec<Self>, other: Self) {
        let way =
            |it: &Self| (it.unavailable.clone(), it.event.clone(), it.domain.clone(), it.period);
        match list.binary_search_by_key(&way(&other), way) {
            Err(index) => list.insert(index, other),
            Ok(index) => {
                let ours = &mut list[index];
                ours.stack_bytes = ours.stack_bytes.min(other.stack_bytes);
                ours.parts = ours.parts.saturating_add(other.parts);
                ours.lost = ours.lost.saturating_add(other.lost);
                ours.throttles = ours.throttles.saturating_add(other.throttles);
                ours.enabled_ns = ours.enabled_ns.saturating_add(other.enabled_ns);
                ours.running_ns = ours.running_ns.saturating_add(other.running_ns);
            }
        }
    }
}

/// JSON has only strings for keys.
mod pairs {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use std::collections::BTreeMap;

    pub fn serialize<S: Serializer>(
        map: &BTreeMap<impl Serialize, impl Serialize>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map)
    }

    pub fn deserialize<
        'de,
        D: Deserializer<'de>,
        K: Deserialize<'de> + Ord,
        V: Deserialize<'de>,
    >(
        deserializer: D,
    ) -> Result<BTreeMap<K, V>, D::Error> {
        Vec::<(K, V)>::deserialize(deserializer).map(BTreeMap::from_iter)
    }
}
