//! Takes in the counters that threads send, and lends them back.

use crate::os::arena::Arena;
use crate::os::counter_socket::{into_counter, lend_counters, listen_for_counters};
use nonius_perf::Counter;
use nonius_wire::MAX_COUNTERS;
use rustix::io::Errno;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, ReturnFlags, SocketFlags, accept_with,
    recvmsg,
};
use std::collections::HashMap;
use std::io::IoSliceMut;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

/// Anyone on the host can connect, so only this many silent connections are kept.
const MOST_WAITING: usize = 48;

#[derive(Default)]
pub struct Intake {
    listener: Option<OwnedFd>,
    secret: u64,
    pub per_thread: usize,
    /// Connections whose message has not come yet.
    waiting: Vec<OwnedFd>,
    /// By thread serial.
    pub open: HashMap<u64, Vec<Counter>>,
    most_open: usize,
    /// How many threads' counters were turned away.
    pub lost: u64,
}

impl Intake {
    pub fn new(arena: Option<&Arena>, per_thread: usize) -> Self {
        // Without a listener each thread finds nobody to send to, and counts its own loss.
        let listener = arena
            .filter(|_| per_thread > 0)
            .and_then(|arena| listen_for_counters(arena.socket).ok());
        let secret = arena.map_or(0, |arena| arena.secret);
        Self { listener, secret, per_thread, ..Self::default() }
    }

    pub fn limit_descriptors(&mut self, descriptors: u64) {
        self.most_open = descriptors as usize / self.per_thread.max(1);
    }

    /// Where a message may come. A thread that asks for its counters waits for the answer.
    pub fn sockets(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.listener.iter().chain(&self.waiting).map(AsFd::as_fd)
    }

    /// Takes in the counters that threads have sent.
    pub fn receive(&mut self) {
        self.retry_waiting();
        for _ in 0..libc::SOMAXCONN {
            let accepted = self.listener.as_ref().map(|listener| {
                accept_with(listener, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK)
            });
            let Some(Ok(connection)) = accepted else { break };
            self.receive_from(connection);
        }
    }

    fn retry_waiting(&mut self) {
        for connection in std::mem::take(&mut self.waiting) {
            self.receive_from(connection);
        }
    }

    fn receive_from(&mut self, connection: OwnedFd) {
        let mut label = [[0; 8]; 2];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_COUNTERS))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let received = recvmsg(
            &connection,
            &mut [IoSliceMut::new(label.as_flattened_mut())],
            &mut control,
            RecvFlags::CMSG_CLOEXEC,
        );
        if matches!(received, Err(Errno::AGAIN)) {
            if self.waiting.len() == MOST_WAITING {
                self.waiting.remove(0);
            }
            return self.waiting.push(connection);
        }
        let [secret, thread] = label.map(u64::from_ne_bytes);
        if secret != self.secret {
            return;
        }
        let counters: Vec<_> = match control.drain().next() {
            Some(RecvAncillaryMessage::ScmRights(descriptors)) => {
                descriptors.map(into_counter).collect()
            }
            _ => Vec::new(),
        };
        if counters.is_empty() && received.is_ok_and(|it| !it.flags.contains(ReturnFlags::CTRUNC)) {
            // The counters were sent first, but perhaps only after their connection was accepted.
            self.retry_waiting();
            self.open.get(&thread).inspect(|counters| lend_counters(&connection, counters));
        } else if counters.len() == self.per_thread && self.open.len() < self.most_open {
            self.open.insert(thread, counters);
        } else {
            self.lost += 1;
        }
    }
}
