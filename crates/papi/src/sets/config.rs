//! What a program has asked of a set.

use super::Handle;
use super::sampling::{self, Handler, Sampling};
use crate::abi::numbers::{DOM_KERNEL, DOM_USER, GRN_PROC, GRN_SYS};
use crate::code::{Code, Result};
use crate::components::Numbered;
use crate::{events, library};
use nonius_counters::{Counters, Domain, EventSet, Target};

#[derive(Clone, Default)]
pub struct Config {
    /// That of its first event. Later ones may be another's.
    pub component: Option<&'static Numbered>,
    pub members: Vec<Member>,
    pub domain: i32,
    pub granularity: i32,
    pub attachment: Option<Attachment>,
    pub inherit: bool,
    pub multiplex: bool,
    pub handler: Option<Handler>,
}

#[derive(Clone)]
pub struct Member {
    pub code: i32,
    pub sampling: Option<Sampling>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Attachment {
    Thread(u32),
    Cpu(u32),
}

impl Config {
    /// Under the defaults of the first event's component.
    pub fn of_events(codes: &[i32], multiplex: bool) -> Result<Self> {
        let mut config = Self { multiplex, ..Self::default() };
        for &code in codes {
            let component = events::get(code)?.component()?;
            component.require_enabled()?;
            if config.component.is_none() {
                config.bind(component);
            }
            config.members.push(Member { code, sampling: None });
        }
        Ok(config)
    }

    pub fn bound(&self) -> Result<&'static Numbered> {
        self.component.ok_or(Code::ENOCMP)
    }

    /// Takes the component's defaults as they are now.
    pub fn bind(&mut self, component: &'static Numbered) {
        self.component = Some(component);
        (self.domain, self.granularity) =
            (component.default_domain(), component.default_granularity());
    }

    pub fn position(&self, code: i32) -> Option<usize> {
        self.members.iter().position(|member| member.code == code)
    }

    pub fn counts_own_thread(&self) -> bool {
        self.attachment.is_none() && self.granularity != GRN_SYS
    }

    /// With the set's modes and no events.
    pub fn empty_set(&self) -> EventSet {
        let target = match self.attachment {
            Some(Attachment::Thread(tid)) => Target::Thread(tid),
            Some(Attachment::Cpu(cpu)) => Target::Cpu(cpu),
            None if self.granularity == GRN_SYS => Target::Cpu(crate::c::current_cpu()),
            None => Target::ThisThread,
        };
        let domain = match self.domain & (DOM_USER | DOM_KERNEL) {
            DOM_USER => Domain::User,
            DOM_KERNEL => Domain::Kernel,
            _ => Domain::All,
        };
        let set = EventSet::on(library::machine().clone()).target(target).domain(domain);
        set.inherit(self.inherit).multiplex(self.multiplex)
    }

    /// With everything but the handler.
    pub fn event_set(&self) -> Result<EventSet> {
        let mut set = self.empty_set();
        for (index, member) in self.members.iter().enumerate() {
            let known = events::get(member.code)?;
            let event = match self.granularity {
                GRN_PROC => known.event()?.for_process().ok_or_else(|| {
                    Code::ECNFLCT.because("only appio events count with PAPI_GRN_PROC")
                })?,
                _ => known.event()?.clone(),
            };
            set = set.resolved(&known.name, event);
            if let Some(sampling) = &member.sampling {
                set = sampling.apply(set, index);
            }
        }
        Ok(set)
    }

    /// `None` if it has no events.
    pub fn open(&self, handle: Handle) -> Result<Option<Counters>> {
        if self.members.is_empty() {
            return Ok(None);
        }
        Ok(Some(sampling::with_handler(self.event_set()?, self, handle)?.open()?))
    }
}
