//! The library that Nonius preloads into a measured program.

#![no_std]

/// Defines what only the final shared library may hold.
#[macro_export]
macro_rules! library {
    () => {
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! {
            loop {}
        }
    };
}
