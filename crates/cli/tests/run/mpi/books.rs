//! Comparing a whole report with the books that `programs/mpi/books.h` has each rank keep.

use super::number;
use crate::support::Job;
use crate::support::document::rows;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs;

/// Figures that are not zero, each under a description.
struct Figures<'a> {
    all: BTreeMap<String, u64>,
    /// Functions whose calls the compiler gives no line.
    unlined: &'a [&'a str],
}

impl Figures<'_> {
    fn place(&self, function: &str, file: &str, line: impl Display) -> String {
        if self.unlined.contains(&function) { file.to_owned() } else { format!("{file}:{line}") }
    }

    fn add(&mut self, what: String, amount: u64) {
        if amount > 0 {
            *self.all.entry(what).or_default() += amount;
        }
    }

    fn add_calls(&mut self, what: &str, calls: u64, bytes: u64) {
        self.add(format!("{what}: calls"), calls);
        self.add(format!("{what}: bytes"), bytes);
    }

    fn add_cell(&mut self, source: u64, destination: u64, messages: u64, bytes: u64) {
        self.add(format!("{source} to {destination}: messages"), messages);
        self.add(format!("{source} to {destination}: bytes"), bytes);
    }

    fn add_books(&mut self, pid: &str, books: &str) {
        let rank = books.lines().find_map(|line| line.strip_prefix("rank ")).unwrap();
        self.add(format!("rank {rank}: pid"), pid.parse().unwrap());
        self.add("ranks".into(), 1);
        let parse = |word: &str| word.parse::<u64>().unwrap();
        for line in books.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["call", name, file, line, ref sizes @ ..] => {
                    let sizes: Vec<_> = sizes.iter().copied().map(parse).collect();
                    let place = self.place(name, file, line);
                    for what in [format!("rank {rank}: {name}"), format!("job: {name}")] {
                        self.add_calls(&what, 1, sizes.iter().sum());
                        self.add_calls(&format!("{what} at {place}"), 1, sizes.iter().sum());
                        for size in &sizes {
                            let least = size.checked_ilog2().map_or(0, |log| 1u64 << log);
                            self.add(format!("{what}: sizes from {least}"), 1);
                        }
                    }
                }
                ["message", from, to, size] => {
                    self.add_cell(parse(from), parse(to), 1, parse(size))
                }
                ["rank", _] => {}
                _ => panic!("not a line of the books: {line}"),
            }
        }
    }

    fn add_table(&mut self, owner: &str, table: &Value) {
        for row in rows(table) {
            let name = row["name"].as_str().unwrap();
            let what = format!("{owner}: {name}");
            assert!(number(&row["calls"]) > 0, "{what}: {row}");
            self.add_calls(&what, number(&row["calls"]), number(&row["bytes"]));
            for bucket in row.get("sizes").into_iter().flat_map(rows) {
                self.add(format!("{what}: sizes from {}", bucket[0]), number(&bucket[2]));
            }
            for site in rows(&row["sites"]) {
                let file = site["file"].as_str().and_then(|path| path.rsplit('/').next());
                let what = format!(
                    "{what} at {}",
                    self.place(name, file.unwrap_or("no file"), &site["line"])
                );
                self.add_calls(&what, number(&site["calls"]), number(&site["bytes"]));
            }
        }
    }

    fn booked(self, job: &Job) -> Self {
        let mut figures = self;
        for entry in fs::read_dir(job.path("work")).unwrap().flatten() {
            if let Some(pid) = entry.file_name().to_str().unwrap().strip_prefix("books.") {
                figures.add_books(pid, &fs::read_to_string(entry.path()).unwrap());
            }
        }
        figures
    }

    fn reported(self, mpi: &Value) -> Self {
        let mut figures = self;
        figures.add("ranks".into(), number(&mpi["ranks"]));
        figures.add_table("job", &mpi["calls"]);
        for rank in rows(&mpi["by_rank"]) {
            figures.add(format!("rank {}: pid", rank["rank"]), number(&rank["pid"]));
            figures.add_table(&format!("rank {}", rank["rank"]), &rank["calls"]);
        }
        for cell in rows(&mpi["matrix"]) {
            let [from, to, messages, bytes] =
                ["src", "dst", "messages", "bytes"].map(|key| number(&cell[key]));
            assert!(messages > 0, "the matrix is not sparse: {cell}");
            figures.add_cell(from, to, messages, bytes);
        }
        figures
    }
}

/// Every count, size, line and cell must agree, with none missing and none extra.
#[track_caller]
pub fn assert_agrees(job: &Job, mpi: &Value) {
    assert_agrees_but_for_lines(job, mpi, &[]);
}

#[track_caller]
pub fn assert_agrees_but_for_lines(job: &Job, mpi: &Value, unlined: &[&str]) {
    let none = || Figures { all: BTreeMap::new(), unlined };
    let (booked, reported) = (none().booked(job).all, none().reported(mpi).all);
    let all: BTreeSet<_> = booked.keys().chain(reported.keys()).collect();
    let differences: Vec<_> = (all.into_iter())
        .map(|what| (what, booked.get(what).unwrap_or(&0), reported.get(what).unwrap_or(&0)))
        .filter(|(_, booked, reported)| booked != reported)
        .map(|(what, booked, reported)| format!("{what}: booked {booked}, reported {reported}"))
        .collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
