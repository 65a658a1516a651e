//! How many counters the processor has, as the kernel shows when it is asked for a group.

use super::group::MOST_MEMBERS;
use crate::formula::{Part, Place};
use crate::names::cores;
use crate::{Event, Machine};
use nonius_perf::{Attr, Counter, Domain, Page, Reader, Target};

impl Machine {
    /// Whether a thread can read its own hardware counters with no system call.
    pub fn allows_user_reads(&self) -> bool {
        let Ok(cores) = self.check_system_call().and_then(|()| self.cores()) else { return false };
        cores.iter().any(|core| {
            let cycles = cores::cycles(core, cores).attr.domain(Domain::User).pinned();
            let counter =
                Counter::open(&cycles.or_configs(core.user_read_bits()), Target::ThisThread);
            counter.is_ok_and(|it| {
                Page::map(&it)
                    .is_ok_and(|page| page.and_then(|it| it.read(Reader::current())).is_some())
            })
        })
    }

    /// How many events the processor can count at once, on its poorest type of core. Counters that
    /// serve only one event are left out where the PMU has branch events to tell them by.
    pub fn hardware_counters(&self) -> usize {
        let most = |name| {
            let formula = Event::resolve_on(name, self).ok()?.formula.ok()?;
            self.check_system_call().ok()?;
            let fitting = |part: &Part| {
                let attr = part.attr.domain(Domain::User);
                let leader = Counter::open(&attr, Target::ThisThread).ok()?;
                let open = |_| Counter::open_in_group(&attr, Target::ThisThread, &leader).ok();
                Some(1 + (1..MOST_MEMBERS).map_while(open).collect::<Vec<_>>().len())
            };
            formula.parts().map(fitting).min()?
        };
        ["branch-misses", "instructions"].into_iter().find_map(most).unwrap_or(0)
    }
}

/// Whether each core PMU can hold its share of `parts` at once.
pub(crate) fn fits_beside_watchdog(parts: &[Part], machine: &Machine) -> bool {
    let cores = machine.cores().unwrap_or_default();
    cores.iter().all(|core| {
        let own = parts.iter().filter(|part| part.place == Place::Core(core.kind));
        let mut group: Vec<_> = own.map(|part| part.attr).collect();
        // The kernel's check assumes an empty PMU, so a stand-in takes the watchdog's counter.
        if !group.is_empty() && machine.has_nmi_watchdog() {
            group.push(cores::cycles(core, cores).attr.domain(Domain::User));
        }
        opens_as_group(&group)
    })
}

/// The kernel knows which counters each event may use, and accepts a group only if all of it fits.
/// The leader is enabled, because Arm's driver overlooks one that is not.
pub(crate) fn opens_as_group(attrs: &[Attr]) -> bool {
    let Some((leader, members)) = attrs.split_first() else { return true };
    Counter::open(leader, Target::ThisThread).is_ok_and(|leader| {
        let open = |attr| Counter::open_in_group(attr, Target::ThisThread, &leader);
        members.iter().map(open).collect::<Result<Vec<_>, _>>().is_ok()
    })
}
