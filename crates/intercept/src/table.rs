//! The one table of wrapped I/O calls.

/// Defines and exports a wrapper for each call, reporting to `$observer`, and the function
/// `wrap_io_syscall`, which does the same for calls made through `syscall()`.
///
/// A row gives the libc names, the system calls that take the same arguments, the arguments, the
/// result type and the [effect](crate::effect). Variadic calls are listed with the one optional
/// argument that they read: on both architectures it arrives where a named one would.
/// `moves_plainly` is `moves` with a [shortcut](crate::shortcut).
#[macro_export]
macro_rules! export_io_calls {
    ($observer:ty) => {
        $crate::define_wrappers! { $observer;
            [read __read] [SYS_read] (fd, data, size) -> isize: moves_plainly(Read, fd, SYS_read);
            [__read_chk] [] (fd, data, size, room) -> isize: moves(Read, fd);
            [pread pread64 __pread64] [SYS_pread64] (fd, data, size, at) -> isize: moves_plainly(Read, fd, SYS_pread64);
            [__pread_chk __pread64_chk] [] (fd, data, size, at, room) -> isize: moves(Read, fd);
            [readv] [SYS_readv] (fd, parts, count) -> isize: moves(Read, fd);
            [preadv preadv64] [SYS_preadv] (fd, parts, count, at) -> isize: moves(Read, fd);
            [preadv2 preadv64v2] [SYS_preadv2] (fd, parts, count, at, flags) -> isize: moves(Read, fd);
            [recv] [] (fd, data, size, flags) -> isize: receives(fd, flags);
            [__recv_chk] [] (fd, data, size, room, flags) -> isize: receives(fd, flags);
            [recvfrom] [SYS_recvfrom] (fd, data, size, flags, peer, length) -> isize: receives(fd, flags);
            [__recvfrom_chk] [] (fd, data, size, room, flags, peer, length) -> isize: receives(fd, flags);
            [recvmsg] [SYS_recvmsg] (fd, message, flags) -> isize: receives(fd, flags);
            [recvmmsg] [SYS_recvmmsg] (fd, list, count, flags, timeout) -> i32: moves_messages(Read, fd, list, flags);
            [eventfd_read] [] (fd, value) -> i32: moves_event(Read, fd);

            [write __write] [SYS_write] (fd, data, size) -> isize: moves_plainly(Write, fd, SYS_write);
            [pwrite pwrite64 __pwrite64] [SYS_pwrite64] (fd, data, size, at) -> isize: moves_plainly(Write, fd, SYS_pwrite64);
            [writev] [SYS_writev] (fd, parts, count) -> isize: moves(Write, fd);
            [pwritev pwritev64] [SYS_pwritev] (fd, parts, count, at) -> isize: moves(Write, fd);
            [pwritev2 pwritev64v2] [SYS_pwritev2] (fd, parts, count, at, flags) -> isize: moves(Write, fd);
            [send __send] [] (fd, data, size, flags) -> isize: moves(Write, fd);
            [sendto] [SYS_sendto] (fd, data, size, flags, peer, length) -> isize: moves(Write, fd);
            [sendmsg] [SYS_sendmsg] (fd, message, flags) -> isize: moves(Write, fd);
            [sendmmsg] [SYS_sendmmsg] (fd, list, count, flags) -> i32: moves_messages(Write, fd, list, flags);
            [eventfd_write] [] (fd, value) -> i32: moves_event(Write, fd);

            [sendfile sendfile64] [SYS_sendfile] (to, from, at, size) -> isize: copies(from, to);
            [splice] [SYS_splice] (from, from_at, to, to_at, size, flags) -> isize: copies(from, to);
            [tee] [SYS_tee] (from, to, size, flags) -> isize: copies(from, to);
            [vmsplice] [SYS_vmsplice] (fd, parts, count, flags) -> isize: moves_either_way(fd);
            [copy_file_range] [SYS_copy_file_range] (from, from_at, to, to_at, size, flags) -> isize: copies(from, to);

            [aio_read aio_read64 aio_write aio_write64] [] (request) -> i32: submits();
            [lio_listio lio_listio64] [] (mode, list, count, notice) -> i32: submits();
            [] [SYS_io_submit SYS_io_uring_setup] () -> isize: submits();

            [open open64 __open __open64] [] (path, flags, mode) -> i32: opens();
            [__open_2 __open64_2] [] (path, flags) -> i32: opens();
            [openat openat64] [SYS_openat SYS_openat2] (directory, path, flags, mode) -> i32: opens();
            [__openat_2 __openat64_2] [] (directory, path, flags) -> i32: opens();
            [creat creat64] [] (path, mode) -> i32: opens();
            [dup] [SYS_dup] (fd) -> i32: opens();
            [socket] [SYS_socket] (domain, kind, protocol) -> i32: opens();
            [accept] [SYS_accept] (fd, peer, length) -> i32: accepts();
            [accept4] [SYS_accept4] (fd, peer, length, flags) -> i32: accepts();
            [pipe] [] (pair) -> i32: opens_pair(pair);
            [pipe2] [SYS_pipe2] (pair, flags) -> i32: opens_pair(pair);
            [socketpair] [SYS_socketpair] (domain, kind, protocol, pair) -> i32: opens_pair(pair);
            [fcntl fcntl64] [SYS_fcntl] (fd, command, argument) -> i32: controls(command);
            [fopen fopen64] [] (path, mode) -> isize: opens_stream();
            [opendir] [] (path) -> isize: opens_stream();

            [dup2 __dup2] [SYS_dup2] (old, new) -> i32: replaces(new);
            [dup3] [SYS_dup3] (old, new, flags) -> i32: replaces(new);
            [close __close mq_close] [SYS_close] (fd) -> i32: closes(fd, fd);
            [close_range] [SYS_close_range] (first, last, flags) -> i32: closes(first, last);
            [closefrom] [] (first) -> (): closes((first as i32).max(0) as usize, usize::MAX);
            [login_tty] [] (fd) -> i32: closes(0, usize::MAX);
            [closedir] [] (directory) -> i32: closes_handle(directory, libc::dirfd);
            [freopen freopen64] [] (path, mode, stream) -> isize: closes_handle(stream, libc::fileno);
        }
        $crate::export_dprintf!($observer);
        $crate::export_pthread_cancel!();
    };
}

