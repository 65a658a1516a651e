//! Making the commonest system calls from the wrapper itself.
//!
//! With today's mitigations each return that follows a system call is mispredicted, so going
//! through the C library costs about as much as reading the clock. Its `read` is the system call
//! and, in a threaded process, a window for cancellation. Doing the same here goes unnoticed.

use crate::{Word, next, set_errno, symbols};
use core::ffi::{c_int, c_long};
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicPtr};

/// The functions that are left out, and the system calls that take their arguments and then zeros.
const CALLS: [(&[u8], Option<c_long>); 15] = [
    (b"read", Some(libc::SYS_read)),
    (b"pread", Some(libc::SYS_pread64)),
    (b"pread64", Some(libc::SYS_pread64)),
    (b"recv", Some(libc::SYS_recvfrom)),
    (b"recvfrom", Some(libc::SYS_recvfrom)),
    (b"recvmsg", Some(libc::SYS_recvmsg)),
    (b"write", Some(libc::SYS_write)),
    (b"pwrite", Some(libc::SYS_pwrite64)),
    (b"pwrite64", Some(libc::SYS_pwrite64)),
    (b"send", Some(libc::SYS_sendto)),
    (b"sendto", Some(libc::SYS_sendto)),
    (b"sendmsg", Some(libc::SYS_sendmsg)),
    (b"poll", ON_X86[0]),
    (b"ppoll", Some(libc::SYS_ppoll)),
    (b"epoll_wait", ON_X86[1]),
];
#[cfg(target_arch = "x86_64")]
const ON_X86: [Option<c_long>; 2] = [Some(libc::SYS_poll), Some(libc::SYS_epoll_wait)];
#[cfg(not(target_arch = "x86_64"))]
const ON_X86: [Option<c_long>; 2] = [None; 2];

/// From this version on, the C library cancels a system call in a way that only it can.
const FIRST_WITHOUT_WINDOW: u32 = 41;
pub(crate) const CANCEL_ASYNCHRONOUS: c_int = 1;
pub(crate) const MASK_BYTES: Word = 8;

static DECIDED: AtomicBool = AtomicBool::new(false);
/// The C library's `__libc_single_threaded`, while nothing stands in the way.
static CONDITION: AtomicPtr<AtomicBool> = AtomicPtr::new(null_mut());
static SERVES_THREADS: AtomicBool = AtomicBool::new(false);

/// Decides, once and while `single_threaded` holds, whether the shortcut may be taken. It may not
/// if another library wraps these calls, or is preloaded and so might patch them.
pub fn consider(single_threaded: &'static AtomicBool, has_preloads: impl FnOnce() -> bool) {
    if !single_threaded.load(Relaxed) || DECIDED.swap(true, Relaxed) || has_preloads() {
        return;
    }
    let library = symbols::c_library().map(from_ref);
    let mut between = symbols::later_objects().take_while(|&it| Some(from_ref(it)) != library);
    if between.all(|object| CALLS.iter().all(|(name, _)| object.symbol(name).is_none())) {
        SERVES_THREADS.store(symbols::c_library_minor() < FIRST_WITHOUT_WINDOW, Relaxed);
        CONDITION.store(from_ref(single_threaded).cast_mut(), Relaxed);
    }
}

/// For good: a lone thread may cancel itself, and then expects these calls to act on that.
pub fn close() {
    DECIDED.store(true, Relaxed);
    CONDITION.store(null_mut(), Relaxed);
}

/// The system call that stands for the function `name`.
pub const fn number_of(name: &str) -> Option<c_long> {
    let (name, mut row) = (name.as_bytes(), 0);
    while row < CALLS.len() {
        let (listed, mut same) = (CALLS[row].0, 0);
        while same < listed.len() && same < name.len() && listed[same] == name[same] {
            same += 1;
        }
        if same == listed.len() && same == name.len() {
            return CALLS[row].1;
        }
        row += 1;
    }
    None
}

/// Does just what the function of [`number_of`] would, or returns `None` and does nothing.
///
/// # Safety
/// The arguments must be valid for that function.
#[inline(always)]
pub unsafe fn take<const N: usize>(number: Option<c_long>, given: [Word; N]) -> Option<isize> {
    // SAFETY: the pointer is null or came from a static reference.
    let (number, single) = (number?, unsafe { CONDITION.load(Relaxed).as_ref() }?);
    let at = |index: usize| given.get(index).copied().unwrap_or(0);
    let (mut arguments, mut timeout) = ([at(0), at(1), at(2), at(3), at(4), at(5)], None);
    // SAFETY: the caller's promise. The copy of the timeout outlives the call.
    unsafe {
        if number == libc::SYS_ppoll {
            [arguments[2], arguments[4]] = [copy_timeout(at(2), &mut timeout), MASK_BYTES];
        }
        if single.load(Relaxed) {
            return Some(call(number, arguments));
        }
        SERVES_THREADS.load(Relaxed).then_some(())?;
        Some(call_cancellably(number, arguments))
    }
}

/// Like [`call`], and the thread can be cancelled meanwhile.
///
/// # Safety
/// The arguments must be valid for the call.
#[inline(always)]
pub unsafe fn call_cancellably<const N: usize>(number: c_long, arguments: [Word; N]) -> isize {
    // SAFETY: the caller's promise, and the type of `pthread_setcanceltype`. Nothing but the system
    // call runs while cancellation is instant.
    unsafe {
        let set_type = next!(pthread_setcanceltype: fn(c_int, *mut c_int) -> c_int);
        let mut earlier = 0;
        set_type(CANCEL_ASYNCHRONOUS, &mut earlier);
        let result = call(number, arguments);
        set_type(earlier, null_mut());
        result
    }
}

/// The kernel overwrites some timeouts, which the C library leaves as they are.
///
/// # Safety
/// `timeout` must be 0, or one that the C library would read.
#[inline(always)]
pub(crate) unsafe fn copy_timeout(timeout: Word, copy: &mut Option<libc::timespec>) -> Word {
    // SAFETY: the caller's promise.
    *copy = unsafe { (timeout as *const libc::timespec).as_ref() }.copied();
    copy.as_mut().map_or(0, |copy| core::ptr::from_mut(copy) as Word)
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
