//! The lists of strings that `exec` takes, and hiding our variables from the program.

use core::ffi::{CStr, c_char};
use nonius_kernel::injection::PRELOAD_VARIABLE;
use nonius_wire::{HANDOFF_VARIABLE, Handoff};

/// A C list of strings, as `argv` and `envp` are.
pub type List = *const *const c_char;

/// A list that can be read.
#[derive(Clone, Copy)]
pub struct Strings(List);

impl Strings {
    /// # Safety
    /// `list` must be null, which the kernel takes as empty, or a list that outlives the value.
    pub unsafe fn new(list: List) -> Self {
        Self(list)
    }

    pub fn pointers(self) -> impl Iterator<Item = *const c_char> {
        // SAFETY: the constructor's promise; reading stops at the final null.
        (0..)
            .map_while(move |index| (!self.0.is_null()).then(|| unsafe { *self.0.add(index) }))
            .take_while(|entry| !entry.is_null())
    }

    pub fn with_zeros<'a>(self) -> impl Iterator<Item = &'a [u8]> {
        // SAFETY: the constructor's promise.
        self.pointers().map(|entry| unsafe { CStr::from_ptr(entry) }.to_bytes_with_nul())
    }

    /// The value of each entry that starts with `variable`, which ends in `=`.
    pub fn values<'a>(self, variable: &[u8]) -> impl Iterator<Item = &'a [u8]> {
        // SAFETY: the constructor's promise; a mismatch stops the comparison at the entry's zero.
        self.pointers().filter_map(move |entry| unsafe {
            let matches =
                variable.iter().enumerate().all(|(at, &byte)| *entry.cast::<u8>().add(at) == byte);
            matches.then(|| CStr::from_ptr(entry.add(variable.len())).to_bytes())
        })
    }

    /// The value of the variable called `name`.
    pub fn value<'a>(self, name: &str) -> Option<&'a [u8]> {
        self.values(name.as_bytes()).find_map(|rest| rest.strip_prefix(b"="))
    }
}

/// The program's environment at this moment.
pub fn current() -> List {
    unsafe extern "C" {
        static environ: List;
    }
    // SAFETY: the C library's variable, read as its own `execv` would.
    unsafe { (&raw const environ).read_volatile() }
}

/// Removes our two variables from the end of the environment, and returns what they said.
///
/// # Safety
/// `list` must be the environment that the kernel put on the stack, in use by nobody else.
pub unsafe fn take_handoff(list: *mut *const c_char) -> Option<Handoff> {
    // SAFETY: the caller's promise; both entries and their strings lie on the writable stack.
    unsafe {
        let ours = list.add(Strings::new(list).pointers().count().checked_sub(2)?);
        Strings::new(ours).values(PRELOAD_VARIABLE).next()?;
        let handoff = Handoff::parse(Strings::new(ours.add(1)).values(HANDOFF_VARIABLE).next()?)?;
        // The strings themselves would still show in /proc/self/environ.
        for entry in [*ours, *ours.add(1)] {
            entry.cast_mut().write_bytes(0, CStr::from_ptr(entry).count_bytes());
        }
        *ours = core::ptr::null();
        // Some runtimes find the auxiliary vector by walking past the environment. With the old
        // final null, this word makes an entry that they skip.
        *ours.add(1) = libc::AT_IGNORE as _;
        Some(handoff)
    }
}
