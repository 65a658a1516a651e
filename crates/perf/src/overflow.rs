//! Interrupting a thread when a counter overflows, or when it has used some CPU time.

use crate::{Counter, Errno, Process};
use core::ffi::{c_int, c_void};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Release};
use nonius_kernel::{gettid, syscall};

const F_SETSIG: c_int = 10;
const F_SETOWN_EX: c_int = 15;
const F_OWNER_TID: c_int = 0;
/// The codes `POLL_IN` to `POLL_HUP`, of a signal from a descriptor.
const POLL_CODES: core::ops::RangeInclusive<c_int> = 1..=6;
/// Two libraries that each hold this crate can end up as each other's earlier action.
const MOST_HOPS: u32 = 8;

/// Returns whether the interruption was one that it had asked for.
type Handler = fn(Interruption) -> bool;
type Action = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

static HANDLER: AtomicUsize = AtomicUsize::new(0);
/// What the program had installed for the signal. It gets whatever is not ours.
static EARLIER_ACTION: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);

/// What sent an overflow signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The counter with this descriptor.
    Counter(c_int),
    /// The [`CpuTimer`] with this id.
    Timer(c_int),
}

/// An overflow signal, on the thread that it interrupted.
#[derive(Clone, Copy, Debug)]
pub struct Interruption {
    /// What sent it.
    pub cause: Cause,
    /// The instruction at which the thread will go on.
    pub address: usize,
    /// The thread's `ucontext_t`.
    pub context: *mut c_void,
}

/// The signal that overflows and timers send: `SIGRTMIN + 2`.
pub fn overflow_signal() -> c_int {
    libc::SIGRTMIN() + 2
}

/// Has `handler` called for each [`overflow_signal`] from now on. It is never removed, since a
/// signal may still be on its way when its counter has closed.
///
/// # Safety
/// `handler` must be fit to run in a signal handler.
pub unsafe fn install_handler(handler: Handler) -> Result<(), Errno> {
    HANDLER.store(handler as usize, Release);
    let earlier = set_action(overflow_signal(), on_signal)?;
    if earlier != on_signal as Action as usize {
        EARLIER_ACTION.store(earlier, Release);
    }
    survive_a_full_queue();
    Ok(())
}

/// Overflows pile up while a thread blocks the signal. Once the queue is full the kernel sends
/// SIGIO in their place, which by default would end the program.
fn survive_a_full_queue() {
    extern "C" fn on_sigio(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        // SAFETY: the kernel passes the structure. One that a process sent gets its default action.
        unsafe {
            if (*info).si_code != libc::SI_KERNEL {
                libc::signal(libc::SIGIO, libc::SIG_DFL);
                libc::raise(libc::SIGIO);
            }
        }
    }
    // SAFETY: zero is a valid action, and the first call only asks.
    unsafe {
        let mut present: libc::sigaction = core::mem::zeroed();
        libc::sigaction(libc::SIGIO, core::ptr::null(), &mut present);
        if present.sa_sigaction == libc::SIG_DFL {
            let _ = set_action(libc::SIGIO, on_sigio);
        }
    }
}

/// Returns the earlier handler.
fn set_action(signal: c_int, handler: Action) -> Result<usize, Errno> {
    // SAFETY: zero is a valid action with an empty mask, and `handler` has the type that the flags state.
    unsafe {
        let [mut action, mut earlier]: [libc::sigaction; 2] = core::mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        let is_set = libc::sigaction(signal, &action, &mut earlier) == 0;
        if is_set { Ok(earlier.sa_sigaction) } else { Err(Errno::last()) }
    }
}

