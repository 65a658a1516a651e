//! Giving way to a library of the program's that defines a function which we do not pass on.
//!
//! Most wrappers call the next definition of their own name. A few do the work by other calls, and
//! would hide such a library's definition from the program.

use crate::{arena, process};
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::symbols;

const UNKNOWN: u8 = 0;
const ABSENT: u8 = 1;
const PRESENT: u8 = 2;

/// Whether a library between the probe and the C library defines `name`.
pub fn exists(name: &str, known: &AtomicU8) -> bool {
    if known.load(Relaxed) == UNKNOWN {
        known.store(if search(name).is_some() { PRESENT } else { ABSENT }, Relaxed);
    }
    known.load(Relaxed) == PRESENT
}

#[cold]
fn search(name: &str) -> Option<usize> {
    let last = symbols::c_library()?;
    core::iter::successors(symbols::own_object()?.next(), |object| object.next())
        .take_while(|&object| !core::ptr::eq(object, last))
        // In older releases this part of the C library has copies of some of its functions.
        .filter(|object| object.soname() != Some(b"libpthread.so.0"))
        .find_map(|object| object.symbol(name.as_bytes()))
}

/// The rival is about to start a program, most likely by calls that the probe cannot see.
pub fn note_launch() {
    if let Some(header) = arena::header().filter(|_| process::is_measured()) {
        header.has_unprobed.store(1, Relaxed);
        header.unseen_launches.fetch_add(1, Relaxed);
    }
}

macro_rules! has_rival {
    ($name:ident) => {{
        static KNOWN: core::sync::atomic::AtomicU8 = core::sync::atomic::AtomicU8::new(0);
        super::rivals::exists(stringify!($name), &KNOWN)
    }};
}

/// In the wrapper `$name`, given its own arguments and result: returns what a rival makes of them.
macro_rules! yield_to_rival {
    ($name:ident($($argument:ident),*) -> $result:ty $(, $first:expr)?) => {
        if super::rivals::has_rival!($name) {
            $($first;)?
            // SAFETY: the wrapper's type is the function's, and the arguments are the program's.
            return unsafe {
                nonius_intercept::next!($name: fn($($argument: _),*) -> $result)($($argument),*)
            };
        }
    };
}

pub(super) use {has_rival, yield_to_rival};
