//! Carrying the probe into the next program, whatever environment it is given.

use crate::environment::{self, List, Strings};
use crate::process::Origin;
use crate::session::Session;
use crate::spawn_directory::{self, Directory};
use crate::thread::{State, Thread};
use crate::workspace::Workspace;
use crate::{arena, books, gate, usage};
use core::ffi::{CStr, c_char, c_int};
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::symbols;
use nonius_kernel::executable::{self, Program, SCRATCH_BYTES};
use nonius_kernel::injection::{Injection, PRELOAD_VARIABLE};
use nonius_kernel::{Descriptor, TextBuffer, getpid, may_access, rusage, shm, signals};
use nonius_mpi::Placement;
use nonius_wire::record::{Exec, ExecFailed, Placed, Spawn, Spawned};
use nonius_wire::{HANDOFF_VARIABLE, Handoff, Verdict};

/// How a call names its program.
#[derive(Clone, Copy)]
pub enum Target {
    /// By a path under a directory's descriptor.
    Path(c_int, *const c_char),
    /// By a name to look for in `PATH`.
    Search(*const c_char),
    /// By the file's own descriptor.
    Open(c_int),
}

/// Whether the caller's program is replaced, or a child runs the new one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Exec,
    /// The child takes these actions first, if the pointer is not null.
    Spawn(*const libc::posix_spawn_file_actions_t),
}

/// A launch that has been announced.
#[derive(Clone, Copy)]
struct Launch {
    environment: List,
    /// The serial of the new process, if there is one.
    child: Option<u64>,
    thread: &'static Thread,
    /// It comes from a signal handler that interrupted another.
    is_nested: bool,
}

/// Runs `call` with the environment that the new program is to get. `call` returns the child's
/// pid, or an error number.
///
/// # Safety
/// The arguments must be the program's own for such a call.
pub unsafe fn launch(
    mode: Mode,
    target: Target,
    arguments: List,
    environment: List,
    call: impl Fn(List) -> Result<u32, c_int>,
) -> Result<u32, c_int> {
    // SAFETY: the caller's promise.
    let Some(launch) = (unsafe { prepare(mode, target, arguments, environment) }) else {
        return call(environment);
    };
    let mut outcome = call(launch.environment);
    // Our variables must not be what breaks the kernel's limit.
    if outcome == Err(libc::E2BIG) {
        outcome = call(environment);
    }
    launch.thread.workspace.in_use.set(launch.is_nested);
    if let Some(mut session) = Session::enter() {
        match launch.child {
            Some(child) => session.log.write(&Spawned { child, pid: outcome.unwrap_or(0) }),
            None => session.log.write(&ExecFailed {}),
        }
    }
    outcome
}

#[inline(never)]
unsafe fn prepare(
    mode: Mode,
    target: Target,
    arguments: List,
    environment: List,
) -> Option<Launch> {
    let mut session = Session::enter()?;
    // What the kernel would refuse with EFAULT must not crash here.
    if [arguments, environment]
        .iter()
        .any(|list| !list.is_null() && !signals::is_readable(*list as usize))
    {
        return None;
    }
    // SAFETY: the caller's promise, checked as far as is cheap.
    let (arguments, given) = unsafe { (Strings::new(arguments), Strings::new(environment)) };
    // SAFETY: likewise.
    let mut program = gate::borrow(|| unsafe { examine(mode, target, arguments, &mut session) })?;
    if given.values(HANDOFF_VARIABLE).next().is_some() {
        program.verdict = Verdict::Nested;
    }

    let header = arena::header()?;
    let is_guest = session.is_guest();
    let child = (mode != Mode::Exec || is_guest).then(|| header.next_serial());
    let handoff = Handoff {
        segment: header.segments[0].load(Relaxed),
        secret: header.secret.load(Relaxed),
        process: child.unwrap_or(session.membership.process),
        pid: if child.is_some() { 0 } else { session.membership.pid },
        namespace: session.membership.namespace,
        counters: session.counters,
        is_filtered: crate::regions::is_filtered(),
    };
    let thread = session.thread();
    let (mut extended, is_nested) = (None, thread.workspace.in_use.get());
    let traces = given.values(executable::TRACE_VARIABLE).next().is_some();
    if program.verdict == Verdict::Probed
        && !program.only_lists_libraries(traces, arguments.with_zeros())
    {
        extended = extend(given, &program, handoff, &thread.workspace);
        program.verdict = extended.map_or(Verdict::Unreachable, |_| Verdict::Probed);
    }

    let (state, verdict) = (&mut *session, program.verdict);
    if verdict != Verdict::Probed {
        header.has_unprobed.store(1, Relaxed);
    }
    let own = rusage::of(libc::RUSAGE_SELF);
    let launcher_rss_bytes = own.max_rss_bytes;
    match child {
        Some(child) => state.log.write(&Spawn { child, verdict, launcher_rss_bytes }),
        None => {
            usage::record_other_threads(state);
            // Most new children do nothing but this, and are spared the cost.
            if state.has_transfers || state.membership.origin == Origin::Exec {
                gate::borrow(|| books::record_own_thread(state));
            }
            let peak_rss_bytes = usage::peak_before_exec(state, own);
            let io = if verdict == Verdict::Probed { None } else { usage::io_so_far(state) };
            state.log.write(&Exec { verdict, peak_rss_bytes, launcher_rss_bytes, io });
        }
    }
    state.log.write_arguments(handoff.process, arguments.with_zeros(), &mut state.scratch);
    if let Some(Placement { launcher, rank, size }) = Placement::find(|name| given.value(name)) {
        let size = size.map(u64::from);
        state.log.write(&Placed { process: handoff.process, launcher, rank, size });
    }
    if let Some(child) = child.filter(|_| mode == Mode::Exec) {
        state.log.write(&Spawned { child, pid: getpid() });
    }
    Some(Launch { environment: extended.unwrap_or(environment), child, thread, is_nested })
}

