//! Going through an object's symbols and bindings, to change many at once.

use crate::image::Image;
use crate::symbols::{DT_STRTAB, DT_SYMTAB, Object};
use core::ffi::CStr;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Release;
use libc::Elf64_Sym;
use nonius_kernel::Errno;

const STT_FUNC: u8 = 2;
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

/// The name of each function that `object` defines, and the place of its value.
fn definitions(object: &Object) -> impl Iterator<Item = (&[u8], &AtomicUsize)> {
    let tables = object.table::<Elf64_Sym>(DT_SYMTAB).zip(object.table::<u8>(DT_STRTAB));
    (0..object.symbol_count().unwrap_or(0)).filter_map(move |index| {
        let (symbols, strings) = tables?;
        // SAFETY: the loader relies on the same tables, and on their alignment.
        unsafe {
            let symbol = symbols.add(index);
            ((*symbol).st_shndx != 0 && (*symbol).st_info & 15 == STT_FUNC).then(|| {
                let name = CStr::from_ptr(strings.add((*symbol).st_name as usize).cast());
                (name.to_bytes(), AtomicUsize::from_ptr(&raw const (*symbol).st_value as *mut _))
            })
        }
    })
}

fn address(object: &Object, value: &AtomicUsize) -> usize {
    object.base().wrapping_add(value.load(core::sync::atomic::Ordering::Relaxed))
}

/// The name and address of each function that `object` defines.
pub fn functions(object: &Object) -> impl Iterator<Item = (&[u8], usize)> {
    definitions(object).map(|(name, value)| (name, address(object, value)))
}

/// Has every later binding of a function of `image` lead to what `replace` gives for its name and
/// address, if anything.
///
/// # Safety
/// The replacements must stand in for the functions, for as long as the image is loaded.
pub unsafe fn replace_functions(
    image: Image,
    replace: impl Fn(&[u8], usize) -> Option<usize>,
) -> Result<(), Errno> {
    let object = Object::of(image).ok_or(Errno(libc::ENOENT))?;
    let start = object.table::<Elf64_Sym>(DT_SYMTAB).ok_or(Errno(libc::ENOENT))? as usize;
    let bytes = object.symbol_count().unwrap_or(0) * size_of::<Elf64_Sym>();
    image.while_writable(start..start + bytes, || {
        for (name, value) in definitions(&object) {
            if let Some(new) = replace(name, address(&object, value)) {
                value.store(new.wrapping_sub(image.base), Release);
            }
        }
    })
}

/// Changes each binding of `image` to what `replace` gives for its name and address, if anything.
///
/// # Safety
/// Likewise.
pub unsafe fn rebind(
    image: Image,
    replace: impl Fn(&[u8], usize) -> Option<usize>,
) -> Result<(), Errno> {
    // SAFETY: the caller's promise.
    unsafe { rebind_symbols(image, |_, name, bound| replace(name, bound)) }
}

/// Likewise, and `replace` is first told whether the image defines the name itself.
pub(super) unsafe fn rebind_symbols(
    image: Image,
    replace: impl Fn(bool, &[u8], usize) -> Option<usize>,
) -> Result<(), Errno> {
    let Some(object) = Object::of(image) else { return Ok(()) };
    let tables = object.table::<Elf64_Sym>(DT_SYMTAB).zip(object.table::<u8>(DT_STRTAB));
    let Some((symbols, strings)) = tables else { return Ok(()) };
    let lists = RELOCATION_LISTS.into_iter().filter_map(|(place, bytes)| {
        let count = object.value(bytes)? / size_of::<Relocation>();
        // SAFETY: the loader has read the same list.
        Some(unsafe { core::slice::from_raw_parts(object.table::<Relocation>(place)?, count) })
    });
    for relocation in lists.flatten().filter(|it| ADDRESS_KINDS.contains(&it.kind)) {
        let place = image.base.wrapping_add(relocation.offset);
        if !place.is_multiple_of(size_of::<usize>()) {
            continue;
        }
        // SAFETY: the loader has looked up this symbol, and written this word.
        unsafe {
            let symbol = &*symbols.add(relocation.symbol as usize);
            let name = CStr::from_ptr(strings.add(symbol.st_name as usize).cast()).to_bytes();
            let bound = (place as *const usize).read_volatile();
            if let Some(new) = replace(symbol.st_shndx != 0, name, bound) {
                image.store(place, new)?;
            }
        }
    }
    Ok(())
}
