//! The ways out that pass by the handlers of `exit`.

use crate::usage::record_exit;
use core::ffi::c_int;
use nonius_intercept::next;

macro_rules! export_exits {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(code: c_int) -> ! {
            record_exit(code);
            // SAFETY: the function's type.
            unsafe { next!($name: fn(c_int) -> !)(code) }
        }
    )*};
}

export_exits!(_exit _Exit quick_exit);
