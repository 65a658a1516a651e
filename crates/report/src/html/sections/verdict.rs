//! What a reader should learn first: the job's size, where its time went and what held it back.

use super::{Job, events, files, gaps};
use crate::escape::{name, printable};
use crate::findings::{Finding, OVERSUBSCRIBED, RANK_IMBALANCE};
use crate::hotspots::{named_place, share};
use crate::html::table::bounded;
use crate::html::table::ratio;
use crate::html::view::{Block, Body, Card, Color, Fact, Part, Slice, Tile, Tone, sentence};
use crate::repeats;
use crate::text::{rank_balance, rank_members, rank_stop};
use crate::units::{count, counted, duration, exact, in_unit, percent};
use nonius_analysis::mpi::{Efficiency, Imbalance};
use nonius_analysis::{Metric, TimeSplit, program_name, programs};
use nonius_profile::FileKind;

/// A part with less of the time gets no sentence.
const NOTABLE_SHARE: f64 = 0.1;

pub fn blocks(job: &Job) -> Vec<Block> {
    let split = TimeSplit::of(job.profile, &job.ranks);
    let is_notable = |part: fn(&TimeSplit) -> Option<u64>| {
        split.and_then(|it| ratio(part(&it)?, it.total_ns())).is_some_and(|it| it >= NOTABLE_SHARE)
    };
    let mut facts = ranks(job);
    facts.extend(repeated(job));
    facts.extend(busiest_program(job));
    facts.extend(hottest_function(job, is_notable(|it| Some(it.computing_ns))));
    facts.extend(is_notable(|it| it.io_ns).then(|| slowest_file(job)).flatten());
    facts.extend((is_notable(|it| it.cpu_wait_ns) && !has_found(job, OVERSUBSCRIBED.id)).then(|| {
        let text = "Threads spent much time ready to run with no CPU free, which swells the times of \
            calls too. Check what else runs on the machine.";
        Fact::new("Busy machine", text).toned(Tone::Warning)
    }));
    facts.extend(gaps::reminder(job));
    facts.extend(events::shortfall(job));
    let parts = [
        findings(job),
        split.map(time_split).unwrap_or_default(),
        Body::Tiles { tiles: tiles(job) }.untitled(),
        Body::Facts { facts }.untitled(),
    ];
    parts.into_iter().flatten().collect()
}

fn has_found(job: &Job, id: &str) -> bool {
    job.findings.iter().any(|finding| finding.kind.id == id)
}

fn findings(job: &Job) -> Vec<Block> {
    if job.findings.is_empty() && !job.totals.processes.is_empty() {
        let text = "None of the usual faults in I/O, MPI, threads or memory costs a tenth of the wall time.";
        return Body::Facts { facts: vec![Fact::new("No findings", text).toned(Tone::Good)] }
            .untitled();
    }
    let card = |it: &Finding| Card {
        id: it.kind.id,
        title: it.kind.title,
        stake: it.stake(),
        evidence: bounded(sentence(&it.evidence)),
        place: bounded(it.place.clone()),
        advice: sentence(it.advice),
        section: it.kind.section,
    };
    let note = match job.findings.len() {
        1 => "The time at stake is an estimate of the most that a fix could save.",
        _ => {
            "The time at stake is an estimate of the most that a fix could save. Findings may overlap."
        }
    };
    Body::Findings { findings: job.findings.iter().map(card).collect() }.titled("Findings", note)
}

fn repeated(job: &Job) -> Option<Fact> {
    let (metric, spread) = *repeats::spreads(&job.profile.run).first()?;
    let (runs, words) = (counted(spread.runs, "run"), repeats::words(&spread, metric.unit));
    Some(Fact::new("Repeats", format!("{runs} took {words}. This page shows the first.")))
}

fn hottest_function(job: &Job, is_computing: bool) -> Option<Fact> {
    let Some(samples) = job.samples else {
        let text = "Run with --sample to see which functions and lines do the computing.";
        return (is_computing && job.profile.run.sampling.is_empty())
            .then(|| Fact::new("Next step", text));
    };
    let first = samples.hotspots.first()?;
    let (place, share) = (named_place(samples, first), share(samples, first.own));
    let remark = if share < NOTABLE_SHARE { ", so the time is spread thinly" } else { "" };
    let text = format!("{place} has {} of the samples{remark}.", percent(share));
    Some(Fact::new("Hottest function", bounded(text)).more_in("hotspots"))
}

