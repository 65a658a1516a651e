//! The wrappers, and putting them in the way of the program's calls.

use super::host::{self, Sets};
use crate::Unavailable;
use crate::per_process::PerProcess;
use nonius_intercept::hooks::{self, Blind};
use once_cell::race::OnceBox;
use std::io;
use std::sync::Mutex;

type Observer = nonius_appio::Counting<Sets>;

#[rustfmt::skip]
nonius_intercept::define_hooks!(Observer);

static INSTALLED: OnceBox<Result<(), Blind>> = OnceBox::new();

/// Whether the calls can be seen, as far as that can be told without changing anything.
pub(super) fn check() -> Result<(), Unavailable> {
    static CHECKED: OnceBox<Result<(), Blind>> = OnceBox::new();
    let checked = || CHECKED.get_or_init(|| Box::new(hooks::check(HOOKS)));
    INSTALLED.get().unwrap_or_else(checked).map_err(explain)
}

pub(super) fn install() -> Result<(), Unavailable> {
    static TURN: PerProcess<Mutex<()>> = PerProcess::new();
    extern "C" fn in_child() {
        host::stop_all();
    }
    let _turn = TURN.get().lock();
    // SAFETY: this runs once, for a library that now stays. The handler only stores numbers.
    let install = || unsafe {
        stay_loaded();
        libc::pthread_atfork(None, None, Some(in_child));
        Box::new(hooks::install::<Observer>(HOOKS))
    };
    INSTALLED.get_or_init(install).map_err(explain)
}

/// This crate may be part of a plug-in, and the program's calls will lead here for good.
fn stay_loaded() {
    let Some(path) = nonius_intercept::symbols::own_object().map(|object| object.path()) else {
        return;
    };
    if !path.is_empty() {
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
        // SAFETY: the library is loaded already, so none of its code runs.
        unsafe { libc::dlopen(path.as_ptr(), flags) };
    }
}

fn explain(blind: Blind) -> Unavailable {
    Unavailable::Component(match blind {
        Blind::Static => "this static program's I/O calls go straight to the C library; \
                          link libpapi.a before it, or link dynamically"
            .into(),
        Blind::Namespace => {
            "the library was loaded by dlmopen, and cannot see the program's calls \
                             from there; load it with dlopen"
                .into()
        }
        Blind::Defined(name) => format!(
            "the program defines `{name}` itself, so its calls to that cannot be seen; \
             link the program itself with -lpapi"
        ),
        Blind::Protected(errno) => format!(
            "the program's calls cannot be redirected, since mprotect failed: {}; \
             allow it in the security policy",
            io::Error::from_raw_os_error(errno)
        ),
        Blind::Streams => "the C library's stream tables cannot be hooked, so buffered I/O would \
                           be missed; the component `io` counts without them"
            .into(),
    })
}
