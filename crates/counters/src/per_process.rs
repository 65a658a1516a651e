//! A global that starts afresh in a forked child.

use nonius_perf::Process;
use once_cell::race::OnceBox;

/// The parent's value may be locked by a thread that the child does not have, so a child never
/// touches it: it adds its own to the end of a chain.
pub(crate) struct PerProcess<T>(OnceBox<(Process, T, PerProcess<T>)>);

impl<T: Default> PerProcess<T> {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    pub fn get(&self) -> &T {
        let create = || Box::new((Process::current(), T::default(), Self::new()));
        let (process, value, next) = self.0.get_or_init(create);
        if process.is_current() { value } else { next.get() }
    }
}
