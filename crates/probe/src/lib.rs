//! The library that Nonius preloads into a measured program.
//!
//! It is a guest. It takes no lock on the path of a transfer, never calls the program's allocator,
//! starts no thread, writes no file and leaves `errno` alone. It has no way
//! to panic, which a test checks, and on any trouble it stops measuring and passes calls on.
//!
//! There are two speeds. A call that the thread has made before adds to a tally and nothing else
//! ([`files`]). All other work happens in a [`session::Session`], with signals blocked, so that a
//! handler that calls a wrapper never meets half-made state.

#![no_std]

mod appio;
mod arena;
mod books;
mod clock;
mod counters;
mod environment;
mod events;
mod exports;
mod files;
mod footprint;
mod fork_local;
mod gate;
mod launch;
mod log;
mod memory;
mod mpi;
mod pool;
mod process;
mod regions;
mod session;
mod sites;
mod spawn_directory;
mod sync;
mod thread;
mod tls;
mod usage;
mod workspace;

pub use process::constructor;

/// Defines what only the final shared library may hold.
#[macro_export]
macro_rules! library {
    () => {
        #[used]
        #[unsafe(link_section = ".init_array")]
        static CONSTRUCTOR: unsafe extern "C" fn(i32, *const *const core::ffi::c_char) =
            $crate::constructor;

        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! {
            #[link(name = "c")]
            unsafe extern "C" {
                safe fn abort() -> !;
            }
            abort()
        }
    };
}
