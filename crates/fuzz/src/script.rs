//! A job as lines of text, from which files and frames get sound lengths and checksums.
//!
//! | Line | Meaning |
//! |---|---|
//! | `manifest JSON`, `analyses JSON` | The content of such a file |
//! | `collector` | What follows is another collector's |
//! | A record in JSON | It goes into the collector's log |
//! | `message JSON` | A request to the analyzer |
//! | `open`, `close`, `pack`, a subject, `event`, `transfer` | Fields follow, as they are read below |

use nonius_profile::store::frame as log_frame;
use nonius_trace::{Communicator, Descriptor, Edge, Event, HostClock, JobLocus, Pack, PackLocus};
use nonius_trace::{Role, Subject, Transfer, frame};

const MESSAGE: u8 = 3;

#[derive(Default)]
pub struct Script {
    pub manifest: Option<String>,
    pub analyses: Vec<String>,
    pub collectors: Vec<Collector>,
}

#[derive(Default)]
pub struct Collector {
    records: String,
    items: Vec<Item>,
    locus: JobLocus,
}

enum Item {
    Descriptor(Descriptor),
    Pack(Pack),
    Message(String),
}

impl Script {
    pub fn parse(input: &[u8]) -> Self {
        let (mut script, mut collector) = (Self::default(), Collector::default());
        for line in String::from_utf8_lossy(input).lines() {
            match line.split_once(' ').unwrap_or((line, "")) {
                _ if line.starts_with(['{', '"']) => collector.records.extend([line, "\n"]),
                ("manifest", json) => script.manifest = Some(json.into()),
                ("analyses", json) => script.analyses.push(json.into()),
                ("message", json) => collector.items.push(Item::Message(json.into())),
                ("collector", _) => script.collectors.push(std::mem::take(&mut collector)),
                (word, rest) => collector.add(word, &mut Fields(rest.split(' '))),
            }
        }
        script.collectors.push(collector);
        script
    }
}

impl Collector {
    pub fn log(&self) -> Vec<u8> {
        log_frame::encode(self.records.as_bytes()).unwrap()
    }

    /// Those of its stream.
    pub fn frames(&self) -> Vec<Vec<u8>> {
        let frame = |item: &Item| match item {
            Item::Descriptor(descriptor) => frame::of_descriptor(descriptor),
            Item::Pack(pack) => frame::of_pack(pack),
            Item::Message(json) => frame::encode(MESSAGE, |out| out.extend(json.bytes())),
        };
        self.items.iter().map(frame).collect()
    }

    fn add(&mut self, word: &str, fields: &mut Fields) {
        match (word, self.items.last_mut()) {
            ("open", _) => {
                self.locus = fields.job_locus();
                self.describe(Edge::Open, 0);
            }
            ("close", _) => self.describe(Edge::Close, fields.number()),
            ("pack", _) => self.items.push(Item::Pack(fields.pack())),
            ("event", Some(Item::Pack(pack))) => pack.events.push(fields.event()),
            ("transfer", Some(Item::Pack(pack))) => {
                pack.events.last_mut().into_iter().for_each(|event| event.transfers += 1);
                pack.transfers.push(fields.transfer());
            }
            (_, Some(Item::Pack(pack))) => pack.subjects.push(fields.subject(word)),
            _ => {}
        }
    }

    fn describe(&mut self, edge: Edge, events: u64) {
        let locus = self.locus.clone();
        self.items.push(Item::Descriptor(Descriptor { edge, locus, events, ..Default::default() }));
    }
}

/// A word that is no number is 0, or none. Numbers are cut to fit.
struct Fields<'a>(std::str::Split<'a, char>);

impl Fields<'_> {
    fn text<T: From<String>>(&mut self) -> T {
        self.0.next().unwrap_or_default().to_owned().into()
    }

    fn optional(&mut self) -> Option<u64> {
        self.0.next()?.parse().ok()
    }

    fn optional_small(&mut self) -> Option<u32> {
        self.optional().map(|number| number as u32)
    }

    fn number(&mut self) -> u64 {
        self.optional().unwrap_or(0)
    }

    fn small(&mut self) -> u32 {
        self.number() as u32
    }

    /// Up to the first word that is no number.
    fn ranks(&mut self) -> Vec<u32> {
        std::iter::from_fn(|| self.optional_small()).collect()
    }

    fn job_locus(&mut self) -> JobLocus {
        JobLocus {
            job: self.number(),
            stream: self.number(),
            streams: self.optional_small(),
            rank: self.optional_small(),
            host: self.text(),
            clock: HostClock {
                id: self.number(),
                unix_offset_ns: self.number() as i64,
                error_ns: self.optional(),
            },
            start_ns: self.number(),
            command: vec![self.text()],
        }
    }

    fn pack(&mut self) -> Pack {
        let first_event = self.number();
        let locus = PackLocus {
            process: self.number(),
            thread: self.number(),
            pid: self.small(),
            tid: self.small(),
            rank: self.optional_small(),
            world: self.small(),
        };
        Pack { first_event, locus, ..Pack::default() }
    }

    fn subject(&mut self, kind: &str) -> Subject {
        match kind {
            "fact" => Subject::Fact { key: self.text(), value: self.text() },
            "members" => Subject::Members {
                communicator: self.number(),
                ranks: self.ranks(),
                remote: self.ranks(),
            },
            "mpi" => Subject::Mpi { function: self.text(), site: self.number() },
            "posix" => Subject::Posix {
                operation: self.text(),
                path: self.text(),
                errno: self.small(),
                site: self.number(),
            },
            "enter" => Subject::Enter { name: self.text(), site: self.number() },
            "leave" => Subject::Leave { name: self.text(), site: self.number() },
            "module" => Subject::Module {
                path: self.text(),
                build_id: self.text(),
                start: self.number(),
                end: self.number(),
            },
            "cpu" => Subject::Cpu { cpu: self.small() },
            _ => Subject::None,
        }
    }

    fn event(&mut self) -> Event {
        Event {
            subject: self.small(),
            time_ns: self.number(),
            duration_ns: self.number(),
            bytes: self.number(),
            calls: self.small(),
            transfers: 0,
        }
    }

    fn transfer(&mut self) -> Transfer {
        let role: String = self.text();
        Transfer {
            role: Role::ALL.iter().copied().find(|it| it.name() == role).unwrap_or_default(),
            subject: self.small(),
            peer: self.optional_small(),
            tag: self.small() as i32,
            communicator: Communicator { id: self.number(), size: self.small() },
            sequence: self.optional_small(),
            bytes: self.number(),
            ns: self.number(),
        }
    }
}
