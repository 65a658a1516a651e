//! The words for how a process ended.

use nonius_profile::Ending;

/// Linux's signals, which have the same numbers on x86-64 and aarch64.
const SIGNALS: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM \
    STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

pub fn signal(number: i32) -> String {
    let named = SIGNALS.split(' ').zip(1..).find(|&(_, known)| known == number);
    named.map_or_else(|| format!("signal {number}"), |(name, _)| format!("SIG{name}"))
}

/// How a job ended, and the word between that and its time.
pub fn outcome(ending: Ending) -> (String, &'static str) {
    match ending {
        Ending::Exited(0) => ("finished".to_owned(), "in"),
        Ending::Exited(code) => (format!("exited with code {code}"), "after"),
        Ending::Signalled(number) => (format!("was killed by {}", signal(number)), "after"),
        Ending::Running => ("was still running".to_owned(), "after"),
        Ending::Unknown => ("was last seen".to_owned(), "after"),
    }
}
