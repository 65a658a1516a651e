//! What goes to standard error. No lock is taken, and no wrapper sees the calls.

use super::texts::Texts;
use crate::Overflow;
use nonius_kernel::{TextBuffer, syscall};
use std::fmt;

pub(super) fn print(message: fmt::Arguments) {
    write(format!("nonius: {message}\n").as_bytes());
}

/// Once for the process, however many threads meet the same trouble.
pub(super) fn warn_once(message: &str) {
    static SAID: Texts = Texts::new();
    if SAID.insert(message) {
        print(format_args!("{message}"));
    }
}

/// Safe in a signal handler.
pub(super) fn print_overflow(set: u64, overflow: &Overflow) {
    let mut buffer = [0; 128];
    let line = (TextBuffer::new(&mut buffer).text(b"nonius: overflow in set ").number(set))
        .text(b" at 0x")
        .hexadecimal(overflow.address as u64)
        .text(b", vector 0x")
        .hexadecimal(overflow.events)
        .text(b"\n");
    line.finish().iter().for_each(|line| write(line.to_bytes()));
}

fn write(line: &[u8]) {
    // SAFETY: the kernel only reads the line.
    #[allow(unsafe_code)]
    let _ = unsafe { syscall!(SYS_write, libc::STDERR_FILENO, line.as_ptr(), line.len()) };
}
