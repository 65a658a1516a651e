//! Readers for the files of a process or thread under `/proc`.
//!
//! Each takes a scratch buffer, because a signal handler's stack may be too small for one.

use crate::text::{decimal, words};
use crate::{Descriptor, TextBuffer};
use nonius_wire::{KernelIo, Maybe, Name, Usage};

/// `/proc` counts time in hundredths of a second on every architecture that Nonius runs on.
pub const NS_PER_TICK: u64 = 10_000_000;

/// A directory under `/proc`.
#[derive(Clone, Copy)]
pub enum Task {
    /// The calling process.
    OwnProcess,
    /// The calling thread.
    OwnThread,
    /// A thread of the calling process.
    Sibling(u32),
    /// Any process.
    Process(u32),
    /// A thread of any process, by pid and tid.
    Thread(u32, u32),
}

/// From the file `stat`.
pub struct Stat {
    /// The thread's name.
    pub name: Name,
    /// The state's letter, such as `Z` for a zombie.
    pub state: u8,
    /// Faults, and times rounded down to hundredths of a second.
    pub usage: Usage,
    /// How many threads the process has, a zombie leader included.
    pub threads: u64,
    /// The parent's id.
    pub ppid: u32,
    /// The start since boot, rounded down likewise.
    pub start_ns: u64,
    /// Where the arguments lie in the process's memory.
    pub arguments: Option<(u64, u64)>,
    /// A zombie's wait status. It also reads 0 if the caller may not know.
    pub status: Maybe,
}

impl Task {
    /// Opens a file or directory of the task.
    pub fn open(self, file: &[u8]) -> Option<Descriptor> {
        let mut buffer = [0; 64];
        let path = TextBuffer::new(&mut buffer).text(b"/proc/");
        let path = match self {
            Self::OwnProcess => path.text(b"self"),
            Self::OwnThread => path.text(b"thread-self"),
            Self::Sibling(tid) => path.text(b"self/task/").number(tid.into()),
            Self::Process(pid) => path.number(pid.into()),
            Self::Thread(pid, tid) => path.number(pid.into()).text(b"/task/").number(tid.into()),
        };
        Descriptor::open(path.text(b"/").text(file).finish()?).ok()
    }

    /// The start of a file of the task, as much as fits.
    pub fn read<'a>(self, file: &[u8], scratch: &'a mut [u8]) -> Option<&'a [u8]> {
        self.open(file)?.read_at(0, scratch)
    }

    /// Calls `visit` with the id of each thread of this process.
    pub fn for_each_thread(self, mut visit: impl FnMut(u32)) {
        if let Some(directory) = self.open(b"task") {
            directory.for_each_entry(|name| {
                if let Some(tid) = decimal(name) {
                    visit(tid as u32);
                }
            });
        }
    }

    /// Reads `stat`.
    pub fn stat(self, scratch: &mut [u8]) -> Option<Stat> {
        parse_stat(self.read(b"stat", scratch)?)
    }

    /// How long this thread has waited for a CPU.
    pub fn cpu_wait_ns(self, scratch: &mut [u8]) -> Maybe {
        self.schedule(scratch).map(|(_, waited)| waited)
    }

    /// Time on a CPU and time waiting for one.
    fn schedule(self, scratch: &mut [u8]) -> Option<(u64, u64)> {
        let mut fields = words(self.read(b"schedstat", scratch)?).map(decimal);
        let (ran, waited, slices) = (fields.next()??, fields.next()??, fields.next()??);
        // A kernel that does not keep these figures writes zeros.
        (slices > 0).then_some((ran, waited))
    }

    /// The peak resident memory of the process's present image.
    pub fn peak_rss_bytes(self, scratch: &mut [u8]) -> Maybe {
        labelled(self.read(b"status", scratch)?, b"VmHWM:")?.checked_mul(1024)
    }

    /// How many pages of the process are resident now.
    pub fn resident_pages(self, scratch: &mut [u8]) -> Maybe {
        decimal(words(self.read(b"statm", scratch)?).nth(1)?)
    }

    /// How many PID namespaces the task lies below that of `/proc`, and its id in its own.
    pub fn innermost_id(self, scratch: &mut [u8]) -> Option<(usize, u32)> {
        let status = self.read(b"status", scratch)?;
        // A kernel without PID namespaces has no such line.
        let ids = after_label(status, b"NSpid:").or_else(|| after_label(status, b"Pid:"))?;
        let (depth, id) = words(ids).enumerate().last()?;
        Some((depth, decimal(id).filter(|&id| id != 0)? as u32))
    }

    /// The name and figures of a thread that is not the caller.
    pub fn thread_usage(self, scratch: &mut [u8]) -> Option<(Stat, Usage)> {
        let stat = self.stat(scratch)?;
        let mut usage = stat.usage;
        if let Some((ran, waited)) = self.schedule(scratch) {
            usage = with_cpu_time(usage, ran);
            usage.cpu_wait_ns = Some(waited);
        }
        if let Some(status) = self.read(b"status", scratch) {
            usage.voluntary_switches = labelled(status, b"voluntary_ctxt_switches:");
            usage.involuntary_switches = labelled(status, b"nonvoluntary_ctxt_switches:");
        }
        Some((stat, usage))
    }

    /// The totals of the file `io`, and the size of the read that fetched them.
    fn io_and_cost(self, scratch: &mut [u8]) -> Option<(KernelIo, u64)> {
        let text = self.read(b"io", scratch)?;
        let totals = KernelIo {
            read_bytes: labelled(text, b"rchar:")?,
            write_bytes: labelled(text, b"wchar:")?,
            read_calls: labelled(text, b"syscr:")?,
            write_calls: labelled(text, b"syscw:")?,
        };
        Some((totals, text.len() as u64))
    }

    /// The caller's own totals, with the read that fetches them.
    pub fn io_with_this_read(self, scratch: &mut [u8]) -> Option<KernelIo> {
        let (totals, cost) = self.io_and_cost(scratch)?;
        let (read_bytes, read_calls) = (totals.read_bytes + cost, totals.read_calls + 1);
        Some(KernelIo { read_bytes, read_calls, ..totals })
    }

    /// The kernel's I/O totals. A process's include the children that it has waited for.
    pub fn io(self, scratch: &mut [u8]) -> Option<KernelIo> {
        self.io_and_cost(scratch).map(|(totals, _)| totals)
    }
}

