//! Standing in for the program: its signals come to the front, and its parent watches the front.

use super::witness::{GRACE, Witness};
use crate::message::Message;
use crate::os::descriptors::wait_readable;
use crate::os::process::{self, Change};
use crate::os::signals::{self, Inbox, Received};
use rustix::process::{Pid, getpgid, getpgrp};
use std::os::fd::AsFd;
use std::time::Instant;

/// Passes signals on until the program is a zombie.
pub fn until_end(
    program: u32,
    collector: u32,
    inbox: &Inbox,
    witness: &Witness,
    mut tell: impl FnMut(Message),
) {
    loop {
        match process::next_change(program) {
            Some(Change::Ended) => return,
            Some(Change::Stopped(signal)) => {
                // The shell takes the terminal back only when its own child stops.
                tell(Message::Stopped);
                signals::suffer(signal);
            }
            None => drop(wait_readable(&[Some(inbox.as_fd())], None)),
        }
        let deadline = Instant::now() + GRACE;
        for signal in inbox.take() {
            if signal.asks_to_end() {
                tell(Message::Warned);
            }
            if is_for_program(&signal, collector)
                && !(witness.saw(&signal, deadline) && shares_group(program))
            {
                signal.forward(program);
            }
        }
    }
}

fn is_for_program(signal: &Received, collector: u32) -> bool {
    let is_about_our_child = signal.number == libc::SIGCHLD && signal.is_from_kernel();
    !is_about_our_child && signal.sender != collector && signal.sender != std::process::id()
}

fn shares_group(program: u32) -> bool {
    getpgid(Pid::from_raw(program as i32)).is_ok_and(|group| group == getpgrp())
}
