//! One-sided calls.

use super::call::Call;
use super::peers::Group;
use super::recording::Transfer;
use nonius_mpi::{Effect, Mode};
use nonius_wire::spool::Role;

impl Call {
    #[inline(always)]
    pub fn access_window(&mut self) {
        let effect = self.function.effect;
        let index = self.last().saturating_sub(usize::from(self.function.mode == Mode::Immediate));
        let rank = self.int(match effect {
            Effect::GetAccumulate => 6,
            Effect::CompareAndSwap => 4,
            _ => 3,
        });
        let group = Group::window(self.handle(index));
        let peer = self.peer(group, rank);
        let has_succeeded = self.run_with(peer);
        if has_succeeded && self.function.mode == Mode::Immediate {
            self.copy().hold_place();
        }
        if !has_succeeded || rank == self.library.abi.proc_null {
            return;
        }
        let operates = || self.handle(index.saturating_sub(1)) != self.library.handles.no_op;
        let values = |count, datatype| self.bytes_of(count, self.handle(datatype));
        let (sent, fetched) = match effect {
            Effect::Put => (Some(self.bytes(1)), None),
            Effect::Get => (None, Some(self.bytes(1))),
            Effect::GetAccumulate => (operates().then(|| self.bytes(1)), Some(self.bytes(4))),
            Effect::FetchAndOperate => (operates().then(|| values(1, 2)), Some(values(1, 2))),
            _ => (Some(values(2, 3)), Some(values(1, 3))),
        };
        let peer = self.accepted_peer(group, rank, peer);
        let (envelope, ticks) = (self.envelope(group, 0), self.ticks);
        if let Some(bytes) = sent {
            let ticks = if fetched.is_none() { ticks } else { 0 };
            self.count_transfer(Transfer { role: Role::Put, peer, envelope, bytes, ticks });
        }
        if let Some(bytes) = fetched {
            self.count_transfer(Transfer { role: Role::Get, peer, envelope, bytes, ticks });
        }
    }
}
