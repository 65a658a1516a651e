//! Whether a seccomp filter leaves the probe its system calls.

use crate::USED_SYSCALLS;
use libc::{
    BPF_A, BPF_ABS, BPF_ALU, BPF_AND, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JGT, BPF_JMP, BPF_JSET,
};
use libc::{BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter};

/// The kernel's name for this architecture in a filter's input.
const AUDIT_ARCH: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };
/// Ends the search of a filter that tests arguments in very many ways.
const MAX_STEPS: u32 = 100_000;
const MAX_DEPTH: u32 = 32;

/// Whether each call that the probe makes is sure to return under `filter`, if only with an error.
pub fn tolerates_probe(filter: &[sock_filter]) -> bool {
    tolerates(filter, USED_SYSCALLS)
}

/// Likewise for each of `calls`.
pub fn tolerates(filter: &[sock_filter], calls: &[core::ffi::c_long]) -> bool {
    let mut steps = MAX_STEPS;
    calls
        .iter()
        .all(|&call| Walk { filter, call: call as u32, steps: &mut steps }.returns(0, None, 0))
}

struct Walk<'a> {
    filter: &'a [sock_filter],
    call: u32,
    steps: &'a mut u32,
}

impl Walk<'_> {
    /// Follows every path from instruction `at`. `value` is `None` where it depends on arguments.
    fn returns(&mut self, mut at: usize, mut value: Option<u32>, depth: u32) -> bool {
        while let Some(&sock_filter { code, jt, jf, k }) = self.filter.get(at)
            && let Some(left) = self.steps.checked_sub(1)
        {
            *self.steps = left;
            at += 1;
            let code = u32::from(code);
            let test: fn(u32, u32) -> bool = match code {
                _ if code == BPF_RET | BPF_K => return is_survivable(k),
                _ if code == BPF_RET | BPF_A => return value.is_some_and(is_survivable),
                _ if code == BPF_LD | BPF_W | BPF_ABS => {
                    value = [self.call, AUDIT_ARCH].get(k as usize / 4).copied();
                    continue;
                }
                _ if code == BPF_ALU | BPF_AND | BPF_K => {
                    value = value.map(|value| value & k);
                    continue;
                }
                _ if code == BPF_JMP | BPF_JA => {
                    at += k as usize;
                    continue;
                }
                _ if code == BPF_JMP | BPF_JEQ => |value, k| value == k,
                _ if code == BPF_JMP | BPF_JGT => |value, k| value > k,
                _ if code == BPF_JMP | BPF_JGE => |value, k| value >= k,
                _ if code == BPF_JMP | BPF_JSET => |value, k| value & k != 0,
                _ => return false,
            };
            let (yes, no) = (at + usize::from(jt), at + usize::from(jf));
            at = match value {
                Some(value) if test(value, k) => yes,
                Some(_) => no,
                None if depth < MAX_DEPTH && self.returns(yes, None, depth + 1) => no,
                None => return false,
            };
        }
        false
    }
}

fn is_survivable(verdict: u32) -> bool {
    match verdict & libc::SECCOMP_RET_ACTION_FULL {
        libc::SECCOMP_RET_ALLOW | libc::SECCOMP_RET_LOG => true,
        // Error number 0 would pass for success.
        libc::SECCOMP_RET_ERRNO => verdict & libc::SECCOMP_RET_DATA != 0,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use libc::{SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO, SECCOMP_RET_KILL_PROCESS as KILL};

    /// Gives `action` to `call` when its first argument is 7, and kills other architectures.
    fn filter(call: libc::c_long, action: u32) -> [sock_filter; 9] {
        let (load, equals) = (BPF_LD | BPF_W | BPF_ABS, BPF_JMP | BPF_JEQ);
        [
            (load, 0, 0, 4),
            (equals, 1, 0, AUDIT_ARCH),
            (BPF_RET, 0, 0, KILL),
            (load, 0, 0, 0),
            (equals, 0, 3, call as u32),
            (load, 0, 0, 16),
            (equals, 0, 1, 7),
            (BPF_RET, 0, 0, action),
            (BPF_RET, 0, 0, SECCOMP_RET_ALLOW),
        ]
        .map(|(code, jt, jf, k)| sock_filter { code: code as u16, jt, jf, k })
    }

    #[test]
    fn killing_for_a_call_that_the_probe_never_makes_is_tolerable() {
        assert!(tolerates_probe(&filter(libc::SYS_mount, KILL)));
    }

    #[test]
    fn an_error_is_tolerable() {
        assert!(tolerates_probe(&filter(libc::SYS_perf_event_open, SECCOMP_RET_ERRNO | 1)));
    }

    #[test]
    fn killing_for_some_arguments_is_not() {
        assert!(!tolerates_probe(&filter(libc::SYS_statx, KILL)));
    }
}
