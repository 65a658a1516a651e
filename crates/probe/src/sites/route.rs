//! Where on the stack a way through a runtime leaves its return addresses.
//!
//! Each step of a walk needs the last, and after a system call each is likely to miss the cache.
//! The checks of a route can all be fetched at once. They are exact: each return address that
//! matches fixes the size of the next frame, or else its frame pointer is checked as well.

use super::registers::{Registers, unsigned};
use crate::memory::Zeroed;
use core::cell::Cell;
use nonius_kernel::unwind::Rule;

const MOST_CHECKS: usize = 48;

/// A word that must have a certain value. Places count from the wrapper's stack pointer.
#[derive(Clone, Copy)]
struct Check {
    place: u32,
    /// The value counts from there too.
    is_frame_pointer: bool,
    value: usize,
}

#[repr(C)]
pub struct Route {
    /// Where in a wrapper it starts, or 0 if it cannot be followed.
    start: Cell<usize>,
    /// The hash of the return addresses that are checked.
    inner: Cell<usize>,
    /// Where the one after those lies.
    last_place: Cell<u32>,
    length: Cell<u8>,
    is_drawn: Cell<bool>,
    checks: [Cell<Check>; MOST_CHECKS],
}

// SAFETY: numbers and false.
unsafe impl Zeroed for Route {}

impl Route {
    /// The key that a walk would give if it ended where this route does. `None` if the stack at
    /// `start` goes another way.
    #[inline(always)]
    pub fn follow(&self, start: &Registers) -> Option<usize> {
        if start.code != self.start.get() {
            return None;
        }
        // SAFETY: the checks before it have shown that the place lies in a live frame.
        let word = |place: u32| unsafe {
            ((start.stack + place as usize) as *const usize).read_volatile()
        };
        for check in self.checks.get(..self.length.get().into())? {
            let Check { place, is_frame_pointer, value } = check.get();
            let expected = value.wrapping_add(if is_frame_pointer { start.stack } else { 0 });
            if unsigned(word(place)) != expected {
                return None;
            }
        }
        Some(self.inner.get() ^ unsigned(word(self.last_place.get())))
    }

    pub(super) fn is_drawn(&self) -> bool {
        self.is_drawn.get()
    }

    pub(super) fn forget(&self) {
        self.start.set(0);
        self.is_drawn.set(false);
    }

    pub(super) fn draw(&'static self, start: &Registers) -> Drawing {
        Drawing { route: self, start: *start, last: None, length: Some(0) }
    }
}

pub struct Drawing {
    route: &'static Route,
    start: Registers,
    /// The frame that was added last, which is checked only if another follows.
    last: Option<(Rule, Registers)>,
    /// `None` once a check has not fitted.
    length: Option<u8>,
}

impl Drawing {
    /// Adds the next frame of a walk.
    pub fn add(&mut self, rule: Rule, at: &Registers) {
        let Some((rule, at)) = self.last.replace((rule, *at)) else { return };
        // What is still in the wrapper's own registers follows from where in it the route starts.
        if at.code_from != 0 {
            self.check(at.code_from, false, at.code);
        }
        if rule.uses_frame_pointer && at.frame_from != 0 {
            self.check(at.frame_from, true, at.frame.wrapping_sub(self.start.stack));
        }
    }

    fn place(&self, address: usize) -> Option<u32> {
        address.wrapping_sub(self.start.stack).try_into().ok().filter(|place| place % 8 == 0)
    }

    fn check(&mut self, address: usize, is_frame_pointer: bool, value: usize) {
        self.length = self.length.and_then(|length| {
            let check = Check { place: self.place(address)?, is_frame_pointer, value };
            self.route.checks.get(usize::from(length))?.set(check);
            Some(length + 1)
        });
    }

    pub fn finish(self, inner: usize) -> &'static Route {
        let last_place = self.last.and_then(|(_, at)| self.place(at.code_from));
        if let Some((length, last_place)) = self.length.zip(last_place) {
            self.route.length.set(length);
            self.route.last_place.set(last_place);
            self.route.inner.set(inner);
            self.route.start.set(self.start.code);
        }
        self.route.is_drawn.set(true);
        self.route
    }
}
