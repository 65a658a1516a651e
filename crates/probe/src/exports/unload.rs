//! Unloading a library, after which its addresses may become another's.

use crate::{files, sites};
use core::ffi::c_int;
use core::sync::atomic::Ordering::SeqCst;
use nonius_intercept::{Word, next};

#[unsafe(no_mangle)]
unsafe extern "C" fn dlclose(handle: Word) -> c_int {
    // SAFETY: the function's type, and the program's own argument.
    let result = unsafe { next!(dlclose: fn(Word) -> c_int)(handle) };
    sites::UNLOADS.fetch_add(1, SeqCst);
    files::forget_all();
    result
}
