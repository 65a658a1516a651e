//! Finding the real functions.
//!
//! `dlsym` takes the loader's lock, may allocate and clears `dlerror`, so it is unfit for a first
//! call that comes from a signal handler, an allocator or the child of `vfork`. This reads the
//! loader's tables directly. Objects loaded at start-up are never unloaded, and the C library is
//! one of them, so a search that succeeds meets nothing that can change.

use crate::image::Image;
use core::ffi::{CStr, c_char, c_int};
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicUsize};

const DT_HASH: i64 = 4;
pub(crate) const DT_STRTAB: i64 = 5;
pub(crate) const DT_SYMTAB: i64 = 6;
const DT_STRSZ: i64 = 10;
const DT_SONAME: i64 = 14;
const DT_GNU_HASH: i64 = 0x6fff_fef5;
const DT_VERSYM: i64 = 0x6fff_fff0;
/// Marks a symbol version that is not the default.
const HIDDEN_VERSION: u16 = 0x8000;
const STT_GNU_IFUNC: u8 = 10;

/// A loaded object: the public start of the loader's `link_map`.
#[repr(C)]
pub struct Object {
    base: usize,
    path: *const c_char,
    dynamic: *const Dynamic,
    next: Option<&'static Object>,
}

#[repr(C)]
struct Dynamic {
    tag: i64,
    value: usize,
}

#[repr(C)]
struct Debug {
    version: c_int,
    first: Option<&'static Object>,
}

unsafe extern "C" {
    static _r_debug: Debug;
}

fn objects_from(first: Option<&'static Object>) -> impl Iterator<Item = &'static Object> {
    core::iter::successors(first, |object| object.next)
}

/// Every object, the program first. Past those loaded at start-up, this needs the loader's lock.
pub fn all_objects() -> impl Iterator<Item = &'static Object> {
    // SAFETY: the loader fills its list before any code of ours runs.
    objects_from(unsafe { _r_debug.first })
}

/// The object that holds this code.
pub fn own_object() -> Option<&'static Object> {
    static KNOWN: AtomicPtr<Object> = AtomicPtr::new(null_mut());
    remembered(&KNOWN, || {
        let dynamic = Image::own().dynamic_section()?;
        all_objects().find(|object| object.dynamic as usize == dynamic)
    })
}

/// For an object that lasts as long as this code does.
fn remembered(
    known: &AtomicPtr<Object>,
    find: fn() -> Option<&'static Object>,
) -> Option<&'static Object> {
    // SAFETY: the pointer is null or came from such a reference.
    unsafe { known.load(Relaxed).as_ref() }
        .or_else(|| find().inspect(|&found| known.store(from_ref(found).cast_mut(), Relaxed)))
}

pub(crate) fn later_objects() -> impl Iterator<Item = &'static Object> {
    objects_from(own_object().and_then(|own| own.next))
}

/// The address of `name` in an object that was loaded after ours.
pub fn later_symbol(name: &[u8]) -> Option<usize> {
    later_objects().find_map(|object| object.symbol(name))
}

/// The C library.
pub fn c_library() -> Option<&'static Object> {
    static KNOWN: AtomicPtr<Object> = AtomicPtr::new(null_mut());
    remembered(&KNOWN, || later_objects().find(|object| object.is_c_library()))
}

/// The minor version of the C library, such as 36.
pub fn c_library_minor() -> u32 {
    // SAFETY: the function returns a constant string such as "2.36".
    let version = unsafe { CStr::from_ptr(libc::gnu_get_libc_version()) }.to_bytes();
    let digits = version.iter().skip(2).take_while(|byte| byte.is_ascii_digit());
    digits.fold(0, |minor, digit| minor * 10 + u32::from(digit - b'0'))
}

impl Object {
    /// The tables of `image`, outside the loader's list.
    pub(crate) fn of(image: Image) -> Option<Self> {
        let dynamic = image.dynamic_section()? as *const Dynamic;
        Some(Self { base: image.base, path: c"".as_ptr(), dynamic, next: None })
    }

    pub(crate) fn is_c_library(&self) -> bool {
        self.symbol(b"gnu_get_libc_version").is_some()
    }

    /// The path that it was loaded by.
    pub fn path(&self) -> &CStr {
        // SAFETY: the loader keeps a name for every object.
        unsafe { CStr::from_ptr(self.path) }
    }

    /// What is added to the addresses in its file.
    pub fn base(&self) -> usize {
        self.base
    }

