//! Wrappers for a library that is linked or opened, and whose observer is mostly switched off.
//!
//! [`define_hooks!`](crate::define_hooks) gives each call a [`Hook`]. Calls reach it in one of two
//! ways, and never in both. The final library may [export](crate::export_hooks) the commonest,
//! which works where the loader searches it before the C library, and in a static link. For all
//! others, [`install`] redirects the loader's bindings.

pub mod direct;
mod redirect;
pub mod streams;
pub mod tables;

use crate::image::Image;
use crate::symbols::{self, Object};
use crate::{Observer, Stream};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// An observer that can be switched off.
pub trait Switched: Observer {
    /// While this is false, calls go straight on.
    fn is_on() -> bool;
    /// If it is on, whether it may work just now. The wrappers of [`define_hooks!`](crate::define_hooks)
    /// do not ask.
    fn is_allowed() -> bool;
    /// A stream is about to write its buffer while it is false.
    fn note_unseen_flush(stream: Stream);
}

/// All hooks, row by row.
pub type Hooks = &'static [&'static [&'static Hook]];

/// The wrapper of one name.
pub struct Hook {
    name: &'static str,
    wrapper: *const (),
    /// Where the calls go on to. It is set before the first of them arrives.
    next: AtomicUsize,
}

// SAFETY: the pointer is to code.
unsafe impl Sync for Hook {}

/// Why the calls of this process cannot be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blind {
    /// The program is static, and does not have our definitions.
    Static,
    /// This code was loaded by `dlmopen`, beside another copy of the C library.
    Namespace,
    /// The program itself defines this function, and its own calls to it need no loader.
    Defined(&'static str),
    /// `mprotect` failed with this `errno`.
    Protected(i32),
    /// The C library's stream tables are not as expected.
    Streams,
}

impl Hook {
    #[doc(hidden)]
    pub const fn new(name: &'static str, wrapper: *const ()) -> Self {
        Self { name, wrapper, next: AtomicUsize::new(0) }
    }

    /// 0 until it is known.
    #[doc(hidden)]
    #[inline(always)]
    pub fn next(&self) -> usize {
        self.next.load(Acquire)
    }

    /// Finds where an exported call goes on to: `direct`, if there is no other definition.
    #[doc(hidden)]
    pub fn resolve(&self, direct: *const ()) {
        let found = || {
            let own = searched().position(is_own).map_or(0, |position| position + 1);
            searched().skip(own).find_map(|object| object.symbol(self.name.as_bytes()))
        };
        let is_linked_to_it = !is_static() && symbols::own_object().is_some();
        let next = is_linked_to_it.then(found).flatten().unwrap_or(direct as usize);
        let _ = self.next.compare_exchange(0, next, Release, Relaxed);
    }

    /// The object to whose definition the loader binds calls, unless they pass through our export.
    fn definer(&self) -> Result<Option<&'static Object>, Blind> {
        let mut definers =
            searched().enumerate().filter(|(_, it)| it.symbol(self.name.as_bytes()).is_some());
        let Some((position, first)) = definers.next() else { return Ok(None) };
        match is_own(first) || definers.any(|(_, object)| is_own(object)) {
            true => Ok(None),
            false if position == 0 => Err(Blind::Defined(self.name)),
            false => Ok(Some(first)),
        }
    }
}

/// The objects up to the C library. They were loaded at start-up, and never change.
fn searched() -> impl Iterator<Item = &'static Object> {
    let mut is_past = false;
    symbols::all_objects()
        .take_while(move |it| !core::mem::replace(&mut is_past, it.is_c_library()))
}

fn is_own(object: &Object) -> bool {
    object.base() == Image::own().base
}

fn is_static() -> bool {
    Image::own().holds(libc::gnu_get_libc_version as *const () as usize)
}

/// Whether a static program's `read` is ours.
fn has_exports(hooks: Hooks) -> bool {
    let errno = crate::errno();
    // SAFETY: there is no such descriptor.
    unsafe { libc::read(-1, core::ptr::null_mut(), 0) };
    crate::set_errno(errno);
    hooks.iter().copied().flatten().any(|hook| hook.name == "read" && hook.next() != 0)
}

/// Whether [`install`] should work. It changes nothing.
pub fn check(hooks: Hooks) -> Result<(), Blind> {
    if is_static() {
        return has_exports(hooks).then_some(()).ok_or(Blind::Static);
    }
    symbols::own_object().ok_or(Blind::Namespace)?;
    hooks.iter().copied().flatten().try_for_each(|hook| hook.definer().map(drop))
}

