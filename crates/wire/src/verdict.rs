//! Whether a program can take the probe.

use crate::Words;

/// What becomes of the probe when a program is executed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// The loader will preload it.
    #[default]
    Probed,
    /// There is no loader.
    Static,
    /// The program gains privileges, so the loader ignores preloads.
    Privileged,
    /// The program is for another architecture or C library.
    Foreign,
    /// The program may be executed but not read.
    Unreadable,
    /// The probe's library or the arena cannot be opened from here.
    Unreachable,
    /// The program is being started by another `nonius run`.
    Nested,
}

impl Words for Verdict {
    const COUNT: usize = 1;
    fn put(&self, sink: &mut impl FnMut(u64)) {
        sink(*self as u64);
    }
    fn take(source: &mut impl FnMut() -> u64) -> Self {
        let word = source();
        [
            Self::Static,
            Self::Privileged,
            Self::Foreign,
            Self::Unreadable,
            Self::Unreachable,
            Self::Nested,
        ]
        .into_iter()
        .find(|&verdict| verdict as u64 == word)
        .unwrap_or_default()
    }
}