    /// The object that was loaded after it.
    pub fn next(&self) -> Option<&'static Self> {
        self.next
    }

    /// An address in it.
    pub fn dynamic_section(&self) -> usize {
        self.dynamic as usize
    }

    /// The name that others link to it by.
    pub fn soname(&self) -> Option<&[u8]> {
        self.names().get(self.value(DT_SONAME)?..)?.split(|&byte| byte == 0).next()
    }

    /// The length of its table of symbols, which only the hash tables tell.
    pub(crate) fn symbol_count(&self) -> Option<usize> {
        // SAFETY: the loader has already relied on these tables, and each index comes from them.
        unsafe {
            let Some(hashes) = self.table::<u32>(DT_GNU_HASH) else {
                return Some(*self.table::<u32>(DT_HASH)?.add(1) as usize);
            };
            let (buckets, chains, first_hashed) = gnu_hash_parts(hashes);
            let last_chain = buckets.iter().max()?.checked_sub(first_hashed)? as usize;
            let last = (last_chain..usize::MAX).find(|&link| *chains.add(link) & 1 == 1)?;
            Some(first_hashed as usize + last + 1)
        }
    }

    /// Whether it is the main program.
    pub fn is_program(&self) -> bool {
        all_objects().next().is_some_and(|first| core::ptr::eq(first, self))
    }

    /// The names that it imports and exports, each ended by a zero.
    pub fn names(&self) -> &[u8] {
        // SAFETY: the loader has mapped the table, which has this size.
        let table = |(start, bytes)| unsafe { core::slice::from_raw_parts(start, bytes) };
        self.table::<u8>(DT_STRTAB).zip(self.value(DT_STRSZ)).map_or(&[], table)
    }

    pub(crate) fn value(&self, tag: i64) -> Option<usize> {
        // SAFETY: the dynamic section is mapped, and ends with a tag of zero.
        let entries = (0..).map(|index| unsafe { &*self.dynamic.add(index) });
        Some(entries.take_while(|entry| entry.tag != 0).find(|entry| entry.tag == tag)?.value)
    }

    pub(crate) fn table<T>(&self, tag: i64) -> Option<*const T> {
        let address = self.value(tag)?;
        // The loader relocates these entries unless the section is read-only.
        Some(if address < self.base { address + self.base } else { address } as *const T)
    }

    /// The address of the default version of `name`, if this object defines it.
    pub fn symbol(&self, name: &[u8]) -> Option<usize> {
        self.find(name, false)
    }

    fn find(&self, name: &[u8], may_be_hidden: bool) -> Option<usize> {
        // SAFETY: the entry is in the object's table. A hooked one may point below the base.
        let value = unsafe { (*self.definition(name, may_be_hidden)?).st_value };
        Some(self.base.wrapping_add(value as usize))
    }

    pub(crate) fn definition(
        &self,
        name: &[u8],
        may_be_hidden: bool,
    ) -> Option<*const libc::Elf64_Sym> {
        let (symbols, strings) =
            (self.table::<libc::Elf64_Sym>(DT_SYMTAB)?, self.table::<u8>(DT_STRTAB)?);
        let versions = self.table::<u16>(DT_VERSYM);
        // SAFETY: the loader has already relied on these tables, and each index comes from them.
        unsafe {
            let definition = |index: usize| {
                let symbol = &*symbols.add(index);
                let listed = strings.add(symbol.st_name as usize);
                let same =
                    name.iter().chain(&[0]).enumerate().all(|(at, byte)| *listed.add(at) == *byte);
                let hidden =
                    versions.is_some_and(|versions| *versions.add(index) & HIDDEN_VERSION != 0);
                let usable = symbol.st_shndx != 0 && symbol.st_info & 15 != STT_GNU_IFUNC;
                (same && usable && (may_be_hidden || !hidden)).then_some(symbols.add(index))
            };
            let Some(hashes) = self.table::<u32>(DT_GNU_HASH) else {
                return (0..self.symbol_count()?).find_map(definition);
            };
            let (buckets, chains, first_hashed) = gnu_hash_parts(hashes);
            let hash = name
                .iter()
                .fold(5381u32, |hash, &byte| hash.wrapping_mul(33).wrapping_add(byte.into()));
            let mut index = *buckets.get(hash.checked_rem(buckets.len() as u32)? as usize)?;
            loop {
                let listed = *chains.add(index.checked_sub(first_hashed)? as usize);
                if listed | 1 == hash | 1
                    && let Some(symbol) = definition(index as usize)
                {
                    return Some(symbol);
                }
                if listed & 1 == 1 {
                    return None;
                }
                index += 1;
            }
        }
    }
}

/// The buckets, the chains, and the index of the first symbol in those.
///
/// # Safety
/// `table` must be a loaded object's GNU hash table.
unsafe fn gnu_hash_parts<'a>(table: *const u32) -> (&'a [u32], *const u32, u32) {
    // SAFETY: the caller's promise, and the table's layout.
    unsafe {
        let [bucket_count, first_hashed, bloom_words, _] = table.cast::<[u32; 4]>().read();
        let (buckets, count) = (table.add(4 + 2 * bloom_words as usize), bucket_count as usize);
        (core::slice::from_raw_parts(buckets, count), buckets.add(count), first_hashed)
    }
}

/// Stands in for a function that this C library is too old to have.
pub(crate) extern "C" fn missing() -> isize {
    crate::set_errno(libc::ENOSYS);
    -1
}

/// Finds the function that `name` would mean without us, and keeps its address in `cache`.
#[doc(hidden)]
#[cold]
pub fn resolve(name: &str, cache: &AtomicUsize) -> usize {
    // A function that is kept only for old programs, such as `__xstat`, has no default version.
    let found = [false, true].into_iter().find_map(|may_be_hidden| {
        later_objects().find_map(|object| object.find(name.as_bytes(), may_be_hidden))
    });
    let address = found.unwrap_or(missing as *const () as usize);
    cache.store(address, Relaxed);
    address
}

/// The next definition of a C function after this library's, as a pointer of the given type.
/// Using it is unsafe: the type must be the function's.
#[macro_export]
macro_rules! next {
    ($name:ident: fn $($signature:tt)*) => {{
        static CACHE: core::sync::atomic::AtomicUsize = core::sync::atomic::AtomicUsize::new(0);
        let address = match CACHE.load(core::sync::atomic::Ordering::Relaxed) {
            0 => $crate::symbols::resolve(stringify!($name), &CACHE),
            known => known,
        };
        core::mem::transmute::<usize, unsafe extern "C" fn $($signature)*>(address)
    }};
}
