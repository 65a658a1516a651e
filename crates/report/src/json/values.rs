//! The building blocks of the document that need their own serialisation.

use crate::escape::printable;
use nonius_analysis::{JobEvent, METRICS, Metric};
use nonius_profile::Text;
use serde::{Serialize, Serializer};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// A list whose rows are made as they are written, so that a million of them take no memory.
pub struct Rows<'a, T>(Box<dyn Fn() -> Box<dyn Iterator<Item = T> + 'a> + 'a>);

impl<'a, T> Rows<'a, T> {
    pub fn new(rows: impl Iterator<Item = T> + Clone + 'a) -> Self {
        Self::made_by(move || rows.clone())
    }

    pub fn made_by<I: Iterator<Item = T> + 'a>(make: impl Fn() -> I + 'a) -> Self {
        Self(Box::new(move || Box::new(make())))
    }
}

impl<T: Serialize> Serialize for Rows<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// One value under the key of each metric.
pub struct PerMetric<T>([Option<T>; METRICS.len()]);

impl<T> PerMetric<T> {
    pub fn new(value: impl Fn(&Metric) -> Option<T>) -> Self {
        Self(METRICS.each_ref().map(value))
    }
}

impl<T: Serialize> Serialize for PerMetric<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(METRICS.iter().map(|metric| metric.key).zip(&self.0))
    }
}

/// One value under the name of each event.
pub type PerEvent<'a, T> = BTreeMap<&'a str, Option<T>>;

pub fn per_event<'a, T>(
    events: &'a [JobEvent],
    value: impl Fn(&JobEvent) -> Option<T>,
) -> PerEvent<'a, T> {
    events.iter().map(|counted| (counted.event.name.as_str(), value(counted))).collect()
}

/// The text itself, or a printable form of it if JSON cannot hold it.
pub fn string(text: &(impl AsRef<[u8]> + ?Sized)) -> Cow<'_, str> {
    str::from_utf8(text.as_ref()).map_or_else(|_| printable(text.as_ref()).into(), Cow::from)
}

/// The exact bytes of a text that is not UTF-8.
pub fn hex_if_invalid(text: &(impl AsRef<[u8]> + ?Sized)) -> Option<String> {
    str::from_utf8(text.as_ref()).is_err().then(|| hex(text))
}

/// The exact bytes of all the texts, if any is not UTF-8.
pub fn hex_if_any_invalid(texts: &[Text]) -> Option<Vec<String>> {
    texts.iter().find_map(hex_if_invalid).map(|_| texts.iter().map(hex).collect())
}

fn hex(text: &(impl AsRef<[u8]> + ?Sized)) -> String {
    text.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
