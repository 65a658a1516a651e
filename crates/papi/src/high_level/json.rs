//! PAPI's JSON, in which every number is a string. Scripts read it by line, so the layout is kept.

use super::log::Log;
use super::plan::Plan;
use crate::{library, system, timers};
use std::fmt::{self, Display, Write as _};
use std::io::{Result, Write};

const UNFINISHED: &str = "unfinished";

struct Json<'a> {
    out: &'a mut dyn Write,
    depth: usize,
    is_first: bool,
}

pub fn write(out: &mut dyn Write, plan: &Plan, logs: &[&Log]) -> Result<()> {
    let hardware = system::hardware();
    let mut json = Json { out, depth: 0, is_first: true };
    json.braces(|json| {
        json.text("papi_version", library::version())?;
        json.text("cpu_info", hardware.model_string)?;
        json.text("max_cpu_rate_mhz", hardware.highest_megahertz)?;
        json.text("min_cpu_rate_mhz", hardware.lowest_megahertz)?;
        json.object("event_definitions", |json| definitions(json, plan, logs))?;
        json.object("threads", |json| {
            logs.iter().enumerate().try_for_each(|(number, log)| {
                json.object(number, |json| json.object("regions", |json| regions(json, plan, log)))
            })
        })
    })?;
    writeln!(json.out)?;
    json.out.flush()
}

fn definitions(json: &mut Json, plan: &Plan, logs: &[&Log]) -> Result<()> {
    for chosen in &plan.events {
        let Ok(event) = chosen.known.event() else { continue };
        json.object(&chosen.name, |json| {
            json.text("component", event.component().name())?;
            json.text("type", if chosen.is_instant { "instant" } else { "delta" })?;
            if let Some(method) = event.estimate() {
                json.text("estimate", method)?;
            }
            if plan.multiplex {
                json.text("multiplexed", 1)?;
            }
            Ok(())
        })?;
    }
    // PAPI's script fails on a key that is not defined. So defined, it counts the marks.
    if logs.iter().flat_map(|log| &log.records).any(|record| !record.is_finished) {
        json.object(UNFINISHED, |json| {
            json.text("component", "none")?;
            json.text("type", "delta")
        })?;
    }
    Ok(())
}

fn regions(json: &mut Json, plan: &Plan, log: &Log) -> Result<()> {
    for (id, record) in log.records.iter().enumerate() {
        let value = |json: &mut Json, key: &str, column, convert: fn(i64) -> i64| {
            let (whole, reads) = log.results(id, column);
            let mut reads = (1..).zip(reads).peekable();
            if reads.peek().is_none() {
                return json.text(key, convert(whole));
            }
            json.object(key, |json| {
                json.text("region_value", convert(whole))?;
                reads.try_for_each(|(n, read)| json.text(format_args!("read_{n}"), convert(read)))
            })
        };
        json.object(id, |json| {
            json.text("name", String::from_utf8_lossy(&log.names[record.name]))?;
            json.text("parent_region_id", record.parent.map_or(-1, |parent| parent as i64))?;
            value(json, "cycles", 0, |nanoseconds| timers::cycles(|| nanoseconds))?;
            value(json, "real_time_nsec", 0, i64::from)?;
            for (column, event) in (1..).zip(&plan.events).filter(|_| record.is_counted) {
                value(json, &event.name, column, i64::from)?;
            }
            if record.is_finished { Ok(()) } else { json.text(UNFINISHED, 1) }
        })?;
    }
    Ok(())
}

impl Json<'_> {
    fn text(&mut self, key: impl Display, value: impl Display) -> Result<()> {
        self.key(key)?;
        write!(self.out, "{}", Quoted(value))
    }

    fn object(
        &mut self,
        key: impl Display,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.key(key)?;
        self.braces(fill)
    }

    fn key(&mut self, key: impl Display) -> Result<()> {
        let comma = if std::mem::take(&mut self.is_first) { "" } else { "," };
        write!(self.out, "{comma}\n{}{}:", self.margin(), Quoted(key))
    }

    fn braces(&mut self, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        write!(self.out, "{{")?;
        (self.depth, self.is_first) = (self.depth + 1, true);
        fill(self)?;
        (self.depth, self.is_first) = (self.depth - 1, false);
        write!(self.out, "\n{}}}", self.margin())
    }

    fn margin(&self) -> &'static str {
        &"            "[..2 * self.depth]
    }
}

struct Quoted<T>(T);

impl<T: Display> Display for Quoted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        write!(Escaping(f), "{}", self.0)?;
        f.write_char('"')
    }
}

struct Escaping<'a>(&'a mut dyn fmt::Write);

impl fmt::Write for Escaping<'_> {
    fn write_str(&mut self, mut text: &str) -> fmt::Result {
        while let Some(at) = text.bytes().position(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
            write!(self.0, "{}\\u{:04x}", &text[..at], text.as_bytes()[at])?;
            text = &text[at + 1..];
        }
        self.0.write_str(text)
    }
}
