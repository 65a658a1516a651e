//! The table of libc I/O calls that Nonius wraps, and their wrappers.

#![no_std]
