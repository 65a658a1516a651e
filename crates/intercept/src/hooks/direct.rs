//! The exported calls, for a static program, where ours are the only definitions of their names.
//!
//! Each uses a second name that the C library has for it in both of its forms, or else makes the
//! system call as the library would.

#![allow(missing_docs, clippy::missing_safety_doc)]

use crate::effect::CWD;
use crate::shortcut::{self, CANCEL_ASYNCHRONOUS, MASK_BYTES, copy_timeout};
use crate::{Word, cancellable};
use core::ffi::{c_int, c_long};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

/// Makes a seek apply to a stream's reading and writing alike.
const BOTH_DIRECTIONS: Word = 3;

cancellable!(
    extern "C" {
        fn __read(fd: Word, data: Word, size: Word) -> isize;
        fn __write(fd: Word, data: Word, size: Word) -> isize;
        fn __pread64(fd: Word, data: Word, size: Word, at: Word) -> isize;
        fn __pwrite64(fd: Word, data: Word, size: Word, at: Word) -> isize;
        fn __open64(path: Word, flags: Word, ...) -> isize;
        fn __close(fd: Word) -> isize;
        fn __lseek(fd: Word, offset: Word, whence: Word) -> isize;
        fn __dup2(old: Word, new: Word) -> isize;
        fn __select(end: Word, reads: Word, writes: Word, errors: Word, timeout: Word) -> isize;
        fn __poll(list: Word, count: Word, timeout: Word) -> isize;
        fn _IO_fopen(path: Word, mode: Word) -> isize;
        fn _IO_fread(data: Word, size: Word, count: Word, stream: Word) -> isize;
        fn _IO_fwrite(data: Word, size: Word, count: Word, stream: Word) -> isize;
        fn _IO_fsetpos(stream: Word, position: Word) -> isize;
        fn _IO_seekoff(stream: Word, offset: Word, whence: Word, directions: Word) -> isize;
        fn __chk_fail() -> !;
        fn pthread_setcanceltype(kind: c_int, earlier: *mut c_int) -> c_int;
        fn pthread_testcancel();
    }
);

// The C library has this variable only since 2.32, and Rust has no weak references.
core::arch::global_asm!(
    ".pushsection .data.rel.ro.nonius_single_threaded,\"aw\"",
    ".p2align 3",
    ".weak __libc_single_threaded",
    ".globl nonius_single_threaded",
    ".hidden nonius_single_threaded",
    "nonius_single_threaded: .quad __libc_single_threaded",
    ".popsection",
);

unsafe extern "C" {
    safe static nonius_single_threaded: Option<&'static AtomicBool>;
}

/// Makes a system call that is a cancellation point.
#[inline(always)]
unsafe fn waiting<const N: usize>(number: c_long, arguments: [Word; N]) -> isize {
    // SAFETY: the caller answers for the call. Nothing here needs dropping if it is cancelled.
    unsafe {
        if nonius_single_threaded.is_some_and(|single| single.load(Relaxed)) {
            pthread_testcancel();
            return shortcut::call(number, arguments);
        }
        let mut earlier = 0;
        pthread_setcanceltype(CANCEL_ASYNCHRONOUS, &mut earlier);
        let result = shortcut::call(number, arguments);
        pthread_setcanceltype(earlier, &mut earlier);
        result
    }
}

unsafe fn with_copy(timeout: Word, call: impl FnOnce(Word) -> isize) -> isize {
    let mut copy = None;
    // SAFETY: the C library reads the program's timeout too. The copy outlives the call.
    call(unsafe { copy_timeout(timeout, &mut copy) })
}

/// `size`, unless a fortified call is to end the program.
fn within(room: Word, size: Word) -> Word {
    // SAFETY: the function only reports and aborts.
    if size > room { unsafe { __chk_fail() } } else { size }
}

/// `flags`, likewise, for a call that was given no mode.
fn modeless(flags: Word) -> Word {
    let has = |flag| flags as c_int & flag == flag;
    within(0, usize::from(has(libc::O_CREAT) || has(libc::O_TMPFILE)));
    flags
}

fn eight_bytes(moved: isize) -> isize {
    if moved == 8 { 0 } else { -1 }
}

unsafe fn temporary(path: Word, suffix: Word, flags: Word) -> isize {
    // SAFETY: the caller answers for the arguments.
    unsafe { libc::mkostemps(path as _, suffix as c_int, flags as c_int) as isize }
}

macro_rules! direct {
    ($($name:ident($($argument:ident),*) = $call:expr;)*) => {$(
        cancellable! {
            pub fn $name($($argument: Word),*) -> isize {
                // SAFETY: the arguments are the program's own for the function of this name.
                unsafe { $call }
            }
        }
    )*};
}

