//! Marks regions of a program for `nonius run` to measure. Without it they do nothing.
//!
//! ```
//! use nonius_regions::Region;
//!
//! let _solve = Region::begin("solve");
//! for level in 0..3 {
//!     let _level = Region::begin(format!("level {level}"));
//! }
//! ```

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod probe;

use std::borrow::Cow;
use std::marker::PhantomData;

/// An open region, which ends when this is dropped. Regions nest, so drop the innermost first.
///
/// It belongs to the thread that began it:
///
/// ```compile_fail,E0277
/// let region = nonius_regions::Region::begin("solve");
/// std::thread::spawn(move || drop(region));
/// ```
///
/// Do not hold one across an `.await`, where the thread's other tasks would run inside it.
#[derive(Debug)]
#[must_use = "the region ends when this is dropped; bind it, as in `let _region = ...`"]
pub struct Region<'a> {
    name: Cow<'a, str>,
    stays_in_thread: PhantomData<*const ()>,
}

impl<'a> Region<'a> {
    /// Begins a region inside the thread's innermost one.
    #[inline]
    pub fn begin(name: impl Into<Cow<'a, str>>) -> Self {
        let name = name.into();
        if let Some(probe) = probe::find() {
            probe.begin(&name);
        }
        Self { name, stays_in_thread: PhantomData }
    }
}

impl Drop for Region<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(probe) = probe::find() {
            probe.end(&self.name);
        }
    }
}
