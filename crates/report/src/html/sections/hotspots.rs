//! The flame graph, and the sampled functions, lines and threads.

use super::Job;
use crate::escape::{name, printable};
use crate::hotspots::{amount, amount_title, method, share, source};
use crate::html::cuts;
use crate::html::table::{Cell, Kind, Row, Table, bounded, ratio};
use crate::html::view::{Block, Body, Color, Flame, FlameLabel, Unit};
use crate::trees::heaviest;
use crate::units::exact;
use nonius_analysis::samples::{Label, Origin, Samples};
use std::cmp::Reverse;
use std::collections::HashMap;

const MOST_BOXES: usize = 5000;
const MOST_ROWS: usize = 500;
const MOST_FUNCTIONS_OF_A_THREAD: usize = 5;
const MOST_THREADS: usize = 200;

pub fn blocks(job: &Job) -> Vec<Block> {
    let Some(samples) = job.samples else { return Vec::new() };
    [flame(samples), functions(samples), lines(samples), threads(samples)]
        .into_iter()
        .flatten()
        .collect()
}

fn describe(samples: &Samples, label: Label) -> FlameLabel {
    let (color, place) = match label {
        Label::Function(index) => {
            let function = samples.function(index);
            let place = function.file.or(function.module).map(name).unwrap_or_default();
            match function.origin {
                _ if function.name.as_bytes().starts_with(b"MPI_") => (Color::Mpi, place),
                Origin::Program => (Color::Computing, place),
                Origin::Runtime => (Color::Io, place),
                Origin::Probe => (Color::Io, "In Nonius's probe".to_owned()),
            }
        }
        Label::Kernel => (Color::Waiting, "System calls, page faults and interrupts".to_owned()),
        Label::Program(_) => (Color::Other, "All processes of this program".to_owned()),
        Label::Cut => (Color::Other, "These stacks are truncated: see Not measured".to_owned()),
    };
    FlameLabel { name: bounded(printable(samples.name(label))), place: bounded(place), color }
}

fn flame(samples: &Samples) -> Vec<Block> {
    let tree = samples.tree();
    let kept = heaviest(tree.iter().map(|node| (node.parent, node.total)), MOST_BOXES);
    let (mut labels, mut indices, mut boxes) = (Vec::new(), HashMap::new(), Vec::new());
    for node in kept.iter().map(|&index| &tree[index]) {
        let label = *indices.entry(node.label).or_insert_with(|| {
            labels.push(describe(samples, node.label));
            labels.len() - 1
        });
        let parent = node.parent.and_then(|parent| kept.binary_search(&parent).ok());
        boxes.push((label, parent, node.total, node.own));
    }
    let mut note = format!(
        "Each box is a function, under the one that called it, and as wide as its share of the \
         samples. Left to right is by size, not by time. Click a box to zoom. From {}.",
        method(samples)
    );
    if kept.len() < tree.len() {
        note += &format!(
            " The narrowest {} boxes are left out.",
            exact((tree.len() - kept.len()) as u64)
        );
    }
    let unit = if samples.way.is_clock { Unit::Ns } else { Unit::Count };
    let (period, quantity) = (samples.way.period, amount_title(samples.way));
    Body::Flame(Flame { labels, boxes, period, unit, quantity }).titled("Flame graph", note)
}

fn amount_cell(samples: &Samples, number: u64) -> Cell {
    Cell::of(number, |number| amount(samples, number))
}

fn functions(samples: &Samples) -> Vec<Block> {
    let columns = [
        Kind::Number
            .hinted(amount_title(samples.way), "In its own code, and in the kernel under it"),
        Kind::Bar.hinted("Self", "That, as a share of all samples"),
        Kind::Number.hinted("In the kernel", "The part of Self in system calls and page faults"),
        Kind::Bar.hinted("With callees", "The share of samples with it anywhere on the stack"),
    ];
    let listed = cuts::leaders(&samples.hotspots, MOST_ROWS, |it| [it.own, it.total]);
    let cut = cuts::words(listed.len(), samples.hotspots.len(), "functions", "with most samples");
    let rows = listed.into_iter().map(|it| {
        let function = samples.function(it.function);
        let part = |number| Cell::share(Some(share(samples, number)));
        let in_kernel = Cell::share(ratio(it.in_kernel, it.own)).only_if(it.in_kernel > 0);
        let cells = [amount_cell(samples, it.own), part(it.own), in_kernel, part(it.total)];
        Row { aside: source(function, it.line), ..Row::new(name(&function.name), cells) }
    });
    let has_lines = samples.lines.is_empty().then_some(" Build with -g to see source lines.");
    let note =
        "Where the samples fell. A stripped file leaves some functions unnamed, as in app+0x1a40.";
    let note = note.to_owned() + has_lines.unwrap_or_default();
    Table::new("Function", columns).with(rows).with_cut(cut).titled("Hot functions", note)
}

fn lines(samples: &Samples) -> Vec<Block> {
    let columns = [Kind::Number.column(amount_title(samples.way)), Kind::Bar.column("Share")];
    let rows = samples.lines.iter().take(MOST_ROWS).map(|hot| {
        let function = samples.function(hot.function);
        let cells =
            [amount_cell(samples, hot.samples), Cell::share(Some(share(samples, hot.samples)))];
        let aside = format!("in {}", name(&function.name));
        Row { aside, ..Row::new(source(function, Some(hot.line)), cells) }
    });
    let cut = cuts::words(MOST_ROWS, samples.lines.len(), "lines", "with most samples");
    let note =
        "A line includes the kernel and the libraries that it calls, if those have no lines.";
    Table::new("Line", columns).with(rows).with_cut(cut).titled("Hot lines", note)
}

fn threads(samples: &Samples) -> Vec<Block> {
    let mut all = samples.threads();
    all.sort_by_key(|thread| Reverse(thread.total));
    let columns = [
        Kind::Number.column("Rank"),
        Kind::Number.column("TID"),
        Kind::Bar.column(amount_title(samples.way)),
    ];
    let cut = cuts::words(MOST_THREADS, all.len(), "threads", "with most samples");
    let mut table = Table::new("Thread of", columns).with_cut(cut);
    for it in all.iter().take(if all.len() > 1 { MOST_THREADS } else { 0 }) {
        let rank = it.process.and_then(|process| process.rank).map_or(Cell::BLANK, Cell::id);
        let cells = [rank, Cell::id(it.thread.tid), amount_cell(samples, it.total)];
        let row =
            Row { key: it.thread.tid.to_string(), ..Row::new(name(&it.thread.program), cells) };
        let parent = Some(table.push(row));
        for &(function, own) in it.functions.iter().take(MOST_FUNCTIONS_OF_A_THREAD) {
            let cells = [Cell::BLANK, Cell::BLANK, amount_cell(samples, own)];
            table.push(Row { parent, ..Row::new(name(&samples.function(function).name), cells) });
        }
    }
    table.titled("Samples by thread", "Open a row for the thread's hottest functions.")
}
