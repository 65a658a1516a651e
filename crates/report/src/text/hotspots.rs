//! The tables of sampled functions, lines and threads.

use super::style::Style;
use super::table::{Row, bar, bar_column, column, fold, table, with_legend};
use crate::escape::name;
use crate::hotspots::{amount, amount_title, method, share, source};
use crate::units::{count, percent};
use nonius_analysis::samples::{Hotspot, Samples};
use std::cmp::Reverse;

const MOST_ROWS: usize = 20;
const MOST_LINES_OR_THREADS: usize = 10;

/// The `rows` functions with most samples of their own.
pub fn functions(samples: &Samples, rows: usize, style: &Style) -> Vec<String> {
    let with_own = samples.hotspots.partition_point(|hotspot| hotspot.own > 0);
    let (shown, rest) = fold(&samples.hotspots[..with_own], rows);
    let rest = (!rest.is_empty()).then(|| {
        let own = rest.iter().fold(0, |sum: u64, hotspot| sum.saturating_add(hotspot.own));
        Row::new(format!("{} more", count(rest.len() as u64)), cells(samples, own, style))
    });
    let rows = shown.iter().map(|hotspot| row(samples, hotspot, style)).chain(rest);
    function_table("Function", samples, rows.collect(), style)
}

pub fn blocks(samples: &Samples, style: &Style) -> Vec<Vec<String>> {
    let legend = format!(
        "From {}. Self is the share in a function's own code, and in the kernel under it. Total \
         adds what it called. The line is its busiest.",
        method(samples)
    );
    let mut callers: Vec<_> = samples.hotspots.iter().filter(|it| it.total > it.own).collect();
    callers.sort_by_key(|hotspot| Reverse(hotspot.total));
    let callers = callers.iter().take(MOST_LINES_OR_THREADS).map(|it| row(samples, it, style));
    vec![
        with_legend(functions(samples, MOST_ROWS, style), &legend, style),
        function_table("Caller", samples, callers.collect(), style),
        lines(samples, style),
        threads(samples, style),
    ]
}

fn function_table(title: &str, samples: &Samples, rows: Vec<Row>, style: &Style) -> Vec<String> {
    let columns = [
        column(amount_title(samples.way), 2),
        column("Self", 0),
        bar_column(3),
        column("Total", 1),
    ];
    table(title, &columns, &rows, style)
}

fn cells(samples: &Samples, number: u64, style: &Style) -> Vec<String> {
    let share = share(samples, number);
    vec![
        amount(samples, number),
        percent(share),
        if style.color { bar(share) } else { String::new() },
    ]
}

fn row(samples: &Samples, hotspot: &Hotspot, style: &Style) -> Row {
    let (function, mut cells) =
        (samples.function(hotspot.function), cells(samples, hotspot.own, style));
    cells.push(percent(share(samples, hotspot.total)));
    Row { aside: source(function, hotspot.line), ..Row::new(name(&function.name), cells) }
}

fn lines(samples: &Samples, style: &Style) -> Vec<String> {
    let rows = samples.lines.iter().take(MOST_LINES_OR_THREADS).map(|hot| {
        let function = samples.function(hot.function);
        let detail = format!("in {}", name(&function.name));
        Row {
            detail,
            ..Row::new(source(function, Some(hot.line)), cells(samples, hot.samples, style))
        }
    });
    let columns = [column(amount_title(samples.way), 1), column("Share", 0), bar_column(2)];
    table("Hot line", &columns, &rows.collect::<Vec<_>>(), style)
}

fn threads(samples: &Samples, style: &Style) -> Vec<String> {
    let mut threads = samples.threads();
    threads.sort_by_key(|thread| Reverse(thread.total));
    let shown = threads.iter().take(if threads.len() > 1 { MOST_LINES_OR_THREADS } else { 0 });
    let rows = shown.map(|it| {
        let rank = it.process.and_then(|process| process.rank).map(|rank| format!("rank {rank}"));
        let hottest = it.functions.first().map(|&(function, own)| {
            format!(
                "{} in {}",
                percent(own as f64 / it.total.max(1) as f64),
                name(&samples.function(function).name)
            )
        });
        let cells = vec![it.thread.tid.to_string(), amount(samples, it.total)];
        let (aside, detail) = (rank.unwrap_or_default(), hottest.unwrap_or_default());
        Row { aside, detail, ..Row::new(name(&it.thread.program), cells) }
    });
    let columns = [column("TID", 1), column(amount_title(samples.way), 0)];
    table("Sampled thread", &columns, &rows.collect::<Vec<_>>(), style)
}
