//! What the wrappers report to.

use core::ffi::c_int;

/// Which way data goes, as the program sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// From the descriptor.
    Read,
    /// To the descriptor.
    Write,
}

/// What one wrapped call did to one descriptor.
#[derive(Clone, Copy)]
pub struct Moved {
    /// Which way.
    pub direction: Direction,
    /// System calls made, failed ones included.
    pub calls: u64,
    /// Bytes that the kernel took or gave.
    pub bytes: u64,
    /// Time taken, by [`Observer::ticks_since`].
    pub ticks: u64,
}

/// Receives the wrapped calls. Any method may run in a signal handler, on any thread, and before
/// any constructor; none may change `errno`.
pub trait Observer {
    /// What is kept while a transfer runs. It may never be finished.
    type Transfer: Copy;
    /// What is kept while a descriptor is being made. It may never be handed back.
    type Creation: Copy;
    /// What is kept while a call is timed.
    type Stopwatch: Copy;

    /// Data is about to move through `fd`. `None` leaves the call untimed.
    fn begin_transfer(fd: c_int) -> Option<Self::Transfer>;
    /// The transfer has returned.
    fn finish_transfer(transfer: Self::Transfer, moved: Moved);
    /// Starts to time a call.
    fn start_timing() -> Self::Stopwatch;
    /// The time since then, in the observer's own ticks.
    fn ticks_since(stopwatch: Self::Stopwatch) -> u64;
    /// Whether `fd` is open for reading alone. An observer that would ignore the call may say no.
    fn is_read_only(fd: c_int) -> bool;
    /// The process has started asynchronous I/O, whose transfers pass through no wrapper.
    fn note_asynchronous();

    /// The kernel is about to choose or replace a descriptor number.
    fn begin_creation() -> Self::Creation;
    /// It has done so, or failed.
    fn finish_creation(creation: Self::Creation);
    /// These descriptors may no longer mean what they did.
    fn forget(first: u32, last: u32);
}