/// Has every call reach its hook from now on, whatever is loaded later.
///
/// # Safety
/// It may be called only once, and the library that holds the hooks must never be unloaded.
pub unsafe fn install<O: Switched>(hooks: Hooks) -> Result<(), Blind> {
    check(hooks)?;
    // SAFETY: the caller's promise.
    unsafe {
        if !is_static() {
            redirect::calls(hooks.iter().copied().flatten().copied(), redirect::wait_for_loader)?;
        }
        streams::chain_linked::<O>().ok_or(Blind::Streams)
    }
}

/// Has calls of other functions reach `hooks`, in a dynamic program that has not started.
///
/// # Safety
/// As for [`install`], and no other thread may run.
pub unsafe fn install_at_start(hooks: &'static [&'static Hook]) -> Result<(), Blind> {
    hooks.iter().try_for_each(|hook| hook.definer().map(drop))?;
    // SAFETY: the caller's promise.
    unsafe { redirect::calls(hooks.iter().copied(), || {}) }
}

/// Defines `HOOKS`, with a module for each call that moves data, opens, closes, seeks or waits.
#[macro_export]
macro_rules! define_hooks {
    ($observer:ty) => {
        $crate::with_io_calls!(define_hook_rows, $observer);
        $crate::with_io_calls!(define_syscall_wrapper, $observer);
        $crate::define_hook_rows!(@hook $observer, syscall, (number, a, b, c, d, e, f), isize, any(number, [a, b, c, d, e, f]));

        static VARIADIC: [$crate::hooks::Hook; 2] = {
            use $crate::{Word, cancellable, hooks::Hook};

            cancellable! {
                fn plain(fd: Word, format: Word, _: Word, rest: Word) -> isize {
                    // SAFETY: the stub passes the program's own arguments.
                    unsafe { vdprintf::enter(fd, format, rest, 0, 0, 0) }
                }
            }
            cancellable! {
                fn checked(fd: Word, level: Word, format: Word, rest: Word) -> isize {
                    // SAFETY: the stub passes the program's own arguments.
                    unsafe { __vdprintf_chk::enter(fd, level, format, rest, 0, 0) }
                }
            }
            $crate::define_variadic!(dprintf, 2, plain);
            $crate::define_variadic!(checked_dprintf, 3, checked);
            [
                Hook::new("dprintf", dprintf as *const ()),
                Hook::new("__dprintf_chk", checked_dprintf as *const ()),
            ]
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! define_hook_rows {
    ($observer:ty; $([$($name:ident)*] [$($number:ident)*] $arguments:tt -> $result:ty: $effect:ident $inputs:tt;)*) => {
        $($crate::if_hooked! { $effect {
            $($crate::define_hook_rows!(@hook $observer, $name, $arguments, $result, $effect $inputs);)*
        } {} })*

        /// For [`install`]($crate::hooks::install). `dprintf` relies on `vdprintf`, and so follows it.
        pub static HOOKS: $crate::hooks::Hooks = &[
            $($crate::if_hooked!($effect { &[$(&$name::HOOK),*] } { &[] }),)*
            &[&VARIADIC[0], &VARIADIC[1], &syscall::HOOK],
        ];
    };
    (@hook $observer:ty, $name:ident, $($row:tt)*) => {
        $crate::with_words!($name, define_hook_rows, $observer, $name, $($row)*);
    };
    (@words [$($word:ident)*] $observer:ty, $name:ident, $arguments:tt, $result:ty, $effect:ident $inputs:tt) => {
        #[allow(missing_docs, unused_variables, clippy::missing_safety_doc, clippy::unused_unit)]
        pub mod $name {
            use super::*;
            use $crate::hooks::{Hook, Switched};
            use $crate::{Outcome, Word, cancellable};

            type Next<R> = cancellable!(fn($($word: Word),*) -> R);

            pub static HOOK: Hook = Hook::new(stringify!($name), enter as *const ());

            cancellable! {
                #[inline(always)]
                pub fn enter($($word: Word),*) -> isize {
                    // SAFETY: the next function is known by now, and gets the program's arguments.
                    unsafe {
                        match <$observer>::is_on() {
                            true => observed($($word),*),
                            false => core::mem::transmute::<usize, Next<isize>>(HOOK.next())($($word),*),
                        }
                    }
                }
            }

            cancellable! {
                #[inline(never)]
                fn observed($($word: Word),*) -> isize {
                    let all = [$($word),*];
                    $crate::define_wrappers!(@bind $arguments = all);
                    // SAFETY: as above, and the row describes the arguments.
                    unsafe {
                        let next = core::mem::transmute::<usize, Next<$result>>(HOOK.next());
                        let call = || next($($word),*);
                        $crate::define_wrappers!(@apply $observer, $effect $inputs, call).signed() as isize
                    }
                }
            }
        }
    };
}

/// Expands to its first block if calls with that effect have hooks, and else to its second.
#[doc(hidden)]
#[macro_export]
macro_rules! if_hooked {
    (accepts $hooked:tt {$($left:tt)*}) => { $($left)* };
    (connects $hooked:tt {$($left:tt)*}) => { $($left)* };
    (controls $hooked:tt {$($left:tt)*}) => { $($left)* };
    (creates $hooked:tt {$($left:tt)*}) => { $($left)* };
    (creates_pair $hooked:tt {$($left:tt)*}) => { $($left)* };
    (examines $hooked:tt {$($left:tt)*}) => { $($left)* };
    (maps $hooked:tt {$($left:tt)*}) => { $($left)* };
    (names $hooked:tt {$($left:tt)*}) => { $($left)* };
    (removes $hooked:tt {$($left:tt)*}) => { $($left)* };
    (submits $hooked:tt {$($left:tt)*}) => { $($left)* };
    (uses $hooked:tt {$($left:tt)*}) => { $($left)* };
    (watches $hooked:tt {$($left:tt)*}) => { $($left)* };
    ($effect:ident {$($hooked:tt)*} $left:tt) => { $($hooked)* };
}

/// Names what a hook passes on: the registers for arguments, whether or not the function uses them.
/// One on the stack would prevent the tail call, so only those that have it take it.
#[doc(hidden)]
#[macro_export]
macro_rules! with_words {
    (syscall, $($rest:tt)*) => { $crate::with_words!(__recvfrom_chk, $($rest)*); };
    (__recvfrom_chk, $to:ident, $($rest:tt)*) => { $crate::$to!(@words [a b c d e f g] $($rest)*); };
    ($name:ident, $to:ident, $($rest:tt)*) => { $crate::$to!(@words [a b c d e f] $($rest)*); };
}

/// Exports those of the hooks in the module `$hooks` that have a [`direct`] form.
#[macro_export]
macro_rules! export_hooks {
    ($hooks:ident) => {
        $crate::export_hooks! { $hooks;
            read, __read_chk, pread pread64, __pread_chk __pread64_chk, readv, preadv preadv64,
            preadv2 preadv64v2, eventfd_read, recv, __recv_chk, recvfrom, __recvfrom_chk, recvmsg,
            recvmmsg, write, pwrite pwrite64, writev, pwritev pwritev64, pwritev2 pwritev64v2,
            eventfd_write, send, sendto, sendmsg, sendmmsg, sendfile sendfile64, copy_file_range,
            splice, tee, vmsplice, fread, __fread_chk, fwrite, fseek fseeko fseeko64,
            fsetpos fsetpos64, rewind, open open64, __open_2 __open64_2, openat openat64,
            __openat_2 __openat64_2, creat creat64, mkstemp mkstemp64, mkostemp mkostemp64,
            mkstemps mkstemps64, fopen fopen64, dup2, dup3, close, close_range, lseek lseek64,
            select, pselect, poll, __poll_chk, ppoll, __ppoll_chk, epoll_wait, epoll_pwait,
            epoll_pwait2,
        }
    };
    ($hooks:ident; $($name:ident $($alias:ident)*,)*) => {
        $($crate::export_hooks!(@one $hooks, $name, $name);
        $($crate::export_hooks!(@one $hooks, $alias, $name);)*)*
    };
    (@one $hooks:ident, $name:ident, $direct:ident) => {
        $crate::with_words!($name, export_hooks, $hooks, $name, $direct);
    };
    (@words [$($word:ident)*] $hooks:ident, $name:ident, $direct:ident) => {
        const _: () = {
            use $crate::{Word, cancellable};
            use $hooks::$name::{HOOK, enter};

            cancellable! {
                #[unsafe(no_mangle)]
                fn $name($($word: Word),*) -> isize {
                    // SAFETY: the program's own arguments.
                    unsafe { if HOOK.next() == 0 { first($($word),*) } else { enter($($word),*) } }
                }
            }
            cancellable! {
                #[cold]
                #[inline(never)]
                fn first($($word: Word),*) -> isize {
                    HOOK.resolve($crate::hooks::direct::$direct as *const ());
                    // SAFETY: the program's own arguments.
                    unsafe { enter($($word),*) }
                }
            }
        };
    };
}
