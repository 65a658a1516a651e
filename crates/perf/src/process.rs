//! Telling a process from its forked copies without a system call.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use nonius_kernel::syscall;

/// Fills the largest page of the architecture, which the kernel zeroes in a child.
#[cfg_attr(target_arch = "x86_64", repr(align(4096)))]
#[cfg_attr(target_arch = "aarch64", repr(align(65536)))]
struct Wiped(AtomicU64);

static CURRENT: Wiped = Wiped(AtomicU64::new(0));
/// A child inherits this, so it gets a number that none of its ancestors had.
static LAST: AtomicU64 = AtomicU64::new(0);

/// One process, as distinct from its parent and its children.
///
/// A child inherits descriptors that still count its parent, and none of the mapped pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(u64);

impl Process {
    /// The calling process.
    #[inline]
    pub fn current() -> Self {
        match CURRENT.0.load(Relaxed) {
            0 => Self::name_new(),
            number => Self(number),
        }
    }

    /// Whether this is the calling process.
    #[inline(always)]
    pub fn is_current(self) -> bool {
        CURRENT.0.load(Relaxed) == self.0
    }

    /// 0 in a process that has not yet asked for its name.
    #[inline(always)]
    pub(crate) fn current_number() -> u64 {
        CURRENT.0.load(Relaxed)
    }

    #[cold]
    fn name_new() -> Self {
        extern "C" fn wipe() {
            CURRENT.0.store(0, Relaxed);
        }
        let number = LAST.fetch_add(1, Relaxed) + 1;
        // SAFETY: the pages hold nothing but `CURRENT`, for which zero is valid.
        let advised = unsafe {
            syscall!(SYS_madvise, &raw const CURRENT, size_of::<Wiped>(), libc::MADV_WIPEONFORK)
        };
        if advised.is_err() && number == 1 {
            // SAFETY: the handler only stores a number. Linux before 4.14 needs it.
            unsafe { libc::pthread_atfork(None, None, Some(wipe)) };
        }
        Self(CURRENT.0.compare_exchange(0, number, Relaxed, Relaxed).err().unwrap_or(number))
    }
}