extern "C" fn on_signal(number: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    /// The start of a `siginfo_t`, with the fields of a timer and of a descriptor.
    #[repr(C)]
    struct Info {
        _number_and_errno: [c_int; 2],
        code: c_int,
        /// Padding to the kernel.
        hops: u32,
        timer: c_int,
        _overruns: c_int,
        descriptor: c_int,
    }
    // SAFETY: the kernel passes both structures. `HANDLER` was set before this was installed. An
    // earlier action that takes only the number ignores the other two registers.
    unsafe {
        let errno = *libc::__errno_location();
        let ours = info.cast::<Info>().read();
        let cause = match ours.code {
            libc::SI_TIMER => Some(Cause::Timer(ours.timer)),
            code => POLL_CODES.contains(&code).then_some(Cause::Counter(ours.descriptor)),
        };
        let handler = core::mem::transmute::<usize, Handler>(HANDLER.load(Acquire));
        let address = program_counter(&*context.cast());
        let handled = cause.is_some_and(|cause| handler(Interruption { cause, address, context }));
        let earlier = EARLIER_ACTION.load(Acquire);
        if !handled && ours.hops < MOST_HOPS && ![libc::SIG_DFL, libc::SIG_IGN].contains(&earlier) {
            (*info.cast::<Info>()).hops += 1;
            core::mem::transmute::<usize, Action>(earlier)(number, info, context);
        }
        *libc::__errno_location() = errno;
    }
}

fn program_counter(context: &libc::ucontext_t) -> usize {
    #[cfg(target_arch = "x86_64")]
    return context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(target_arch = "aarch64")]
    return context.uc_mcontext.pc as usize;
}

impl Counter {
    /// Sends the calling thread the [`overflow_signal`] at each overflow.
    pub fn signal_this_thread(&self) -> Result<(), Errno> {
        let (descriptor, owner) = (self.descriptor(), [F_OWNER_TID, gettid() as c_int]);
        // SAFETY: the first request reads `owner`, and the others take numbers.
        unsafe {
            syscall!(SYS_fcntl, descriptor, F_SETOWN_EX, owner.as_ptr())?;
            syscall!(SYS_fcntl, descriptor, F_SETSIG, overflow_signal())?;
            syscall!(SYS_fcntl, descriptor, libc::F_SETFL, libc::O_ASYNC)?;
        }
        Ok(())
    }
}

/// Sends the [`overflow_signal`] to the thread that made it, by that thread's CPU time. The kernel
/// looks at it once in each scheduler tick.
#[derive(Debug)]
pub struct CpuTimer {
    id: c_int,
    process: Process,
}

impl CpuTimer {
    /// A timer for the calling thread, not yet running.
    pub fn new() -> Result<Self, Errno> {
        let mut id = 0;
        // SAFETY: zero is a valid request. The kernel reads it, and writes only `id`.
        unsafe {
            let mut request: libc::sigevent = core::mem::zeroed();
            request.sigev_notify = libc::SIGEV_THREAD_ID;
            request.sigev_signo = overflow_signal();
            request.sigev_notify_thread_id = gettid() as c_int;
            let clock = libc::CLOCK_THREAD_CPUTIME_ID;
            syscall!(SYS_timer_create, clock, &raw const request, &raw mut id)?;
        }
        Ok(Self { id, process: Process::current() })
    }

    /// What its signals carry.
    pub fn cause(&self) -> Cause {
        Cause::Timer(self.id)
    }

    /// Fires after every `interval_ns` from now on; never, if that is 0.
    pub fn repeat(&self, interval_ns: u64) -> Result<(), Errno> {
        let time = [interval_ns / 1_000_000_000, interval_ns % 1_000_000_000];
        let setting = [time, time];
        // SAFETY: `setting` has the layout of an `itimerspec`, and the kernel only reads it.
        unsafe { syscall!(SYS_timer_settime, self.id, 0, setting.as_ptr(), 0) }?;
        Ok(())
    }
}

impl Drop for CpuTimer {
    fn drop(&mut self) {
        // A child has no timers but its own, which may have this id.
        if self.process.is_current() {
            // SAFETY: this value owns the timer.
            let _ = unsafe { syscall!(SYS_timer_delete, self.id) };
        }
    }
}
