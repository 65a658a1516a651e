//! Changing what the loader binds a name to.
//!
//! The defining object's symbol is changed first. That settles every later binding: lazy ones,
//! those of objects yet to be loaded, and `dlsym`. Then the bindings made so far are corrected.

use super::{Blind, Hook};
use crate::image::Image;
use crate::symbols::{DT_STRTAB, DT_SYMTAB, Object};
use core::ffi::CStr;
use core::sync::atomic::Ordering::Release;
use nonius_kernel::Errno;

/// The tags of the place and the size of the two lists of relocations.
const RELOCATION_LISTS: [(i64, i64); 2] = [(7, 8), (23, 2)];
/// The kinds that store a symbol's address: in data, in the offset table, and for a call.
const ADDRESS_KINDS: [u32; 3] =
    if cfg!(target_arch = "x86_64") { [1, 6, 7] } else { [257, 1025, 1026] };

#[repr(C)]
struct Relocation {
    offset: usize,
    kind: u32,
    symbol: u32,
    _addend: isize,
}

/// Each hook passes its calls on to the definition that it replaces, which may be another tool's.
///
/// # Safety
/// As for [`install`](super::install).
pub unsafe fn calls(
    hooks: impl Iterator<Item = &'static Hook> + Clone,
    wait: impl FnOnce(),
) -> Result<(), Blind> {
    let refused = |Errno(errno)| Blind::Protected(errno);
    for hook in hooks.clone() {
        if let Some(definer) = hook.definer()? {
            // SAFETY: the wrapper stands in for the function, for good.
            unsafe { replace_definition(hook, definer) }.map_err(refused)?;
        }
    }
    wait();
    let mut outcome = Ok(());
    Image::each(|image| {
        // SAFETY: as above.
        outcome = outcome.and_then(|()| unsafe { correct_bindings(image, hooks.clone()) });
    });
    outcome.map_err(refused)
}

unsafe fn replace_definition(hook: &Hook, definer: &Object) -> Result<(), Errno> {
    let (name, absent) = (hook.name.as_bytes(), Errno(libc::ENOENT));
    let (symbol, next) = definer.definition(name, false).zip(definer.symbol(name)).ok_or(absent)?;
    let image = Image::holding(symbol as usize).ok_or(absent)?;
    hook.next.store(next, Release);
    let value = (hook.wrapper as usize).wrapping_sub(definer.base());
    // SAFETY: the entry is in the object's table, and the loader adds the base to its value.
    unsafe { image.store(&raw const (*symbol).st_value as usize, value) }
}

/// Lets a `dlopen` in another thread finish, since it may have bound a name a moment ago.
pub fn wait_for_loader() {
    let mut info = core::mem::MaybeUninit::uninit();
    // SAFETY: the call takes the loader's lock, and writes only `info`.
    unsafe { libc::dladdr(wait_for_loader as *const _, info.as_mut_ptr()) };
}

unsafe fn correct_bindings(
    image: Image,
    hooks: impl Iterator<Item = &'static Hook> + Clone,
) -> Result<(), Errno> {
    let Some(object) = Object::of(image) else { return Ok(()) };
    let tables = object.table::<libc::Elf64_Sym>(DT_SYMTAB).zip(object.table::<u8>(DT_STRTAB));
    let Some((symbols, strings)) = tables else { return Ok(()) };
    let lists = RELOCATION_LISTS.into_iter().filter_map(|(place, bytes)| {
        let count = object.value(bytes)? / size_of::<Relocation>();
        // SAFETY: the loader has read the same list.
        Some(unsafe { core::slice::from_raw_parts(object.table::<Relocation>(place)?, count) })
    });
    for relocation in lists.flatten().filter(|it| ADDRESS_KINDS.contains(&it.kind)) {
        let place = image.base.wrapping_add(relocation.offset);
        // SAFETY: the loader has looked up this symbol, and written this word.
        unsafe {
            let symbol = &*symbols.add(relocation.symbol as usize);
            // What another tool calls of its own wrappers has passed through a hook already.
            if symbol.st_shndx != 0 || !place.is_multiple_of(size_of::<usize>()) {
                continue;
            }
            let bound = (place as *const usize).read_volatile();
            let name = || CStr::from_ptr(strings.add(symbol.st_name as usize).cast()).to_bytes();
            let replaces = |hook: &&Hook| {
                hook.next() == bound
                    && hook.name.as_bytes() == name()
                    && hook.definer().is_ok_and(|definer| definer.is_some())
            };
            if let Some(hook) = hooks.clone().find(replaces) {
                image.store(place, hook.wrapper as usize)?;
            }
        }
    }
    Ok(())
}
