//! The directory in which the child of `posix_spawn` will look for its program.

use core::ffi::{c_char, c_int};
use nonius_kernel::{Descriptor, syscall};

// The kinds of action, as the GNU C library has numbered them since each was added.
const CLOSE: u32 = 0;
const DUP2: u32 = 1;
const OPEN: u32 = 2;
const CHDIR: u32 = 3;
const FCHDIR: u32 = 4;
const CLOSEFROM: u32 = 5;
const TCSETPGRP: u32 = 6;

/// The start of `posix_spawn_file_actions_t`.
#[repr(C)]
struct Actions {
    _allocated: c_int,
    used: c_int,
    list: *const Action,
}

#[repr(C)]
struct Action {
    kind: u32,
    operands: Operands,
}

#[repr(C)]
union Operands {
    descriptors: [c_int; 2],
    path: *const c_char,
    _largest: [usize; 3],
}

impl Action {
    /// The descriptor that it gives a new meaning.
    fn replaces(&self) -> Option<c_int> {
        // SAFETY: the library fills in the operands that an action's kind has.
        unsafe {
            match self.kind {
                OPEN => Some(self.operands.descriptors[0]),
                DUP2 if self.operands.descriptors[0] != self.operands.descriptors[1] => {
                    Some(self.operands.descriptors[1])
                }
                _ => None,
            }
        }
    }
}

pub enum Directory {
    Same,
    Other(Descriptor),
    Unknown,
}

impl Directory {
    /// For calls that take a directory's descriptor.
    pub fn number(&self) -> Option<c_int> {
        match self {
            Self::Same => Some(libc::AT_FDCWD),
            Self::Other(directory) => Some(directory.number()),
            Self::Unknown => None,
        }
    }

    fn open(base: Option<c_int>, path: *const c_char) -> Self {
        let flags = libc::O_PATH | libc::O_DIRECTORY | libc::O_CLOEXEC;
        // SAFETY: the kernel only reads the path, and refuses a bad address.
        let open = |base| Descriptor::own(unsafe { syscall!(SYS_openat, base, path, flags) }).ok();
        base.and_then(open).map_or(Self::Unknown, Self::Other)
    }
}

/// Where `actions` leave the child.
///
/// # Safety
/// `actions` must be null or made by the C library's functions.
pub unsafe fn after(actions: *const libc::posix_spawn_file_actions_t) -> Directory {
    // SAFETY: the caller's promise.
    let list = match unsafe { actions.cast::<Actions>().as_ref() } {
        // SAFETY: the list holds `used` actions.
        Some(&Actions { used: used @ 1.., list, .. }) => unsafe {
            core::slice::from_raw_parts(list, used as usize)
        },
        _ => &[],
    };
    list.iter().enumerate().fold(Directory::Same, |directory, (index, action)| match action.kind {
        CLOSE | DUP2 | OPEN | CLOSEFROM | TCSETPGRP => directory,
        // SAFETY: this kind has a path.
        CHDIR => Directory::open(directory.number(), unsafe { action.operands.path }),
        FCHDIR => {
            // SAFETY: this kind has a descriptor.
            let fd = unsafe { action.operands.descriptors[0] };
            let is_inherited = list.iter().take(index).all(|it| it.replaces() != Some(fd));
            Directory::open(is_inherited.then_some(fd), c".".as_ptr())
        }
        _ => Directory::Unknown,
    })
}
