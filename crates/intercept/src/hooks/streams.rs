//! Hooks in the C library's [stream tables](crate::stdio), in front of whatever is there.

use super::Switched;
use crate::image::Image;
use crate::stdio::{self, Entries};
use crate::symbols::Object;
use crate::{Stream, Word, cancellable};
use core::ffi::c_int;
use core::mem::transmute;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The place of the entry for reading.
const FIRST_ENTRY: usize = 14;

/// What was there for reading, writing and seeking.
static NEXT: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; 3];
/// Plain files, mapped ones and those of `popen` each close in their own way.
static NEXT_CLOSE: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; 3];

type Transfer = cancellable!(fn(Stream, Word, Word) -> isize);
type Seek = cancellable!(fn(Stream, i64, c_int) -> isize);
type Close = cancellable!(fn(Stream) -> c_int);

unsafe extern "C" {
    static _IO_file_jumps: usize;
}

/// Hooks the streams of the C library that this code is linked to.
///
/// # Safety
/// As for [`install`](super::install).
pub(super) unsafe fn chain_linked<O: Switched>() -> Option<()> {
    let address = &raw const _IO_file_jumps as usize;
    // SAFETY: that is the table, and its image.
    unsafe { chain_at::<O>(Image::holding(address)?, address) }
}

/// Hooks the streams of `library`, with no call to the loader.
///
/// # Safety
/// It must be the C library, and this may be called only once.
pub unsafe fn chain<O: Switched>(library: &Object) -> Option<()> {
    // SAFETY: the C library maps its own header at its base, and holds the table.
    unsafe { chain_at::<O>(Image::at(library.base()), library.symbol(b"_IO_file_jumps")?) }
}

unsafe fn chain_at<O: Switched>(image: Image, address: usize) -> Option<()> {
    // SAFETY: the table is longer than this, and has had this order since the library's start.
    let main_table = unsafe { &*(address as *const [AtomicUsize; FIRST_ENTRY + 3]) };
    let present = {
        let [.., read, write, seek] = main_table;
        [read.load(Relaxed), write.load(Relaxed), seek.load(Relaxed)]
    };
    NEXT.iter().zip(present).for_each(|(next, entry)| next.store(entry, Release));
    let hooks = [on_read::<O> as *const (), on_write::<O> as *const (), on_seek::<O> as *const ()];
    let closers = [on_close::<O, 0> as Close, on_close::<O, 1>, on_close::<O, 2>];
    let replace = |entries: &Entries| {
        for ((entry, present), hook) in entries.iter().zip(present).zip(hooks) {
            let _ = entry.compare_exchange(present, hook as usize, Release, Relaxed);
        }
        let close = entries[3].load(Relaxed);
        let serves = |next: &AtomicUsize| {
            next.compare_exchange(0, close, Release, Relaxed).err().is_none_or(|it| it == close)
        };
        if let Some((_, closer)) = NEXT_CLOSE.iter().zip(closers).find(|(next, _)| serves(next)) {
            entries[3].store(closer as usize, Release);
        }
    };
    // SAFETY: the caller has found the table in that image.
    unsafe { stdio::edit_tables(image, address, [present[0], present[1]], replace) }
}

#[inline(always)]
fn observes<O: Switched>() -> bool {
    O::is_on() && O::is_allowed()
}

/// Keeps the work of observing out of a hook, so that one that is off needs no stack frame.
#[inline(never)]
fn apart<R>(
    stream: Stream,
    data: Word,
    size: Word,
    work: impl FnOnce(Stream, Word, Word) -> R,
) -> R {
    work(stream, data, size)
}

cancellable! {
    fn on_read<O: Switched>(stream: Stream, data: Word, size: Word) -> isize {
        // SAFETY: the library calls this in place of the earlier entry, with its arguments.
        let next = |stream, data, size| unsafe {
            transmute::<usize, Transfer>(NEXT[0].load(Acquire))(stream, data, size)
        };
        if !observes::<O>() {
            return next(stream, data, size);
        }
        apart(stream, data, size, move |stream, data, size| {
            stdio::fills::<O>(stream, size, || next(stream, data, size))
        })
    }
}

cancellable! {
    fn on_write<O: Switched>(stream: Stream, data: Word, size: Word) -> isize {
        // SAFETY: the library calls this in place of the earlier entry, with its arguments.
        let next = |stream, data, size| unsafe {
            transmute::<usize, Transfer>(NEXT[1].load(Acquire))(stream, data, size)
        };
        if !observes::<O>() {
            O::note_unseen_flush(stream);
            return next(stream, data, size);
        }
        apart(stream, data, size, move |stream, data, size| {
            stdio::flushes::<O>(stream, size, || next(stream, data, size))
        })
    }
}

cancellable! {
    fn on_seek<O: Switched>(stream: Stream, offset: i64, whence: c_int) -> isize {
        // SAFETY: the library calls this in place of the earlier entry, with its arguments.
        let next = || unsafe { transmute::<usize, Seek>(NEXT[2].load(Acquire))(stream, offset, whence) };
        if observes::<O>() { O::seek_for(stream, offset, whence, next) } else { next() }
    }
}

cancellable! {
    fn on_close<O: Switched, const WAY: usize>(stream: Stream) -> c_int {
        // SAFETY: the library calls this in place of the earlier entry, with its argument.
        let next = || unsafe { transmute::<usize, Close>(NEXT_CLOSE[WAY].load(Acquire))(stream) };
        if observes::<O>() { stdio::shuts::<O>(stream, next) } else { next() }
    }
}
