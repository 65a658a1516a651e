//! Counting MPI calls.
//!
//! A call may pass through a Fortran binding and other tools on its way to the library, and each
//! of those makes calls of its own. So the return address says whose call it is. One of the
//! program's that has not reached the library yet is [`Pending`], and the first call of the same
//! function that does reach it stands for it. That is where its arguments are read, always as C's.

mod account;
mod call;
mod collectives;
mod completion;
mod files;
mod hooks;
mod install;
mod library;
mod life;
mod messages;
mod peers;
mod registry;
mod requests;
mod stubs;
mod windows;

pub use account::Account;
pub use install::{notice_object, start};

use crate::{arena, clock};
use account::{Origin, Pending, SiteKey};
use call::Call;
use core::sync::atomic::Ordering::Relaxed;
use hooks::{Hook, Hooks, Layer};
use library::Library;
use nonius_mpi::{Effect, Function};
use peers::Group;
use requests::Work;
use stubs::{Exit, Frame};

/// A Fortran routine also takes a place for its error, and the lengths of up to two strings.
const FORTRAN_EXTRAS: usize = 3;

/// Where every stub leads.
extern "C" fn enter(frame: Frame, stub: usize) -> Exit {
    let known = Hooks::get().and_then(|hooks| Some((hooks, hooks.by_stub.get(stub)?.get())));
    let Some((hooks, hook)) = known else { return Exit::with(0) };
    let (Some(function), Some(library)) = (hook.function, hooks.library.get()) else {
        return Exit::to(hook.next);
    };
    if function.effect.frees() && hook.layer == Layer::Library {
        forget_handle(library, function, frame);
    }
    let Some(mut call) = as_programs_call(hooks, &hook, (function, library), frame, stub) else {
        return Exit::to(hook.next);
    };
    match hook.layer {
        Layer::Library => call.make(),
        Layer::Fortran => call.make_in_fortran(),
        // A jump leaves the tool the stack that it would have without us.
        Layer::Tool => {
            call.account().pending.set(Some(Pending { site: call.site, function, start: 0 }));
            return Exit::to(hook.next);
        }
    }
    Exit::with(call.result)
}

/// `None` for a call that is not to be counted here.
#[inline(always)]
fn as_programs_call(
    hooks: &Hooks,
    hook: &Hook,
    (function, library): (&'static Function, &'static Library),
    frame: Frame,
    stub: usize,
) -> Option<Call> {
    let thread = crate::files::measured_thread()?;
    let account = &thread.mpi;
    let (mut site, mut start) = (account.site(SiteKey::new(frame.return_address(), stub))?, 0);
    let (origin, mut calls) = (site.origin.get(), 1);
    let is_passed_on = matches!(origin, Origin::Inner | Origin::Tool);
    let completes = |function: &Function| function.group == nonius_mpi::Group::Completion;
    match account.pending.get() {
        Some(pending) if is_passed_on && pending.function.is_served_by(function) => {
            (hook.layer == Layer::Library).then(|| account.pending.set(None))?;
            (site, start) = (pending.site, pending.start);
        }
        // A tool may wait for the program's requests in another way than it was asked to.
        Some(pending) if is_passed_on && completes(pending.function) && completes(function) => {
            (hook.layer == Layer::Library).then_some(())?;
            (site, start, calls) = (pending.site, pending.start, 0);
        }
        // A tool has ended with a jump, or has answered by itself.
        Some(pending) if !is_passed_on && pending.start == 0 => {
            account.pending.set(None);
            if hook.layer != Layer::Library || !pending.function.is_served_by(function) {
                call::count_untimed(thread, pending.site, pending.function);
            }
        }
        _ if origin == Origin::Inner => return None,
        _ => {}
    }
    // A binding that is never served takes the time itself.
    let is_nested = call::is_nested(thread, frame) || calls == 0 && start != 0;
    if origin == Origin::Unproven && !account.prove(site, hooks, is_nested) {
        return None;
    }
    let next = hook.next;
    Some(Call {
        frame,
        next,
        function,
        library,
        thread,
        site,
        start,
        is_nested,
        calls,
        ticks: 0,
        result: 0,
    })
}

/// Whoever frees a handle, the next object to get it must not pass for this one.
#[inline(never)]
fn forget_handle(library: &Library, function: &Function, frame: Frame) {
    let (state, place) = (&library.state, frame.argument(0).get());
    // SAFETY: the library would read the handle too.
    let handle = || unsafe { library.handle_at(place, 0) };
    match function.effect {
        Effect::FreeCommunicator if place != 0 => {
            state.groups.forget(Group::communicator(handle()))
        }
        Effect::FreeWindow if place != 0 => state.groups.forget(Group::window(handle())),
        _ => _ = state.freed_datatypes.fetch_add(1, Relaxed),
    }
}

impl Call {
    #[inline(always)]
    fn make(&mut self) {
        use Effect::*;
        match self.function.effect {
            None | Clock | FreeCommunicator | FreeWindow | FreeDatatype => _ = self.run(),
            Init => self.initialise(false),
            InitSession => self.initialise(true),
            Finalize => self.finalise(false),
            FinalizeSession => self.finalise(true),
            Send => self.send(),
            Receive => self.receive(),
            SendReceive => self.exchange(false),
            Replace => self.exchange(true),
            SendPartitions => self.prepare_partitions(Work::Send),
            ReceivePartitions => self.prepare_partitions(Work::ReceiveInFull),
            Probe => self.probe(false),
            MatchProbe => self.probe(true),
            ReceiveMatched => self.receive_matched(),
            Start => self.start(1),
            StartAll => self.start(self.int(0)),
            Complete => self.complete_one(self.handle_behind(0)),
            Peek => self.complete_one(Some(self.handle(0))),
            CompleteAll | CompleteAny | CompleteSome => self.complete_list(),
            FreeRequest => self.free_request(),
            Collective(collective) => self.collective(collective),
            Put | Get | GetAccumulate | FetchAndOperate | CompareAndSwap => self.access_window(),
            Read => self.read_file(Some(2)),
            ReadAt => self.read_file(Some(3)),
            EndRead => self.read_file(Option::None),
            Write => self.write_file(2),
            WriteAt => self.write_file(3),
            MakeCommunicator => self.make_group(Group::communicator),
            MakeWindow => self.make_group(Group::window),
        }
    }

    /// A binding may answer by itself, as for attributes or an empty list of requests.
    #[inline(never)]
    fn make_in_fortran(&mut self) {
        let (pending, start) = (&self.account().pending, clock::now());
        let earlier =
            pending.replace(Some(Pending { site: self.site, function: self.function, start }));
        self.forward(usize::from(self.function.arguments) + FORTRAN_EXTRAS);
        if pending.replace(earlier).is_some() {
            self.ticks = if self.is_nested { 0 } else { clock::now().saturating_sub(start) };
            self.count_call();
        }
    }
}

#[cold]
fn note_lost() {
    arena::header().inspect(|header| _ = header.lost_mpi.fetch_add(1, Relaxed));
}
