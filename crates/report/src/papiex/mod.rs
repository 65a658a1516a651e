//! The files of the `papiex` command. Scripts parse them, so names and columns are papiex's.

mod calipers;
mod classic;
mod derived;
mod header;
mod job;
mod raw;
mod report;
mod sheet;

use header::Header;
use nonius_analysis::{Ranks, workers};
use nonius_profile::{Process, Profile};
use sheet::{Sheet, Summary};
use std::collections::HashSet;

/// What the command was asked for, and the facts that a profile lacks.
pub struct Settings {
    /// Which files there are.
    pub layout: Layout,
    /// The processor's model.
    pub processor: String,
    /// The clock rate, if the machine states one.
    pub megahertz: Option<f64>,
    /// The options, in papiex's words.
    pub options: String,
    /// The modes that were asked for.
    pub domain: String,
    /// The events to show.
    pub events: Vec<Counted>,
    /// Latencies and the like, by their names in formulas.
    pub constants: Vec<(String, f64)>,
    /// The rate by which a thread is too short for multiplexing, if that was asked for.
    pub multiplex_hz: Option<u32>,
    /// Which optional parts there are.
    pub shows: Shows,
    /// Puts seconds since the Unix epoch in words.
    pub date: fn(u64) -> String,
}

/// The optional parts of the files.
#[allow(missing_docs)]
pub struct Shows {
    pub summary: bool,
    pub derived: bool,
    pub scientific: bool,
    pub memory: bool,
    pub rusage: bool,
    pub io: bool,
    pub mpi: bool,
    /// The summary over an MPI job's tasks, if there are summaries at all.
    pub job_summary: bool,
}

/// A set of files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Raw counts and reports.
    Report,
    /// Reports in the older form.
    Classic,
    /// Raw counts, and one table of them.
    Csv,
}

/// An event to show.
pub struct Counted {
    /// Its name in the files.
    pub name: String,
    /// Its name in the profile, which may have a mode too.
    pub key: String,
    /// What it counts.
    pub description: String,
}

/// One file.
pub struct Document {
    /// What follows the base name in its path, such as `.txt` or `/task_1/thread_0.txt`.
    pub suffix: String,
    /// Its content.
    pub text: String,
    /// It is also for standard error.
    pub is_shown: bool,
}

/// The files that share one base name.
pub struct Bundle<'a> {
    /// The process that gives the name: in an MPI job, the first rank.
    pub process: &'a Process,
    /// Its files, or those of all the job's tasks.
    pub documents: Vec<Document>,
}

/// Lays out the processes of one job.
pub struct Writer<'a> {
    profile: &'a Profile,
    settings: &'a Settings,
    notes: Vec<String>,
    points: calipers::Points,
}

impl<'a> Writer<'a> {
    /// Finds what all the job's files share.
    pub fn new(profile: &'a Profile, settings: &'a Settings) -> Self {
        Self {
            profile,
            settings,
            notes: header::job_notes(profile),
            points: calipers::function_points(profile),
        }
    }

