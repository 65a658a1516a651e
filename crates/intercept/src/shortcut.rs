//! Making the commonest system calls from the wrapper itself.
//!
//! With today's mitigations each return that follows a system call is mispredicted, so going
//! through the C library costs about as much as reading the clock. In a process with one thread its
//! `read` is the system call and nothing else, and can be left out unnoticed.

use crate::{Word, set_errno, symbols};
use core::ffi::c_long;
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicPtr};

/// The functions that are left out.
const NAMES: [&[u8]; 6] = [b"read", b"pread", b"pread64", b"write", b"pwrite", b"pwrite64"];

static DECIDED: AtomicBool = AtomicBool::new(false);
/// The C library's `__libc_single_threaded`, while nothing else stands in the way.
static CONDITION: AtomicPtr<AtomicBool> = AtomicPtr::new(null_mut());

/// Decides, once, whether the shortcut may be taken while `single_threaded` holds. It may not if
/// another library wraps these calls, or is preloaded and so might patch them.
pub fn consider(single_threaded: &'static AtomicBool, has_preloads: impl FnOnce() -> bool) {
    if !single_threaded.load(Relaxed) || DECIDED.swap(true, Relaxed) || has_preloads() {
        return;
    }
    let library = symbols::c_library().map(from_ref);
    let mut between = symbols::later_objects().take_while(|&it| Some(from_ref(it)) != library);
    if between.all(|object| NAMES.iter().all(|name| object.symbol(name).is_none())) {
        CONDITION.store(from_ref(single_threaded).cast_mut(), Relaxed);
    }
}

/// For good: a lone thread may cancel itself, and then expects these calls to act on that.
pub fn close() {
    DECIDED.store(true, Relaxed);
    CONDITION.store(null_mut(), Relaxed);
}

/// Whether [`call`] does just what the C library would.
#[inline(always)]
pub fn is_open() -> bool {
    // SAFETY: the pointer is null or came from a static reference.
    unsafe { CONDITION.load(Relaxed).as_ref() }.is_some_and(|single| single.load(Relaxed))
}

/// Makes the system call, and fails as the C library does.
///
/// # Safety
/// The arguments must be valid for the call.
#[inline(always)]
pub unsafe fn call<const N: usize>(number: c_long, arguments: [Word; N]) -> isize {
    // SAFETY: the caller's promise.
    let outcome = unsafe { nonius_kernel::raw_syscall(number, arguments) };
    outcome.inspect_err(|error| set_errno(error.0)).map_or(-1, |count| count as isize)
}

/// Defines the wrapper that closes the shortcut.
#[doc(hidden)]
#[macro_export]
macro_rules! export_pthread_cancel {
    () => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn pthread_cancel(thread: $crate::Word) -> i32 {
            $crate::shortcut::close();
            // SAFETY: the function's type, and the program's own argument.
            unsafe { $crate::next!(pthread_cancel: fn($crate::Word) -> i32)(thread) }
        }
    };
}
