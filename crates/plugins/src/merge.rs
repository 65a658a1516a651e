//! The pieces that results are made of, and how they add up.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::{Deref, DerefMut};

/// Results of parts of one job.
pub trait Merge {
    /// Adds another part. The sum does not depend on how parts are bracketed.
    fn merge(&mut self, other: Self);
}

/// Merges a structure field by field.
macro_rules! by_field {
    ($name:ident: $($field:ident),*) => {
        impl $crate::Merge for $name {
            #[inline]
            fn merge(&mut self, Self { $($field),* }: Self) {
                $($crate::Merge::merge(&mut self.$field, $field);)*
            }
        }
    };
}
pub(crate) use by_field;

/// Sums saturate, since a stream may claim anything.
impl Merge for u64 {
    #[inline]
    fn merge(&mut self, other: Self) {
        *self = self.saturating_add(other);
    }
}

impl<T> Merge for Vec<T> {
    fn merge(&mut self, other: Self) {
        self.extend(other);
    }
}

/// Some calls, or some messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "[u64; 3]", into = "[u64; 3]")]
#[allow(missing_docs)]
pub struct Figures {
    pub count: u64,
    pub bytes: u64,
    pub ns: u64,
}
by_field!(Figures: count, bytes, ns);

impl Figures {
    /// Whether all three are zero.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl From<[u64; 3]> for Figures {
    fn from([count, bytes, ns]: [u64; 3]) -> Self {
        Self { count, bytes, ns }
    }
}

impl From<Figures> for [u64; 3] {
    fn from(Figures { count, bytes, ns }: Figures) -> Self {
        [count, bytes, ns]
    }
}

/// Values by key. It is stored as a list of pairs, since JSON's keys are only strings.
#[derive(Clone, Debug, PartialEq)]
pub struct Table<K, V>(BTreeMap<K, V>);

impl<K: Ord, V: Merge> Table<K, V> {
    /// Merges `value` into that of `key`.
    pub fn add(&mut self, key: K, value: V) {
        match self.0.entry(key) {
            Entry::Occupied(entry) => entry.into_mut().merge(value),
            Entry::Vacant(entry) => drop(entry.insert(value)),
        }
    }
}

impl<K: Ord, V: Merge> Merge for Table<K, V> {
    fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, value)| self.add(key, value));
    }
}

/// Values of one key are merged.
impl<K: Ord, V: Merge> FromIterator<(K, V)> for Table<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut table = Self::default();
        pairs.into_iter().for_each(|(key, value)| table.add(key, value));
        table
    }
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K, V> Deref for Table<K, V> {
    type Target = BTreeMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<K, V> DerefMut for Table<K, V> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<K: Serialize, V: Serialize> Serialize for Table<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.0)
    }
}

impl<'de, K: Deserialize<'de> + Ord, V: Deserialize<'de> + Merge> Deserialize<'de> for Table<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<(K, V)>::deserialize(deserializer).map(Self::from_iter)
    }
}