/// The I/O totals of all children waited for so far, in a process that never had a second thread.
/// It is how an ordinary user learns a child's totals, since only root may open a zombie's file.
pub fn reaped_children_io(scratch: &mut [u8]) -> Option<KernelIo> {
    let own = Task::OwnThread.io_with_this_read(scratch)?;
    Some(Task::OwnProcess.io(scratch)?.since(own))
}

/// Scales coarse user and system times so that they add up to the exact `cpu_ns`.
pub fn with_cpu_time(usage: Usage, cpu_ns: u64) -> Usage {
    let (user, system) = (usage.user_ns.unwrap_or(0), usage.system_ns.unwrap_or(0));
    let system_share = system as f64 / user.saturating_add(system).max(1) as f64;
    let system_ns = ((cpu_ns as f64 * system_share) as u64).min(cpu_ns);
    Usage { user_ns: Some(cpu_ns - system_ns), system_ns: Some(system_ns), ..usage }
}

/// The number on the line that starts with `label`.
pub fn labelled(text: &[u8], label: &[u8]) -> Maybe {
    decimal(words(after_label(text, label)?).next()?)
}

fn after_label<'a>(text: &'a [u8], label: &[u8]) -> Option<&'a [u8]> {
    text.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(label))
}

fn parse_stat(text: &[u8]) -> Option<Stat> {
    // The name may hold anything, parentheses included.
    let name_start = text.iter().position(|&byte| byte == b'(')? + 1;
    let name_end = text.iter().rposition(|&byte| byte == b')')?;
    let rest = text.get(name_end + 1..)?;
    // Fields go by their numbers in proc(5).
    let field = |number: usize| decimal(words(rest).nth(number - 3)?);
    let time = |number| field(number)?.checked_mul(NS_PER_TICK);
    Some(Stat {
        name: Name::new(text.get(name_start..name_end)?),
        state: *words(rest).next()?.first()?,
        usage: Usage {
            minor_faults: field(10),
            major_faults: field(12),
            user_ns: time(14),
            system_ns: time(15),
            ..Usage::default()
        },
        threads: field(20)?,
        ppid: field(4)? as u32,
        start_ns: time(22)?,
        arguments: field(48).zip(field(49)),
        status: field(52),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stat_is_read_past_a_name_that_imitates_fields() {
        let stat =
            parse_stat(b"7 (a) R 1 (b) Z 1 7 7 0 -1 0 11 0 13 0 300 100 0 0 20 0 2 0 5 0 0\n")
                .unwrap();
        assert_eq!((stat.name.as_bytes(), stat.state), (&b"a) R 1 (b"[..], b'Z'));
        assert_eq!((stat.usage.minor_faults, stat.usage.major_faults), (Some(11), Some(13)));
        assert_eq!((stat.threads, stat.start_ns, stat.status), (2, 50_000_000, None));

        let exact = with_cpu_time(stat.usage, 4_000_000_004);
        assert_eq!((exact.user_ns, exact.system_ns), (Some(3_000_000_003), Some(1_000_000_001)));
    }

    #[test]
    fn a_label_matches_only_at_the_start_of_a_line() {
        let status = b"nonvoluntary_ctxt_switches:\t2\nvoluntary_ctxt_switches:\t9\n";
        assert_eq!(labelled(status, b"voluntary_ctxt_switches:"), Some(9));
    }
}
