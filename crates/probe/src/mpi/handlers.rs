//! What makes and counts a call of each effect.
//!
//! The frequent effects have a handler each, with all that they use inlined and one call of
//! [`Call::run_with`], so that the call's state can stay in registers.

use super::account::Site;
use super::call::{Call, Form, Manner};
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
    (|$call:ident| $body:expr) => {
        handler!(|hook, manner| (Form::of(hook.function), manner), |$call| $body)
    };
    (|$hook:ident, $manner:ident| $shape:expr, |$call:ident| $body:expr) => {{
        #[inline(never)]
        extern "C" fn handle(
            frame: Frame,
            $hook: &'static Hook,
            thread: &'static Thread,
            site: &'static Site,
            $manner: Manner,
        ) -> Exit {
            let (form, manner) = $shape;
            let mut $call = Call::new(frame, $hook, thread, site, manner, form);
            $body;
            $call.record();
            Exit::with($call.result)
        }
        handle
    }};
}

/// For the commonest functions, whose mode and number of arguments it takes as constants. A whole
/// call of a thread with no regions gets code of its own, without events and with them.
macro_rules! usual {
    ($mode:ident, $arguments:literal, $general:ident, |$call:ident| $body:expr) => {{
        const fn form(may_have_events: bool) -> Form {
            let (mode, arguments) = (Mode::$mode, $arguments);
            let (is_large, is_known, may_have_regions) = (false, true, false);
            Form { mode, arguments, is_large, is_known, may_have_regions, may_have_events }
        }
        const RECORDED: Handler = handler!(|hook, _any| (form(true), Manner::WHOLE), |$call| $body);
        extern "C" fn handle(
            frame: Frame,
            hook: &'static Hook,
            thread: &'static Thread,
            site: &'static Site,
            manner: Manner,
        ) -> Exit {
            if manner != Manner::WHOLE || thread.regions.is_used() {
                $general(frame, hook, thread, site, manner)
            } else if thread.events.are_on() {
                RECORDED(frame, hook, thread, site, manner)
            } else {
                let mut $call = Call::new(frame, hook, thread, site, Manner::WHOLE, form(false));
                $body;
                Exit::with($call.result)
            }
        }
        handle
    }};
}

const SEND: Handler = handler!(|call| call.send());
const RECEIVE: Handler = handler!(|call| call.receive());
const POST_RECEIVE: Handler = handler!(|call| call.post_receive());
const EXCHANGE: Handler = handler!(|call| call.exchange(false));
const COMPLETE: Handler = handler!(|call| call.complete_one(call.handle_behind(0)));
const COMPLETE_ALL: Handler = handler!(|call| call.complete_list(Effect::CompleteAll));
const COMPLETE_ANY: Handler = handler!(|call| call.complete_list(Effect::CompleteAny));

/// Whether a call's arguments say nothing that is counted.
pub fn is_plain(function: &Function) -> bool {
    matches!(function.effect, Effect::None | Effect::Clock)
}

pub fn of(function: &Function) -> Handler {
    use Effect::*;
    use Mode::{Blocking, Immediate};
    match (function.effect, function.mode, function.arguments, function.is_large) {
        (Send, Blocking, 6, false) => usual!(Blocking, 6, SEND, |call| call.send()),
        (Send, Immediate, 7, false) => usual!(Immediate, 7, SEND, |call| call.send()),
        (Receive, Blocking, 7, false) => usual!(Blocking, 7, RECEIVE, |call| call.receive()),
        (Receive, Immediate, 7, false) => {
            usual!(Immediate, 7, POST_RECEIVE, |call| call.post_receive())
        }
        (SendReceive, Blocking, 12, false) => {
            usual!(Blocking, 12, EXCHANGE, |call| call.exchange(false))
        }
        (Complete, Blocking, 2, false) => {
            usual!(Blocking, 2, COMPLETE, |call| call.complete_one(call.handle_behind(0)))
        }
        (CompleteAll, Blocking, 3, false) => {
            usual!(Blocking, 3, COMPLETE_ALL, |call| call.complete_list(CompleteAll))
        }
        (Complete, Immediate, 3, false) => {
            usual!(Immediate, 3, COMPLETE, |call| call.complete_one(call.handle_behind(0)))
        }
        (CompleteAny, Immediate, 5, false) => {
            usual!(Immediate, 5, COMPLETE_ANY, |call| call.complete_list(CompleteAny))
        }
        _ => general(function),
    }
}

fn general(function: &Function) -> Handler {
    use Effect::*;
    match (function.effect, function.mode) {
        (None, _) => handler!(|call| call.run_with(NOBODY)),
        (Clock, _) => handler!(|call| call.read_clock()),
        (Send, _) => SEND,
        (Receive, Mode::Blocking) => RECEIVE,
        (Receive, _) => POST_RECEIVE,
        (SendReceive, _) => EXCHANGE,
        (Complete, _) => COMPLETE,
        (CompleteAll, _) => COMPLETE_ALL,
        (CompleteAny, _) => COMPLETE_ANY,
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
