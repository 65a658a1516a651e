//! What this machine offers the collector, for `nonius doctor`.

use crate::clock::Source;
use crate::os::arena::Arena;

/// One thing that a run needs.
pub struct Check {
    /// What was looked at.
    pub subject: &'static str,
    /// What was found, or what is missing and its remedy.
    pub outcome: Result<String, String>,
}

/// Tries the clock and the shared memory as a run would.
pub fn checks() -> Vec<Check> {
    let clock = match Source::choose() {
        Source::TimestampCounter => "the timestamp counter",
        Source::Monotonic => {
            "the monotonic clock, which is as exact as the timestamp counter but makes each I/O call a little dearer"
        }
    };
    let memory = Arena::create()
        .map(|arena| format!("up to {} MiB for tallies; /dev/shm is not used", arena.bytes() >> 20))
        .map_err(|cause| no_shared_memory(&cause));
    vec![
        Check { subject: "clock", outcome: Ok(clock.into()) },
        Check { subject: "shared memory", outcome: memory },
    ]
}

pub(crate) fn no_shared_memory(cause: &std::io::Error) -> String {
    let remedy = remedy_for_shared_memory(cause);
    format!("files cannot be measured without System V shared memory: {cause}; {remedy}")
}

pub(crate) fn remedy_for_shared_memory(cause: &std::io::Error) -> &'static str {
    match cause.raw_os_error() {
        Some(libc::ENOMEM) => "raise `ulimit -v`, or free some memory",
        Some(libc::EPERM | libc::EACCES | libc::ENOSYS) => {
            "allow shmget, shmat and shmctl in the security policy"
        }
        _ => "see `ipcs -lm`, and raise kernel.shmmni, kernel.shmmax or kernel.shmall",
    }
}
