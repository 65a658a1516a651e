//! The two variables that bring the probe into a program.
//!
//! They go at the end of the environment. The loader obeys the last `LD_PRELOAD`, so the user's
//! own stays where it was, and the probe hides both by cutting the list short.

use crate::TextBuffer;
use crate::executable::Program;
use core::ffi::CStr;
use nonius_wire::{HANDOFF_VARIABLE, Handoff};

/// The loader's variable, with its `=`.
pub const PRELOAD_VARIABLE: &[u8] = b"LD_PRELOAD=";

/// What the variables are made from.
pub struct Injection<'a> {
    /// The program that will get them.
    pub program: &'a Program,
    /// The value of `LD_PRELOAD` in the environment that the program is to see.
    pub user_preload: &'a [u8],
    /// The probe's path.
    pub library: &'a [u8],
    /// What the probe is to be told.
    pub handoff: Handoff,
}

impl Injection<'_> {
    /// How large a buffer [`variables`](Self::variables) needs.
    pub fn bytes(&self) -> usize {
        self.user_preload.len() + self.library.len() + 256
    }

    /// The two entries to append, in order.
    pub fn variables<'b>(&self, buffer: &'b mut [u8]) -> Option<[&'b CStr; 2]> {
        // The probe comes last, nearest to the kernel, so that it counts what really gets there.
        let mut preload = TextBuffer::new(buffer).text(PRELOAD_VARIABLE);
        for earlier in [self.user_preload, self.program.sanitizer()] {
            if !earlier.is_empty() {
                preload = preload.text(earlier).text(b":");
            }
        }
        let (preload, rest) = preload.text(self.library).finish_and_split()?;
        let mut handoff = TextBuffer::new(rest).text(HANDOFF_VARIABLE);
        self.handoff.format(|byte| handoff.push(byte));
        Some([preload, handoff.finish()?])
    }
}
