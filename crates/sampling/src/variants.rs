//! Names for the functions that the C and maths libraries choose by processor, such as `memcpy` and
//! `exp`. Most distributions strip the variants' own names, but this process's loader has made the
//! same choices as the program's.

use nonius_symbols::elf;
use object::{Object, ObjectSymbol};
use rustc_hash::FxHashMap;
use std::ffi::{CStr, CString};

const LIBRARIES: [&CStr; 2] = [c"libc.so.6", c"libm.so.6"];
/// On x86 processors without ERMS, these variants jump into a twin that starts shortly after them.
const WITH_TWINS: [&[u8]; 2] = [b"memcpy", b"memset"];
const TWIN_DISTANCE: u64 = if cfg!(target_arch = "x86_64") { 256 } else { 0 };
const FUNCTION_ALIGNMENT: usize = 16;

/// By the address at which each starts. Empty unless the file is one of this process's own.
pub fn of(path: &[u8], build_id: &[u8]) -> FxHashMap<u64, Vec<u8>> {
    let soname = LIBRARIES.into_iter().find(|name| path.ends_with(name.to_bytes()));
    soname.filter(|_| !build_id.is_empty()).and_then(|it| chosen(it, build_id)).unwrap_or_default()
}

fn chosen(soname: &CStr, build_id: &[u8]) -> Option<FxHashMap<u64, Vec<u8>>> {
    // SAFETY: the name ends with a zero, and these two libraries do nothing as they load.
    let library = Some(unsafe { libc::dlopen(soname.as_ptr(), libc::RTLD_LAZY) })
        .filter(|it| !it.is_null())?;
    // The offset of a function, and the path of the library that holds it.
    let find = |name: &[u8]| {
        let name = CString::new(name).ok()?;
        // SAFETY: the handle is never closed, and `dladdr` fills `info` with the loader's own string.
        unsafe {
            let (address, mut info) = (libc::dlsym(library, name.as_ptr()), std::mem::zeroed());
            (libc::dladdr(address, &mut info) != 0).then(|| {
                (address as u64 - info.dli_fbase as u64, CStr::from_ptr(info.dli_fname).to_bytes())
            })
        }
    };
    let (_, own_path) = find(if soname == LIBRARIES[0] { b"malloc" } else { b"cbrt" })?;
    elf::read(&elf::open(elf::path(own_path))?, build_id, |elf| {
        let is_chosen = |it: &object::read::elf::ElfSymbol64<_, _>| {
            it.elf_symbol().st_type() == object::elf::STT_GNU_IFUNC
        };
        let mut names: Vec<_> =
            elf.dynamic_symbols().filter(is_chosen).filter_map(|it| it.name_bytes().ok()).collect();
        // Of several names for one function the last stays: the shortest, as `exp` before `expf64`.
        names.sort_by_key(|name| std::cmp::Reverse((name.starts_with(b"_"), name.len(), *name)));
        let found = names
            .into_iter()
            .filter_map(|name| Some((find(name).filter(|it| it.1 == own_path)?.0, name.to_vec())));
        let entries: FxHashMap<_, _> = found.collect();
        let twins = entries.iter().filter(|it| WITH_TWINS.contains(&&it.1[..])).flat_map(|it| {
            let starts = (*it.0..it.0 + TWIN_DISTANCE).step_by(FUNCTION_ALIGNMENT);
            starts.map(|start| (start, it.1.clone()))
        });
        Some(twins.chain(entries.clone()).collect())
    })
}
