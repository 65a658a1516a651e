//! What the high level needs of the C library: hooks on the process and its threads, and output.

use super::boundary::call_or;
use crate::high_level;
use std::ffi::{CStr, c_void};
use std::io;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

const NO_KEY: libc::pthread_key_t = libc::pthread_key_t::MAX;

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = at_load;

/// Unlike a function given to `atexit`, it follows all of the program's, which may end regions.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = at_exit;

unsafe extern "C" {
    static mut stdout: *mut libc::FILE;
}

extern "C" fn at_load() {
    high_level::note_start();
}

extern "C" fn at_exit() {
    guarded(high_level::write_output);
}

extern "C" fn at_thread_end(_: *mut c_void) {
    guarded(high_level::end_thread);
}

fn guarded(work: fn()) {
    call_or((), || {
        work();
        Ok(())
    })
}

pub fn watch_thread_end() {
    static KEY: AtomicU32 = AtomicU32::new(NO_KEY);
    // A static link takes only what is referred to.
    std::hint::black_box((&AT_LOAD, &AT_EXIT));
    let mut key = 0;
    // SAFETY: the library is never unloaded, so the destructor stays. No thread has seen a key
    // that lost the race, and the value is never followed.
    unsafe {
        if KEY.load(Acquire) == NO_KEY
            && libc::pthread_key_create(&mut key, Some(at_thread_end)) == 0
            && KEY.compare_exchange(NO_KEY, key, AcqRel, Acquire).is_err()
        {
            libc::pthread_key_delete(key);
        }
        if KEY.load(Acquire) != NO_KEY {
            libc::pthread_setspecific(KEY.load(Acquire), std::ptr::dangling());
        }
    }
}

/// Whether the program is setuid or has file capabilities.
pub fn is_privileged() -> bool {
    // SAFETY: the call takes a constant and changes nothing.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// `YYYYMMDD-HHMMSS` in local time.
pub fn date(seconds: i64) -> String {
    let mut text = [0_u8; 32];
    // SAFETY: zeros are a valid `tm`, and both calls write only within what they are given.
    unsafe {
        let mut parts = std::mem::zeroed();
        libc::localtime_r(&seconds, &mut parts);
        libc::strftime(text.as_mut_ptr().cast(), text.len() - 1, c"%Y%m%d-%H%M%S".as_ptr(), &parts);
    }
    CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into_owned()
}

/// C's, so that the text follows what the program has buffered.
pub struct Stdout;

impl io::Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the C library never frees its standard streams, and reads only `bytes`.
        Ok(unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout) })
    }

    fn flush(&mut self) -> io::Result<()> {
        // SAFETY: as above.
        unsafe { libc::fflush(stdout) };
        Ok(())
    }
}
