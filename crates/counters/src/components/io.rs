//! The kernel's account of a process's I/O, from `/proc/PID/io`.

use super::Component;
use super::files::{Files, Nature, Quantity};
use crate::Machine;
use nonius_perf::Target;

const OWN_FILE: &str = "proc/self/io";

/// Name, unit and description.
pub(crate) const EVENTS: [(&str, &str, &str); 7] = [
    ("rchar", "bytes", "Bytes that read calls returned, from any kind of file"),
    ("wchar", "bytes", "Bytes that write calls took, for any kind of file"),
    ("syscr", "", "Read calls"),
    ("syscw", "", "Write calls"),
    ("read_bytes", "bytes", "Bytes fetched from storage"),
    ("write_bytes", "bytes", "Bytes made due for writing to storage"),
    ("cancelled_write_bytes", "bytes", "Bytes truncated or deleted before they reached storage"),
];

pub(super) struct Io;

impl Files for Io {
    const COMPONENT: Component = Component::IO;
    const NAME: &str = "io";
    const DESCRIPTION: &str = "A process's reads and writes, as the kernel accounts for them";
    const IS_MACHINE_WIDE: bool = false;
    const ABSENCE: &str =
        "there is no /proc/self/io; mount /proc, on a kernel built with CONFIG_TASK_IO_ACCOUNTING";

    fn is_present(machine: &Machine) -> bool {
        machine.path(OWN_FILE).exists()
    }

    fn list(machine: &Machine) -> Vec<(String, String)> {
        let events = if Self::is_present(machine) { &EVENTS[..] } else { &[] };
        events.iter().map(|&(name, _, text)| (name.into(), text.into())).collect()
    }

    fn parse(name: &str, machine: &Machine) -> Option<Quantity> {
        let (name, unit, _) = EVENTS.into_iter().find(|it| it.0.eq_ignore_ascii_case(name))?;
        let path = machine.path(OWN_FILE);
        let nature = match name {
            "rchar" if path.starts_with("/proc") => Nature::OwnBytes,
            "syscr" if path.starts_with("/proc") => Nature::OwnCalls,
            _ => Nature::Count,
        };
        Some(Quantity::new(name, path, nature, unit).in_row(name, 0))
    }

    fn aim(quantity: &mut Quantity, target: Target, machine: &Machine) -> Result<(), &'static str> {
        match target {
            Target::Cpu(_) => return Err("I/O is kept by process, not by CPU; attach to a thread"),
            Target::Thread(tid) if !machine.path(&format!("proc/self/task/{tid}")).exists() => {
                quantity.path = machine.path(&format!("proc/{tid}/io"));
                quantity.nature = Nature::Count;
            }
            Target::Thread(_) | Target::ThisThread => {}
        }
        Ok(())
    }
}
