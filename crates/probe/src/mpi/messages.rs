//! Point-to-point calls.

use super::call::Call;
use super::library::Status;
use super::peers::Group;
use super::recording::{Envelope, Transfer};
use super::requests::{Request, Work};
use core::mem::MaybeUninit;
use nonius_mpi::Mode;
use nonius_wire::mpi::{Interface, NOBODY};
use nonius_wire::spool::Role;

impl Call {
    #[inline(always)]
    fn communicator(&self, index: usize) -> Group {
        Group::communicator(self.handle(index))
    }

    #[inline(always)]
    fn is_null(&self, rank: i32) -> bool {
        rank == self.library.abi.proc_null
    }

    #[inline(always)]
    pub fn send(&mut self) {
        let (group, rank) = (self.communicator(5), self.int(3));
        let peer = self.peer(group, rank);
        if self.run_with(peer) && !self.is_null(rank) {
            let (peer, bytes) = (self.accepted_peer(group, rank, peer), self.bytes(1));
            let (envelope, ticks) = (self.envelope(group, self.int(4)), self.ticks);
            if self.form.mode != Mode::Persistent {
                self.count_transfer(Transfer { role: Role::Send, peer, envelope, bytes, ticks });
            }
            if self.form.mode != Mode::Blocking {
                self.track(Request { bytes, ..self.request(Work::Send, peer, envelope) });
            }
        }
    }

    #[inline(always)]
    pub fn receive(&mut self) {
        let (group, mut room) = (self.communicator(5), MaybeUninit::uninit());
        let (peer, status) = (self.peer(group, self.int(3)), self.status(&mut room));
        if self.run_with(peer) {
            self.count_arrival(
                status,
                #[inline(always)]
                |source| self.origin(group, source, peer),
            );
        }
    }

    #[inline(always)]
    pub fn post_receive(&mut self) {
        let (group, rank) = (self.communicator(5), self.int(3));
        let peer = self.peer(group, rank);
        if self.run_with(peer) {
            self.track_receive(group, rank, self.int(4), peer);
        }
    }

    /// `MPI_Sendrecv`, or the form with one buffer.
    #[inline(always)]
    pub fn exchange(&mut self, replaces: bool) {
        let (from, group) = if replaces { (5, 7) } else { (8, 10) };
        let (group, destination, source) = (self.communicator(group), self.int(3), self.int(from));
        let (receiver, sender) = (self.peer(group, destination), self.peer(group, source));
        let (mut room, only_sends) = (MaybeUninit::uninit(), self.is_null(source));
        let status = (self.form.mode == Mode::Blocking).then(|| self.status(&mut room));
        if !self.run_with(if only_sends { receiver } else { sender }) {
            return;
        }
        if !self.is_null(destination) {
            let (peer, bytes) = (self.accepted_peer(group, destination, receiver), self.bytes(1));
            let envelope = self.envelope(group, self.int(4));
            let ticks = if only_sends { self.ticks } else { 0 };
            self.count_transfer(Transfer { role: Role::Send, peer, envelope, bytes, ticks });
        }
        match status {
            Some(status) => self.count_arrival(
                status,
                #[inline(always)]
                |rank| self.origin(group, rank, sender),
            ),
            // MPICH leaves the status of such a request as an earlier one had it.
            None if self.library.interface != Interface::OpenMpi && !only_sends => {
                let peer = self.accepted_peer(group, source, sender);
                let bytes = self.bytes(if replaces { 1 } else { 6 });
                let envelope = self.envelope(group, self.int(from + 1));
                self.track(Request { bytes, ..self.request(Work::ReceiveInFull, peer, envelope) });
            }
            None => self.track_receive(group, source, self.int(from + 1), sender),
        }
    }

    /// The two calls that make a request for a partitioned message.
    pub fn prepare_partitions(&mut self, work: Work) {
        let (group, rank) = (self.communicator(6), self.int(4));
        if self.run() && !self.is_null(rank) {
            let count = (self.int(1) as u64).wrapping_mul(self.word(2) as u64);
            let (peer, bytes) =
                (self.accepted_peer(group, rank, NOBODY), self.bytes_of(count, self.handle(3)));
            let envelope = self.envelope(group, self.int(5));
            self.track(Request { bytes, ..self.request(work, peer, envelope) });
        }
    }

    /// A probe that waits, or one that `matches` a message for a later receive.
    pub fn probe(&mut self, matches: bool) {
        let group = self.communicator(2);
        let (peer, mut room) = (self.peer(group, self.int(0)), MaybeUninit::uninit());
        let status = self.status(&mut room);
        if !self.run_seldom(peer) || self.form.mode == Mode::Immediate && self.int_behind(3, 0) == 0
        {
            return;
        }
        // SAFETY: the library has filled it in.
        let (source, tag) = unsafe { (self.library.source(status), self.library.tag(status)) };
        if !self.is_null(source) {
            let peer = self.accepted_peer(group, source, peer);
            let (envelope, ticks) = (self.envelope(group, tag), self.ticks);
            self.count_transfer(Transfer { role: Role::Probe, peer, envelope, bytes: 0, ticks });
            if let Some(message) = matches.then(|| self.handle_behind(self.last() - 1)).flatten() {
                self.library.state.messages.enter(message, self.end(), (peer, envelope));
            }
        }
    }

    pub fn receive_matched(&mut self) {
        let entry = self.handle_behind(3).and_then(|it| self.library.state.messages.find(it));
        let Some((peer, envelope)) = entry.map(|entry| entry.remove()) else {
            self.run();
            return;
        };
        if self.form.mode == Mode::Blocking {
            let mut room = MaybeUninit::uninit();
            let status = self.status(&mut room);
            if self.run_seldom(peer) {
                self.count_arrival(status, |_| (peer, envelope));
            }
        } else if self.run_seldom(peer) {
            self.track(self.request(Work::Receive, peer, envelope));
        }
    }

    /// The world's rank for an accepted `rank`, given what was known `before`, and an envelope
    /// that lacks its tag.
    #[inline(always)]
    fn origin(&self, group: Group, rank: i32, before: u32) -> (u32, Envelope) {
        (self.accepted_peer(group, rank, before), self.envelope(group, 0))
    }

    /// `origin` gives the same for the status's rank.
    #[inline(always)]
    fn count_arrival(&self, status: Status, origin: impl FnOnce(i32) -> (u32, Envelope)) {
        // SAFETY: the library has filled it in.
        let (source, bytes) =
            unsafe { (self.library.source(status), self.library.arrived(status)) };
        if let Some(bytes) = bytes.filter(|_| !self.is_null(source)) {
            let ((peer, mut envelope), ticks) = (origin(source), self.ticks);
            // SAFETY: likewise.
            envelope.tag = unsafe { self.library.tag(status) };
            self.count_transfer(Transfer { role: Role::Receive, peer, envelope, bytes, ticks });
        }
    }

    #[inline(always)]
    fn track_receive(&self, group: Group, rank: i32, tag: i32, peer: u32) {
        if !self.is_null(rank) {
            let (peer, envelope) = self.origin(group, rank, peer);
            let request = self.request(Work::Receive, peer, Envelope { tag, ..envelope });
            self.track(Request { communicator: group.handle, ..request });
        }
    }
}
