//! Telling the collector of a module, and judging whether it may hold a language runtime.

use super::loaded::Loaded;
use crate::memory::Zeroed;
use crate::thread::State;
use core::cell::Cell;
use nonius_intercept::symbols;
use nonius_kernel::{TextBuffer, read_link};
use nonius_wire::{hash, record};

const MOST_BUILD_ID_BYTES: usize = 64;

/// What a module's frames can be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// There is no module.
    None = 0,
    Probe,
    CLibrary,
    /// It may hold some of C++'s, Rust's or Fortran's runtime, beside the program's own code.
    Mixed,
    /// It holds none.
    Plain,
}

pub struct Module {
    id: Cell<u64>,
    role: Cell<Role>,
}

// SAFETY: a number and the first variant.
unsafe impl Zeroed for Module {}

impl Module {
    /// Its id and role. The first time, the collector is told where its file is.
    pub fn introduce(&self, loaded: &Loaded, state: &mut State) -> (u64, Role) {
        if self.role.get() == Role::None {
            self.role.set(role(loaded));
            if self.role.get() != Role::Probe {
                self.id.set(announce(loaded, state).unwrap_or(0));
            }
        }
        (self.id.get(), self.role.get())
    }

    pub fn forget(&self) {
        self.role.set(Role::None);
    }
}

fn role(loaded: &Loaded) -> Role {
    let is = |other: Option<&symbols::Object>| {
        other.is_some_and(|other| core::ptr::eq(other, loaded.object))
    };
    // Each of those runtimes unwinds, so it names the unwinder or what a copy of it would call.
    let betrays_runtime = |name: &[u8]| {
        matches!(name, [b'_', b'Z', ..] | [b'_', b'U', b'n', b'w', b'i', b'n', b'd', b'_', ..])
            || name.ends_with(b"dl_iterate_phdr")
            || name.ends_with(b"_dl_find_object")
    };
    match () {
        _ if is(symbols::own_object()) => Role::Probe,
        _ if is(symbols::c_library()) => Role::CLibrary,
        _ if loaded.object.names().split(|&byte| byte == 0).any(betrays_runtime) => Role::Mixed,
        _ => Role::Plain,
    }
}

fn announce(loaded: &Loaded, state: &mut State) -> Option<u64> {
    let build_id = loaded.build_id().filter(|id| id.len() <= MOST_BUILD_ID_BYTES).unwrap_or(&[]);
    let (start, rest) = state.scratch.split_at_mut_checked(build_id.len())?;
    start.iter_mut().zip(build_id).for_each(|(to, from)| *to = *from);
    let length = build_id.len() + path(loaded, rest)?;
    let tail = state.scratch.get(..length)?;
    // The sizes tell apart most files that have the same path and no build id.
    let sizes = loaded.headers.iter().map(|header| header.p_filesz).fold(0, hash::combine);
    let id = hash::of_bytes(sizes, tail) | 1;
    let (bias, build_id_bytes) = (loaded.bias() as u64, build_id.len() as u32);
    let (first, last) =
        (loaded.of_type(libc::PT_LOAD).next(), loaded.of_type(libc::PT_LOAD).last());
    let start = bias.wrapping_add(first.map_or(0, |it| it.p_vaddr));
    let end = bias.wrapping_add(last.map_or(0, |it| it.p_vaddr.wrapping_add(it.p_memsz)));
    state.log.write_with(&record::Module { id, build_id_bytes, start, end }, tail);
    Some(id)
}

/// Puts the module's path in `buffer`, and returns its length.
fn path(loaded: &Loaded, buffer: &mut [u8]) -> Option<usize> {
    let given = loaded.object.path().to_bytes();
    let mut link = [0; 64];
    let link = TextBuffer::new(&mut link).text(b"/proc/");
    let link = match given {
        [b'/', ..] => None,
        [] => link.text(b"thread-self/exe").finish(),
        // The working directory may have changed since, but the kernel knows what is mapped.
        _ => loaded.of_type(libc::PT_LOAD).next().and_then(|first| {
            // SAFETY: a function that only reads the auxiliary vector.
            let page = unsafe { libc::getauxval(libc::AT_PAGESZ) }.wrapping_sub(1);
            let start = (loaded.bias() as u64).wrapping_add(first.p_vaddr);
            let end = start.wrapping_add(first.p_filesz).wrapping_add(page) & !page;
            let link = link.text(b"self/map_files/").hexadecimal(start & !page);
            link.text(b"-").hexadecimal(end).finish()
        }),
    };
    match link.and_then(|link| read_link(link, buffer)) {
        Some(path) => Some(path.strip_suffix(b" (deleted)").unwrap_or(path).len()),
        None => Some(TextBuffer::new(buffer).text(given).finish()?.count_bytes()),
    }
}
