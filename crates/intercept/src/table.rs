//! The one table of wrapped I/O calls.

/// Defines and exports a wrapper for each call, reporting to `$observer`, and the function
/// `wrap_io_syscall`, which does the same for calls made through `syscall()`.
///
/// While the [`Switched`](crate::hooks::Switched) observer `$extra` is on, it wraps the calls that
/// [`hooks`](crate::hooks) would. While it is off, that costs one branch.
///
/// The wrappers lie in sections of their own, so that the code which every process runs stays on
/// few pages.
#[macro_export]
macro_rules! export_io_calls {
    ($observer:ty, $extra:ty) => {
        $crate::with_io_calls!(define_wrappers, $observer, $extra);
        $crate::with_io_calls!(define_syscall_wrapper, $observer);
        $crate::export_dprintf!();
        $crate::export_pthread_cancel!();
    };
}

/// Passes the table to the macro `$consumer`.
///
/// A row gives the libc names, the system calls that take the same arguments, the arguments, the
/// result type and the [effect](crate::effect). Variadic calls are listed with the one optional
/// argument that they read: on both architectures it arrives where a named one would.
#[doc(hidden)]
#[macro_export]
macro_rules! with_io_calls {
    ($consumer:ident, $($observer:ty),*) => {
        $crate::$consumer! { $($observer),*;
            [read __read] [SYS_read] (fd, data, size) -> isize: moves(Read, fd, size, HERE);
            [__read_chk] [] (fd, data, size, room) -> isize: moves(Read, fd, size, HERE);
            [pread pread64 __pread64] [SYS_pread64] (fd, data, size, at) -> isize: moves(Read, fd, size, at);
            [__pread_chk __pread64_chk] [] (fd, data, size, at, room) -> isize: moves(Read, fd, size, at);
            [readv] [SYS_readv] (fd, parts, count) -> isize: moves_parts(Read, fd, parts, count, HERE);
            [preadv preadv64] [SYS_preadv] (fd, parts, count, at) -> isize: moves_parts(Read, fd, parts, count, at);
            [preadv2 preadv64v2] [SYS_preadv2] (fd, parts, count, at, flags) -> isize: moves_parts(Read, fd, parts, count, at);
            [eventfd_read] [] (fd, value) -> i32: moves_event(Read, fd);
            [recv] [] (fd, data, size, flags) -> isize: receives(fd, size, flags, 0, 0);
            [__recv_chk] [] (fd, data, size, room, flags) -> isize: receives(fd, size, flags, 0, 0);
            [recvfrom] [SYS_recvfrom] (fd, data, size, flags, peer, length) -> isize: receives(fd, size, flags, peer, length);
            [__recvfrom_chk] [] (fd, data, size, room, flags, peer, length) -> isize: receives(fd, size, flags, peer, length);
            [recvmsg] [SYS_recvmsg] (fd, message, flags) -> isize: moves_message(Receive, fd, message, flags);
            [recvmmsg] [SYS_recvmmsg] (fd, list, count, flags, timeout) -> i32: moves_messages(Receive, fd, list, flags);

            [write __write] [SYS_write] (fd, data, size) -> isize: moves(Write, fd, size, HERE);
            [pwrite pwrite64 __pwrite64] [SYS_pwrite64] (fd, data, size, at) -> isize: moves(Write, fd, size, at);
            [writev] [SYS_writev] (fd, parts, count) -> isize: moves_parts(Write, fd, parts, count, HERE);
            [pwritev pwritev64] [SYS_pwritev] (fd, parts, count, at) -> isize: moves_parts(Write, fd, parts, count, at);
            [pwritev2 pwritev64v2] [SYS_pwritev2] (fd, parts, count, at, flags) -> isize: moves_parts(Write, fd, parts, count, at);
            [eventfd_write] [] (fd, value) -> i32: moves_event(Write, fd);
            [send __send] [] (fd, data, size, flags) -> isize: moves(Send, fd, size, HERE);
            [sendto] [SYS_sendto] (fd, data, size, flags, peer, length) -> isize: sends(fd, size, flags, peer, length);
            [sendmsg] [SYS_sendmsg] (fd, message, flags) -> isize: moves_message(Send, fd, message, flags);
            [sendmmsg] [SYS_sendmmsg] (fd, list, count, flags) -> i32: moves_messages(Send, fd, list, flags);

            [sendfile sendfile64] [SYS_sendfile] (to, from, at, size) -> isize: copies([Read, Write], [(from, at), (to, 0)], size);
            [copy_file_range] [SYS_copy_file_range] (from, from_at, to, to_at, size, flags) -> isize: copies([Read, Write], [(from, from_at), (to, to_at)], size);
            [splice] [SYS_splice] (from, from_at, to, to_at, size, flags) -> isize: copies([SpliceFrom, SpliceTo], [(from, from_at), (to, to_at)], size);
            [tee] [SYS_tee] (from, to, size, flags) -> isize: copies([SpliceFrom, SpliceTo], [(from, 0), (to, 0)], size);
            [vmsplice] [SYS_vmsplice] (fd, parts, count, flags) -> isize: moves_either_way(fd, parts, count);

            [fread] [] (data, size, count, stream) -> isize: moves_items(Read, stream, size, count);
            [__fread_chk] [] (data, room, size, count, stream) -> isize: moves_items(Read, stream, size, count);
            [fwrite] [] (data, size, count, stream) -> isize: moves_items(Write, stream, size, count);
            [vdprintf] [] (fd, format, rest) -> i32: prints(fd);
            [__vdprintf_chk] [] (fd, level, format, rest) -> i32: prints(fd);
            [fseek fseeko fseeko64] [] (stream, offset, whence) -> i32: repositions(stream);
            [fsetpos fsetpos64] [] (stream, position) -> i32: repositions(stream);
            [rewind] [] (stream) -> (): repositions(stream);

            [aio_read aio_read64 aio_write aio_write64] [] (request) -> i32: submits();
            [lio_listio lio_listio64] [] (mode, list, count, notice) -> i32: submits();
            [] [SYS_io_submit SYS_io_uring_setup] () -> isize: submits();
            [mmap mmap64] [SYS_mmap] (place, size, rights, flags, fd, at) -> isize: maps(size, flags, fd);

            [open open64 __open __open64] [SYS_open] (path, flags, mode) -> i32: opens(CWD, path);
            [__open_2 __open64_2] [] (path, flags) -> i32: opens(CWD, path);
            [openat openat64] [SYS_openat SYS_openat2] (directory, path, flags, mode) -> i32: opens(directory, path);
            [__openat_2 __openat64_2] [] (directory, path, flags) -> i32: opens(directory, path);
            [creat creat64] [] (path, mode) -> i32: opens(CWD, path);
            [mkstemp mkstemp64] [] (path) -> i32: opens(CWD, path);
            [mkostemp mkostemp64 mkstemps mkstemps64] [] (path, option) -> i32: opens(CWD, path);
            [mkostemps mkostemps64] [] (path, suffix, flags) -> i32: opens(CWD, path);
            [fopen fopen64] [] (path, mode) -> isize: opens_handle(path, descriptor);
            [tmpfile tmpfile64] [] () -> isize: opens_handle(c"/tmp".as_ptr() as usize, descriptor);
            [freopen freopen64] [] (path, mode, stream) -> isize: reopens(path, stream);
            [opendir] [] (path) -> isize: opens_handle(path, directory_descriptor);

            [dup] [SYS_dup] (fd) -> i32: creates();
            [socket] [SYS_socket] (domain, kind, protocol) -> i32: creates();
            [pipe] [] (pair) -> i32: creates_pair(pair);
            [pipe2] [SYS_pipe2] (pair, flags) -> i32: creates_pair(pair);
            [socketpair] [SYS_socketpair] (domain, kind, protocol, pair) -> i32: creates_pair(pair);
            [fcntl fcntl64] [SYS_fcntl] (fd, command, argument) -> i32: controls(command);
            [dup2 __dup2] [SYS_dup2] (old, new) -> i32: replaces(new);
            [dup3] [SYS_dup3] (old, new, flags) -> i32: replaces(new);
            [connect __connect] [SYS_connect] (fd, peer, length) -> i32: connects(fd, peer, length);
            [accept] [SYS_accept] (fd, peer, length) -> i32: accepts(fd);
            [accept4] [SYS_accept4] (fd, peer, length, flags) -> i32: accepts(fd);

            [close __close mq_close] [SYS_close] (fd) -> i32: closes(fd);
            [closedir] [] (directory) -> i32: closes_directory(directory);
            [close_range] [SYS_close_range] (first, last, flags) -> i32: forgets(first, last);
            [closefrom] [] (first) -> (): forgets((first as i32).max(0) as usize, usize::MAX);
            [login_tty] [] (fd) -> i32: forgets(0, usize::MAX);

            [lseek lseek64 __lseek] [SYS_lseek] (fd, offset, whence) -> isize: seeks(fd, offset, whence);
            [fsync fdatasync] [SYS_fsync SYS_fdatasync] (fd) -> i32: uses(Sync, fd);
            [sync_file_range] [] (fd, at, size, flags) -> i32: uses(Sync, fd);
            [fstat fstat64] [SYS_fstat] (fd, status) -> i32: uses(Stat, fd);
            [__fxstat __fxstat64] [] (version, fd, status) -> i32: uses(Stat, fd);
            [stat stat64 lstat lstat64] [SYS_stat SYS_lstat] (path, status) -> i32: examines(CWD, path, status, STAT_MODE);
            [__xstat __xstat64 __lxstat __lxstat64] [] (version, path, status) -> i32: examines(CWD, path, status, STAT_MODE);
            [fstatat fstatat64] [SYS_newfstatat] (directory, path, status, flags) -> i32: examines(directory, path, status, STAT_MODE);
            [__fxstatat __fxstatat64] [] (version, directory, path, status, flags) -> i32: examines(directory, path, status, STAT_MODE);
            [statx] [SYS_statx] (directory, path, flags, wanted, status) -> i32: examines(directory, path, status, STATX_MODE);
            [rename] [SYS_rename] (path, new) -> i32: names(Rename, CWD, path);
            [renameat] [] (directory, path, new_directory, new) -> i32: names(Rename, directory, path);
            [renameat2] [SYS_renameat2] (directory, path, new_directory, new, flags) -> i32: names(Rename, directory, path);
            [unlink remove] [SYS_unlink] (path) -> i32: names(Unlink, CWD, path);
            [unlinkat] [SYS_unlinkat] (directory, path, flags) -> i32: removes(directory, path, flags);
            [rmdir] [] (path) -> i32: removes(CWD, path, libc::AT_REMOVEDIR as usize);

            [select __select] [SYS_select] (end, reads, writes, errors, timeout) -> i32: selects(end, [reads, writes, errors]);
            [pselect] [SYS_pselect6] (end, reads, writes, errors, timeout, mask) -> i32: selects(end, [reads, writes, errors]);
            [poll __poll] [SYS_poll] (list, count, timeout) -> i32: polls(list, count);
            [__poll_chk] [] (list, count, timeout, room) -> i32: polls(list, count);
            [ppoll] [SYS_ppoll] (list, count, timeout, mask) -> i32: polls(list, count);
            [__ppoll_chk] [] (list, count, timeout, mask, room) -> i32: polls(list, count);
            [epoll_wait] [SYS_epoll_wait] (epoll, events, most, timeout) -> i32: awaits_events(epoll, events);
            [epoll_pwait epoll_pwait2] [SYS_epoll_pwait SYS_epoll_pwait2] (epoll, events, most, timeout, mask) -> i32: awaits_events(epoll, events);
            [epoll_ctl] [SYS_epoll_ctl] (epoll, command, fd, event) -> i32: watches(epoll, command, fd, event);
        }
    };
}

