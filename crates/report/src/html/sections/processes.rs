//! The programs, and the tree of processes and threads.

use super::{Job, count_cell};
use crate::endings::signal;
use crate::escape::{command, name, printable};
use crate::html::cuts;
use crate::html::table::{Cell, Kind, Row, Table, bounded, ratio};
use crate::html::view::{Block, Body, Fact};
use crate::trees::heaviest;
use crate::units::{duration, in_unit, of_event};
use crate::wording::unprobed_reason;
use nonius_analysis::{
    JobEvent, METRICS, Metric, Program, Quantity, parents, program_name, programs, sum,
};
use nonius_profile::file_name;
use nonius_profile::{Ending, Process, Thread};

const MOST_PROGRAMS: usize = 300;
const MOST_ROWS: usize = 1000;
/// A process starts opened if its parent has no more children.
const MOST_OPEN_SIBLINGS: usize = 1;
/// More would leave no room for the names. The details have them all.
const MOST_EVENT_COLUMNS: usize = 2;

pub fn blocks(job: &Job) -> Vec<Block> {
    [by_program(job), tree(job)].into_iter().flatten().collect()
}

fn by_program(job: &Job) -> Vec<Block> {
    let all = programs(job.profile);
    if all.len() < 2 {
        return Vec::new();
    }
    let row = |program: &Program| {
        let processes = || program.processes.iter().copied();
        let figure = |metric: &Metric| {
            Cell::of(metric.over(processes()), |value| in_unit(value as f64, metric.unit))
                .marked(job.mark(metric.is_lower_bound_over(processes())))
        };
        let share =
            program.cpu_ns.zip(job.totals.value(Metric::CPU)).and_then(|it| ratio(it.0, it.1));
        let first =
            [Cell::count(program.processes.len() as u64), figure(Metric::CPU), Cell::share(share)];
        let others = [Metric::PEAK_MEMORY, Metric::BYTES_READ, Metric::BYTES_WRITTEN].map(figure);
        Row::new(name(&program.name), first.into_iter().chain(others))
    };
    let columns = [
        Kind::Number.column("Processes"),
        Kind::Number.column("CPU time"),
        Kind::Bar.hinted("Share", "Of the job's CPU time"),
        Kind::Number.hinted("Memory", "The highest peak in one process"),
        Kind::Number.column("Read"),
        Kind::Number.column("Written"),
    ];
    Table::new("Program", columns)
        .with(all.iter().take(MOST_PROGRAMS).map(row))
        .with_cut(cuts::words(MOST_PROGRAMS, all.len(), "programs", "with most CPU time"))
        .titled("By program", "")
}

/// A process, or one of several threads.
struct Node<'a> {
    parent: Option<usize>,
    /// Its index in the profile.
    process: usize,
    thread: Option<&'a Thread>,
    /// With that of its child processes.
    cpu_ns: Option<u64>,
    /// That of one of those is a lower bound, or unknown.
    is_lower_bound: bool,
    child_processes: usize,
}

/// The processes in the profile's order, and then the threads.
fn nodes(all: &[Process]) -> Vec<Node<'_>> {
    let node = |parent, process, thread, cpu_ns| Node {
        parent,
        process,
        thread,
        cpu_ns,
        is_lower_bound: false,
        child_processes: 0,
    };
    let processes = parents(all).into_iter().enumerate();
    let mut nodes: Vec<_> =
        processes.map(|(at, parent)| node(parent, at, None, all[at].usage.cpu_ns)).collect();
    for at in (0..all.len()).rev() {
        if let Some(parent) = nodes[at].parent {
            nodes[parent].cpu_ns = sum([nodes[parent].cpu_ns, nodes[at].cpu_ns]);
            nodes[parent].is_lower_bound |= nodes[at].is_lower_bound
                || all[at].usage.cpu_ns.is_none()
                || Metric::CPU.is_lower_bound_in_process(&all[at]);
            nodes[parent].child_processes += 1;
        }
    }
    for (at, process) in all.iter().enumerate().filter(|it| it.1.threads.len() > 1) {
        nodes
            .extend(process.threads.iter().map(|it| node(Some(at), at, Some(it), it.usage.cpu_ns)));
    }
    nodes
}

fn tree(job: &Job) -> Vec<Block> {
    let all = &job.profile.processes;
    let nodes = nodes(all);
    let kept = heaviest(nodes.iter().map(|it| (it.parent, it.cpu_ns.unwrap_or(0))), MOST_ROWS);
    let is_counted =
        |it: &&JobEvent| all.iter().any(|process| it.event.of_process(process).is_some());
    let events = job.counted().map(|it| it.1).filter(is_counted).filter(|it| it.event.requested);
    let events: Vec<_> = events.take(MOST_EVENT_COLUMNS).collect();
    let mut columns = vec![
        Kind::Number.hinted("ID", "The process or thread id"),
        Kind::Span.hinted("When", "From its start to its end, within the job's time"),
        Kind::Number.column("Wall time"),
        Kind::Number.column("CPU time"),
        Kind::Number.hinted("With children", "CPU time, with that of all the processes under it"),
        Kind::Number.hinted("Memory", "Its peak"),
    ];
    columns
        .extend(events.iter().map(|it| Kind::Number.column(printable(it.event.name.as_bytes()))));
    columns.push(Kind::Text.hinted("Ended", "How, unless it exited with code 0"));

    let roots = nodes.iter().filter(|node| node.parent.is_none()).count();
    let row = |&index: &usize| {
        let (node, process) = (&nodes[index], &all[nodes[index].process]);
        let mut row = match node.thread {
            Some(thread) => thread_row(job, thread, thread.tid == process.pid, &events),
            None => process_row(job, node, &events),
        };
        let siblings = node.parent.map_or(roots, |parent| nodes[parent].child_processes);
        row.open = siblings <= MOST_OPEN_SIBLINGS;
        row.parent = node.parent.and_then(|parent| kept.binary_search(&parent).ok());
        row.key = format!("{} {} {:?}", process.host, process.pid, node.thread.map(|it| it.tid));
        row
    };
    Table::new("Process or thread", columns)
        .with(kept.iter().map(row))
        .with_cut(cuts::words(
            kept.len(),
            nodes.len(),
            "processes and threads",
            "with most CPU time",
        ))
        .titled("Tree", "Each process is under the one that started it, in order of start.")
}

