//! Seeing the C library's streams reach the kernel.
//!
//! Streams call `read` and `write` inside the library, where no preloaded symbol applies, and
//! `putc_unlocked` is inlined. But every stream goes through a table of functions, whose five
//! entries that touch the descriptor are replaced here. That costs one hook per buffer and nothing
//! per `fprintf`.

use crate::effect::{self, HERE, moved};
use crate::image::Image;
use crate::symbols::{Object, c_library_minor};
use crate::{Moved, Observer, Operation, Outcome, Request, Stream, Word, next};
use core::ffi::c_int;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

/// The entries that touch the descriptor, in the order in which they follow each other in a table.
const ENTRIES: [&[u8]; 5] =
    [b"_IO_file_read", b"_IO_file_write", b"_IO_file_seek", b"_IO_file_close", b"_IO_file_stat"];
/// All tables lie in one section, which is smaller than this.
const SEARCH_BYTES: usize = 4096;

/// Those entries of one table.
pub(crate) type Entries = [AtomicUsize; ENTRIES.len()];

/// Hooks the streams of `library`. Returns false if its tables are not as expected.
///
/// # Safety
/// `library` must be the C library, and no other thread may run.
pub unsafe fn hook<O: Observer>(library: &Object) -> bool {
    let real = ENTRIES.map(|name| library.symbol(name));
    let hooks = [
        on_read::<O> as *const (),
        on_write::<O> as *const (),
        on_seek::<O> as *const (),
        on_close::<O> as *const (),
        on_stat::<O> as *const (),
    ];
    let replace = |entries: &Entries| {
        for ((entry, real), hook) in entries.iter().zip(real).zip(hooks) {
            if Some(entry.load(Relaxed)) == real {
                entry.store(hook as usize, Relaxed);
            }
        }
    };
    let (Some(main_table), [Some(read), Some(write), ..]) =
        (library.symbol(b"_IO_file_jumps"), real)
    else {
        return false;
    };
    // SAFETY: the C library maps its own header at its base, and holds the tables.
    unsafe { edit_tables(Image::at(library.base()), main_table, [read, write], replace) }.is_some()
}

/// Lets `edit` change each table that reads and writes with these two functions. `None` if there is
/// no such table, or if it cannot be changed.
///
/// # Safety
/// `main_table` must be `_IO_file_jumps`, in `image`.
pub(crate) unsafe fn edit_tables(
    image: Image,
    main_table: usize,
    [read, write]: [usize; 2],
    mut edit: impl FnMut(&Entries),
) -> Option<()> {
    let around = (image.segment(libc::PT_GNU_RELRO, main_table))
        .or_else(|| image.segment(libc::PT_LOAD, main_table))?;
    let start = around.start.max(main_table - SEARCH_BYTES).next_multiple_of(8);
    let end = around.end.min(main_table + SEARCH_BYTES);
    let mut found = None;
    let search = || {
        for address in (start..end.saturating_sub(size_of::<Entries>() - 8)).step_by(8) {
            // SAFETY: the words are aligned, and lie in data that can be written now.
            let entries = unsafe { &*(address as *const Entries) };
            if entries[0].load(Relaxed) == read && entries[1].load(Relaxed) == write {
                edit(entries);
                found = Some(());
            }
        }
    };
    image.while_writable(start..end, search).ok()?;
    found
}

/// The descriptor of a stream.
///
/// # Safety
/// `stream` must point to a `FILE`.
pub unsafe fn descriptor(stream: Word) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { Stream::at(stream) }.descriptor()
}

#[inline(always)]
fn request(operation: Operation, stream: Stream) -> Request {
    Request { stream: stream.address(), ..Request::new(operation, stream.descriptor() as Word) }
}

/// Is a table's entry for reading.
#[inline(always)]
pub(crate) fn fills<O: Observer>(
    stream: Stream,
    size: Word,
    call: impl FnOnce() -> isize,
) -> isize {
    O::transfer(request(Operation::Read, stream), call, |result| moved(result, size, HERE))
}

/// Is its entry for writing, which goes on until it is done or a call fails, and returns the bytes
/// written.
#[inline(always)]
pub(crate) fn flushes<O: Observer>(
    stream: Stream,
    size: Word,
    call: impl FnOnce() -> isize,
) -> isize {
    O::transfer(request(Operation::Write, stream), call, |written| Moved {
        calls: u64::from(written > 0),
        error: if written < size as isize { crate::errno() } else { 0 },
        ..moved(written, size, HERE)
    })
}

/// Is its entry for closing.
#[inline(always)]
pub(crate) fn shuts<O: Observer>(stream: Stream, call: impl FnOnce() -> c_int) -> c_int {
    O::note_closing(stream);
    effect::closes::<O, _>(stream.descriptor() as Word, call)
}

unsafe extern "C" fn on_read<O: Observer>(stream: Stream, data: Word, size: Word) -> isize {
    // SAFETY: the library calls this in place of the real function, with its arguments.
    unsafe {
        let real = next!(_IO_file_read: fn(Stream, Word, Word) -> isize);
        fills::<O>(stream, size, || real(stream, data, size))
    }
}

unsafe extern "C" fn on_write<O: Observer>(stream: Stream, data: Word, size: Word) -> isize {
    // SAFETY: the library calls this in place of the real function, with its arguments.
    unsafe {
        let real = next!(_IO_file_write: fn(Stream, Word, Word) -> isize);
        flushes::<O>(stream, size, || real(stream, data, size))
    }
}

unsafe extern "C" fn on_seek<O: Observer>(stream: Stream, offset: i64, whence: c_int) -> isize {
    // SAFETY: the library calls this in place of the real function, with its arguments.
    unsafe {
        let real = next!(_IO_file_seek: fn(Stream, i64, c_int) -> isize);
        O::seek_for(stream, offset, whence, || real(stream, offset, whence))
    }
}

unsafe extern "C" fn on_close<O: Observer>(stream: Stream) -> c_int {
    // SAFETY: the library calls this in place of the real function, with its argument.
    unsafe {
        let real = next!(_IO_file_close: fn(Stream) -> c_int);
        shuts::<O>(stream, || real(stream))
    }
}

unsafe extern "C" fn on_stat<O: Observer>(stream: Stream, status: Word) -> c_int {
    // SAFETY: the library calls this in place of the real function, with its arguments.
    unsafe {
        let real = next!(_IO_file_stat: fn(Stream, Word) -> c_int);
        effect::uses::<O, _>(Operation::Stat, stream.descriptor() as Word, || real(stream, status))
    }
}

/// Is `dprintf`, which since glibc 2.37 writes a buffer of its own and passes by the tables.
pub fn prints<O: Observer, R: Outcome>(fd: Word, call: impl FnOnce() -> R) -> R {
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
    () => {
        const _: () = {
            use $crate::Word;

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
