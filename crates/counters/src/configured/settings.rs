//! The environment's variables.

use super::messages;
use crate::names::unwrapped;
use crate::{Error, parse_list};
use nonius_perf::Target;
use std::{env, fmt};

/// Our name and timemory's. The first that is not blank counts.
type Variable = [&'static str; 2];

const EVENTS: Variable = ["NONIUS_EVENTS", "TIMEMORY_PAPI_EVENTS"];
const MULTIPLEXING: Variable = ["NONIUS_MULTIPLEXING", "TIMEMORY_PAPI_MULTIPLEXING"];
const OVERFLOW: Variable = ["NONIUS_OVERFLOW", "TIMEMORY_PAPI_OVERFLOW"];
const ATTACH: Variable = ["NONIUS_ATTACH", "TIMEMORY_PAPI_ATTACH"];
const TARGET_PID: Variable = ["NONIUS_TARGET_PID", "TIMEMORY_TARGET_PID"];
const FAIL_ON_ERROR: Variable = ["NONIUS_FAIL_ON_ERROR", "TIMEMORY_PAPI_FAIL_ON_ERROR"];
const QUIET: Variable = ["NONIUS_QUIET", "TIMEMORY_PAPI_QUIET"];
const VERBOSE: Variable = ["NONIUS_VERBOSE", "TIMEMORY_VERBOSE"];
const DEBUG: Variable = ["NONIUS_DEBUG", "TIMEMORY_DEBUG"];

#[derive(Default)]
pub(super) struct Settings {
    pub multiplex: bool,
    /// 0 if events do not overflow.
    pub threshold: u64,
    /// `None` for the calling thread. An error stands for a target that cannot be understood.
    pub target: Option<Result<Target, Error>>,
    fails_on_error: bool,
    is_quiet: bool,
    is_verbose: bool,
}

pub(super) fn events() -> Vec<String> {
    let lists = EVENTS.map(|name| parse_list(&text(name)));
    lists.into_iter().find(|names| !names.is_empty()).unwrap_or_default()
}

impl Settings {
    pub fn read() -> Result<Self, Error> {
        // These two decide what becomes of a mistake in any, their own included.
        let (fails, quiet) = (switch(FAIL_ON_ERROR), switch(QUIET));
        let base = Self {
            fails_on_error: fails == Ok(true),
            is_quiet: quiet == Ok(true),
            ..Self::default()
        };
        base.or_default(fails)?;
        base.or_default(quiet)?;

        let threshold = value(OVERFLOW, "a whole number, or 0 for none", |text| text.parse().ok());
        let level = value(VERBOSE, "a whole number", |text| text.parse::<i32>().ok());
        let level = base.or_default(level)?.unwrap_or(0);
        Ok(Self {
            multiplex: base.or_default(switch(MULTIPLEXING))?,
            threshold: base.or_default(threshold)?.unwrap_or(0),
            target: base.or_default(switch(ATTACH))?.then(target),
            is_verbose: base.or_default(switch(DEBUG))? || level > 1,
            ..base
        })
    }

    /// Fails with `error`, or warns of it and its `consequence`, as the user has chosen.
    pub fn tolerate(&self, error: &Error, consequence: fmt::Arguments) -> Result<(), Error> {
        if self.fails_on_error {
            return Err(error.clone());
        } else if !self.is_quiet {
            messages::warn_once(&format!("{consequence}: {error}"));
        }
        Ok(())
    }

    pub fn log(&self, message: fmt::Arguments) {
        if self.is_verbose {
            messages::print(message);
        }
    }

    fn or_default<T: Default>(&self, setting: Result<T, Error>) -> Result<T, Error> {
        let ignore = |error| self.tolerate(&error, format_args!("a setting is ignored"));
        setting.or_else(|error| ignore(error).map(|()| T::default()))
    }
}

fn target() -> Result<Target, Error> {
    let parse = |text: &str| text.parse::<i32>().ok().filter(|&pid| pid > 0);
    let pid = value(TARGET_PID, "a process id", parse)?;
    Ok(Target::Thread(pid.map_or_else(std::process::id, i32::unsigned_abs)))
}

fn switch(variable: Variable) -> Result<bool, Error> {
    let parse = |text: &str| match text.to_ascii_lowercase().as_str() {
        "on" | "true" | "yes" | "y" | "t" => Some(true),
        "off" | "false" | "no" | "n" | "f" => Some(false),
        other => other.parse::<i64>().ok().map(|number| number != 0),
    };
    Ok(value(variable, "on, off, true, false, yes, no, 1 or 0", parse)?.unwrap_or(false))
}

fn value<T>(
    variable: Variable,
    expected: &'static str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, Error> {
    let values = variable.map(|name| (name, unwrapped(&text(name)).to_owned()));
    let Some((variable, value)) = values.into_iter().find(|(_, value)| !value.is_empty()) else {
        return Ok(None);
    };
    parse(&value).map(Some).ok_or(Error::Setting { variable, value, expected })
}

fn text(name: &str) -> String {
    env::var_os(name).unwrap_or_default().to_string_lossy().into_owned()
}
