//! The sections of the page, and what they share.

mod counters;
mod events;
mod files;
mod gaps;
mod hotspots;
mod io;
mod maps;
mod matrix;
mod mpi;
mod processes;
mod ranks;
mod regions;
mod timeline;
mod verdict;
mod waits;

use super::JobState;
use super::table::{Cell, bounded};
use super::view::{Block, Page, Section, Tone, capitalised};
use crate::analyses::Analysed;
use crate::endings::outcome;
use crate::escape::{command, printable};
use crate::findings::{Finding, Subject};
use crate::metrics::Deriver;
use crate::units::{counted, duration};
use nonius_analysis::samples::Samples;
use nonius_analysis::{
    FileGroup, JobEvent, Note, Ranks, Sites, Totals, World, file_groups, job_events, notes,
    own_file_groups,
};
use nonius_plugins::Results;
use nonius_profile::{Ending, Profile};
use std::collections::BTreeSet;

/// The page has charts and tables for this many, besides the list of worlds.
const MOST_WORLDS: usize = 3;

type Blocks = fn(&Job) -> Vec<Block>;

/// Each section's id, title and blocks, in the page's order. One with no block is left out.
const SECTIONS: &[(&str, &str, Blocks)] = &[
    ("verdict", "Verdict", verdict::blocks),
    ("timeline", "Over time", timeline::blocks),
    ("processes", "Processes", processes::blocks),
    ("hotspots", "Hot spots", hotspots::blocks),
    ("regions", "Regions", regions::blocks),
    ("files", "I/O", io::blocks),
    ("mpi", "MPI", mpi::blocks),
    ("ranks", "Ranks", ranks::blocks),
    ("waits", "Wait states", waits::blocks),
    ("counters", "Counters", counters::blocks),
    ("plugins", "Plug-ins", events::plugins),
    ("events", "Events", events::blocks),
    ("gaps", "Not measured", gaps::blocks),
];

/// One job, with what several sections need of it.
struct Job<'a> {
    profile: &'a Profile,
    analysed: Option<Analysed<'a>>,
    samples: Option<&'a Samples<'a>>,
    findings: Vec<Finding>,
    is_running: bool,
    totals: Totals<'a>,
    ranks: Ranks<'a>,
    sites: &'a Sites<'a>,
    files: Vec<FileGroup<'a>>,
    /// In an MPI job, what `files` leaves out because it is not the program's own.
    incidental_files: Option<FileGroup<'a>>,
    events: &'a [JobEvent<'a>],
    deriver: Deriver<'a>,
    notes: Vec<Note<'a>>,
}

pub fn page(profile: &Profile, analyses: Option<&Results>, state: JobState) -> Page {
    let (events, ranks, sites) = (job_events(profile), Ranks::of(profile), Sites::of(profile));
    let (files, incidental_files) = match ranks.with_mpi() {
        0 => (file_groups(profile), None),
        ranks => {
            let (own, others) = own_file_groups(profile, ranks);
            (own, Some(others).filter(|it| !it.members.is_empty()))
        }
    };
    let (samples, analysed) = (Samples::of(profile), analyses.map(|it| Analysed::new(it, &sites)));
    let samples = samples.as_ref();
    let subject = Subject {
        profile,
        ranks: &ranks,
        sites: &sites,
        events: &events,
        samples,
        analysed: analysed.as_ref(),
    };
    let job = Job {
        profile,
        findings: subject.findings(),
        analysed,
        samples,
        is_running: state == JobState::Running,
        totals: Totals::of(profile),
        ranks,
        files,
        incidental_files,
        sites: &sites,
        events: &events,
        deriver: Deriver::new(profile, &events),
        notes: notes(profile, &events, samples),
    };
    let sections =
        SECTIONS.iter().map(|&(id, title, blocks)| Section { id, title, blocks: blocks(&job) });
    let (outcome, tone) = job.outcome();
    Page {
        command: match &profile.run.command[..] {
            [] => "(no command yet)".to_owned(),
            words => bounded(command(words)),
        },
        outcome,
        tone,
        start_unix_ms: profile.run.start_unix_ns / 1_000_000,
        place: job.place(),
        sections: sections.filter(|section| !section.blocks.is_empty()).collect(),
    }
}

impl<'a> Job<'a> {
    fn outcome(&self) -> (String, Tone) {
        let time = duration(self.profile.run.wall_ns);
        if self.is_running {
            return (format!("Running for {time}"), Tone::Plain);
        }
        let (words, link) = outcome(self.totals.ending);
        let tone = match self.totals.ending {
            Ending::Exited(0) => Tone::Good,
            Ending::Exited(_) | Ending::Signalled(_) => Tone::Bad,
            Ending::Running | Ending::Unknown => Tone::Warning,
        };
        (format!("{} {link} {time}", capitalised(&words)), tone)
    }

    fn place(&self) -> String {
        let hosts = BTreeSet::from_iter(self.profile.processes.iter().map(|it| &it.host));
        match (hosts.len(), hosts.first()) {
            (1, Some(only)) => format!("on {}", printable(only.as_bytes())),
            (_, Some(_)) => format!("on {}", counted(hosts.len(), "host")),
            (_, None) => String::new(),
        }
    }

    /// The mark of a lower bound. While a job runs, every figure is one and none is marked.
    fn mark(&self, is_lower_bound: bool) -> &'static str {
        if is_lower_bound && !self.is_running { "≥ " } else { "" }
    }

    /// The worlds that are shown, the main one first, each with what follows a title about it.
    fn worlds(&self) -> impl Iterator<Item = (&World<'a>, String)> {
        let (all, main) = (&self.ranks.worlds, self.ranks.main());
        let others = (0..all.len()).filter(move |&index| Some(index) != main);
        let shown = main.into_iter().chain(others).take(MOST_WORLDS);
        shown.map(|at| (&all[at], crate::ranks::in_world((all.len() > 1).then_some(at))))
    }

    /// The events that have a value for the job, and so a column in the tables of its parts.
    fn counted(&self) -> impl Iterator<Item = (usize, &'a JobEvent<'a>)> {
        self.events.iter().enumerate().filter(|(_, it)| it.value.is_some() && it.level.is_none())
    }
}

/// An event's count in one part of the job. Where the part has none, its own rows say why.
fn count_cell(count: Option<u64>, counted: &JobEvent) -> Cell {
    Cell::of(count, |count| crate::units::of_event(count as f64, counted.event))
}
