//! Whether a program can take the probe.

use crate::words::word_enums;

word_enums! {
    /// What becomes of the probe when a program is executed.
    Verdict {
        /// The loader will preload it.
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
}
