//! Whom a set counts, and how.

use super::config::Config;
use super::{Attachment, Handle, Set, table};
use crate::abi::numbers::*;
use crate::code::{Code, Result, require};
use crate::components;
use nonius_counters::Component;

pub fn assign(handle: Handle, component: i32) -> Result {
    table::change(handle, |set| {
        let component = components::get(component)?;
        component.require_enabled()?;
        require(set.config.component.is_none(), Code::EINVAL)?;
        set.config.bind(component);
        Ok(())
    })
}

pub fn multiplex(handle: Handle) -> Result {
    try_change(handle, |config| {
        require(!std::mem::replace(&mut config.multiplex, true), Code::EINVAL)
    })
}

pub fn attach(handle: Handle, attachment: Attachment) -> Result {
    try_change(handle, |config| {
        let moves = matches!(
            (config.attachment, attachment),
            (Some(Attachment::Cpu(_)), Attachment::Cpu(_))
        );
        if config.attachment.is_some() && !moves {
            return Err(Code::EINVAL.because("the set is attached already; detach it first"));
        }
        config.attachment = Some(attachment);
        check_target(config)
    })
}

pub fn detach(handle: Handle) -> Result {
    table::change(handle, |set| {
        set.config.bound()?;
        set.reduce(handle, |config| config.attachment.take().map(drop).ok_or(Code::EINVAL))
    })
}

pub fn set_inherit(handle: Handle, inherit: bool) -> Result {
    try_change(handle, |config| {
        config.inherit = inherit;
        check_target(config)
    })
}

/// For Fortran, whose routine names no set: each stopped one that counts the calling thread.
pub fn set_inherit_here(inherit: bool) -> Result {
    let is_meant = |set: &Set| {
        let is_own = set.counters.as_ref().is_none_or(|counters| counters.belong_here());
        let counts_here = set.config.component.is_some() && set.config.counts_own_thread();
        Ok(is_own && counts_here && !set.is_running())
    };
    let meant: Vec<_> =
        table::handles().filter(|&handle| table::inspect(handle, is_meant) == Ok(true)).collect();
    if meant.is_empty() {
        return Err(Code::ENOEVST.because("this thread has no stopped set; add its events first"));
    }
    meant.into_iter().try_for_each(|handle| set_inherit(handle, inherit))
}

pub fn set_domain(handle: Handle, domain: i32) -> Result {
    try_change(handle, |config| {
        config.domain = config.bound()?.usable_domain(domain, [Code::EINVAL_DOM; 2])?;
        Ok(())
    })
}

pub fn set_granularity(handle: Handle, granularity: i32) -> Result {
    try_change(handle, |config| {
        config.granularity = config.bound()?.usable_granularity(granularity)?;
        check_target(config)
    })
}

/// The bits of `PAPI_state`.
pub fn state(handle: Handle) -> Result<i32> {
    table::inspect(handle, |set| {
        let Config { members, attachment, multiplex, .. } = &set.config;
        let mut sampled = members.iter().flat_map(|member| &member.sampling);
        let bits = [
            (set.is_running(), RUNNING),
            (!set.is_running(), STOPPED),
            (sampled.clone().next().is_some(), OVERFLOWING),
            (sampled.any(|sampling| sampling.histogram.is_some()), PROFILING),
            (*multiplex, MULTIPLEXING),
            (matches!(attachment, Some(Attachment::Thread(_))), ATTACHED),
            (matches!(attachment, Some(Attachment::Cpu(_))), CPU_ATTACHED),
        ];
        Ok(bits.into_iter().filter(|(holds, _)| *holds).map(|(_, bit)| bit).sum())
    })
}

fn try_change(handle: Handle, change: impl FnOnce(&mut Config) -> Result) -> Result {
    table::change(handle, |set| set.try_change(handle, change))
}

/// A set with no events yet would otherwise learn only later that its target cannot be counted.
fn check_target(config: &Config) -> Result {
    if config.inherit && matches!(config.attachment, Some(Attachment::Cpu(_))) {
        return Err(Code::EINVAL.because("a set that counts a CPU has no children to inherit it"));
    }
    let is_cpu = config.bound()?.component == Component::CPU;
    if is_cpu && config.members.is_empty() && !config.counts_own_thread() {
        config.empty_set().event("cpu-clock")?.open()?;
    }
    Ok(())
}
