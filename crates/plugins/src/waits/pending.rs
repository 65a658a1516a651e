//! A table of bounded size, which gives up its oldest entries.

use foldhash::HashMap;
use std::hash::Hash;

/// How much of a table's room a value takes.
pub trait Weight {
    fn weight(&self) -> usize;
}

impl<T> Weight for Vec<T> {
    fn weight(&self) -> usize {
        self.len()
    }
}

/// Two generations. When the young one is full, the old one is given up.
pub struct Pending<K, V> {
    young: HashMap<K, V>,
    young_weight: usize,
    old: HashMap<K, V>,
}

impl<K, V> Default for Pending<K, V> {
    fn default() -> Self {
        Self { young: HashMap::default(), young_weight: 0, old: HashMap::default() }
    }
}

impl<K: Hash + Eq, V: Weight> Pending<K, V> {
    pub fn get(&self, key: &K) -> Option<&V> {
        self.young.get(key).or_else(|| self.old.get(key))
    }

    #[inline]
    pub fn take(&mut self, key: &K) -> Option<V> {
        let young = self.young.remove(key).inspect(|value| self.young_weight -= value.weight());
        young.or_else(|| if self.old.is_empty() { None } else { self.old.remove(key) })
    }

    /// The key must be new.
    #[inline]
    pub fn put(&mut self, key: K, value: V) {
        self.young_weight += value.weight();
        self.young.insert(key, value);
    }

    /// Gives up the old entries if the young ones weigh as much as `most`.
    pub fn trim(&mut self, most: usize, mut give_up: impl FnMut(K, V)) {
        if self.young_weight >= most {
            self.old.drain().for_each(|(key, value)| give_up(key, value));
            std::mem::swap(&mut self.young, &mut self.old);
            self.young_weight = 0;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.young.iter().chain(&self.old)
    }
}
