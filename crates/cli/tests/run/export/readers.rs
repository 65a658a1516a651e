//! The real readers, and what they see.

use crate::support::{Job, finish, skip, source};
use serde_json::{Map, Value};
use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

const PYTHON: &str = "NONIUS_TEST_READERS";

/// Reports a skip if they are not.
pub fn are_installed() -> bool {
    let are_there = Path::new("/usr/bin/otf2-print").exists() && std::env::var_os(PYTHON).is_some();
    if !are_there {
        skip(&format!("otf2-tools, and a Python with duckdb and perfetto in {PYTHON}"));
    }
    are_there
}

/// A call or a region.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct Slice {
    pub process: String,
    pub depth: usize,
    pub category: String,
    pub name: String,
    pub start: u64,
    pub end: u64,
    pub arguments: Map<String, Value>,
    /// Perfetto's flows.
    pub started: Vec<u64>,
    pub ended: Vec<u64>,
    /// OTF2's other records in it, each as its kind and its fields.
    #[serde(skip)]
    pub records: Vec<(String, String)>,
}

/// What both formats have.
pub struct Timelines {
    pub otf2: Vec<Slice>,
    pub perfetto: Vec<Slice>,
    pub otf2_notes: Vec<String>,
    pub notes: Vec<String>,
    /// The lines of OTF2's definitions, with single spaces.
    pub definitions: Vec<String>,
}

impl Slice {
    pub fn has(&self, argument: &str) -> bool {
        self.arguments.contains_key(argument)
    }

    /// Its depth as dots, its name, and its marks.
    pub fn outline(&self) -> String {
        let marks = ["continued", "unfinished"].into_iter().filter(|mark| self.has(mark));
        let marks: String = marks.map(|mark| format!(" ({mark})")).collect();
        format!("{}{}{marks}", ".".repeat(self.depth), self.name)
    }

    fn common(&self) -> impl PartialEq + std::fmt::Debug {
        let keys = ["site", "path", "error", "calls"].map(|key| self.arguments.get(key));
        let bytes = self.arguments.get("bytes").filter(|_| self.category == "posix");
        (&self.process, &self.category, self.outline(), self.start, self.end, keys, bytes)
    }
}

fn python(directory: &str, script: &str, arguments: &[&str]) -> String {
    let mut command = Command::new(std::env::var_os(PYTHON).unwrap());
    command.current_dir(directory).arg(source(script)).args(arguments);
    finish(&mut command).exited(0).stdout
}

/// What lies between `before` and the next `after`.
#[track_caller]
pub fn between<'a>(text: &'a str, before: &str, after: &str) -> &'a str {
    let (_, rest) = text.split_once(before).unwrap_or_else(|| panic!("no {before:?} in {text}"));
    rest.split(after).next().unwrap()
}

impl Job {
    /// The rows of each query on the exported tables.
    #[track_caller]
    pub(super) fn query(&self, queries: &[&str]) -> Vec<Value> {
        serde_json::from_str(&python(&self.path("parquet"), "export/query.py", queries)).unwrap()
    }

    /// Exports both, has them checked, and requires the same slices in each.
    #[track_caller]
    pub(super) fn timelines(&self) -> Timelines {
        let (otf2_notes, notes) = (self.export("otf2"), self.export("perfetto"));
        let perfetto = python(&self.path(""), "export/slices.py", &["perfetto"]);
        let perfetto: Vec<Slice> = serde_json::from_str(&perfetto).unwrap();
        let definitions = otf2_print(self, "--show-global-defs");
        let mut otf2 = slices(&definitions, &otf2_print(self, "--timestamps=plain"));
        let mut sorted = perfetto.clone();
        for all in [&mut otf2, &mut sorted] {
            all.sort_by(|a, b| {
                (&a.process, a.start, a.depth, a.end).cmp(&(&b.process, b.start, b.depth, b.end))
            });
        }
        assert_eq!(otf2.len(), sorted.len());
        otf2.iter().zip(&sorted).for_each(|(a, b)| assert_eq!(a.common(), b.common()));
        Timelines { otf2, perfetto, otf2_notes, notes, definitions }
    }
}

fn otf2_print(job: &Job, option: &str) -> Vec<String> {
    let arguments = ["--warnings-as-errors", option, &job.path("otf2/traces.otf2")];
    let printed = finish(Command::new("otf2-print").args(arguments)).exited(0);
    assert_eq!(printed.stderr, "");
    assert!(!printed.stdout.contains("INVALID"), "{}", printed.stdout);
    let lines = printed.stdout.lines().skip_while(|line| !line.starts_with("---")).skip(1);
    let lines = lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| !line.is_empty()).collect()
}

/// `otf2-print` checks references, but neither order nor nesting.
fn slices(definitions: &[String], events: &[String]) -> Vec<Slice> {
    let defined = |kind: &'static str| {
        definitions.iter().filter_map(move |line| line.strip_prefix(kind)?.split_once(' '))
    };
    let regions: HashMap<_, _> = defined("REGION ").collect();
    // Each location's process, the events that are still to come, its time and its open slices.
    let mut threads: HashMap<_, _> = defined("LOCATION ")
        .map(|(id, about)| {
            let events: u64 = between(about, "# Events: ", ",").parse().unwrap();
            (id, (between(about, "Group: \"", "\" <"), events, 0, Vec::new()))
        })
        .collect();
    let mut all: Vec<Slice> = Vec::new();
    for line in events {
        if let Some(attributes) = line.strip_prefix("ADDITIONAL ATTRIBUTES: (\"") {
            all.last_mut().unwrap().arguments.extend(attributes.split("), (\"").map(attribute));
            continue;
        }
        let mut words = line.splitn(4, ' ');
        let [kind, location, time, rest] = [(); 4].map(|()| words.next().unwrap_or_default());
        let (process, events, now, open) = threads.get_mut(location).unwrap();
        let time: u64 = time.parse().unwrap();
        assert!(time >= std::mem::replace(now, time), "time runs backwards at {line}");
        *events -= 1;
        match kind {
            "ENTER" => {
                let region = regions[rest.rsplit_once('<').unwrap().1.trim_end_matches('>')];
                open.push((all.len(), rest));
                all.push(Slice {
                    process: (*process).to_owned(),
                    depth: open.len() - 1,
                    category: between(region, "Descr.: \"", "\"").to_owned(),
                    name: between(rest, "\"", "\" <").to_owned(),
                    start: time,
                    ..Slice::default()
                });
            }
            "LEAVE" => {
                let (index, region) = open.pop().unwrap();
                assert_eq!(region, rest, "regions overlap at {line}");
                all[index].end = time;
            }
            _ => all[open.last().unwrap().0].records.push((kind.to_owned(), rest.to_owned())),
        }
    }
    assert!(threads.values().all(|(_, events, _, open)| *events == 0 && open.is_empty()));
    all
}

fn attribute(text: &str) -> (String, Value) {
    let [name, _, value] = text.splitn(3, "; ").collect::<Vec<_>>()[..] else { panic!("{text}") };
    let value = match value.strip_prefix('"') {
        Some(quoted) => quoted.rsplit_once("\" <").unwrap().0.into(),
        None => value.trim_end_matches(')').parse::<u64>().unwrap().into(),
    };
    (name.split('"').next().unwrap().to_owned(), value)
}
