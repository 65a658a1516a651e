//! The two functions that `nonius run` puts into the process.

use std::ffi::CStr;
use std::sync::OnceLock;

type Edge = unsafe extern "C" fn(name: *const u8, bytes: usize);

pub struct Probe {
    begin: Edge,
    end: Edge,
}

impl Probe {
    #[inline]
    pub fn begin(&self, name: &str) {
        // SAFETY: it reads that many bytes, during the call.
        unsafe { (self.begin)(name.as_ptr(), name.len()) }
    }

    #[inline]
    pub fn end(&self, name: &str) {
        // SAFETY: as above.
        unsafe { (self.end)(name.as_ptr(), name.len()) }
    }
}

#[inline]
pub fn find() -> Option<&'static Probe> {
    static PROBE: OnceLock<Option<Probe>> = OnceLock::new();
    let search = || {
        let begin = look_up(c"nonius_region_begin_n")?;
        Some(Probe { begin, end: look_up(c"nonius_region_end_n")? })
    };
    PROBE.get_or_init(search).as_ref()
}

#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static"), not(miri)))]
fn look_up(name: &CStr) -> Option<Edge> {
    use std::ffi::{c_char, c_void};
    unsafe extern "C" {
        fn dlsym(handle: *mut c_void, name: *const c_char) -> Option<Edge>;
        safe fn dlerror() -> *mut c_char;
    }
    // SAFETY: null means the global scope, where `nonius.h` gives both names this type.
    let found = unsafe { dlsym(std::ptr::null_mut(), name.as_ptr()) };
    if found.is_none() {
        // The program must not find our failure there.
        dlerror();
    }
    found
}

/// The probe cannot be loaded here.
#[cfg(not(all(
    target_os = "linux",
    target_env = "gnu",
    not(target_feature = "crt-static"),
    not(miri)
)))]
fn look_up(_: &CStr) -> Option<Edge> {
    None
}
