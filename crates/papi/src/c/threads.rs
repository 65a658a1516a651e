//! Threads and their storage.

use super::boundary::{call, call_or, quick_call};
use super::pointers::{array, fill, place};
use crate::abi::numbers::{NUM_TLS, TLS_ALL_THREADS};
use crate::code::{Code, Result, require};
use crate::{library, threads};
use std::ffi::{c_int, c_ulong, c_void};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

pub type IdFunction = unsafe extern "C" fn() -> c_ulong;

/// The program's own, or 0.
static ID_FUNCTION: AtomicUsize = AtomicUsize::new(0);

/// `PAPI_all_thr_spec_t`.
#[repr(C)]
struct AllThreads {
    count: c_int,
    ids: *mut c_ulong,
    values: *mut *mut c_void,
}

pub fn program_thread_id() -> Option<c_ulong> {
    // SAFETY: the number is 0, or a function that the program gave to be called so.
    unsafe {
        std::mem::transmute::<usize, Option<IdFunction>>(ID_FUNCTION.load(Acquire)).map(|id| id())
    }
}

pub fn forget_id_function() {
    ID_FUNCTION.store(0, Release);
}

/// Unless the program has named a function of its own.
pub fn default_to_kernel_ids() {
    extern "C" fn kernel_id() -> c_ulong {
        nonius_kernel::gettid().into()
    }
    let _ = ID_FUNCTION.compare_exchange(0, kernel_id as IdFunction as usize, Release, Acquire);
}

pub fn current_cpu() -> u32 {
    // SAFETY: the call takes nothing and changes nothing.
    unsafe { libc::sched_getcpu() }.max(0) as u32
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_thread_init(id: Option<IdFunction>) -> c_int {
    call(|| {
        library::require_init()?;
        ID_FUNCTION.store(id.ok_or(Code::EINVAL)? as usize, Release);
        threads::start_using_ids();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_thread_id() -> c_ulong {
    call_or(Code::EMISC.0 as c_ulong, || program_thread_id().ok_or(Code::EMISC))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_register_thread() -> c_int {
    call(|| library::require_init().map(|()| _ = threads::register()))
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_unregister_thread() -> c_int {
    call(threads::unregister)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_list_threads(ids: *mut c_ulong, count: *mut c_int) -> c_int {
    call(|| {
        let all: Vec<_> = threads::all().map(|thread| thread.id()).collect();
        // SAFETY: the caller's array and its length.
        unsafe {
            // With no array, the caller asks how many there are.
            if ids.is_null() {
                *place(count)? = 0;
            }
            fill(ids, count, &all)
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn PAPI_set_thr_specific(tag: c_int, value: *mut c_void) -> c_int {
    quick_call(|| slot(tag).map(|slot| threads::register().slots[slot].store(value, Release)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PAPI_get_thr_specific(tag: c_int, value: *mut *mut c_void) -> c_int {
    quick_call(|| {
        let slot = slot(tag & !TLS_ALL_THREADS)?;
        // SAFETY: the caller's variable, which with this flag is a whole structure.
        unsafe {
            match tag & TLS_ALL_THREADS {
                0 => {
                    place(value).map(|value| *value = threads::register().slots[slot].load(Acquire))
                }
                _ => gather(place(value.cast())?, slot),
            }
        }
    })
}

fn slot(tag: c_int) -> Result<usize> {
    library::require_init()?;
    require((tag as usize) < NUM_TLS, Code::EINVAL).map(|()| tag as usize)
}

/// With neither array, it only counts.
///
/// # Safety
/// Each array must be null or have `count` places.
unsafe fn gather(all: &mut AllThreads, slot: usize) -> Result {
    let room = usize::try_from(all.count).map_err(|_| Code::EINVAL)?;
    // SAFETY: the caller's promise.
    let (mut ids, mut values) =
        unsafe { (array(all.ids, room).ok(), array(all.values, room).ok()) };
    let most = if ids.is_none() && values.is_none() { usize::MAX } else { room };
    all.count = 0;
    for (index, thread) in threads::all().take(most).enumerate() {
        ids.iter_mut().for_each(|ids| ids[index] = thread.id());
        values.iter_mut().for_each(|values| values[index] = thread.slots[slot].load(Acquire));
        all.count += 1;
    }
    Ok(())
}
