//! Seeing the C library's streams reach the kernel.
//!
//! Streams call `read` and `write` inside the library, where no preloaded symbol applies, and
//! `putc_unlocked` is inlined. But every stream goes through a table of functions, whose five
//! entries that touch the descriptor are replaced here. That costs one hook per buffer and nothing
//! per `fprintf`.

use crate::effect::{self, HERE, moved};
use crate::symbols::{Object, c_library_minor};
use crate::{Moved, Observer, Operation, Outcome, Request, Word, next};
use core::ffi::c_int;
use core::ops::Range;
use nonius_kernel::syscall;

/// The entries that touch the descriptor, in the order in which they follow each other in a table.
const ENTRIES: [&[u8]; 5] =
    [b"_IO_file_read", b"_IO_file_write", b"_IO_file_seek", b"_IO_file_close", b"_IO_file_stat"];
/// All tables lie in one section, which is smaller than this.
const SEARCH_BYTES: usize = 4096;
/// Where `_fileno` lies in the public `struct _IO_FILE`.
const FILENO_OFFSET: usize = 112;

/// Hooks the streams of `library`. Returns false if its tables are not as expected.
///
/// # Safety
/// `library` must be the C library, and no other thread may run.
pub unsafe fn hook<O: Observer>(library: &Object) -> bool {
    // SAFETY: the caller's promise.
    unsafe { patch_tables::<O>(library) }.is_some()
}

unsafe fn patch_tables<O: Observer>(library: &Object) -> Option<()> {
    let main_table = library.symbol(b"_IO_file_jumps")?;
    let real = ENTRIES.map(|name| library.symbol(name));
    let hooks = [
        on_read::<O> as *const (),
        on_write::<O> as *const (),
        on_seek::<O> as *const (),
        on_close::<O> as *const (),
        on_stat::<O> as *const (),
    ];
    let transfers = [real[0]?, real[1]?];
    // SAFETY: the C library maps its own headers.
    let (data, read_only) = unsafe {
        (
            segment(library, libc::PT_LOAD, main_table)?,
            segment(library, libc::PT_GNU_RELRO, main_table),
        )
    };
    let around = read_only.clone().unwrap_or(data);
    let start = around.start.max(main_table - SEARCH_BYTES).next_multiple_of(8);
    let end = around.end.min(main_table + SEARCH_BYTES);

    // SAFETY: a function that only reads the auxiliary vector.
    let page = unsafe { libc::getauxval(libc::AT_PAGESZ) } as usize;
    // The loader protects whole pages only, and leaves a last partial one writable.
    let protected =
        read_only.map_or(0..0, |range| (start & !(page - 1))..end.min(range.end & !(page - 1)));
    // SAFETY: the pages are the library's data, and get their protection back below.
    let protect =
        |rights| unsafe { syscall!(SYS_mprotect, protected.start, protected.len(), rights) };
    protect(libc::PROT_READ | libc::PROT_WRITE).ok()?;

    let mut found = None;
    for address in (start..end.saturating_sub(8 * (ENTRIES.len() - 1))).step_by(8) {
        // SAFETY: the words lie in writable data that no other thread uses.
        let entries = unsafe { &mut *(address as *mut [usize; ENTRIES.len()]) };
        if entries[0] == transfers[0] && entries[1] == transfers[1] {
            for ((entry, real), hook) in entries.iter_mut().zip(real).zip(hooks) {
                if Some(*entry) == real {
                    *entry = hook as usize;
                }
            }
            found = Some(());
        }
    }
    let _ = protect(libc::PROT_READ);
    found
}

/// The addresses of the segment of type `kind` that holds `address`.
///
/// # Safety
/// The object's ELF header must be mapped at its base.
unsafe fn segment(object: &Object, kind: u32, address: usize) -> Option<Range<usize>> {
    // SAFETY: the caller's promise; the program headers follow in the same mapping.
    let headers: &[libc::Elf64_Phdr] = unsafe {
        let file = (object.base() as *const libc::Elf64_Ehdr).as_ref()?;
        core::slice::from_raw_parts(
            (object.base() + file.e_phoff as usize) as _,
            file.e_phnum.into(),
        )
    };
    let range = |header: &libc::Elf64_Phdr| {
        let start = object.base() + header.p_vaddr as usize;
        start..start + header.p_memsz as usize
    };
    headers
        .iter()
        .filter(|header| header.p_type == kind)
        .map(range)
        .find(|range| range.contains(&address))
}

/// The descriptor of a stream.
///
/// # Safety
/// `stream` must point to a `FILE`.
pub unsafe fn descriptor(stream: Word) -> c_int {
    // SAFETY: the caller's promise. The field's place is part of the library's ABI.
    unsafe { *((stream + FILENO_OFFSET) as *const c_int) }
}

