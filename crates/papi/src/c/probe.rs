//! Tells the probe of `nonius run`, if it is there, where high-level regions begin and end.

use once_cell::race::OnceBox;
use std::ffi::{CStr, c_void};

type Function = unsafe extern "C" fn(name: *const u8, bytes: usize);

pub struct Edge {
    symbol: &'static CStr,
    function: OnceBox<Option<Function>>,
}

pub static BEGIN: Edge = Edge { symbol: c"nonius_region_begin_n", function: OnceBox::new() };
pub static END: Edge = Edge { symbol: c"nonius_region_end_n", function: OnceBox::new() };

impl Edge {
    #[inline]
    pub fn mark(&self, name: &[u8]) {
        if let Some(function) = self.find() {
            // SAFETY: the probe only reads the name, and keeps no pointer to it.
            unsafe { function(name.as_ptr(), name.len()) }
        }
    }

    #[inline]
    pub fn find(&self) -> Option<Function> {
        // SAFETY: the symbol is null or has the type in `nonius.h`.
        *self.function.get_or_init(|| unsafe {
            let address = libc::dlsym(libc::RTLD_DEFAULT, self.symbol.as_ptr());
            if address.is_null() {
                libc::dlerror();
            }
            Box::new(std::mem::transmute::<*mut c_void, Option<Function>>(address))
        })
    }
}