direct! {
    read(fd, data, size) = __read(fd, data, size);
    __read_chk(fd, data, size, room) = __read(fd, data, within(room, size));
    pread(fd, data, size, at) = __pread64(fd, data, size, at);
    __pread_chk(fd, data, size, at, room) = __pread64(fd, data, within(room, size), at);
    readv(fd, parts, count) = waiting(libc::SYS_readv, [fd, parts, count]);
    preadv(fd, parts, count, at) = waiting(libc::SYS_preadv, [fd, parts, count, at]);
    preadv2(fd, parts, count, at, flags) = waiting(libc::SYS_preadv2, [fd, parts, count, at, 0, flags]);
    eventfd_read(fd, value) = eight_bytes(__read(fd, value, 8));
    recv(fd, data, size, flags) = recvfrom(fd, data, size, flags, 0, 0);
    __recv_chk(fd, data, size, room, flags) = recvfrom(fd, data, within(room, size), flags, 0, 0);
    recvfrom(fd, data, size, flags, peer, length) = waiting(libc::SYS_recvfrom, [fd, data, size, flags, peer, length]);
    __recvfrom_chk(fd, data, size, room, flags, peer, length) = recvfrom(fd, data, within(room, size), flags, peer, length);
    recvmsg(fd, message, flags) = waiting(libc::SYS_recvmsg, [fd, message, flags]);
    recvmmsg(fd, list, count, flags, timeout) = waiting(libc::SYS_recvmmsg, [fd, list, count, flags, timeout]);

    write(fd, data, size) = __write(fd, data, size);
    pwrite(fd, data, size, at) = __pwrite64(fd, data, size, at);
    writev(fd, parts, count) = waiting(libc::SYS_writev, [fd, parts, count]);
    pwritev(fd, parts, count, at) = waiting(libc::SYS_pwritev, [fd, parts, count, at]);
    pwritev2(fd, parts, count, at, flags) = waiting(libc::SYS_pwritev2, [fd, parts, count, at, 0, flags]);
    eventfd_write(fd, value) = eight_bytes(__write(fd, &raw const value as Word, 8));
    send(fd, data, size, flags) = sendto(fd, data, size, flags, 0, 0);
    sendto(fd, data, size, flags, peer, length) = waiting(libc::SYS_sendto, [fd, data, size, flags, peer, length]);
    sendmsg(fd, message, flags) = waiting(libc::SYS_sendmsg, [fd, message, flags]);
    sendmmsg(fd, list, count, flags) = waiting(libc::SYS_sendmmsg, [fd, list, count, flags]);

    sendfile(to, from, at, size) = shortcut::call(crate::SYS_SENDFILE, [to, from, at, size]);
    copy_file_range(from, from_at, to, to_at, size, flags) = waiting(libc::SYS_copy_file_range, [from, from_at, to, to_at, size, flags]);
    splice(from, from_at, to, to_at, size, flags) = waiting(libc::SYS_splice, [from, from_at, to, to_at, size, flags]);
    tee(from, to, size, flags) = waiting(libc::SYS_tee, [from, to, size, flags]);
    vmsplice(fd, parts, count, flags) = waiting(libc::SYS_vmsplice, [fd, parts, count, flags]);

    fread(data, size, count, stream) = _IO_fread(data, size, count, stream);
    __fread_chk(data, room, size, count, stream) = {
        within(room, size.checked_mul(count).unwrap_or_else(|| __chk_fail()));
        _IO_fread(data, size, count, stream)
    };
    fwrite(data, size, count, stream) = _IO_fwrite(data, size, count, stream);
    fseek(stream, offset, whence) = _IO_seekoff(stream, offset, whence, BOTH_DIRECTIONS).min(0);
    fsetpos(stream, position) = _IO_fsetpos(stream, position);
    rewind(stream) = {
        _IO_seekoff(stream, 0, 0, BOTH_DIRECTIONS);
        libc::clearerr(stream as _);
        0
    };

    open(path, flags, mode) = __open64(path, flags, mode);
    __open_2(path, flags) = __open64(path, modeless(flags));
    openat(directory, path, flags, mode) = waiting(libc::SYS_openat, [directory, path, flags, mode]);
    __openat_2(directory, path, flags) = openat(directory, path, modeless(flags), 0);
    creat(path, mode) = openat(CWD, path, (libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC) as Word, mode);
    mkstemp(path) = temporary(path, 0, 0);
    mkostemp(path, flags) = temporary(path, 0, flags);
    mkstemps(path, suffix) = temporary(path, suffix, 0);
    fopen(path, mode) = _IO_fopen(path, mode);

    dup2(old, new) = __dup2(old, new);
    dup3(old, new, flags) = shortcut::call(libc::SYS_dup3, [old, new, flags]);
    close(fd) = __close(fd);
    close_range(first, last, flags) = shortcut::call(libc::SYS_close_range, [first, last, flags]);
    lseek(fd, offset, whence) = __lseek(fd, offset, whence);

    select(end, reads, writes, errors, timeout) = __select(end, reads, writes, errors, timeout);
    pselect(end, reads, writes, errors, timeout, mask) = with_copy(timeout, |timeout| {
        let mask = [mask, MASK_BYTES];
        waiting(libc::SYS_pselect6, [end, reads, writes, errors, timeout, mask.as_ptr() as Word])
    });
    poll(list, count, timeout) = __poll(list, count, timeout);
    __poll_chk(list, count, timeout, room) = __poll(list, within(room / size_of::<libc::pollfd>(), count), timeout);
    ppoll(list, count, timeout, mask) = with_copy(timeout, |timeout| waiting(libc::SYS_ppoll, [list, count, timeout, mask, MASK_BYTES]));
    __ppoll_chk(list, count, timeout, mask, room) = ppoll(list, within(room / size_of::<libc::pollfd>(), count), timeout, mask);
    epoll_wait(epoll, events, most, timeout) = epoll_pwait(epoll, events, most, timeout, 0);
    epoll_pwait(epoll, events, most, timeout, mask) = waiting(libc::SYS_epoll_pwait, [epoll, events, most, timeout, mask, MASK_BYTES]);
    epoll_pwait2(epoll, events, most, timeout, mask) = waiting(libc::SYS_epoll_pwait2, [epoll, events, most, timeout, mask, MASK_BYTES]);
}
