//! Why a command did not start.

use std::io;

/// The command was not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no such program.
    #[error("{program}: {}", if .program.contains('/') { "no such file; check the path" } else { "command not found; check its spelling and PATH, or write ./ before a program in this directory" })]
    NotFound {
        /// The program as the user named it.
        program: String,
    },
    /// The file is there, but the interpreter or loader that it names is not.
    #[error(
        "{program}: cannot be executed: its interpreter is missing; check its #! line, also for a carriage return, or see `file {program}`"
    )]
    NoInterpreter {
        /// The program as the user named it.
        program: String,
    },
    /// The kernel refused to execute it.
    #[error(
        "{program}: cannot be executed: {cause}; check that it is a program for this machine and has execute permission (chmod +x)"
    )]
    NotExecutable {
        /// The program as the user named it.
        program: String,
        /// The kernel's reason.
        cause: io::Error,
    },
    /// Nonius could not set itself up.
    #[error("cannot {action}: {cause}; {}", remedy_for_setup(cause))]
    Setup {
        /// What it was doing.
        action: &'static str,
        /// The kernel's reason.
        cause: io::Error,
    },
}

impl Error {
    /// Whether only measuring failed, so that the command may still run unmeasured.
    pub fn is_of_setup(&self) -> bool {
        matches!(self, Self::Setup { .. })
    }

    /// The exit status that shells and `env` use for such a failure.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::NotFound { .. } | Self::NoInterpreter { .. } => 127,
            Self::NotExecutable { .. } => 126,
            Self::Setup { .. } => 125,
        }
    }

    pub(crate) fn during(action: &'static str) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Setup { action, cause }
    }
}

fn remedy_for_setup(cause: &io::Error) -> &'static str {
    match cause.raw_os_error() {
        Some(libc::EMFILE) => "raise the limit on descriptors (`ulimit -n`)",
        Some(libc::EAGAIN) => {
            "raise the limit on processes (`ulimit -u`, or the cgroup's pids.max)"
        }
        Some(libc::ENOMEM) => "raise the limits on memory (`ulimit -v` and -d), or free some",
        _ => "check the security policy, and the limits that `ulimit -a` shows",
    }
}
