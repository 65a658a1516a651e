//! The components by number, with their defaults and limits.

mod description;

use crate::abi::numbers::*;
use crate::code::{Code, Result, require};
use crate::{events, library};
use nonius_counters::{Component, Event, Kind, Unavailable};
use once_cell::race::OnceBox;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32};

/// The most events in a set. PAPI's programs size their arrays by it.
pub const MOST_EVENTS: usize = 384;

/// A component under its number.
pub struct Numbered {
    pub index: usize,
    pub component: Component,
    disabled: AtomicBool,
    domain: AtomicI32,
    granularity: AtomicI32,
    /// The address of its description: by whether it is disabled, and by family of releases.
    infos: [[OnceBox<usize>; 3]; 2],
}

pub fn all() -> &'static [Numbered] {
    static ALL: OnceBox<Vec<Numbered>> = OnceBox::new();
    let number = |(index, &component)| {
        let (disabled, infos) = Default::default();
        let (domain, granularity) = (DOM_USER.into(), GRN_THR.into());
        Numbered { index, component, disabled, domain, granularity, infos }
    };
    ALL.get_or_init(|| Box::new(Component::all().iter().enumerate().map(number).collect()))
}

pub fn get(index: i32) -> Result<&'static Numbered> {
    all().get(index as usize).ok_or(Code::ENOCMP)
}

pub fn named(name: &str) -> Result<&'static Numbered> {
    all().iter().find(|it| it.component.name() == name).ok_or(Code::ENOCMP)
}

pub fn of(component: Component) -> &'static Numbered {
    named(component.name()).expect("every component has a number")
}

pub fn disable_those_in_environment() {
    let list = std::env::var("PAPI_DISABLE_COMPONENTS").unwrap_or_default();
    for name in nonius_counters::parse_list(&list.replace(':', ",")) {
        match named(&name.to_ascii_lowercase()) {
            Ok(numbered) => numbered.disabled.store(true, Relaxed),
            Err(_) => crate::c::warn(format_args!(
                "PAPI_DISABLE_COMPONENTS names `{name}`, which is no component; \
                 papi_component_avail lists them"
            )),
        }
    }
}

pub fn restore_defaults() {
    for numbered in all() {
        numbered.disabled.store(false, Relaxed);
        numbered.domain.store(DOM_USER, Relaxed);
        numbered.granularity.store(GRN_THR, Relaxed);
    }
}

impl Numbered {
    pub fn disable(&self) -> Result {
        // PAPI's code for "too late".
        require(!library::is_initialized(), Code::ENOINIT)?;
        self.disabled.store(true, Relaxed);
        Ok(())
    }

    /// Fails only if the program or its user has switched it off.
    pub fn require_enabled(&self) -> Result {
        require(!self.disabled.load(Relaxed), Code::ECMP_DISABLED)
    }

    pub fn default_domain(&self) -> i32 {
        self.domain.load(Relaxed)
    }

    pub fn set_default_domain(&self, domain: i32) -> Result {
        let domain = self.usable_domain(domain, [Code::EINVAL, Code::ENOSUPP])?;
        self.domain.store(domain, Relaxed);
        Ok(())
    }

    /// What a request for `domain` comes to, or the code for one that is malformed or impossible.
    pub fn usable_domain(&self, domain: i32, [malformed, refusal]: [Code; 2]) -> Result<i32> {
        require((DOM_USER..=DOM_ALL).contains(&domain), malformed)?;
        match domain & !DOM_SUPERVISOR {
            _ if domain == DOM_ALL => Ok(self.available_domains()),
            DOM_USER => Ok(domain),
            DOM_KERNEL | 3 => match self.check_kernel_mode() {
                Ok(()) => Ok(domain),
                Err(reason) => Err(refusal.because(reason)),
            },
            _ => Err(refusal.because("Linux counts in user mode, kernel mode or both")),
        }
    }

    pub fn default_granularity(&self) -> i32 {
        self.granularity.load(Relaxed)
    }

    pub fn set_default_granularity(&self, granularity: i32) -> Result {
        self.granularity.store(self.usable_granularity(granularity)?, Relaxed);
        Ok(())
    }

    pub fn usable_granularity(&self, granularity: i32) -> Result<i32> {
        match self.wider_granularity() {
            wider if [GRN_THR, wider].contains(&granularity) => Ok(granularity),
            GRN_PROC => Err(Code::EINVAL.because("the granularity is PAPI_GRN_THR or PAPI_GRN_PROC")),
            _ => Err(Code::EINVAL.because(
                "the granularity is PAPI_GRN_THR or PAPI_GRN_SYS; for a whole process, use PAPI_INHERIT",
            )),
        }
    }

    fn wider_granularity(&self) -> i32 {
        if self.component == Component::APPIO { GRN_PROC } else { GRN_SYS }
    }

    /// How many events it counts at once without multiplexing.
    pub fn counters(&self) -> usize {
        let listed = |kind: Option<Kind>| {
            let entries = events::listed(self).iter().filter_map(|&code| events::get(code).ok());
            entries.filter(|known| kind.is_none_or(|kind| known.kind() == Some(kind))).count()
        };
        match self.is_cpu().then(|| library::machine().hardware_counters()) {
            _ if self.require_enabled().is_err() => 0,
            // Programs give up at 0, although software events would serve them.
            Some(0) => listed(Some(Kind::Software)),
            Some(counters) => counters,
            None => listed(None).min(MOST_EVENTS),
        }
    }

    pub fn most_events(&self) -> usize {
        if self.is_cpu() { MOST_EVENTS } else { self.counters() }
    }

    /// Its code and the reason, if it cannot count anything.
    pub fn trouble(&self) -> Option<(Code, String)> {
        if self.require_enabled().is_err() {
            let reason = "switched off by PAPI_disable_component or PAPI_DISABLE_COMPONENTS";
            return Some((Code::ECMP_DISABLED, reason.into()));
        }
        let check = self.component.check(library::machine());
        let reason = check.and_then(|()| if self.is_cpu() { opens("task-clock") } else { Ok(()) });
        reason.err().map(|reason| (Code::from(&reason), reason.to_string()))
    }

    pub fn pmu_names(&self) -> Vec<&'static str> {
        let cores = library::machine().core_pmu_names().unwrap_or_default();
        ["perf", "perf_raw"].into_iter().chain(cores).filter(|_| self.is_cpu()).collect()
    }

    fn is_cpu(&self) -> bool {
        self.component == Component::CPU
    }

    fn check_kernel_mode(&self) -> std::result::Result<(), Unavailable> {
        if self.is_cpu() { opens("page-faults:k") } else { Ok(()) }
    }

    fn available_domains(&self) -> i32 {
        if self.check_kernel_mode().is_ok() { DOM_USER | DOM_KERNEL } else { DOM_USER }
    }
}

fn opens(name: &str) -> std::result::Result<(), Unavailable> {
    let machine = library::machine();
    Event::resolve_on(name, machine).expect("the kernel's generic events exist").check(machine)
}
