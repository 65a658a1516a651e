//! What the wrappers report to.

use crate::{Operation, Outcome, Stream, Word};
use core::ffi::{c_char, c_int};

/// What is known of a transfer before it is made.
#[derive(Clone, Copy)]
pub struct Request {
    /// One for which [`Operation::is_transfer`] holds.
    pub operation: Operation,
    /// The descriptor as the program gave it, which may be invalid.
    pub fd: c_int,
    /// The `FILE` whose buffer is being filled or flushed, or 0.
    pub stream: Word,
    /// Where the program has put the size of its buffer for the sender's address, or 0. The
    /// kernel has not checked this pointer yet.
    pub peer_room: Word,
}

impl Request {
    /// A transfer that the program makes itself.
    #[inline(always)]
    pub fn new(operation: Operation, fd: Word) -> Self {
        Self { operation, fd: fd as c_int, stream: 0, peer_room: 0 }
    }
}

/// What `fread` or `fwrite` is asked to move.
#[derive(Clone, Copy)]
pub struct Items {
    /// `Read` or `Write`.
    pub operation: Operation,
    /// The program's stream.
    pub stream: Stream,
    /// The bytes in one item.
    pub size: u64,
    /// How many.
    pub count: u64,
}

/// What a transfer did to one descriptor.
#[derive(Clone, Copy, Default)]
pub struct Moved {
    /// System calls that succeeded.
    pub calls: u64,
    /// The `errno` of one more that failed, or 0.
    pub error: c_int,
    /// Bytes that the kernel took or gave.
    pub bytes: u64,
    /// Bytes that were asked for. Valid only if a call succeeded.
    pub asked: u64,
    /// Where in the file it began, unless that was the descriptor's own position.
    pub offset: Option<u64>,
    /// The other end, if the call names it.
    pub peer: Option<Address>,
}

/// A socket address in the program's memory. It can be read if the call succeeded, but of one that
/// was received only as much as [`Request::peer_room`] said.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Address {
    pub start: Word,
    pub bytes: u32,
}

/// What a call that moves no data was about.
#[derive(Clone, Copy)]
pub enum Subject {
    /// A descriptor. For a wait, the first that was ready.
    Descriptor(c_int),
    /// A path, which can be read if the call succeeded.
    Path {
        /// The directory from which a relative path starts, or `AT_FDCWD`.
        directory: c_int,
        /// The program's own string.
        path: *const c_char,
        /// The file type bits of `st_mode`, or 0 if the call does not tell.
        kind: u32,
    },
    /// A socket, and the address that it was to be connected to.
    Peer(c_int, Address),
    /// An epoll descriptor, and the program's value for the first event that it gave.
    Event(c_int, u64),
    /// A wait ended with nothing ready.
    Nothing,
}

/// What a call that moves no data did.
#[derive(Clone, Copy)]
pub struct Done {
    /// What it was about.
    pub subject: Subject,
    /// Its `errno` if it failed, or 0.
    pub error: c_int,
    /// The bytes that it mapped.
    pub bytes: u64,
}

/// Receives the wrapped calls. Any method may run in a signal handler, on any thread, and before
/// any constructor; none may change `errno`.
///
/// A method that is given a `call` runs it exactly once, and must hold nothing that needs dropping
/// meanwhile. What describes the result must run before any other call that could set `errno`.
pub trait Observer {
    /// What is kept while a descriptor is being made. It may never be handed back.
    type Creation: Copy;

    /// Data moves through one descriptor.
    fn transfer<R: Copy>(
        request: Request,
        call: impl FnOnce() -> R,
        describe: impl FnOnce(R) -> Moved,
    ) -> R;
    /// The kernel moves data from the first descriptor to the second.
    fn copy<R: Copy>(
        requests: [Request; 2],
        call: impl FnOnce() -> R,
        describe: impl FnOnce(R) -> [Moved; 2],
    ) -> R;
    /// `lseek`, whose result is the new position.
    fn seek<R: Outcome>(fd: c_int, offset: i64, whence: c_int, call: impl FnOnce() -> R) -> R;
    /// One descriptor is closed. `call` also runs [`forget`](Self::forget).
    fn close<R: Outcome>(fd: c_int, call: impl FnOnce() -> R) -> R;
    /// Any other call that is counted.
    fn other<R: Copy>(
        operation: Operation,
        call: impl FnOnce() -> R,
        describe: impl FnOnce(R) -> Done,
    ) -> R;

    /// `fread` or `fwrite`, which returns how many items it moved. What reaches the kernel
    /// meanwhile comes to [`transfer`](Self::transfer) as well.
    #[inline(always)]
    fn items<R: Outcome>(_items: Items, call: impl FnOnce() -> R) -> R {
        call()
    }
    /// `fseek` or one of its kin. The same holds.
    #[inline(always)]
    fn reposition<R: Outcome>(_stream: Stream, call: impl FnOnce() -> R) -> R {
        call()
    }
    /// A stream's own `lseek`.
    #[inline(always)]
    fn seek_for<R: Outcome>(
        stream: Stream,
        offset: i64,
        whence: c_int,
        call: impl FnOnce() -> R,
    ) -> R {
        Self::seek(stream.descriptor(), offset, whence, call)
    }
    /// A stream is about to close its descriptor.
    #[inline(always)]
    fn note_closing(_stream: Stream) {}

    /// Whether `fd` is open for reading alone. An observer that would ignore the call may say no.
    fn is_read_only(fd: c_int) -> bool;
    /// The process has started asynchronous I/O, whose transfers pass through no wrapper.
    fn note_asynchronous();
    /// The events of `fd` will come from `epoll` with this value.
    fn note_watch(epoll: c_int, value: u64, fd: c_int);

    /// The kernel is about to choose or replace a descriptor number.
    fn begin_creation() -> Self::Creation;
    /// It has done so, or failed.
    fn finish_creation(creation: Self::Creation);
    /// These descriptors may no longer mean what they did.
    fn forget(first: u32, last: u32);
}
