//! What one thread counts for one list.

use crate::{CountError, Counters, Counts, Error};
use std::ffi::{CStr, CString};

/// A thread's running counters for an [`EventList`](super::EventList).
///
/// They are never reset: take the difference of two readings. Once they are finished, reads give
/// the last values.
#[derive(Debug, Default)]
pub struct ThreadSet {
    /// `None` if there are no names.
    pub(super) counters: Option<Counters>,
    pub(super) names: Vec<Name>,
    pub(super) missing: Vec<(Name, Error)>,
}

/// With a zero at its end, for C.
#[derive(Debug)]
pub(super) struct Name(CString);

impl Name {
    pub fn new(name: &str) -> Self {
        Self(CString::new(name.replace('\0', "\\0")).unwrap_or_default())
    }

    fn text(&self) -> &str {
        self.0.to_str().unwrap_or_default()
    }
}

impl ThreadSet {
    /// The events that are counted, in the order of their values.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(Name::text)
    }

    /// The events that were left out, each with the reason.
    pub fn missing(&self) -> impl ExactSizeIterator<Item = (&str, &Error)> {
        self.missing.iter().map(|(name, reason)| (name.text(), reason))
    }

    /// The counts since the start.
    pub fn read(&self) -> Result<Counts, CountError> {
        self.counters.as_ref().map_or(Ok(Counts(Vec::new())), Counters::read)
    }

    /// Like [`read`](Self::read), with no allocation. `values` has one place for each name.
    pub fn read_into(&self, values: &mut [i64]) -> Result<(), CountError> {
        match &self.counters {
            Some(counters) => counters.read_into(values),
            None => values.is_empty().then_some(()).ok_or(CountError::WrongLength),
        }
    }

    #[doc(hidden)]
    pub fn c_name(&self, index: usize) -> Option<&CStr> {
        Some(&self.names.get(index)?.0)
    }

    #[doc(hidden)]
    pub fn c_missing(&self, index: usize) -> Option<&CStr> {
        Some(&self.missing.get(index)?.0.0)
    }

    pub(super) fn stop(&self) {
        self.counters.iter().for_each(|counters| _ = counters.stop());
    }
}
