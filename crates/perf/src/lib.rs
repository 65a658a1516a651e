//! The Linux perf_event interface, without allocation.
//!
//! Nothing here takes a lock or needs `std`, so a preloaded library or a signal handler may call
//! it. System calls go straight to the kernel, so none is a cancellation point or passes through
//! the probe.
//!
//! ```no_run
//! use nonius_perf::{Attr, Counter, Domain, Target};
//!
//! let task_clock = Attr::new(Attr::SOFTWARE, 1).domain(Domain::User);
//! let counter = Counter::open(&task_clock, Target::ThisThread)?;
//! println!("{} ns", counter.read()?.value);
//! # Ok::<(), nonius_perf::Errno>(())
//! ```

#![no_std]

mod attr;
mod counter;
mod errno;
mod overflow;
mod page;
mod process;
mod reach;
mod reading;
mod register;

pub use attr::{Access, Attr, Domain};
pub use counter::{Counter, Target};
pub use errno::Errno;
pub use overflow::{Cause, CpuTimer, Interruption, install_handler, overflow_signal};
pub use page::{Page, Reader, View};
pub use process::Process;
pub use reach::reaches_kernel;
pub use reading::Reading;