/// The system call numbers that the `libc` crate lacks on some architecture.
#[doc(hidden)]
#[macro_export]
macro_rules! syscall_number {
    (SYS_dup2) => {
        if cfg!(target_arch = "x86_64") { Some(33) } else { None }
    };
    (SYS_sendfile) => {
        Some(if cfg!(target_arch = "x86_64") { 40 } else { 71 })
    };
    ($name:ident) => {
        Some(libc::$name)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! define_wrappers {
    ($observer:ty; $([$($name:ident)*] [$($number:ident)*] $arguments:tt -> $result:ty: $effect:ident $inputs:tt;)*) => {
        $($($crate::define_wrappers!(@export $observer, $name, $arguments, $result, $effect $inputs);)*)*

        /// Runs `call`, which makes system call `number`, with that call's effect.
        ///
        /// # Safety
        /// `arguments` must be those that `call` passes.
        #[allow(unused_variables, unused_unsafe)]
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
    (@export $observer:ty, $name:ident, ($($argument:ident),*), $result:ty, moves_plainly($direction:ident, $fd:ident, $number:ident)) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $crate::Word),*) -> isize {
            // SAFETY: the function, and the system call that is all it makes, get the program's
            // own arguments.
            $crate::effect::moves::<$observer, _>($crate::Direction::$direction, $fd, || unsafe {
                if $crate::shortcut::is_open() {
                    $crate::shortcut::call(libc::$number, [$($argument),*])
                } else {
                    $crate::next!($name: fn($($argument: $crate::Word),*) -> isize)($($argument),*)
                }
            })
        }
    };
    (@export $observer:ty, $name:ident, ($($argument:ident),*), $result:ty, $effect:ident $inputs:tt) => {
        #[unsafe(no_mangle)]
        #[allow(clippy::unused_unit)]
        unsafe extern "C" fn $name($($argument: $crate::Word),*) -> $result {
            // SAFETY: the real function gets the program's own arguments, which the row describes.
            unsafe {
                let real = $crate::next!($name: fn($($argument: $crate::Word),*) -> $result);
                $crate::define_wrappers!(@apply $observer, $effect $inputs, || real($($argument),*))
            }
        }
    };
    (@bind ($($argument:ident),*) = $all:ident) => {
        let [$($argument,)* ..] = $all;
    };
    (@apply $observer:ty, moves_plainly($direction:ident, $fd:ident, $number:ident), $call:expr) => {
        $crate::define_wrappers!(@apply $observer, moves($direction, $fd), $call)
    };
    (@apply $observer:ty, closes_handle($($input:expr),*), $call:expr) => {
        $crate::effect::closes_handle::<$observer, _, _>($($input,)* $call)
    };
    (@apply $observer:ty, $effect:ident($($input:expr),*), $call:expr) => {{
        #[allow(unused_imports)]
        use $crate::Direction::{Read, Write};
        $crate::effect::$effect::<$observer, _>($($input,)* $call)
    }};
}
