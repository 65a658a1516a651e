//! What a set has counted.

use std::fmt;
use std::ops::{Deref, Index};
use std::sync::Arc;

/// One event's value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Count {
    /// The event's name, as it was given.
    pub name: Arc<str>,
    /// The count since the start or the last reset. For a level, its present value.
    pub value: i64,
    /// The share of the time for which it was really counted. Below 1 the value is an estimate,
    /// and at 0 it says nothing.
    pub coverage: f64,
}

/// The values of a set, by position or by name.
#[derive(Clone, Debug, PartialEq)]
pub struct Counts(pub(crate) Vec<Count>);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, value, coverage } = self;
        match *coverage {
            1.0.. => write!(f, "{value} {name}"),
            0.0 => write!(f, "{name} never had a counter"),
            _ => write!(f, "about {value} {name} (scaled from {:.0}%)", coverage * 100.0),
        }
    }
}

impl Deref for Counts {
    type Target = [Count];

    fn deref(&self) -> &[Count] {
        &self.0
    }
}

impl Index<usize> for Counts {
    type Output = Count;

    fn index(&self, index: usize) -> &Count {
        &self.0[index]
    }
}

/// Panics if the set has no event of that name.
impl Index<&str> for Counts {
    type Output = Count;

    fn index(&self, name: &str) -> &Count {
        let found = self.0.iter().find(|count| *count.name == *name);
        found.unwrap_or_else(|| panic!("the set has no event called `{name}`"))
    }
}

impl<'a> IntoIterator for &'a Counts {
    type Item = &'a Count;
    type IntoIter = std::slice::Iter<'a, Count>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