/// What will become of the probe. `None` if the call is going to fail.
unsafe fn examine(
    mode: Mode,
    target: Target,
    arguments: Strings,
    state: &mut State,
) -> Option<Program> {
    let (scratch, path_buffer) = state.scratch.split_at_mut(SCRATCH_BYTES);
    let text = |pointer: *const c_char| {
        // SAFETY: the program passed this as a C string, and its first bytes can be read.
        signals::is_readable(pointer as usize & !7).then(|| unsafe { CStr::from_ptr(pointer) })
    };
    let (directory, path) = match target {
        Target::Path(directory, path) => (directory, text(path)?),
        Target::Search(name) => {
            // SAFETY: the environment is a valid list, as the real function assumes too.
            let directories =
                unsafe { Strings::new(environment::current()) }.values(b"PATH=").next();
            (libc::AT_FDCWD, executable::search(text(name)?, directories, path_buffer)?)
        }
        Target::Open(fd) => {
            let link =
                TextBuffer::new(path_buffer).text(b"/proc/thread-self/fd/").number(fd as u64);
            (libc::AT_FDCWD, link.finish()?)
        }
    };
    let moved = match mode {
        // SAFETY: the program's own actions.
        Mode::Spawn(actions) => unsafe { spawn_directory::after(actions) },
        Mode::Exec => Directory::Same,
    };
    let directory = match directory {
        libc::AT_FDCWD if !path.to_bytes().starts_with(b"/") => match moved.number() {
            Some(directory) => directory,
            None => return Some(Program::new(Verdict::Unreachable)),
        },
        given => given,
    };
    let mut program =
        executable::inspect(directory, path, scratch, &arena::header()?.ordinary_programs)?;
    if let Some(directory) = moved.number() {
        program.look_past_loader(directory, arguments.with_zeros(), scratch);
    }
    if program.verdict == Verdict::Probed && is_reachable().is_none() {
        program.verdict = Verdict::Unreachable;
    }
    Some(program)
}

/// The loader complains on standard error about a library that it cannot open.
fn is_reachable() -> Option<()> {
    let library = symbols::own_object()?.path();
    // `access` ignores capabilities that the `exec` will drop; only `open` knows of sandboxes.
    let opens = may_access(library, libc::R_OK) && Descriptor::open(library).is_ok();
    (opens && shm::is_reachable(arena::header()?.segments[0].load(Relaxed), shm::segment_bytes(0)))
        .then_some(())
}

/// A copy of `given` with our variables at its end.
fn extend(
    given: Strings,
    program: &Program,
    handoff: Handoff,
    workspace: &Workspace,
) -> Option<List> {
    let library = symbols::own_object()?.path().to_bytes();
    let user_preload = given.values(PRELOAD_VARIABLE).last().unwrap_or_default();
    let injection = Injection { program, user_preload, library, handoff };
    let entries = given.pointers().count() + 3;
    let list_bytes = entries * size_of::<*const c_char>();
    let start = workspace.claim(list_bytes + injection.bytes())?;
    // SAFETY: the workspace is ours, aligned, and as large as the two parts together.
    let (list, strings) = unsafe {
        (
            core::slice::from_raw_parts_mut(start.cast::<*const c_char>(), entries),
            core::slice::from_raw_parts_mut(start.add(list_bytes), injection.bytes()),
        )
    };
    let [preload, handoff] = injection.variables(strings)?;
    let all = given.pointers().take(entries - 3).chain([
        preload.as_ptr(),
        handoff.as_ptr(),
        core::ptr::null(),
    ]);
    list.iter_mut().zip(all).for_each(|(place, entry)| *place = entry);
    Some(list.as_ptr())
}