fn life(job: &Job, id: u32, start_unix_ns: u64, wall_ns: u64) -> Vec<Cell> {
    let start = start_unix_ns.saturating_sub(job.profile.run.start_unix_ns);
    let end = start.saturating_add(wall_ns);
    let span = Cell::Span(format!("{} to {}", duration(start), duration(end)), start, end);
    vec![Cell::id(id), span, Cell::time(wall_ns)]
}

fn process_row(job: &Job, node: &Node, events: &[&JobEvent]) -> Row {
    let process = &job.profile.processes[node.process];
    let mark = |metric: &Metric| job.mark(metric.is_lower_bound_in_process(process));
    let mut cells = life(job, process.pid, process.start_unix_ns, process.wall_ns);
    cells.extend([
        Cell::time(process.usage.cpu_ns).marked(mark(Metric::CPU)),
        Cell::time(node.cpu_ns).marked(
            job.mark(node.is_lower_bound || Metric::CPU.is_lower_bound_in_process(process)),
        ),
        Cell::size(process.max_rss_bytes).marked(mark(Metric::PEAK_MEMORY)),
    ]);
    // Only a job with a family needs the column.
    if node.parent.is_none() && node.child_processes == 0 {
        cells[4] = Cell::BLANK;
    }
    cells.extend(events.iter().map(|it| count_cell(it.event.of_process(process), it)));
    cells.push(Cell::Text(match process.ending {
        Ending::Exited(0) => String::new(),
        Ending::Exited(code) => format!("code {code}"),
        Ending::Signalled(number) => signal(number),
        Ending::Running => "running".to_owned(),
        Ending::Unknown => "unseen".to_owned(),
    }));
    let role = match process.rank {
        _ if job.ranks.is_launcher(node.process) => "(launcher) ".to_owned(),
        Some(rank) => format!("(rank {rank}) "),
        None => String::new(),
    };
    let mut facts = vec![
        Fact::new("Command", bounded(command(&process.argv))),
        Fact::new("Host", printable(process.host.as_bytes())),
    ];
    facts.extend(process.unprobed.map(|it| Fact::new("Files not measured", unprobed_reason(it))));
    facts.extend(figures(
        job,
        |it| it.of_process(process),
        |it| it.is_lower_bound_in_process(process),
    ));
    let program = process.argv.first().map(|it| file_name(it.as_bytes()));
    let program =
        program.filter(|it| !it.is_empty()).map_or_else(|| name(&program_name(process)), printable);
    Row {
        aside: role + &command(process.argv.get(1..).unwrap_or_default()),
        details: Body::Facts { facts }.untitled(),
        ..Row::new(program, cells)
    }
}

fn thread_row(job: &Job, thread: &Thread, is_main: bool, events: &[&JobEvent]) -> Row {
    let mut cells = life(job, thread.tid, thread.start_unix_ns, thread.wall_ns);
    let cpu = Cell::time(thread.usage.cpu_ns).marked(job.mark(thread.usage.sampled));
    cells.extend([cpu, Cell::BLANK, Cell::BLANK]);
    cells.extend(events.iter().map(|it| count_cell(it.event.of_thread(thread), it)));
    let facts = figures(job, |it| it.of_thread(thread), |it| it.is_lower_bound_in_thread(thread));
    Row {
        aside: if is_main { "(main thread)" } else { "(thread)" }.to_owned(),
        details: Body::Facts { facts }.untitled(),
        ..Row::new(name(&thread.name), cells)
    }
}

/// Every metric and count that is measured and not zero.
fn figures(
    job: &Job,
    value: impl Fn(&dyn Quantity) -> Option<u64>,
    is_lower_bound: impl Fn(&Metric) -> bool,
) -> Vec<Fact> {
    let value = |quantity: &dyn Quantity| value(quantity).filter(|&it| it > 0).map(|it| it as f64);
    let metrics = METRICS.iter().filter_map(|metric| {
        let text =
            job.mark(is_lower_bound(metric)).to_owned() + &in_unit(value(metric)?, metric.unit);
        Some(Fact::new(metric.label, text))
    });
    let counts = job.counted().filter_map(|(_, JobEvent { event, .. })| {
        Some(Fact::new(printable(event.name.as_bytes()), of_event(value(*event)?, event)))
    });
    metrics.chain(counts).collect()
}
