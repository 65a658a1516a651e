//! Adding events to a set and taking them out.

use super::config::Member;
use super::{Handle, Set, table};
use crate::code::{Code, Result, require};
use crate::components::MOST_EVENTS;
use crate::events;

pub fn add(handle: Handle, code: i32) -> Result {
    table::change(handle, |set| {
        let known = events::get(code).map_err(absent)?;
        let component = known.component()?;
        component.require_enabled()?;
        // As in PAPI, an add that fails binds the set too.
        if set.config.component.is_none() {
            set.config.bind(component);
        }
        set.try_change(handle, |config| {
            if config.position(code).is_some() {
                return Err(
                    Code::ECNFLCT.because(format_args!("the set has {} already", known.name))
                );
            } else if config.members.len() == MOST_EVENTS {
                return Err(Code::ECNFLCT.because(format_args!("a set holds {MOST_EVENTS} events")));
            }
            config.members.push(Member { code, sampling: None });
            Ok(())
        })
    })
}

pub fn remove(handle: Handle, code: i32) -> Result {
    table::change(handle, |set| {
        set.reduce(handle, |config| {
            let position = config.position(code);
            config
                .members
                .remove(position.ok_or_else(|| Code::EINVAL.because("the set lacks that event"))?);
            Ok(())
        })
    })
}

pub fn list(handle: Handle) -> Result<Vec<i32>> {
    table::inspect(handle, |set| Ok(set.config.members.iter().map(|member| member.code).collect()))
}

pub fn cleanup(handle: Handle) -> Result {
    table::change(handle, |set| {
        *set = Set::default();
        Ok(())
    })
}

pub fn destroy(handle: Handle) -> Result {
    table::inspect(handle, |set| {
        set.require_stopped()?;
        require(set.config.members.is_empty(), Code::EINVAL)
            .map_err(|code| code.because("the set has events; call PAPI_cleanup_eventset first"))
    })?;
    table::free(handle)
}

fn absent(code: Code) -> Code {
    if code == Code::ENOTPRESET { Code::ENOEVNT } else { code }
}
