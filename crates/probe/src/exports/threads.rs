//! Thread creation. Threads that the C library starts for itself are taken on at their first call.

use crate::session::Session;
use crate::thread::Thread;
use core::ffi::c_int;
use core::ptr::from_ref;
use nonius_intercept::{Word, next};

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    handle: Word,
    attributes: Word,
    routine: Word,
    argument: Word,
) -> c_int {
    // SAFETY: the function's type, and the program's own arguments or a routine that leads to them.
    create(routine, argument, |routine, argument| unsafe {
        next!(pthread_create: fn(Word, Word, Word, Word) -> c_int)(
            handle, attributes, routine, argument,
        )
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn thrd_create(handle: Word, routine: Word, argument: Word) -> c_int {
    // SAFETY: likewise. Its routine returns an `int`, which passes through a word unchanged.
    create(routine, argument, |routine, argument| unsafe {
        next!(thrd_create: fn(Word, Word, Word) -> c_int)(handle, routine, argument)
    })
}

fn create(routine: Word, argument: Word, call: impl FnOnce(Word, Word) -> c_int) -> c_int {
    let Some(thread) = Session::enter().and_then(|_session| Thread::obtain()) else {
        return call(routine, argument);
    };
    crate::process::open_shortcut();
    thread.routine.set([routine, argument]);
    let error = call(begin as *const () as Word, from_ref(thread) as Word);
    if error != 0 {
        thread.offer();
    }
    error
}

extern "C" fn begin(thread: &'static Thread) -> Word {
    let [routine, argument] = thread.routine.get();
    // A signal handler may have come first and obtained another state.
    if Session::enter_with(|| Some(thread))
        .is_some_and(|session| !core::ptr::eq(session.thread(), thread))
    {
        thread.offer();
    }
    // SAFETY: the routine and argument that the program gave.
    unsafe { core::mem::transmute::<Word, unsafe extern "C" fn(Word) -> Word>(routine)(argument) }
}