    /// All the job's files: a bundle for each MPI world, and one for each other process that is not
    /// a launcher.
    pub fn bundles(&self) -> impl Iterator<Item = Bundle<'a>> {
        let (mut bundles, mut tasks) = (Vec::new(), HashSet::new());
        for world in &Ranks::of(self.profile).worlds {
            let ranks: Vec<_> = world.ranks.iter().filter(|it| it.process.mpi.is_some()).collect();
            tasks.extend(ranks.iter().map(|rank| std::ptr::from_ref(rank.process)));
            bundles.extend((!ranks.is_empty()).then(|| job::bundle(self, &ranks)));
        }
        let others = workers(self.profile).into_iter();
        let others = others.filter(move |&process| !tasks.contains(&std::ptr::from_ref(process)));
        let others = others.map(|process| Bundle { process, documents: self.documents(process) });
        bundles.into_iter().chain(others)
    }

    /// The files of `process`, taken as one that is no task of an MPI job.
    fn documents(&self, process: &Process) -> Vec<Document> {
        let sheets = Sheet::all(self, process, None);
        let table = (self.settings.layout == Layout::Csv).then(|| Document {
            suffix: ".csv".into(),
            text: raw::csv(&sheets),
            is_shown: false,
        });
        self.documents_of(process, None, &sheets).chain(table).collect()
    }

    /// All but the table of `--csv`, which may cover many processes.
    fn documents_of(
        &self,
        process: &Process,
        rank: Option<u32>,
        sheets: &[Sheet],
    ) -> std::vec::IntoIter<Document> {
        let Settings { layout, shows, .. } = self.settings;
        let is_threaded = sheets.len() > 1;
        let has_summary = is_threaded && shows.summary;
        let mut documents = Vec::new();
        let mut add = |suffix, text, is_shown| documents.push(Document { suffix, text, is_shown });
        for (number, sheet) in sheets.iter().enumerate() {
            let stem = if is_threaded { format!("/thread_{number}") } else { String::new() };
            if *layout == Layout::Classic {
                add(format!("{stem}.txt"), classic::thread(self, sheet), !has_summary);
            } else {
                add(format!("{stem}.txt"), raw::thread(self, sheet), false);
            }
            if *layout == Layout::Report {
                add(format!("{stem}.report.txt"), report::thread(self, sheet), false);
            }
        }
        let summary = || Summary::of(self, process, rank, sheets);
        match layout {
            Layout::Csv => {}
            _ if !has_summary => {}
            Layout::Report => {
                add(".report.txt".into(), report::summary(self, &summary(), ""), false)
            }
            Layout::Classic => {
                add("/process_summary.txt".into(), classic::summary(self, &summary()), true)
            }
        }
        documents.into_iter()
    }

    /// Without a stated rate a nanosecond is a cycle, as it is for the PAPI library's timers.
    fn megahertz(&self) -> f64 {
        self.settings.megahertz.unwrap_or(1000.0)
    }

    fn cycles(&self, ns: u64) -> u64 {
        (ns as f64 * self.megahertz() / 1000.0).round() as u64
    }

    fn event_descriptions(&self, title: &str) -> String {
        let described = self.settings.events.iter().map(|counted| {
            let event = self.profile.run.events.iter().find(|event| event.name == counted.key);
            let mut text = counted.description.clone();
            if let Some(event) = event.filter(|event| !event.domain.is_empty()) {
                text += &format!(" [{}]", event.domain);
            }
            if let Some(method) = event.and_then(|event| event.estimate.as_ref()) {
                text += &format!(" [estimated: {method}]");
            }
            (&counted.name, text)
        });
        format!("\n{title}\n{}", labelled(described))
    }
}

/// Lines in the form of the header's.
fn labelled(rows: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> String {
    let line = |name: &str, value: &str| format!("{name:<30}: {value}\n");
    rows.into_iter().map(|(name, value)| line(name.as_ref(), value.as_ref())).collect()
}

/// `name`, then dots up to column 46.
fn dotted(name: &str) -> String {
    format!("{:.<46}", format!("{name} "))
}

/// As C's `%.5e`.
fn scientific(value: f64) -> String {
    let text = format!("{value:.5e}");
    let Some((digits, exponent)) = text.split_once('e') else { return text };
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

/// As C's `%g`.
fn general(value: f64) -> String {
    let trim = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    let text = scientific(value);
    let Some((digits, exponent)) = text.split_once('e') else { return text };
    match exponent.parse::<i32>() {
        Ok(power @ -4..=5) => trim(&format!("{value:.*}", (5 - power) as usize)),
        _ => format!("{}e{exponent}", trim(digits)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_printed_as_c_prints_them() {
        for (value, e, g) in [
            (0.0, "0.00000e+00", "0"),
            (100.0, "1.00000e+02", "100"),
            (0.00125, "1.25000e-03", "0.00125"),
            (0.00001, "1.00000e-05", "1e-05"),
            (999_999.7, "1.00000e+06", "1e+06"),
            (123_456_789.0, "1.23457e+08", "1.23457e+08"),
        ] {
            assert_eq!((scientific(value).as_str(), general(value).as_str()), (e, g));
        }
    }
}
