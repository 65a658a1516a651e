//! A loaded file's segments, and writing to those that are read-only.

use core::ffi::{c_int, c_void};
use core::ops::Range;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Release;
use libc::{Elf64_Ehdr, Elf64_Phdr};
use nonius_kernel::{Errno, syscall};

/// It is valid for as long as the file stays loaded.
#[derive(Clone, Copy)]
pub struct Image {
    /// What is added to the addresses in its file.
    pub base: usize,
    headers: &'static [Elf64_Phdr],
}

impl Image {
    /// # Safety
    /// They must be those of a loaded file.
    pub unsafe fn new(base: usize, headers: &'static [Elf64_Phdr]) -> Self {
        Self { base, headers }
    }

    /// # Safety
    /// A loaded file's ELF header must lie at `start`.
    pub unsafe fn at(start: usize) -> Self {
        // SAFETY: the caller's promise; the program headers follow in the same mapping.
        let headers: &[Elf64_Phdr] = unsafe {
            let file = &*(start as *const Elf64_Ehdr);
            core::slice::from_raw_parts((start + file.e_phoff as usize) as _, file.e_phnum.into())
        };
        let first = headers.iter().find(|header| header.p_type == libc::PT_LOAD);
        Self { base: start - first.map_or(0, |header| header.p_vaddr as usize), headers }
    }

    /// The one that holds this code.
    pub fn own() -> Self {
        unsafe extern "C" {
            static __ehdr_start: Elf64_Ehdr;
        }
        // SAFETY: every linker defines the symbol so.
        unsafe { Self::at(&raw const __ehdr_start as usize) }
    }

    /// Visits every one. None is loaded or unloaded meanwhile.
    pub fn each(mut visit: impl FnMut(Self)) {
        unsafe extern "C" fn next(
            info: *mut libc::dl_phdr_info,
            _: usize,
            to: *mut c_void,
        ) -> c_int {
            // SAFETY: the loader describes a loaded file, and passes on the pointer from below.
            unsafe {
                let headers =
                    core::slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
                let image = Image { base: (*info).dlpi_addr as usize, headers };
                (*to.cast::<&mut dyn FnMut(Image)>())(image);
            }
            0
        }
        let mut visit: &mut dyn FnMut(Self) = &mut visit;
        // SAFETY: the pointer has the type that `next` expects, and outlives the call.
        unsafe { libc::dl_iterate_phdr(Some(next), (&raw mut visit).cast()) };
    }

    /// The one that holds `address`.
    pub fn holding(address: usize) -> Option<Self> {
        let mut found = None;
        Self::each(|image| found = found.or(image.holds(address).then_some(image)));
        found
    }

    pub(crate) fn holds(self, address: usize) -> bool {
        self.segment(libc::PT_LOAD, address).is_some()
    }

    fn range(self, header: &Elf64_Phdr) -> Range<usize> {
        let start = self.base.wrapping_add(header.p_vaddr as usize);
        start..start + header.p_memsz as usize
    }

    fn header(self, kind: u32, address: usize) -> Option<&'static Elf64_Phdr> {
        self.headers.iter().find(|it| it.p_type == kind && self.range(it).contains(&address))
    }

    /// The addresses of the segment of type `kind` that holds `address`.
    pub fn segment(self, kind: u32, address: usize) -> Option<Range<usize>> {
        self.header(kind, address).map(|header| self.range(header))
    }

    pub(crate) fn dynamic_section(self) -> Option<usize> {
        Some(self.range(self.headers.iter().find(|it| it.p_type == libc::PT_DYNAMIC)?).start)
    }

    /// Runs `work` while `places`, which lie in one segment, can be written.
    pub fn while_writable(self, places: Range<usize>, work: impl FnOnce()) -> Result<(), Errno> {
        // SAFETY: a function that only reads the auxiliary vector.
        let page_mask = !(unsafe { libc::getauxval(libc::AT_PAGESZ) } as usize - 1);
        let flags = self.header(libc::PT_LOAD, places.start).ok_or(Errno(libc::EFAULT))?.p_flags;
        let end = match self.segment(libc::PT_GNU_RELRO, places.start) {
            // The loader protects whole pages only, and leaves a last partial one writable.
            Some(relocated) => places.end.min(relocated.end & page_mask),
            None if flags & libc::PF_W == 0 => places.end,
            None => 0,
        };
        let pages = places.start & page_mask..end;
        let rights = libc::PROT_READ | if flags & libc::PF_X == 0 { 0 } else { libc::PROT_EXEC };
        let protect = |rights: c_int| match pages.is_empty() {
            true => Ok(0),
            // SAFETY: the pages lose none of their rights.
            false => unsafe { syscall!(SYS_mprotect, pages.start, pages.len(), rights) },
        };
        protect(rights | libc::PROT_WRITE)?;
        work();
        let _ = protect(rights);
        Ok(())
    }

    /// Changes one of its words, in one step.
    ///
    /// # Safety
    /// `place` must be aligned, and `value` must be valid there.
    pub unsafe fn store(self, place: usize, value: usize) -> Result<(), Errno> {
        // SAFETY: the caller's promise, and the word can be written now.
        let store = || unsafe { AtomicUsize::from_ptr(place as *mut usize) }.store(value, Release);
        self.while_writable(place..place + size_of::<usize>(), store)
    }
}
