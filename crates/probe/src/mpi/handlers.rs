//! What makes and counts a call of each effect.
//!
//! The frequent effects have a handler each, with all that they use inlined and one call of
//! [`Call::run_with`], so that the call's state can stay in registers.

use super::account::Site;
use super::call::{Call, Manner};
use super::hooks::Hook;
use super::peers::Group;
use super::requests::Work;
use super::stubs::{Exit, Frame};
use crate::thread::Thread;
use nonius_mpi::{Effect, Function, Mode};
use nonius_wire::mpi::NOBODY;

pub type Handler =
    extern "C" fn(Frame, &'static Hook, &'static Thread, &'static Site, Manner) -> Exit;

macro_rules! handler {
    (|$call:ident| $body:expr) => {{
        extern "C" fn handle(
            frame: Frame,
            hook: &'static Hook,
            thread: &'static Thread,
            site: &'static Site,
            manner: Manner,
        ) -> Exit {
            let mut $call = Call::new(frame, hook, thread, site, manner);
            $body;
            $call.record();
            Exit::with($call.result)
        }
        handle
    }};
}

/// Whether a call's arguments say nothing that is counted.
pub fn is_plain(function: &Function) -> bool {
    matches!(function.effect, Effect::None | Effect::Clock)
}

pub fn of(function: &Function) -> Handler {
    use Effect::*;
    match (function.effect, function.mode) {
        (None, _) => handler!(|call| call.run_with(NOBODY)),
        (Clock, _) => handler!(|call| call.read_clock()),
        (Send, _) => handler!(|call| call.send()),
        (Receive, Mode::Blocking) => handler!(|call| call.receive()),
        (Receive, _) => handler!(|call| call.post_receive()),
        (SendReceive, _) => handler!(|call| call.exchange(false)),
        (Complete, _) => handler!(|call| call.complete_one(call.handle_behind(0))),
        (CompleteAll, _) => handler!(|call| call.complete_list(CompleteAll)),
        (CompleteAny, _) => handler!(|call| call.complete_list(CompleteAny)),
        (CompleteSome, _) => handler!(|call| call.complete_list(CompleteSome)),
        (Collective(_), _) => handler!(|call| call.collective()),
        (Put | Get | GetAccumulate | FetchAndOperate | CompareAndSwap, _) => {
            handler!(|call| call.access_window())
        }
        _ => handler!(|call| call.make_seldom()),
    }
}

impl Call {
    fn make_seldom(&mut self) {
        use Effect::*;
        match self.function.effect {
            Init => self.initialise(false),
            InitSession => self.initialise(true),
            Finalize => self.finalise(false),
            FinalizeSession => self.finalise(true),
            Replace => self.exchange(true),
            SendPartitions => self.prepare_partitions(Work::Send),
            ReceivePartitions => self.prepare_partitions(Work::ReceiveInFull),
            Probe => self.probe(false),
            MatchProbe => self.probe(true),
            ReceiveMatched => self.receive_matched(),
            Start => self.start(1),
            StartAll => self.start(self.int(0)),
            Peek => self.complete_one(Some(self.handle(0))),
            FreeCommunicator => self.free_communicator(),
            MakeRequest => _ = self.run().then(|| self.hold_place()),
            FreeRequest => self.free_request(),
            Read => self.read_file(Some(2)),
            ReadAt => self.read_file(Some(3)),
            EndRead => self.read_file(Option::None),
            Write => self.write_file(2),
            WriteAt => self.write_file(3),
            MakeCommunicator => self.make_group(Group::communicator),
            MakeWindow => self.make_group(Group::window),
            _ => _ = self.run(),
        }
    }
}
