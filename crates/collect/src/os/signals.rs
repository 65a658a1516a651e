//! Signals as data.

use super::checked;
use std::io;
use std::mem::zeroed;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

/// Launchers and batch systems send these a while before SIGKILL.
pub const REQUESTS_TO_END: [i32; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

/// Makes a write to a closed pipe an error, as Rust's own start-up would have.
pub fn ignore_broken_pipes() {
    set_disposition(libc::SIGPIPE, libc::SIG_IGN);
}

/// Makes a write past the limit on file size an error. A handler does that as well as ignoring the
/// signal would, and no program inherits it.
pub fn survive_file_size_limit() {
    extern "C" fn nothing(_: i32) {}
    if set_disposition(libc::SIGXFSZ, nothing as *const () as _) == libc::SIG_IGN {
        set_disposition(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

fn set_disposition(signal: i32, disposition: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: the disposition is to ignore, the default, or a handler that does nothing.
    unsafe { libc::signal(signal, disposition) }
}

fn set_of(signal: Option<i32>) -> libc::sigset_t {
    // SAFETY: a set is plain integers, and the calls write only within it.
    unsafe {
        let mut set = zeroed();
        match signal {
            Some(signal) => libc::sigaddset(&mut set, signal),
            None => libc::sigfillset(&mut set),
        };
        set
    }
}

fn change_mask(how: i32, set: &libc::sigset_t) -> libc::sigset_t {
    // SAFETY: a set is plain integers, and the call writes only within it.
    unsafe {
        let mut earlier = zeroed();
        libc::sigprocmask(how, set, &mut earlier);
        earlier
    }
}

/// The signal settings that this process inherited, which the program is to inherit in turn.
#[derive(Clone, Copy)]
pub struct Inherited {
    mask: libc::sigset_t,
    child_disposition: libc::sighandler_t,
}

impl Inherited {
    /// Blocks every signal, and makes sure that children can be waited for.
    pub fn take_over() -> Self {
        let mask = change_mask(libc::SIG_BLOCK, &set_of(None));
        Self { mask, child_disposition: set_disposition(libc::SIGCHLD, libc::SIG_DFL) }
    }

    /// Restores them in the process that took them over, with no news of its children pending.
    pub fn give_back(&self) {
        set_disposition(libc::SIGCHLD, libc::SIG_IGN);
        self.restore();
    }

    pub fn restore(&self) {
        set_disposition(libc::SIGCHLD, self.child_disposition);
        change_mask(libc::SIG_SETMASK, &self.mask);
    }
}

/// A signal that was sent to this process.
#[derive(Clone, Copy)]
pub struct Received {
    pub number: i32,
    /// 0 for the kernel.
    pub sender: u32,
    code: i32,
    value: u64,
}

impl Received {
    pub fn is_from_kernel(&self) -> bool {
        self.code > 0
    }

    pub fn asks_to_end(&self) -> bool {
        REQUESTS_TO_END.contains(&self.number)
    }

    /// Sends the same signal, with its value if it has one.
    pub fn forward(&self, pid: u32) {
        if self.code == libc::SI_QUEUE {
            // SAFETY: the value is only copied.
            unsafe {
                libc::sigqueue(pid as i32, self.number, libc::sigval { sival_ptr: self.value as _ })
            };
        } else {
            send(pid, self.number);
        }
    }
}

/// The queue of this process's blocked signals.
pub struct Inbox(OwnedFd);

impl Inbox {
    pub fn open() -> io::Result<Self> {
        // SAFETY: the kernel only reads the set, and the descriptor is new.
        unsafe {
            let fd =
                checked(libc::signalfd(-1, &set_of(None), libc::SFD_CLOEXEC | libc::SFD_NONBLOCK))?;
            Ok(Self(OwnedFd::from_raw_fd(fd)))
        }
    }

    /// The signals that have arrived.
    pub fn take(&self) -> Vec<Received> {
        // SAFETY: the structure is plain integers, and the kernel writes only within it.
        let next = || unsafe {
            let mut info: libc::signalfd_siginfo = zeroed();
            let length = libc::read(self.0.as_raw_fd(), (&raw mut info).cast(), size_of_val(&info));
            (length > 0).then_some(Received {
                number: info.ssi_signo as i32,
                sender: info.ssi_pid,
                code: info.ssi_code,
                value: info.ssi_ptr,
            })
        };
        std::iter::from_fn(next).take(4096).collect()
    }
}

impl AsFd for Inbox {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

pub fn send(pid: u32, signal: i32) {
    // SAFETY: the call takes no pointer.
    unsafe { libc::kill(pid as i32, signal) };
}

/// Suffers the default action of `signal`. Returns if that is to stop, once continued.
pub fn suffer(signal: i32) {
    let earlier = set_disposition(signal, libc::SIG_DFL);
    send(std::process::id(), signal);
    let mask = change_mask(libc::SIG_UNBLOCK, &set_of(Some(signal)));

    change_mask(libc::SIG_SETMASK, &mask);
    set_disposition(signal, earlier);
}
