//! The locks that PAPI offers a program.

use super::boundary::quick_call;
use crate::abi::numbers::NUM_LOCK;
use crate::code::{Code, Result};
use std::cell::UnsafeCell;
use std::ffi::c_int;

static LOCKS: [Lock; NUM_LOCK] =
    [const { Lock(UnsafeCell::new(libc::PTHREAD_MUTEX_INITIALIZER)) }; NUM_LOCK];

struct Lock(UnsafeCell<libc::pthread_mutex_t>);
// SAFETY: only the C library touches the mutex.
unsafe impl Sync for Lock {}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_lock(number: c_int) -> c_int {
    // SAFETY: the mutex is initialised, and never moves.
    quick_call(|| lock(number).map(|mutex| _ = unsafe { libc::pthread_mutex_lock(mutex) }))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_unlock(number: c_int) -> c_int {
    // SAFETY: as above. glibc lets any thread unlock a plain mutex, even one that is not locked.
    quick_call(|| lock(number).map(|mutex| _ = unsafe { libc::pthread_mutex_unlock(mutex) }))
}

fn lock(number: c_int) -> Result<*mut libc::pthread_mutex_t> {
    LOCKS.get(number as usize).map(|lock| lock.0.get()).ok_or(Code::EINVAL)
}
