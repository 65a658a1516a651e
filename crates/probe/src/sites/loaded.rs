//! The executable or library that holds an address, as it lies in memory.
//!
//! The address is one that this thread will return to, so its module stays loaded meanwhile.

use core::ffi::{c_int, c_void};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use libc::{Elf64_Ehdr, Elf64_Phdr};
use nonius_intercept::next;
use nonius_intercept::symbols::{self, Object};
use nonius_kernel::unwind::{self, Rule};

const NT_GNU_BUILD_ID: u32 = 3;

pub struct Loaded {
    pub object: &'static Object,
    pub headers: &'static [Elf64_Phdr],
}

pub fn containing(address: usize) -> Option<Loaded> {
    /// The address of `_dl_find_object`, 1 if there is none, or 0 before the first search.
    static FIND: AtomicUsize = AtomicUsize::new(0);
    if FIND.load(Relaxed) == 0 {
        FIND.store(symbols::later_symbol(b"_dl_find_object").unwrap_or(1), Relaxed);
    }
    match FIND.load(Relaxed) {
        1 => search_under_lock(address),
        // SAFETY: that is the function.
        function => unsafe { ask_loader(function, address) },
    }
}

/// Since glibc 2.35 the loader answers without a lock.
///
/// # Safety
/// `function` must be `_dl_find_object`.
unsafe fn ask_loader(function: usize, address: usize) -> Option<Loaded> {
    #[repr(C)]
    #[derive(Default)]
    struct Answer {
        _flags: u64,
        start: usize,
        _end: usize,
        object: Option<&'static Object>,
        _rest: [u64; 12],
    }
    type Find = unsafe extern "C" fn(usize, &mut Answer) -> c_int;
    let mut answer = Answer::default();
    // SAFETY: the function's type. The kernel says where the program's headers are, and those of a
    // library follow its ELF header at the start of its mapping.
    unsafe {
        (core::mem::transmute::<usize, Find>(function)(address, &mut answer) == 0).then_some(())?;
        let object = answer.object?;
        let (start, count) = if object.is_program() {
            (libc::getauxval(libc::AT_PHDR) as usize, libc::getauxval(libc::AT_PHNUM) as usize)
        } else {
            let file = (answer.start as *const Elf64_Ehdr).as_ref()?;
            matches!(file.e_ident, [0x7f, b'E', b'L', b'F', ..]).then_some(())?;
            (answer.start + file.e_phoff as usize, file.e_phnum.into())
        };
        Some(Loaded { object, headers: core::slice::from_raw_parts(start as _, count) })
    }
}

fn search_under_lock(address: usize) -> Option<Loaded> {
    type Search = (usize, Option<Loaded>);
    type Visit = extern "C" fn(&libc::dl_phdr_info, usize, &mut Search) -> c_int;
    extern "C" fn visit(info: &libc::dl_phdr_info, _: usize, search: &mut Search) -> c_int {
        // SAFETY: the loader gives the object's own headers.
        let headers =
            unsafe { core::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
        let offset = search.0.wrapping_sub(info.dlpi_addr as usize);
        if segment_of(headers, offset as u64).is_none() {
            return 0;
        }
        let object = symbols::all_objects().find(|it| it.path().as_ptr() == info.dlpi_name);
        search.1 = object.map(|object| Loaded { object, headers });
        1
    }
    let mut search: Search = (address, None);
    // SAFETY: the function's type.
    unsafe {
        next!(dl_iterate_phdr: fn(Visit, *mut c_void) -> c_int)(visit, (&raw mut search).cast())
    };
    search.1
}

fn segment_of(headers: &[Elf64_Phdr], offset: u64) -> Option<&Elf64_Phdr> {
    let holds = |header: &&Elf64_Phdr| offset.wrapping_sub(header.p_vaddr) < header.p_filesz;
    headers.iter().filter(|header| header.p_type == libc::PT_LOAD).find(holds)
}

impl Loaded {
    /// A number that no other module has while this one is loaded.
    pub fn identity(&self) -> usize {
        core::ptr::from_ref(self.object) as usize
    }

    /// What is added to the addresses in its file.
    pub fn bias(&self) -> usize {
        self.object.base()
    }

    pub fn of_type(&self, kind: u32) -> impl Iterator<Item = &'static Elf64_Phdr> {
        self.headers.iter().filter(move |header| header.p_type == kind)
    }

    /// The readable segment that holds what `header` describes, and where in it that starts.
    fn around(&self, header: &Elf64_Phdr) -> Option<(&'static [u8], usize)> {
        let segment = segment_of(self.headers, header.p_vaddr)?;
        let start = self.bias().wrapping_add(segment.p_vaddr as usize) as *const u8;
        (segment.p_flags & libc::PF_R != 0).then(|| {
            // SAFETY: the loader has mapped the segment, and the parts that we read never change.
            let bytes = unsafe { core::slice::from_raw_parts(start, segment.p_filesz as usize) };
            (bytes, (header.p_vaddr - segment.p_vaddr) as usize)
        })
    }

    pub fn rule(&self, address: usize) -> Option<Rule> {
        let (image, index) = self.around(self.of_type(libc::PT_GNU_EH_FRAME).next()?)?;
        unwind::rule(image, index, address.wrapping_sub(image.as_ptr() as usize) as i64)
    }

    pub fn build_id(&self) -> Option<&'static [u8]> {
        self.of_type(libc::PT_NOTE).find_map(|header| {
            let (image, start) = self.around(header)?;
            let mut notes = image.get(start..)?.get(..header.p_filesz as usize)?;
            let padded =
                |bytes: usize| bytes.next_multiple_of(if header.p_align == 8 { 8 } else { 4 });
            loop {
                let fields: &[[u8; 4]; 3] = notes.as_chunks().0.first_chunk()?;
                let [name_bytes, bytes, kind] = fields.map(u32::from_ne_bytes);
                let body = notes.get(padded(12 + name_bytes as usize)..)?;
                if kind == NT_GNU_BUILD_ID
                    && matches!(notes.get(12..), Some([b'G', b'N', b'U', ..]))
                {
                    return body.get(..bytes as usize);
                }
                notes = body.get(padded(bytes as usize)..)?;
            }
        })
    }
}
