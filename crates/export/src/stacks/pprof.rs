//! pprof's format: one compressed protocol buffer.

use super::message;
use crate::CREATOR;
use flate2::{Compression, write::GzEncoder};
use nonius_analysis::samples::{Frame, Label, Samples};
use nonius_profile::Profile;
use nonius_report::words::printable;
use prost::Message;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// Each sample has labels for its program, host, rank, process and thread.
pub fn write(profile: &Profile, samples: &Samples, path: &Path) -> io::Result<()> {
    let mut it = Builder {
        samples,
        message: message::Profile::default(),
        strings: HashMap::new(),
        functions: HashMap::new(),
        locations: HashMap::new(),
    };
    it.string("");
    let way = samples.way;
    let (kind, unit) = if way.is_clock { ("cpu", "nanoseconds") } else { (&*way.event, "count") };
    let [count, events] = [("samples", "count"), (kind, unit)]
        .map(|(kind, unit)| message::ValueType { kind: it.string(kind), unit: it.string(unit) });
    (it.message.sample_type, it.message.period_type) = (vec![count, events], Some(events));
    (it.message.period, it.message.comment) = (way.period, vec![it.string(CREATOR)]);
    (it.message.time_nanos, it.message.duration_nanos) =
        (profile.run.start_unix_ns, profile.run.wall_ns);

    let mut stacks = HashMap::new();
    for (thread, counts) in samples.threads().iter().zip(profile.stacks.threads.values()) {
        let rank = thread.process.and_then(|process| process.rank);
        let (own, program) = (thread.thread, printable(thread.thread.program.as_bytes()));
        let mut label = vec![it.label("program", &program), it.label("host", &own.host)];
        let numbers = [("pid", Some(own.pid)), ("tid", Some(own.tid)), ("rank", rank)];
        label.extend(numbers.into_iter().filter_map(|(key, n)| Some(it.numeric_label(key, n?))));
        for (&id, &count) in counts {
            let location_id = stacks.entry(id).or_insert_with(|| it.stack(id)).clone();
            let value = vec![count, samples.events(count)];
            it.message.sample.push(message::Sample { location_id, value, label: label.clone() });
        }
    }
    let mut out = GzEncoder::new(File::create(path)?, Compression::fast());
    out.write_all(&it.message.encode_to_vec())?;
    out.finish().map(drop)
}

struct Builder<'s> {
    samples: &'s Samples<'s>,
    message: message::Profile,
    strings: HashMap<String, u64>,
    functions: HashMap<Label<'s>, u64>,
    /// By their functions and lines, innermost first.
    locations: HashMap<Vec<message::Line>, u64>,
}

impl<'s> Builder<'s> {
    fn string(&mut self, text: &str) -> u64 {
        let table = &mut self.message.string_table;
        *self.strings.entry(text.to_owned()).or_insert_with(|| {
            table.push(text.to_owned());
            table.len() as u64 - 1
        })
    }

    fn label(&mut self, key: &str, text: &str) -> message::Label {
        message::Label { key: self.string(key), text: self.string(text), ..Default::default() }
    }

    /// pprof's filters take `rank=3` for a number, and drop a zero that has no unit.
    fn numeric_label(&mut self, key: &str, number: u32) -> message::Label {
        let key = self.string(key);
        message::Label { key, text: 0, number: number.into(), unit: key }
    }

    fn line(&mut self, label: Label<'s>, line: Option<u32>) -> message::Line {
        if !self.functions.contains_key(&label) {
            let file = if let Label::Function(index) = label {
                self.samples.function(index).file
            } else {
                None
            };
            let filename =
                self.string(&file.map(|it| printable(it.as_bytes())).unwrap_or_default());
            let (id, name) = (
                self.functions.len() as u64 + 1,
                self.string(&printable(self.samples.name(label))),
            );
            self.message.function.push(message::Function { id, name, filename });
            self.functions.insert(label, id);
        }
        message::Line { function_id: self.functions[&label], line: line.unwrap_or(0) }
    }

    /// Its locations, innermost first. A function shares one with those that were inlined into it.
    fn stack(&mut self, id: nonius_profile::StackId) -> Vec<u64> {
        let stack = self.samples.frames.stack(id);
        let mut places =
            Vec::from_iter(stack.in_kernel.then(|| vec![self.line(Label::Kernel, None)]));
        for frames in stack.frames.chunk_by(|_, inner| inner.is_inlined).rev() {
            let line = |frame: &Frame| self.line(Label::Function(frame.function), frame.line);
            places.push(frames.iter().rev().map(line).collect());
        }
        places.extend(stack.cut.map(|_| vec![self.line(Label::Cut, None)]));
        let locations = &mut self.message.location;
        let location = |line: Vec<_>| {
            *self.locations.entry(line.clone()).or_insert_with(|| {
                locations.push(message::Location { id: locations.len() as u64 + 1, line });
                locations.len() as u64
            })
        };
        places.into_iter().map(location).collect()
    }
}
