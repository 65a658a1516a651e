//! The sets that the calling thread has running.

use super::{Source, ThreadSet};
use crate::CountError;
use nonius_perf::Process;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::{Arc, Weak};

struct Entry {
    list: Weak<Source>,
    /// A forked child starts sets of its own.
    process: Process,
    set: Rc<ThreadSet>,
}

struct Ending;

thread_local! {
    static SETS: ManuallyDrop<RefCell<Vec<Entry>>> =
        const { ManuallyDrop::new(RefCell::new(Vec::new())) };
    static ENDING: Ending = const { Ending };
}

impl Entry {
    fn is_for(&self, list: &Arc<Source>) -> bool {
        std::ptr::addr_eq(self.list.as_ptr(), Arc::as_ptr(list)) && self.process.is_current()
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.set.stop();
    }
}

impl Drop for Ending {
    fn drop(&mut self) {
        // `exit` runs this before the exit handlers and static destructors, which may still read.
        if !is_main_thread() {
            SETS.with(|sets| sets.take());
        }
    }
}

fn is_main_thread() -> bool {
    nonius_kernel::gettid() == nonius_kernel::getpid()
}

pub(super) fn find(list: &Arc<Source>) -> Option<Rc<ThreadSet>> {
    SETS.with(|sets| Some(sets.borrow().iter().find(|entry| entry.is_for(list))?.set.clone()))
}

/// Frees the counters that no list can reach, and makes room to keep one more set.
pub(super) fn prepare() -> Result<(), CountError> {
    if ENDING.try_with(|_| {}).is_err() && !is_main_thread() {
        return Err(CountError::ThreadEnded);
    }
    SETS.with(|sets| {
        let mut sets = sets.borrow_mut();
        sets.retain(|entry| entry.list.strong_count() > 0 && entry.process.is_current());
        sets.reserve(1);
    });
    Ok(())
}

pub(super) fn keep(list: &Arc<Source>, set: Rc<ThreadSet>) {
    let entry = Entry { list: Arc::downgrade(list), process: Process::current(), set };
    SETS.with(|sets| sets.borrow_mut().push(entry));
}

pub(super) fn forget(list: &Arc<Source>) {
    SETS.with(|sets| sets.borrow_mut().retain(|entry| !entry.is_for(list)));
}
