//! PAPI's error codes, and what lies behind the last one.

use nonius_counters::{CountError, Error, Unavailable};
use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::fmt;

/// A return value that is not a success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code(pub i32);

pub type Result<T = ()> = std::result::Result<T, Code>;

macro_rules! codes {
    ($($name:ident = $number:literal, $text:literal;)*) => {
        #[allow(dead_code, reason = "programs know codes that this library never returns")]
        impl Code {
            $(pub const $name: Self = Self($number);)*

            /// Each code with its name in C, after `PAPI_`, and its text.
            pub const ALL: &[(Self, &str, &CStr)] = &[$((Self::$name, stringify!($name), $text)),*];
        }
    };
}

codes! {
    OK = 0, c"No error";
    EINVAL = -1, c"Invalid argument";
    ENOMEM = -2, c"Out of memory";
    ESYS = -3, c"A system call failed";
    ECMP = -4, c"The component cannot do this";
    ECLOST = -5, c"The counters were taken away while they ran";
    EBUG = -6, c"Internal error in Nonius; please report it";
    ENOEVNT = -7, c"No such event on this machine";
    ECNFLCT = -8, c"The event cannot be counted together with the others";
    ENOTRUN = -9, c"The event set is not running";
    EISRUN = -10, c"The event set is running";
    ENOEVST = -11, c"No such event set";
    ENOTPRESET = -12, c"The code is not that of a preset";
    ENOCNTR = -13, c"This machine has no hardware counters";
    EMISC = -14, c"The call does not fit the library's state";
    EPERM = -15, c"Permission denied";
    ENOINIT = -16, c"PAPI_library_init has not been called";
    ENOCMP = -17, c"No such component, or the event set has none yet";
    ENOSUPP = -18, c"Not supported";
    ENOIMPL = -19, c"Not implemented";
    EBUF = -20, c"The buffer is too small";
    EINVAL_DOM = -21, c"The event set cannot count in this domain";
    EATTR = -22, c"An attribute of the event is wrong or missing";
    ECOUNT = -23, c"Too many events or attributes";
    ECOMBO = -24, c"These features cannot be combined";
    ECMP_DISABLED = -25, c"The event's component is disabled";
    EDELAY_INIT = -26, c"The component is initialised on first use";
    EMULPASS = -27, c"The event needs more than one pass";
    PARTIAL = -28, c"The component works only in part";
}

/// Where the cause of a code is.
#[derive(Clone, Copy)]
enum Cause {
    /// In `TEXT`, which a signal handler must not touch.
    Text,
    Counting(CountError),
}

thread_local! {
    static LAST: Cell<Code> = const { Cell::new(Code::OK) };
    static CAUSE: Cell<Option<(Code, Cause)>> = const { Cell::new(None) };
    /// Whether `CAUSE` belongs to the call that is under way.
    static IS_NEW: Cell<bool> = const { Cell::new(false) };
    static TEXT: RefCell<String> = const { RefCell::new(String::new()) };
}

impl Code {
    pub fn text(self) -> Option<&'static CStr> {
        Self::ALL.iter().find(|(code, ..)| *code == self).map(|&(.., text)| text)
    }

    /// Keeps the cause and remedy for `PAPI_perror`. Not for a signal handler.
    pub fn because(self, cause: impl fmt::Display) -> Self {
        let text = cause.to_string();
        TEXT.try_with(|kept| kept.replace(text)).map_or(self, |_| self.caused_by(Cause::Text))
    }

    fn caused_by(self, cause: Cause) -> Self {
        CAUSE.set(Some((self, cause)));
        IS_NEW.set(true);
        self
    }

    /// Makes this the calling thread's last error.
    pub fn remember(self) {
        LAST.set(self);
        if !IS_NEW.replace(false) {
            CAUSE.set(None);
        }
    }

    pub fn last() -> Self {
        LAST.get()
    }

    /// The kept cause, if it is this code's.
    pub fn cause(self) -> Option<String> {
        match CAUSE.get().filter(|(code, _)| *code == self)?.1 {
            Cause::Text => TEXT.try_with(|text| text.borrow().clone()).ok(),
            Cause::Counting(error) => Some(error.to_string()),
        }
    }
}

/// Marks the start of a call, so that an earlier cause is not taken for its own.
pub fn begin_call() {
    IS_NEW.set(false);
}

/// The text, and the cause if it is known.
impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text().unwrap_or(c"Unknown error").to_string_lossy())?;
        self.cause().map_or(Ok(()), |cause| write!(f, ": {cause}"))
    }
}

impl std::error::Error for Code {}

impl From<CountError> for Code {
    #[cold]
    fn from(error: CountError) -> Self {
        let code = match error {
            CountError::AlreadyRunning => return Self::EISRUN,
            CountError::NotRunning => return Self::ENOTRUN,
            CountError::NoRoom => Self::ECNFLCT,
            CountError::Lost | CountError::Vanished | CountError::Unread => Self::ECLOST,
            CountError::System(errno) => {
                crate::c::set_errno(errno);
                Self::ESYS
            }
            _ => Self::EINVAL,
        };
        code.caused_by(Cause::Counting(error))
    }
}

impl From<&Unavailable> for Code {
    fn from(reason: &Unavailable) -> Self {
        use Unavailable::*;
        match reason {
            Seccomp | Paranoid { .. } | Denied | ForeignThread => Self::EPERM,
            OnlyInKernel | NoModeFilter => Self::EINVAL_DOM,
            NoBreakpointSlot => Self::ECNFLCT,
            BadBreakpoint => Self::EINVAL,
            NoDescriptor => CountError::System(libc::EMFILE).into(),
            Component(_) => Self::ECMP_DISABLED,
            _ => Self::ENOEVNT,
        }
    }
}

impl From<Error> for Code {
    fn from(error: Error) -> Self {
        let code = match &error {
            Error::Unknown { .. } | Error::Invalid { .. } => Self::ENOEVNT,
            Error::Unavailable { reason, .. } => reason.into(),
            Error::NoTarget => CountError::System(libc::ESRCH).into(),
            Error::Counting(error) => (*error).into(),
            _ => Self::EINVAL,
        };
        code.because(error)
    }
}

/// `Ok` if `condition` holds.
pub fn require(condition: bool, otherwise: Code) -> Result {
    if condition { Ok(()) } else { Err(otherwise) }
}

pub fn forget_cause() {
    CAUSE.set(None);
}
