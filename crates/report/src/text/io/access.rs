//! How the busiest files were read and written.

use super::if_any;
use crate::escape::name;
use crate::text::fit::{shorten, width};
use crate::text::style::{Ink, Style};
use crate::text::table::{Row, cell, column, table};
use crate::units::{count, duration, percent, size};
use nonius_analysis::{Activity, Bucket, FileGroup, Pattern, Tally, cut};
use nonius_profile::{FileKey, Operation};

const MOST_FILES: usize = 5;
const MOST_HISTOGRAMS: usize = 4;
/// Fewer calls have no shape.
const LEAST_CALLS_IN_A_HISTOGRAM: u64 = 10;
const BETWEEN_HISTOGRAMS: usize = 4;

/// A file's reads, or its writes.
struct Side<'a> {
    key: &'a FileKey,
    noun: &'static str,
    tally: Tally,
    pattern: Pattern<'a>,
}

pub fn blocks(ranked: &[FileGroup], style: &Style) -> Vec<Vec<String>> {
    let (busiest, _) = cut(ranked, MOST_FILES + 1, |file| file.load);
    let sides: Vec<_> = busiest.into_iter().flat_map(sides).collect();
    let mut rows = Vec::new();
    for of_one in sides.chunk_by(|a, b| a.key == b.key) {
        rows.push(Row::new(name(&of_one[0].key.path), Vec::new()));
        rows.extend(of_one.iter().map(Side::row));
    }
    let columns = [("Calls", 0), ("Mean size", 1), ("Sequential", 2), ("Short", 3), ("EINTR", 4)];
    let columns = columns.map(|(header, rank)| column(header, rank));
    let shaped = sides.iter().filter(|side| side.succeeded() >= LEAST_CALLS_IN_A_HISTOGRAM);
    let histograms = shaped.take(MOST_HISTOGRAMS).map(|side| side.histograms(style));
    [table("Access pattern", &columns, &rows, style)].into_iter().chain(histograms).collect()
}

fn sides<'a>(file: &FileGroup<'a>) -> Vec<Side<'a>> {
    let &[(key, file)] = &file.members[..] else { return Vec::new() };
    let activity = Activity::of([(key, file)]);
    let side = |(operation, noun)| {
        let tally = Some(activity.operation(operation)).filter(|tally| tally.calls > 0)?;
        Some(Side { key, noun, tally, pattern: Pattern::of(key, file, operation)? })
    };
    [(Operation::Read, "Reads"), (Operation::Write, "Writes")]
        .into_iter()
        .filter_map(side)
        .collect()
}

impl Side<'_> {
    fn succeeded(&self) -> u64 {
        self.tally.calls.saturating_sub(self.tally.failed)
    }

    fn share(&self, calls: u64) -> String {
        percent((calls as f64 / self.succeeded().max(1) as f64).min(1.0))
    }

    fn row(&self) -> Row {
        let cells = vec![
            count(self.tally.calls),
            cell(self.tally.bytes.checked_div(self.succeeded()), size),
            self.pattern.sequential.map(|calls| self.share(calls)).unwrap_or_default(),
            if_any(self.pattern.short),
            if_any(self.pattern.interrupted),
        ];
        Row { indented: true, ..Row::new(self.noun.to_lowercase(), cells) }
    }

    /// Sizes and latencies, side by side if there is room.
    fn histograms(&self, style: &Style) -> Vec<String> {
        let plain = Style { color: false, ..*style };
        let histogram = |title, buckets: Vec<Bucket>, unit: fn(u64) -> String| {
            let row = |bucket: &Bucket| {
                Row::new(range(bucket, unit), vec![count(bucket.calls), self.share(bucket.calls)])
            };
            let rows: Vec<_> = buckets.iter().map(row).collect();
            table(title, &[column("Calls", 0), column("Share", 1)], &rows, &plain)
        };
        let sizes = histogram("Size", self.pattern.sizes(), size);
        let latencies = histogram("Latency", self.pattern.latencies(), duration);
        let widest = |lines: &[String]| lines.iter().map(|line| width(line)).max().unwrap_or(0);
        let left = widest(&sizes) + BETWEEN_HISTOGRAMS;

        let start = format!("{} of ", self.noun);
        let title = start.clone() + &shorten(&name(&self.key.path), style.columns() - start.len());
        let mut lines = vec![style.paint(Ink::Bold, &title)];
        if left + widest(&latencies) > style.columns() {
            return [lines, sizes, latencies].concat();
        }
        for index in 0..sizes.len().max(latencies.len()) {
            let [size, latency] = [&sizes, &latencies].map(|it| it.get(index).map_or("", |l| l));
            lines.push(format!("{size:left$}{latency}").trim_end().to_owned());
        }
        lines
    }
}

pub fn size_range(bucket: &Bucket) -> String {
    range(bucket, size)
}

pub fn range(&Bucket { least, most, .. }: &Bucket, unit: fn(u64) -> String) -> String {
    match most.checked_add(1) {
        _ if least == most => unit(least),
        Some(end) if least == 0 => format!("under {}", unit(end)),
        Some(end) => format!("{} to <{}", unit(least), unit(end)),
        None => format!("{} or more", unit(least)),
    }
}
