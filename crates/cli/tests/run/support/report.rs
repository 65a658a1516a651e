//! `nonius report --format json`, read as a script would: by the published keys alone.

use super::{NONIUS, finish};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::process::Command;

#[derive(Debug, Deserialize)]
pub struct Report {
    pub command: Vec<String>,
    pub complete: bool,
    pub wall_ns: u64,
    pub events: Vec<Event>,
    pub processes: Vec<Process>,
    pub files: Vec<File>,
    pub gaps: BTreeMap<String, u64>,
    pub notes: Vec<Note>,
}

#[derive(Debug, Deserialize)]
pub struct Note {
    pub id: String,
    pub text: String,
}

#[derive(Debug, Deserialize)]
pub struct Event {
    pub name: String,
    pub status: String,
    pub value: Option<u64>,
    pub at_least: bool,
    pub level: Option<Level>,
    pub threads_missed: u64,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Level {
    pub min: i64,
    pub max: i64,
}

#[derive(Debug, Deserialize)]
pub struct Process {
    pub pid: i32,
    pub ppid: i32,
    pub argv: Vec<String>,
    pub probed: bool,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub user_ns: Option<u64>,
    pub system_ns: Option<u64>,
    pub max_rss_bytes: Option<u64>,
    pub minor_faults: Option<u64>,
    pub at_least: Vec<String>,
    pub kernel_io: Option<Io>,
    pub threads: Vec<Thread>,
}

#[derive(Debug, Deserialize)]
pub struct Thread {
    pub tid: u64,
    pub name: Option<String>,
    pub wall_ns: Option<u64>,
    pub cpu_ns: Option<u64>,
    pub cpu_wait_ns: Option<u64>,
    pub minor_faults: Option<u64>,
    pub voluntary_switches: Option<u64>,
    pub at_least: Vec<String>,
    pub counters: BTreeMap<String, Option<u64>>,
}

#[derive(Debug, Deserialize)]
pub struct File {
    /// Relative if it lies in the job's working directory.
    pub path: String,
    pub kind: String,
    pub read_ns: u64,
    pub write_ns: u64,
    #[serde(flatten)]
    pub io: Io,
    pub sites: Vec<Site>,
}

#[derive(Debug, Deserialize)]
pub struct Site {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub module: Option<String>,
    pub offset: Option<u64>,
    #[serde(default)]
    pub in_runtime: bool,
    pub read_bytes: u64,
    pub write_bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub struct Io {
    pub read_calls: u64,
    pub read_bytes: u64,
    pub write_calls: u64,
    pub write_bytes: u64,
}

impl Report {
    #[track_caller]
    pub fn open(run: &str, work: &str) -> Self {
        let json = finish(Command::new(NONIUS).args(["report", run, "--format", "json"])).exited(0);
        let mut report: Self = serde_json::from_str(&json.stdout).unwrap();
        for file in &mut report.files {
            assert!(file.kind != "file" || file.path.starts_with('/'), "not absolute: {file:?}");
            if let Some(relative) = file.path.strip_prefix(&format!("{work}/")) {
                file.path = relative.to_owned();
            }
        }
        report
    }

    /// The I/O on a file in the working directory.
    #[track_caller]
    pub fn file(&self, name: &str) -> Io {
        let file = self.files.iter().find(|file| file.path == name);
        file.unwrap_or_else(|| panic!("no {name} among {:#?}", self.files)).io
    }

    #[track_caller]
    pub fn note(&self, id: &str) -> &str {
        let note = self.notes.iter().find(|note| note.id == id);
        &note.unwrap_or_else(|| panic!("no {id} among {:#?}", self.notes)).text
    }

    /// The bytes read and written in `payload.dat`.
    #[track_caller]
    pub fn payload(&self) -> (u64, u64) {
        let io = self.file("payload.dat");
        (io.read_bytes, io.write_bytes)
    }

    pub fn all_of_kind(&self, kind: &str) -> Io {
        let files = self.files.iter().filter(|file| file.kind == kind);
        files.fold(Io::default(), |sum, file| sum + file.io)
    }

    /// The processes in order of start, of which there must be `N`.
    #[track_caller]
    pub fn exactly<const N: usize>(&self) -> &[Process; N] {
        let processes = self.processes.as_slice().try_into();
        processes.unwrap_or_else(|_| panic!("not {N} processes: {:#?}", self.processes))
    }

    #[track_caller]
    pub fn thread(&self, tid: u64) -> &Thread {
        let thread = self.processes.iter().flat_map(|p| &p.threads).find(|t| t.tid == tid);
        thread.unwrap_or_else(|| panic!("no thread {tid} in {:#?}", self.processes))
    }
}

impl Process {
    pub fn is_lower_bound(&self, key: &str) -> bool {
        self.at_least.iter().any(|listed| listed == key)
    }

    pub fn ending(&self) -> (Option<i32>, Option<i32>) {
        (self.exit_code, self.signal)
    }

    #[track_caller]
    pub fn cpu_ns(&self) -> u64 {
        let times = self.user_ns.zip(self.system_ns);
        times.map(|(user, system)| user + system).unwrap_or_else(|| panic!("no times: {self:#?}"))
    }
}

impl Io {
    pub fn read(read_calls: u64, read_bytes: u64) -> Self {
        Self { read_calls, read_bytes, ..Self::default() }
    }

    pub fn written(write_calls: u64, write_bytes: u64) -> Self {
        Self { write_calls, write_bytes, ..Self::default() }
    }
}

impl std::ops::Add for Io {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            read_calls: self.read_calls + other.read_calls,
            read_bytes: self.read_bytes + other.read_bytes,
            write_calls: self.write_calls + other.write_calls,
            write_bytes: self.write_bytes + other.write_bytes,
        }
    }
}
