//! The calling convention through which a cancelled thread can unwind.
//!
//! Where panics unwind, that is `C-unwind` on both sides of a call. Where they abort, it is `C`.

#[cfg(panic = "unwind")]
#[doc(hidden)]
#[macro_export]
macro_rules! cancellable {
    (fn $arguments:tt -> $result:ty) => { unsafe extern "C-unwind" fn $arguments -> $result };
    (extern "C" $functions:tt) => { unsafe extern "C-unwind" $functions };
    ($(#[$attribute:meta])* $visibility:vis fn $($rest:tt)*) => {
        $(#[$attribute])* $visibility unsafe extern "C-unwind" fn $($rest)*
    };
}

#[cfg(not(panic = "unwind"))]
#[doc(hidden)]
#[macro_export]
macro_rules! cancellable {
    (fn $arguments:tt -> $result:ty) => { unsafe extern "C" fn $arguments -> $result };
    (extern "C" $functions:tt) => { unsafe extern "C" $functions };
    ($(#[$attribute:meta])* $visibility:vis fn $($rest:tt)*) => {
        $(#[$attribute])* $visibility unsafe extern "C" fn $($rest)*
    };
}
