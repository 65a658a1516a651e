//! An event set that is used as a C program would, through the entry points themselves.

use crate::abi::numbers::NULL;
use crate::c::counting::{PAPI_accum, PAPI_read, PAPI_read_ts, PAPI_reset, PAPI_start, PAPI_stop};
use crate::c::sets::{PAPI_add_event, PAPI_create_eventset, PAPI_remove_event};
use crate::code::{Code, Result, require};
use crate::sets::{self, Handle};
use std::ffi::c_int;
use std::hint::black_box;

pub struct Set {
    handle: Handle,
    /// A place for each event.
    values: Vec<i64>,
}

fn outcome(number: c_int) -> Result {
    require(number == Code::OK.0, Code(number))
}

impl Set {
    pub fn new() -> Result<Self> {
        let mut handle = NULL;
        // SAFETY: it writes only `handle`.
        outcome(unsafe { PAPI_create_eventset(&mut handle) })?;
        Ok(Self { handle, values: Vec::new() })
    }

    pub fn add(&mut self, code: i32) -> Result {
        outcome(PAPI_add_event(self.handle, code)).map(|()| self.values.push(0))
    }

    pub fn remove(&mut self, code: i32) -> Result {
        outcome(PAPI_remove_event(self.handle, code)).map(|()| _ = self.values.pop())
    }

    /// What the latest call gave.
    pub fn values(&self) -> &[i64] {
        &self.values
    }

    pub fn start(&mut self) -> Result {
        self.call(PAPI_start)
    }

    pub fn reset(&mut self) -> Result {
        self.call(PAPI_reset)
    }

    pub fn stop(&mut self) -> Result {
        self.fill(PAPI_stop)
    }

    pub fn read(&mut self) -> Result {
        self.fill(PAPI_read)
    }

    pub fn accumulate(&mut self) -> Result {
        self.fill(PAPI_accum)
    }

    pub fn read_with_time(&mut self) -> Result {
        let entry: unsafe extern "C" fn(Handle, *mut i64, *mut i64) -> c_int = PAPI_read_ts;
        // SAFETY: there is a place for each event, and one for the time.
        outcome(unsafe { black_box(entry)(self.handle, self.values.as_mut_ptr(), &mut 0) })
    }

    /// Through a pointer that the compiler cannot see through, so that nothing is inlined.
    fn call(&self, entry: extern "C" fn(Handle) -> c_int) -> Result {
        outcome(black_box(entry)(self.handle))
    }

    fn fill(&mut self, entry: unsafe extern "C" fn(Handle, *mut i64) -> c_int) -> Result {
        // SAFETY: there is a place for each event.
        outcome(unsafe { black_box(entry)(self.handle, self.values.as_mut_ptr()) })
    }
}

impl Drop for Set {
    fn drop(&mut self) {
        let _ = sets::stop(self.handle, |_| Ok(None));
        let _ = sets::cleanup(self.handle).and_then(|()| sets::destroy(self.handle));
    }
}