/// The system call numbers that the `libc` crate lacks on some architecture.
#[doc(hidden)]
#[macro_export]
#[rustfmt::skip]
macro_rules! syscall_number {
    (SYS_sendfile) => { Some($crate::SYS_SENDFILE) };
    (SYS_open) => { cfg!(target_arch = "x86_64").then_some(2) };
    (SYS_stat) => { cfg!(target_arch = "x86_64").then_some(4) };
    (SYS_lstat) => { cfg!(target_arch = "x86_64").then_some(6) };
    (SYS_poll) => { cfg!(target_arch = "x86_64").then_some(7) };
    (SYS_select) => { cfg!(target_arch = "x86_64").then_some(23) };
    (SYS_dup2) => { cfg!(target_arch = "x86_64").then_some(33) };
    (SYS_rename) => { cfg!(target_arch = "x86_64").then_some(82) };
    (SYS_unlink) => { cfg!(target_arch = "x86_64").then_some(87) };
    (SYS_epoll_wait) => { cfg!(target_arch = "x86_64").then_some(232) };
    ($name:ident) => { Some(libc::$name) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! define_syscall_wrapper {
    ($observer:ty; $([$($name:ident)*] [$($number:ident)*] $arguments:tt -> $result:ty: $effect:ident $inputs:tt;)*) => {
        /// Runs `call`, which makes system call `number`, with that call's effect.
        ///
        /// # Safety
        /// `arguments` must be those that `call` passes.
        #[allow(unused_variables, unused_unsafe)]
        #[unsafe(link_section = ".wrappers")]
        pub unsafe fn wrap_io_syscall(
            number: core::ffi::c_long,
            arguments: [$crate::Word; 6],
            call: impl Fn() -> isize + Copy,
        ) -> isize {
            $($(if Some(number) == $crate::syscall_number!($number) {
                $crate::define_wrappers!(@bind $arguments = arguments);
                // SAFETY: the system call takes the row's arguments.
                return unsafe { $crate::define_wrappers!(@apply $observer, $effect $inputs, call) };
            })*)*
            call()
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! define_wrappers {
    ($observer:ty, $extra:ty; $([$($name:ident)*] [$($number:ident)*] $arguments:tt -> $result:ty: $effect:ident $inputs:tt;)*) => {
        $($($crate::if_hooked! { $effect
            { $crate::define_wrappers!(@export_both $observer, $extra, $name, $arguments, $result, $effect $inputs); }
            { $crate::define_wrappers!(@define #[unsafe(no_mangle)] $name, $observer, $name, $arguments, $result, $effect $inputs); }
        })*)*
    };
    // The first two calls are jumps, so `alone` finds the program's return address as its own.
    (@export_both $observer:ty, $extra:ty, $name:ident, ($($argument:ident),*), $result:ty, $effect:ident $inputs:tt) => {
        #[unsafe(no_mangle)]
        #[unsafe(link_section = ".wrappers")]
        #[allow(clippy::unused_unit)]
        unsafe extern "C" fn $name($($argument: $crate::Word),*) -> $result {
            use $crate::hooks::Switched;
            $crate::define_wrappers!(@define #[inline(never)] alone, $observer, $name, ($($argument),*), $result, $effect $inputs);
            #[unsafe(link_section = ".observed_twice")]
            #[cold]
            #[inline(never)]
            unsafe extern "C" fn both($($argument: $crate::Word),*) -> $result {
                // SAFETY: the program's own arguments, which the row describes.
                unsafe {
                    let call = || alone($($argument),*);
                    if !<$extra>::is_allowed() {
                        return call();
                    }
                    $crate::define_wrappers!(@apply $extra, $effect $inputs, call)
                }
            }
            // SAFETY: the program's own arguments.
            unsafe { if <$extra>::is_on() { both($($argument),*) } else { alone($($argument),*) } }
        }
    };
    (@define #[$attribute:meta] $wrapper:ident, $observer:ty, $name:ident, ($($argument:ident),*), $result:ty, $effect:ident $inputs:tt) => {
        #[$attribute]
        #[unsafe(link_section = ".wrappers")]
        #[allow(clippy::unused_unit)]
        unsafe extern "C" fn $wrapper($($argument: $crate::Word),*) -> $result {
            // SAFETY: the real function, or the shortcut for it, gets the program's own arguments,
            // which the row describes.
            unsafe {
                let real = $crate::next!($name: fn($($argument: $crate::Word),*) -> $result);
                $crate::define_wrappers!(@apply $observer, $effect $inputs, #[inline(always)] || {
                    let number = const { $crate::shortcut::number_of(stringify!($name)) };
                    match $crate::shortcut::take(number, [$($argument),*]) {
                        Some(result) => $crate::Outcome::of(result),
                        None => real($($argument),*),
                    }
                })
            }
        }
    };
    (@bind ($($argument:ident),*) = $all:ident) => {
        let [$($argument,)* ..] = $all;
    };
    (@apply $observer:ty, any($number:expr, $arguments:expr), $call:expr) => {
        wrap_io_syscall($number as core::ffi::c_long, $arguments, $call)
    };
    (@apply $observer:ty, $effect:ident($($input:expr),*), $call:expr) => {{
        #[allow(unused_imports)]
        use $crate::{Operation::*, effect::*, stdio::{descriptor, prints}};
        $effect::<$observer, _>($($input,)* $call)
    }};
}
