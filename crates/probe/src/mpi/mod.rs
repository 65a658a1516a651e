//! Counting MPI calls.
//!
//! A call may pass through a Fortran binding and other tools on its way to the library, and each
//! of those makes calls of its own. So the return address says whose call it is. One of the
//! program's that has not reached the library yet is pending, and the first call of the same
//! function that does reach it stands for it. That is where its arguments are read, always as C's.

mod account;
mod call;
mod collectives;
mod completion;
mod files;
mod frees;
mod handlers;
mod hooks;
mod install;
mod library;
mod life;
mod messages;
mod peers;
mod recording;
mod registry;
mod requests;
mod stubs;
mod windows;

pub use account::Account;
pub use install::{notice_object, start};

use crate::arena;
use crate::thread::Thread;
use account::{Origin, Site, SiteKey};
use call::Manner;
use core::sync::atomic::Ordering::Relaxed;
use hooks::{Hook, Hooks, Layer};
use library::Library;
use nonius_kernel::signals::is_readable;
use nonius_mpi::{Effect, Function};
use peers::Group;
use stubs::{Exit, Frame};

/// Where every stub leads. It takes the usual cases of [`enter_slowly`] by a short way.
extern "C" fn enter(frame: Frame, stub: usize) -> Exit {
    if let Some(thread) = crate::files::known_thread()
        && let account = &thread.mpi
        && let Some(site) = account.recent(SiteKey::new(frame.return_address(), stub))
        && let Some(hook) = site.hook.get()
        && account.open.site.get().is_none()
    {
        match (site.origin.get(), account.pending.get(), hook.layer) {
            (Origin::Program, None, Layer::Library | Layer::Binding) => {
                return (hook.handler)(frame, hook, thread, site, Manner::WHOLE);
            }
            (Origin::Program, None, Layer::Front) => return pass_on(account, site, hook),
            (Origin::Inner, Some(pending), Layer::Library)
                if pending.function().is_some_and(|it| core::ptr::eq(it, hook.function)) =>
            {
                account.pending.set(None);
                return (hook.handler)(frame, hook, thread, pending, Manner::WHOLE);
            }
            _ => {}
        }
    }
    enter_slowly(frame, stub)
}

/// A jump leaves a tool the stack that it would have without us.
#[inline(always)]
fn pass_on(account: &Account, site: &'static Site, hook: &Hook) -> Exit {
    account.pending.set(Some(site));
    Exit::to(hook.next)
}

#[inline(never)]
extern "C" fn enter_slowly(frame: Frame, stub: usize) -> Exit {
    let Some((hooks, hook)) = Hooks::get().and_then(|hooks| Some((hooks, hooks.at(stub)?))) else {
        return Exit::with(0);
    };
    if hook.function.effect.frees() && hook.layer == Layer::Library {
        forget_handle(hook.library, hook.function, frame);
    }
    match as_programs_call(hooks, hook, frame, stub) {
        None => Exit::to(hook.next),
        Some((thread, site, _)) if hook.layer == Layer::Front => pass_on(&thread.mpi, site, hook),
        Some((thread, site, manner)) => (hook.handler)(frame, hook, thread, site, manner),
    }
}

/// `None` for a call that is not to be counted here.
#[inline(always)]
fn as_programs_call(
    hooks: &'static Hooks,
    hook: &Hook,
    frame: Frame,
    stub: usize,
) -> Option<(&'static Thread, &'static Site, Manner)> {
    let thread = crate::files::measured_thread()?;
    let account = &thread.mpi;
    let mut site = account.site(SiteKey::new(frame.return_address(), stub))?;
    let (origin, mut is_part) = (site.origin.get(), false);
    let is_passed_on = matches!(origin, Origin::Inner | Origin::Tool);
    let completes = |function: &Function| function.group == nonius_mpi::Group::Completion;
    match account.pending.get().and_then(|pending| Some((pending, pending.function()?))) {
        Some((pending, asked)) if is_passed_on && asked.is_served_by(hook.function) => {
            (hook.layer == Layer::Library).then(|| account.pending.set(None))?;
            site = pending;
        }
        // A tool may wait for the program's requests in another way than it was asked to.
        Some((pending, asked)) if is_passed_on && completes(asked) && completes(hook.function) => {
            (hook.layer == Layer::Library).then_some(())?;
            (site, is_part) = (pending, true);
        }
        // A tool has ended with a jump, or the call was answered without the library.
        Some((pending, asked)) if !is_passed_on => {
            account.pending.set(None);
            if hook.layer != Layer::Library || !asked.is_served_by(hook.function) {
                call::count_untimed(thread, pending);
            }
        }
        _ if origin == Origin::Inner => return None,
        _ => {}
    }
    let is_nested = is_nested(thread, frame);
    (origin != Origin::Unproven || account.prove(site, hooks, is_nested)).then_some((
        thread,
        site,
        Manner { is_nested, is_part },
    ))
}

/// Whether a call at `frame` comes from inside another. An exception or `longjmp` may have left
/// that one, and then its return address is likely to be gone.
fn is_nested(thread: &Thread, frame: Frame) -> bool {
    let open = &thread.mpi.open;
    let (Some(site), outer) = (open.site.get(), open.frame.get()) else { return false };
    let is_inside = frame.address() < outer.address()
        && is_readable(outer.return_place() as usize)
        && outer.return_address() == open.returns_to.get();
    if !is_inside {
        open.site.set(None);
        call::count_untimed(thread, site);
    }
    is_inside
}

/// Whoever frees a handle, the next object to get it must not pass for this one.
fn forget_handle(library: &'static Library, function: &Function, frame: Frame) {
    let (state, place) = (&library.state, frame.argument(0).get());
    // SAFETY: the library would read the handle too.
    let Some(handle) = (place != 0).then(|| unsafe { library.handle_at(place, 0) }) else { return };
    match function.effect {
        Effect::FreeCommunicator => state.groups.forget(Group::communicator(handle)),
        Effect::FreeWindow => state.groups.forget(Group::window(handle)),
        _ => {}
    }
    state.frees.note(handle);
}

#[cold]
fn note_lost() {
    arena::header().inspect(|header| _ = header.lost_mpi.fetch_add(1, Relaxed));
}

#[cold]
fn note_unsized() {
    arena::header().inspect(|header| _ = header.unsized_mpi.fetch_add(1, Relaxed));
}