/// # Safety
/// `stream` must point to a `FILE`.
#[inline(always)]
unsafe fn request(operation: Operation, stream: Word) -> Request {
    // SAFETY: the caller's promise.
    Request { stream, ..Request::new(operation, unsafe { descriptor(stream) } as Word) }
}

unsafe extern "C" fn on_read<O: Observer>(stream: Word, data: Word, size: Word) -> isize {
    // SAFETY: the library calls this in place of the real function, with its arguments.
    unsafe {
        let real = next!(_IO_file_read: fn(Word, Word, Word) -> isize);
        let call = || real(stream, data, size);
        O::transfer(request(Operation::Read, stream), call, |result| moved(result, size, HERE))
    }
}

unsafe extern "C" fn on_write<O: Observer>(stream: Word, data: Word, size: isize) -> isize {
    // The real function writes until it is done or a call fails, and returns the bytes written.
    let describe = |written: isize| Moved {
        calls: u64::from(written > 0),
        error: if written < size { crate::errno() } else { 0 },
        ..moved(written, size as Word, HERE)
    };
    // SAFETY: the library calls this in place of the real function, with its arguments.
    unsafe {
        let real = next!(_IO_file_write: fn(Word, Word, isize) -> isize);
        O::transfer(request(Operation::Write, stream), || real(stream, data, size), describe)
    }
}

unsafe extern "C" fn on_seek<O: Observer>(stream: Word, offset: i64, whence: c_int) -> isize {
    // SAFETY: the library calls this in place of the real function, with its arguments.
    unsafe {
        let real = next!(_IO_file_seek: fn(Word, i64, c_int) -> isize);
        O::seek(descriptor(stream), offset, whence, || real(stream, offset, whence))
    }
}

unsafe extern "C" fn on_close<O: Observer>(stream: Word) -> c_int {
    // SAFETY: the library calls this in place of the real function, with its argument.
    unsafe {
        let real = next!(_IO_file_close: fn(Word) -> c_int);
        effect::closes::<O, _>(descriptor(stream) as Word, || real(stream))
    }
}

unsafe extern "C" fn on_stat<O: Observer>(stream: Word, status: Word) -> c_int {
    // SAFETY: the library calls this in place of the real function, with its arguments.
    unsafe {
        let real = next!(_IO_file_stat: fn(Word, Word) -> c_int);
        effect::uses::<O, _>(Operation::Stat, descriptor(stream) as Word, || real(stream, status))
    }
}

/// Is `dprintf`, which since glibc 2.37 writes a buffer of its own and passes by the tables.
pub fn prints<O: Observer>(fd: Word, call: impl FnOnce() -> c_int) -> c_int {
    const BUFFER_BYTES: u64 = 2048;
    if c_library_minor() < 37 {
        return call();
    }
    O::transfer(Request::new(Operation::Write, fd), call, |printed| Moved {
        calls: printed.count().div_ceil(BUFFER_BYTES),
        ..moved(printed, printed.count() as Word, HERE)
    })
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_dprintf {
    ($observer:ty) => {
        const _: () = {
            use $crate::{Word, next, stdio::prints};

            #[unsafe(no_mangle)]
            unsafe extern "C" fn vdprintf(fd: Word, format: Word, rest: Word) -> i32 {
                // SAFETY: the real function gets the program's own arguments.
                prints::<$observer>(fd, || unsafe {
            next!(vdprintf: fn(Word, Word, Word) -> i32)(fd, format, rest)
                })
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn __vdprintf_chk(
                fd: Word,
                level: Word,
                format: Word,
                rest: Word,
            ) -> i32 {
                // SAFETY: the real function gets the program's own arguments.
                prints::<$observer>(fd, || unsafe {
            next!(__vdprintf_chk: fn(Word, Word, Word, Word) -> i32)(
                        fd, level, format, rest,
                    )
                })
            }

            // Private, so that the stubs reach our wrappers and not another library's.
            unsafe extern "C" fn plain(fd: Word, format: Word, _: Word, rest: Word) -> i32 {
                // SAFETY: the stub passes the program's own arguments.
                unsafe { vdprintf(fd, format, rest) }
            }

            unsafe extern "C" fn checked(fd: Word, level: Word, format: Word, rest: Word) -> i32 {
                // SAFETY: the stub passes the program's own arguments.
                unsafe { __vdprintf_chk(fd, level, format, rest) }
            }

            $crate::export_variadic!(dprintf, 2, plain);
            $crate::export_variadic!(__dprintf_chk, 3, checked);
        };
    };
}
