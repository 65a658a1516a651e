//! The `exec` family. The C library's own variants call `execve` where we cannot see it.

use super::rivals::{note_launch, yield_to_rival};
use crate::environment::{self, List};
use crate::launch::{Mode, Target, launch};
use crate::memory::Mapping;
use core::ffi::{c_char, c_int};
use nonius_intercept::variadic::VaList;
use nonius_intercept::{Word, errno, export_variadic, next};

/// Runs `call`, which returns only if it fails.
pub unsafe fn replace(
    target: Target,
    arguments: List,
    environment: List,
    call: impl Fn(List) -> c_int,
) -> c_int {
    // SAFETY: the program's own arguments.
    let _ = unsafe {
        launch(Mode::Exec, target, arguments, environment, |environment| {
            call(environment);
            Err(errno())
        })
    };
    -1
}

/// How `execveat` names its program.
pub unsafe fn target_at(directory: c_int, path: *const c_char, flags: c_int) -> Target {
    // SAFETY: with this flag the program passes a string, usually the empty one.
    let is_itself = flags & libc::AT_EMPTY_PATH != 0 && (path.is_null() || unsafe { *path } == 0);
    if is_itself { Target::Open(directory) } else { Target::Path(directory, path) }
}

/// A forked child has none of the symbol tables mapped in, so its parent looks this up for it.
pub fn real_execve() -> unsafe extern "C" fn(*const c_char, List, List) -> c_int {
    // SAFETY: the function's type.
    unsafe { next!(execve: fn(*const c_char, List, List) -> c_int) }
}

unsafe fn by_path(path: *const c_char, arguments: List, environment: List) -> c_int {
    let real = real_execve();
    // SAFETY: the program's own arguments.
    unsafe {
        replace(Target::Path(libc::AT_FDCWD, path), arguments, environment, |extended| {
            real(path, arguments, extended)
        })
    }
}

unsafe fn by_name(name: *const c_char, arguments: List, environment: List) -> c_int {
    // SAFETY: the function's type, and the program's own arguments.
    unsafe {
        let real = next!(execvpe: fn(*const c_char, List, List) -> c_int);
        replace(Target::Search(name), arguments, environment, |extended| {
            real(name, arguments, extended)
        })
    }
}

macro_rules! export_forms {
    ($($with_environment:ident, $without:ident => $run:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $with_environment(file: *const c_char, arguments: List, environment: List) -> c_int {
            // SAFETY: the program's own arguments.
            unsafe { $run(file, arguments, environment) }
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $without(file: *const c_char, arguments: List) -> c_int {
            yield_to_rival!($without(file, arguments) -> c_int, note_launch());
            // SAFETY: the program's own arguments and environment.
            unsafe { $run(file, arguments, environment::current()) }
        }
    )*};
}

export_forms! {
    execve, execv => by_path;
    execvpe, execvp => by_name;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fexecve(fd: c_int, arguments: List, environment: List) -> c_int {
    // SAFETY: the function's type, and the program's own arguments.
    unsafe {
        let real = next!(fexecve: fn(c_int, List, List) -> c_int);
        if environment.is_null() {
            // An error here, where the other calls take it as empty.
            return real(fd, arguments, environment);
        }
        replace(Target::Open(fd), arguments, environment, |extended| real(fd, arguments, extended))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execveat(
    directory: c_int,
    path: *const c_char,
    arguments: List,
    environment: List,
    flags: c_int,
) -> c_int {
    // SAFETY: the function's type, and the program's own arguments.
    unsafe {
        let real = next!(execveat: fn(c_int, *const c_char, List, List, c_int) -> c_int);
        let target = target_at(directory, path, flags);
        replace(target, arguments, environment, |extended| {
            real(directory, path, arguments, extended, flags)
        })
    }
}

export_variadic!(execl, 1, listed::<false, false>);
export_variadic!(execlp, 1, listed::<true, false>);
export_variadic!(execle, 1, listed::<false, true>);

/// The forms whose arguments are listed in the call, up to a null that `ENVIRONMENT` may follow.
unsafe extern "C" fn listed<const SEARCH: bool, const ENVIRONMENT: bool>(
    file: *const c_char,
    _: Word,
    _: Word,
    rest: &mut VaList,
) -> c_int {
    let mut on_stack = [0; 64];
    // SAFETY: the program ends its list with a null, and the vector has room for all up to that.
    unsafe {
        let mut ahead = *rest;
        let count = 1 + (0..).take_while(|_| ahead.next_word() != 0).count();
        let mapping =
            if count > on_stack.len() { Mapping::new(count * size_of::<Word>()) } else { None };
        let vector = match &mapping {
            Some(mapping) => mapping.start().cast::<Word>(),
            None if count <= on_stack.len() => on_stack.as_mut_ptr(),
            None => {
                nonius_intercept::set_errno(libc::ENOMEM);
                return -1;
            }
        };
        (0..count).for_each(|index| *vector.add(index) = rest.next_word());
        let environment =
            if ENVIRONMENT { rest.next_word() as List } else { environment::current() };
        let run = if SEARCH { by_name } else { by_path };
        let failure = run(file, vector.cast(), environment);
        mapping.into_iter().for_each(Mapping::unmap);
        failure
    }
}
