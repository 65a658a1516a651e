//! What a plug-in's program reads: one JSON object on each line.
//!
//! Ids of 64 bits are strings, since many readers of JSON round such numbers.

use super::plugin::word;
use nonius_profile::{Site, SiteId};
use nonius_trace::{Descriptor, Kind, Pack, Subject, Transfer, VERSION};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{self, Write};

/// It is made into text by the thread that writes it, at no cost to the analyzer's.
pub enum Line {
    Descriptor(Descriptor),
    Pack { pack: Pack, stream: u64, offset_ns: i64, error_ns: Option<u64> },
    Sites(BTreeMap<SiteId, Site>),
}

struct Id(u64);

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:x}", self.0))
    }
}

#[derive(Serialize)]
struct PackLine<'a> {
    #[serde(flatten)]
    head: Value,
    events: Vec<EventItem<'a>>,
}

#[derive(Serialize)]
struct EventItem<'a> {
    subject: u32,
    time_ns: u64,
    duration_ns: u64,
    calls: u32,
    bytes: u64,
    #[serde(serialize_with = "transfers")]
    transfers: &'a [Transfer],
}

#[derive(Serialize)]
struct TransferItem {
    role: &'static str,
    subject: u32,
    peer: Option<u32>,
    tag: i32,
    communicator: Id,
    size: u32,
    sequence: Option<u32>,
    bytes: u64,
    time_ns: u64,
}

fn transfers<S: Serializer>(all: &[Transfer], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(all.iter().map(|transfer| {
        let Transfer { role, subject, peer, tag, communicator, sequence, bytes, ns } = *transfer;
        let (role, size, communicator) = (role.name(), communicator.size, Id(communicator.id));
        TransferItem { role, subject, peer, tag, communicator, size, sequence, bytes, time_ns: ns }
    }))
}

fn text(bytes: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(bytes.as_ref()).into_owned()
}

fn subject(subject: &Subject) -> Value {
    let site = (subject.site() != 0).then(|| Id(subject.site()));
    match subject {
        Subject::None => json!({"type": "none"}),
        Subject::Fact { key, value } => json!({"type": "fact", "key": key, "value": text(value)}),
        Subject::Members { communicator, ranks, remote } => json!({
            "type": "members", "communicator": Id(*communicator), "ranks": ranks, "remote": remote,
        }),
        Subject::Mpi { function, .. } => json!({"type": "mpi", "name": function, "site": site}),
        Subject::Posix { operation, path, errno, .. } => json!({
            "type": "posix", "name": operation, "path": text(path), "errno": errno, "site": site,
        }),
        Subject::Enter { name, .. } => json!({"type": "enter", "name": text(name), "site": site}),
        Subject::Leave { name, .. } => json!({"type": "leave", "name": text(name), "site": site}),
        Subject::Module { path, build_id, start, end } => json!({
            "type": "module", "path": text(path), "start": Id(*start), "end": Id(*end),
            "build_id": build_id.iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
        }),
        Subject::Cpu { cpu } => json!({"type": "cpu", "cpu": cpu}),
    }
}

fn site(site: &Site) -> Value {
    let [function, file, module] =
        [&site.function, &site.file, &site.module].map(|it| it.as_ref().map(text));
    json!({"function": function, "file": file, "line": site.line, "module": module})
}

impl Line {
    /// Writes it, with only the events of these `kinds`.
    pub fn write(&self, kinds: &[Kind], mut out: impl Write) -> io::Result<()> {
        let (head, events) = match self {
            Self::Descriptor(Descriptor { edge, source, locus, events }) => {
                let head = json!({
                    "type": edge.name(), "version": VERSION, "source": source.name(),
                    "job": Id(locus.job), "stream": Id(locus.stream), "streams": locus.streams,
                    "rank": locus.rank, "host": locus.host, "clock": Id(locus.clock.id),
                    "command": Vec::from_iter(locus.command.iter().map(text)),
                    "start_ns": locus.start_ns, "events": events,
                    "kinds": Vec::from_iter(kinds.iter().map(|&kind| word(kind))),
                });
                (head, None)
            }
            Self::Pack { pack, stream, offset_ns, error_ns } => {
                let locus = pack.locus;
                let head = json!({
                    "type": "pack", "stream": Id(*stream), "first_event": pack.first_event,
                    "process": Id(locus.process), "thread": Id(locus.thread), "pid": locus.pid,
                    "tid": locus.tid, "world": locus.world, "rank": locus.rank,
                    "offset_ns": offset_ns, "error_ns": error_ns,
                    "subjects": Vec::from_iter(pack.subjects.iter().map(subject)),
                });
                (head, Some(events(pack, kinds).collect()))
            }
            Self::Sites(sites) => {
                let sites = sites.iter().map(|(id, it)| (format!("{:x}", id.0), site(it)));
                (json!({"type": "sites", "sites": Value::from_iter(sites)}), None)
            }
        };
        match events {
            Some(events) => serde_json::to_writer(&mut out, &PackLine { head, events }),
            None => serde_json::to_writer(&mut out, &head),
        }?;
        out.write_all(b"\n")?;
        out.flush()
    }
}

fn events<'a>(pack: &'a Pack, kinds: &[Kind]) -> impl Iterator<Item = EventItem<'a>> {
    let wanted =
        pack.iter().filter(|it| kinds.contains(&pack.subjects[it.0.subject as usize].kind()));
    wanted.map(|(event, transfers)| {
        let nonius_trace::Event { subject, time_ns, duration_ns, calls, bytes, .. } = *event;
        EventItem { subject, time_ns, duration_ns, calls, bytes, transfers }
    })
}

/// How many of its events are of these `kinds`.
pub fn count(pack: &Pack, kinds: &[Kind]) -> u64 {
    events(pack, kinds).count() as u64
}
