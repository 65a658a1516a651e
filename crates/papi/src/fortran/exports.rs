//! From a row of the table to a routine's symbols.

/// Each row is `name UPPER_CASE_NAMES (arguments) -> result [hidden lengths] = value;`.
///
/// The result is the last visible argument, an integer. It gets the value (`PAPI_OK` for `()`), or
/// the code of a failed `?`.
macro_rules! routines {
    ($(
        $name:ident $($upper:ident)+ ($($argument:ident: $type:ty),*)
        $(-> $result:ident)? $([$($length:ident),+])? = $value:expr;
    )*) => {$(
        routines! {
            @symbols [
                concat!("papif_", stringify!($name)),
                concat!("papif_", stringify!($name), "_"),
                concat!("papif_", stringify!($name), "__"),
                $(concat!("PAPIF_", stringify!($upper))),+
            ]
            $name ($($argument: $type,)* $($result: Int,)? $($($length: Length,)+)?)
        }

        unsafe fn $name($($argument: $type,)* $($result: Int,)? $($($length: Length,)+)?) {
            #[allow(unused_unsafe, reason = "some entry points take no pointer")]
            // SAFETY: each pointer goes to the entry point that the caller gave it for.
            let work = || -> Result<_> { Ok(unsafe { $value }) };
            let _outcome = work();
            $($result.conclude(_outcome);)?
        }
    )*};
    (@symbols [$($symbol:expr),+] $name:ident $arguments:tt) => {
        $(routines!(@symbol $symbol, $name $arguments);)+
    };
    (@symbol $symbol:expr, $name:ident ($($argument:ident: $type:ty,)*)) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            unsafe extern "C" fn exported($($argument: $type),*) {
                // SAFETY: the caller's arguments.
                unsafe { $name($($argument),*) }
            }
        };
    };
}

pub(super) use routines;
