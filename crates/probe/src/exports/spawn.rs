//! `posix_spawn`.

use crate::environment::List;
use crate::launch::{Mode, Target, launch};
use core::ffi::{c_char, c_int};
use libc::{pid_t, posix_spawn_file_actions_t as Actions, posix_spawnattr_t as Attributes};
use nonius_intercept::next;

/// What every spawn takes beside its program.
#[derive(Clone, Copy)]
pub struct Request {
    pub actions: *const Actions,
    pub attributes: *const Attributes,
    pub arguments: List,
    pub environment: List,
}

/// Starts the program `file`, found as `posix_spawnp` does if `search`. Returns its pid, which
/// is in `pid` before a signal handler can run.
pub unsafe fn spawn(
    pid: *mut pid_t,
    file: *const c_char,
    search: bool,
    request: Request,
) -> Result<pid_t, c_int> {
    let Request { actions, attributes, arguments, environment } = request;
    // SAFETY: the functions' type, and the program's own arguments.
    unsafe {
        let (real, target) = if search {
            let real = next!(posix_spawnp: fn(*mut pid_t, *const c_char, *const Actions, *const Attributes, List, List) -> c_int);
            (real, Target::Search(file))
        } else {
            let real = next!(posix_spawn: fn(*mut pid_t, *const c_char, *const Actions, *const Attributes, List, List) -> c_int);
            (real, Target::Path(libc::AT_FDCWD, file))
        };
        let outcome = launch(Mode::Spawn(actions), target, arguments, environment, |extended| {
            let mut own = 0;
            let pid = if pid.is_null() { &raw mut own } else { pid };
            match real(pid, file, actions, attributes, arguments, extended) {
                // A handler that has reaped the child may have cleared it, and then it is not known.
                0 => Ok((*pid).max(0) as u32),
                error => Err(error),
            }
        });
        outcome.map(|pid| pid as pid_t)
    }
}

macro_rules! export_spawns {
    ($($name:ident searches $search:literal;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            pid: *mut pid_t,
            file: *const c_char,
            actions: *const Actions,
            attributes: *const Attributes,
            arguments: List,
            environment: List,
        ) -> c_int {
            // SAFETY: the program's own arguments.
            let outcome = unsafe { spawn(pid, file, $search, Request { actions, attributes, arguments, environment }) };
            outcome.err().unwrap_or(0)
        }
    )*};
}

export_spawns! {
    posix_spawn searches false;
    posix_spawnp searches true;
}
