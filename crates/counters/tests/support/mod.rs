//! What the tests on the real kernel share.

use rustix::thread::{CapabilitySet, capabilities, set_capabilities};
use std::thread;

/// Leaves the test, saying why. The test harness does not capture `stderr()` itself.
#[macro_export]
macro_rules! skip_unless {
    ($condition:expr, $missing:expr) => {
        if !$condition {
            use std::io::Write;
            let test = std::thread::current();
            return writeln!(std::io::stderr(), "SKIPPED {}: {}", test.name().unwrap(), $missing)
                .unwrap();
        }
    };
}

/// Capabilities and seccomp filters belong to one thread, so other tests do not feel them.
pub fn on_own_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

pub fn without_privilege<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    on_own_thread(|| {
        let mut sets = capabilities(None).unwrap();
        sets.effective = CapabilitySet::empty();
        set_capabilities(None, sets).unwrap();
        work()
    })
}
