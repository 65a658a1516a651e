//! The kernel's generic hardware and software events, under perf's names.

use super::{cache, cores};
use crate::formula::{Formula, Part, Place};
use crate::{Event, Machine};
use nonius_perf::Attr;

pub(crate) const CYCLES: Attr = Attr::new(Attr::HARDWARE, 0);
pub(crate) const CONTEXT_SWITCHES: Attr = Attr::new(Attr::SOFTWARE, 3);

/// An event that has the same number on every machine.
#[derive(Clone, Copy)]
pub(crate) enum Generic {
    /// Counted by the processor. An Arm PMU has it only if it lists one of `arm_events`.
    Hardware { attr: Attr, arm_events: &'static [&'static str] },
    /// Counted by the kernel.
    Software { attr: Attr, modes: Modes },
}

/// How an event relates to user and kernel mode.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Modes {
    UserByDefault,
    /// Both modes where that is permitted, else user mode.
    AllByDefault,
    /// It would read 0 in user mode, whatever the program did.
    KernelOnly,
    /// A clock in nanoseconds, which runs in both modes whatever is asked.
    Ignored,
}

pub(crate) struct Row {
    /// perf's name, then its aliases.
    pub names: &'static [&'static str],
    /// The kernel's constant, after `PERF_COUNT_`.
    pub constant: &'static str,
    pub generic: Generic,
    pub description: &'static str,
}

const fn hardware(config: u64, arm_events: &'static [&'static str]) -> Generic {
    Generic::Hardware { attr: Attr::new(Attr::HARDWARE, config), arm_events }
}

const fn software(config: u64, modes: Modes) -> Generic {
    Generic::Software { attr: Attr::new(Attr::SOFTWARE, config), modes }
}

const fn row(
    names: &'static [&'static str],
    constant: &'static str,
    generic: Generic,
    description: &'static str,
) -> Row {
    Row { names, constant, generic, description }
}

#[rustfmt::skip]
pub(crate) const TABLE: &[Row] = &[
    row(&["cycles", "cpu-cycles"], "hw_cpu_cycles", hardware(0, &["cpu_cycles"]),
        "Core clock ticks while the thread runs"),
    row(&["instructions"], "hw_instructions", hardware(1, &["inst_retired"]),
        "Instructions that ran to completion"),
    row(&["cache-references"], "hw_cache_references", hardware(2, &["l1d_cache"]),
        "Look-ups in a cache; the level depends on the CPU"),
    row(&["cache-misses"], "hw_cache_misses", hardware(3, &["l1d_cache_refill"]),
        "Failed look-ups in a cache; the level depends on the CPU"),
    row(&["branches", "branch-instructions"], "hw_branch_instructions",
        hardware(4, &["br_retired", "pc_write_retired"]), "Branches that ran to completion"),
    row(&["branch-misses"], "hw_branch_misses", hardware(5, &["br_mis_pred"]),
        "Branches that the predictor got wrong"),
    row(&["bus-cycles"], "hw_bus_cycles", hardware(6, &["bus_cycles"]),
        "Ticks of the bus clock"),
    row(&["stalled-cycles-frontend", "idle-cycles-frontend"], "hw_stalled_cycles_frontend",
        hardware(7, &["stall_frontend"]), "Cycles lost waiting for instructions to arrive"),
    row(&["stalled-cycles-backend", "idle-cycles-backend"], "hw_stalled_cycles_backend",
        hardware(8, &["stall_backend"]), "Cycles lost waiting for data or an execution unit"),
    row(&["ref-cycles"], "hw_ref_cpu_cycles", hardware(9, &[]),
        "Ticks of a fixed-rate clock while the thread runs"),

    row(&["cpu-clock"], "sw_cpu_clock", software(0, Modes::Ignored),
        "Nanoseconds on a CPU, by that CPU's clock"),
    row(&["task-clock"], "sw_task_clock", software(1, Modes::Ignored),
        "Nanoseconds on a CPU, by the thread's own clock"),
    row(&["page-faults", "faults"], "sw_page_faults", software(2, Modes::AllByDefault),
        "Accesses to memory that was not yet mapped in"),
    row(&["context-switches", "cs"], "sw_context_switches",
        software(CONTEXT_SWITCHES.config(), Modes::KernelOnly), "Times the thread left its CPU"),
    row(&["cpu-migrations", "migrations"], "sw_cpu_migrations", software(4, Modes::KernelOnly),
        "Times the thread moved to another CPU"),
    row(&["minor-faults"], "sw_page_faults_min", software(5, Modes::AllByDefault),
        "Page faults served from memory"),
    row(&["major-faults"], "sw_page_faults_maj", software(6, Modes::AllByDefault),
        "Page faults that waited for storage"),
    row(&["alignment-faults"], "sw_alignment_faults", software(7, Modes::AllByDefault),
        "Misaligned accesses that the kernel completed"),
    row(&["emulation-faults"], "sw_emulation_faults", software(8, Modes::AllByDefault),
        "Instructions that the kernel ran in place of the CPU"),
    row(&["cgroup-switches"], "sw_cgroup_switches", software(11, Modes::KernelOnly),
        "Times the thread gave its CPU to another cgroup"),
];

/// Finds a hardware, software or cache event by its name in lower case.
pub(super) fn find(name: &str) -> Option<Generic> {
    let constant = name.strip_prefix("perf_count_");
    let row = TABLE.iter().find(|row| row.names.contains(&name) || constant == Some(row.constant));
    row.map(|row| row.generic).or_else(|| cache::find(name))
}

/// The modes of an event that needs no core PMU. Going by number keeps the rules in force for
/// spellings such as `software/config=3/`.
pub(crate) fn modes(event: &Attr) -> Modes {
    let listed = TABLE.iter().find_map(|row| match row.generic {
        Generic::Software { attr, modes } if attr == *event => Some(modes),
        _ => None,
    });
    listed.unwrap_or(match event.kind() {
        Attr::TRACEPOINT => Modes::KernelOnly,
        Attr::BREAKPOINT => Modes::UserByDefault,
        _ => Modes::AllByDefault,
    })
}

pub(crate) fn is_clock(part: &Part) -> bool {
    part.place == Place::Thread && modes(&part.attr) == Modes::Ignored
}

impl Generic {
    pub(super) fn event(self, machine: &Machine) -> Event {
        match self {
            Self::Hardware { attr, arm_events } => {
                Event::new(cores::formula(machine, |core, cores| {
                    cores::generic_attr(attr, arm_events, core, cores).map(Some)
                }))
            }
            Self::Software { attr, modes } => Event {
                unit: if modes == Modes::Ignored { "ns" } else { "" }.to_owned(),
                ..Event::new(Ok(Formula::sum([Part::new(attr, Place::Thread)])))
            },
        }
    }
}
