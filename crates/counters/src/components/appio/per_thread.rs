//! What a wrapper knows of its thread.
//!
//! In a library that was opened late, the first use of a `thread_local!` allocates, which a wrapper
//! in a signal handler must not. Reading a key of the C library's never does.

use super::host::Scope;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// Holds a counted reference to the thread's scope, once it has opened a set.
static SCOPE: Key = Key::new(Some(release));
/// Is not null while the thread works for this library.
static UNCOUNTED: Key = Key::new(None);

type Destructor = Option<unsafe extern "C" fn(*mut c_void)>;

struct Key(AtomicU32, Destructor);

impl Key {
    const NONE: libc::pthread_key_t = libc::pthread_key_t::MAX;

    const fn new(destructor: Destructor) -> Self {
        Self(AtomicU32::new(Self::NONE), destructor)
    }

    #[inline(always)]
    fn get(&self) -> *mut c_void {
        match self.0.load(Acquire) {
            Self::NONE => std::ptr::null_mut(),
            // SAFETY: the key is never deleted.
            key => unsafe { libc::pthread_getspecific(key) },
        }
    }

    /// False if the process has no key left.
    fn set(&self, value: *const c_void) -> bool {
        let mut key = 0;
        // SAFETY: no thread has seen a key that lost the race.
        unsafe {
            if self.0.load(Acquire) == Self::NONE
                && libc::pthread_key_create(&mut key, self.1) == 0
                && self.0.compare_exchange(Self::NONE, key, AcqRel, Acquire).is_err()
            {
                libc::pthread_key_delete(key);
            }
            key = self.0.load(Acquire);
            key != Self::NONE && libc::pthread_setspecific(key, value) == 0
        }
    }
}

unsafe extern "C" fn release(scope: *mut c_void) {
    // SAFETY: the key held this reference, and is null by now.
    drop(unsafe { Arc::from_raw(scope.cast::<Scope>()) });
}

#[inline(always)]
pub(super) fn with_scope<T>(visit: impl FnOnce(&Scope) -> T) -> Option<T> {
    // SAFETY: the key's reference lasts until this thread ends.
    unsafe { SCOPE.get().cast::<Scope>().as_ref() }.map(visit)
}

/// The calling thread's, which is made if need be. `None` if the process has no key left.
pub(super) fn scope() -> Option<Arc<Scope>> {
    if SCOPE.get().is_null() && !SCOPE.set(Arc::into_raw(Arc::new(Scope::of_thread())).cast()) {
        return None;
    }
    let scope = SCOPE.get().cast::<Scope>();
    // SAFETY: the pointer came from `into_raw`, and the key keeps its own reference.
    unsafe {
        Arc::increment_strong_count(scope);
        Some(Arc::from_raw(scope))
    }
}

#[inline(always)]
pub(super) fn is_uncounted() -> bool {
    !UNCOUNTED.get().is_null()
}

/// Runs `work`, whose I/O is this library's own and not the program's.
pub fn uncounted<T>(work: impl FnOnce() -> T) -> T {
    struct Mark;
    impl Drop for Mark {
        fn drop(&mut self) {
            UNCOUNTED.set(std::ptr::null());
        }
    }
    let _mark = (!is_uncounted() && UNCOUNTED.set(std::ptr::dangling())).then(|| Mark);
    work()
}
