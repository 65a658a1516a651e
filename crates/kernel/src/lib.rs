//! System calls and /proc readers that allocate nothing and leave errno alone.
//!
//! They go straight to the kernel, so they are safe in a signal handler and in the child of
//! `vfork`, are no cancellation points, and never re-enter a wrapper. The probe is built on them,
//! and the collector uses the same readers so that both sides agree.

#![no_std]

pub mod clock;
mod elf;
pub mod executable;
mod file;
pub mod injection;
pub mod peer;
pub mod procfs;
pub mod rusage;
pub mod seccomp;
pub mod shm;
pub mod signals;
pub mod socket;
mod syscall;
mod text;
pub mod unwind;

pub use file::{
    Descriptor, FileStatus, descriptor_limit, file_status, is_anonymous_pipe, is_open,
    is_read_only, may_access, read_link, report_reads_to, working_directory,
};
pub use syscall::{Errno, USED_SYSCALLS, getpid, getppid, gettid, raw_syscall, sleep_ns};
pub use text::TextBuffer;
