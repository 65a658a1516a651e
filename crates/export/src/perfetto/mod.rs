//! Perfetto's track events: a track and a sequence of packets for each thread.

mod messages;
mod slices;

use crate::error::Stop;
use crate::job::Job;
use crate::timeline::{self, Place, Timeline, Track};
use crate::trace::Trace;
use messages::{Defaults, EventDefaults, Packet, Process, Thread};
use nonius_report::words;
use prost::Message;
use slices::Slices;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// Linux gives out no id as high.
const FIRST_SPARE_ID: i32 = 1 << 22;
const BUFFER_BYTES: usize = 1 << 18;

pub fn write(job: &Job, trace: &mut Trace, path: &Path) -> Result<Vec<String>, Stop> {
    let out = Packets { file: File::create_new(path)?, buffer: Vec::new() };
    let mut writer = Writer { job, out, tracks: 0, ids: HashSet::new(), pid: 0 };
    let notes = timeline::play(job, trace, &mut writer)?;
    writer.out.flush()?;
    // Network file systems report a full disk only now.
    writer.out.file.sync_data()?;
    Ok(notes)
}

struct Packets {
    file: File,
    buffer: Vec<u8>,
}

impl Packets {
    fn write(&mut self, packet: &Packet) -> io::Result<()> {
        self.buffer.push(messages::PACKET_KEY);
        packet.encode_length_delimited(&mut self.buffer)?;
        if self.buffer.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.write_all(&self.buffer).map(|()| self.buffer.clear())
    }
}

struct Writer<'a, 'p> {
    job: &'a Job<'p>,
    out: Packets,
    tracks: u32,
    /// The ids of processes and threads that have been given out.
    ids: HashSet<i32>,
    /// That of the current process.
    pid: i32,
}

impl Writer<'_, '_> {
    /// Perfetto would merge the processes or threads that have one id, on whichever host.
    fn unique(&mut self, id: u32) -> i32 {
        let spare = FIRST_SPARE_ID + self.ids.len() as i32;
        let id = i32::try_from(id).ok().filter(|id| (1..FIRST_SPARE_ID).contains(id));
        let id = id.filter(|id| !self.ids.contains(id)).unwrap_or(spare);
        self.ids.insert(id);
        id
    }

    /// Describes a track, and starts a sequence whose events belong to it.
    fn describe(&mut self, process: Option<Process>, thread: Option<Thread>) -> io::Result<u32> {
        self.tracks += 1;
        let uuid = self.tracks.into();
        // Sequence 1 is that of Perfetto's own service.
        let sequence = self.tracks + 1;
        self.out.write(&Packet {
            sequence,
            sequence_flags: messages::STATE_CLEARED,
            defaults: Some(Defaults { events: Some(EventDefaults { track: uuid }) }),
            track: Some(Box::new(messages::Track { uuid, process, thread })),
            ..Packet::default()
        })?;
        Ok(sequence)
    }
}

impl Timeline for Writer<'_, '_> {
    fn track(
        &mut self,
        place: &Place,
        fill: impl FnOnce(&mut dyn Track) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let actor = place.actor;
        if place.is_first {
            self.pid = self.unique(actor.pid);
            let arguments = actor.process.iter().flat_map(|process| &process.argv);
            let process = Process {
                pid: self.pid,
                arguments: arguments.map(words::name).collect(),
                name: actor.name(),
                labels: vec![format!("process {} on {}", actor.pid, actor.host)],
            };
            self.describe(Some(process), None)?;
        }
        let tid = if place.tid == actor.pid { self.pid } else { self.unique(place.tid) };
        let thread = Thread { pid: self.pid, tid, name: place.thread_name() };
        let sequence = self.describe(None, Some(thread))?;
        fill(&mut Slices::new(self.job.profile, actor, &mut self.out, sequence))
    }
}
