//! A set of strings in order of arrival, with no lock that a `fork` could leave held.

use once_cell::race::OnceBox;
use std::iter;

pub(super) struct Texts(OnceBox<(String, Texts)>);

impl Texts {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    /// Returns whether it is new.
    pub fn insert(&self, text: &str) -> bool {
        let mut rest = self;
        loop {
            match rest.0.get() {
                Some((known, _)) if known == text => return false,
                Some((_, next)) => rest = next,
                None if rest.0.set(Box::new((text.into(), Self::new()))).is_ok() => return true,
                None => {}
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        iter::successors(self.0.get(), |(_, next)| next.0.get()).map(|(text, _)| text.as_str())
    }
}