fn tiles(job: &Job) -> Vec<Tile> {
    let totals = &job.totals;
    if totals.processes.is_empty() {
        return Vec::new();
    }
    let tile = |label, metric: &Metric, note: Option<String>| Tile {
        label,
        value: totals.value(metric).map_or("not measured".to_owned(), |value| {
            job.mark(totals.is_lower_bound(metric)).to_owned() + &in_unit(value as f64, metric.unit)
        }),
        note: note.unwrap_or_default(),
    };
    let cores = totals.busy_cores().map(|cores| match cores {
        ..0.005 => "nearly idle".to_owned(),
        100.0.. => format!("kept {} cores busy", exact(cores.round() as u64)),
        _ => format!("kept {cores:.2} cores busy"),
    });
    let largest = totals.largest.filter(|_| totals.processes.len() > 1);
    let largest = largest.map(|it| format!("in one process of {}", name(&program_name(it))));
    let calls =
        |calls: u64| format!("in {} call{}", count(calls), if calls == 1 { "" } else { "s" });
    vec![
        tile("CPU time", Metric::CPU, cores),
        tile("Peak memory", Metric::PEAK_MEMORY, largest),
        tile("Read", Metric::BYTES_READ, totals.io.map(|io| calls(io.read_calls))),
        tile("Written", Metric::BYTES_WRITTEN, totals.io.map(|io| calls(io.write_calls))),
        Tile {
            label: "Processes",
            value: exact(totals.processes.len() as u64),
            note: format!("with {}", counted(totals.threads, "thread")),
        },
    ]
}

fn time_split(split: TimeSplit) -> Vec<Block> {
    let parts = [
        ("Computing", Color::Computing, Some(split.computing_ns), "On a CPU, outside I/O and MPI"),
        ("I/O", Color::Io, split.io_ns, "In calls on files, pipes and sockets"),
        (
            "MPI",
            Color::Mpi,
            split.mpi_ns,
            "Communicating, waiting for other ranks, or starting MPI",
        ),
        (
            "Waiting for a CPU",
            Color::Waiting,
            split.cpu_wait_ns,
            "Ready to run with no CPU free, also inside calls",
        ),
        ("Other", Color::Other, Some(split.other_ns), "Asleep: locks, timers, polls and paging"),
    ];
    let slice = |(label, color, ns, meaning): (&str, _, Option<u64>, _)| {
        let share = ratio(ns?, split.total_ns())?;
        Some(Slice {
            part: Part { label: label.into(), text: duration(ns?), share },
            color,
            meaning,
        })
    };
    let mut note = match split.threads {
        1 => format!("Estimated, for the {} of one thread.", duration(split.total_ns())),
        threads => format!(
            "Estimated, for {} summed over {}. Idle helper threads and waits for child processes \
             are left out.",
            duration(split.total_ns()),
            counted(threads, "thread")
        ),
    };
    if split.io_ns.is_none() {
        note += " I/O was not measured, so its time is in the other parts.";
    }
    let parts = parts.into_iter().filter_map(slice).collect();
    Body::Split { parts }.titled("Where the time went", note)
}

fn ranks(job: &Job) -> Vec<Fact> {
    let Some((world, suffix)) = job.worlds().next() else { return Vec::new() };
    let efficiency = Efficiency::of(world);
    let whole = efficiency.filter(|it| it.is_whole).and_then(|it| it.parallel());
    let share = whole.map(|it| format!(", at {} parallel efficiency", percent(it)));
    let members = rank_members(world) + &suffix + &share.unwrap_or_default();
    let mut facts = vec![Fact::new("Ranks", members + ".").more_in("ranks")];
    if let Some(words) = rank_stop(world).filter(|_| !job.is_running) {
        facts.push(Fact::new("Stopped", sentence(&words)).toned(Tone::Bad).more_in("ranks"));
    } else if let Some(efficiency) =
        efficiency.filter(|it| it.ranks > 1 && !has_found(job, RANK_IMBALANCE.id))
    {
        let is_uneven = Imbalance::of(world, &efficiency, job.sites).is_some();
        let fact = Fact::new("Balance", sentence(&rank_balance(world, &efficiency, job.sites)));
        facts.push(if is_uneven { fact.toned(Tone::Warning).more_in("ranks") } else { fact });
    }
    facts
}

fn busiest_program(job: &Job) -> Option<Fact> {
    let programs = programs(job.profile);
    let [first, _, ..] = &programs[..] else { return None };
    let share = ratio(first.cpu_ns?, job.totals.value(Metric::CPU)?)?;
    let text = format!(
        "{} used {} of the CPU time, in {}.",
        name(&first.name),
        percent(share),
        counted(first.processes.len(), "process")
    );
    Some(Fact::new("Busiest program", text).more_in("processes"))
}

fn slowest_file(job: &Job) -> Option<Fact> {
    let group =
        job.files.iter().chain(&job.incidental_files).max_by_key(|group| group.load.busy_ns())?;
    let remark = match group.kind() {
        Some(FileKind::Pipe | FileKind::Socket) => ", with the waits for its other end",
        _ => "",
    };
    let members = Some(files::members(group)).filter(|it| !it.is_empty());
    let text = format!(
        "{}{} took {} in {}{remark}.",
        printable(&group.path),
        members.map(|it| format!(" ({it})")).unwrap_or_default(),
        duration(group.load.busy_ns()),
        counted(group.load.calls() as usize, "call"),
    );
    Some(Fact::new("Slowest I/O", text).more_in("files"))
}
