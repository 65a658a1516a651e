//! The files of an MPI job: those of each task, and a summary over them.

use super::calipers::Caliper;
use super::sheet::{Fields, Sheet, Summary};
use super::{Bundle, Document, Layout, Writer, classic, derived, header, raw, report};
use nonius_analysis::Rank;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// One rank's figures over its threads.
struct Task<'a> {
    rank: &'a Rank<'a>,
    fields: Fields,
    calipers: Vec<Caliper>,
}

/// `ranks` are those of one world, in order, and not none.
pub fn bundle<'a>(writer: &Writer, ranks: &[&Rank<'a>]) -> Bundle<'a> {
    let (layout, shows) = (writer.settings.layout, &writer.settings.shows);
    let has_summary = shows.summary && shows.job_summary;
    let (mut documents, mut tasks, mut all_sheets) = (Vec::new(), Vec::new(), Vec::new());
    for &rank in ranks {
        let sheets = Sheet::all(writer, rank.process, Some(rank.number));
        documents.extend(writer.documents_of(rank.process, Some(rank.number), &sheets).map(|it| {
            let suffix = format!("/task_{}{}", rank.number, it.suffix);
            Document { suffix, is_shown: it.is_shown && !has_summary, ..it }
        }));
        let summary = Summary::of(writer, rank.process, Some(rank.number), &sheets);
        let fields = summary.fields();
        let calipers = summary.calipers.into_iter().map(|(caliper, _)| caliper).collect();
        tasks.push(Task { rank, fields, calipers });
        all_sheets.extend(sheets.into_iter().filter(|_| layout == Layout::Csv));
    }
    let last = match layout {
        Layout::Csv => Some((".csv", raw::csv(&all_sheets))),
        _ if !has_summary => None,
        Layout::Report => Some((
            ".report.txt",
            report::summary(writer, &summary(writer, &tasks), &by_rank(writer, &tasks)),
        )),
        Layout::Classic => {
            Some(("/job_summary.txt", classic::summary(writer, &summary(writer, &tasks))))
        }
    };
    let is_shown = layout == Layout::Classic;
    documents.extend(last.map(|(suffix, text)| Document { suffix: suffix.into(), text, is_shown }));
    Bundle { process: ranks[0].process, documents }
}

fn summary(writer: &Writer, tasks: &[Task]) -> Summary {
    let processes: Vec<_> = tasks.iter().map(|task| task.rank.process).collect();
    let parts =
        tasks.iter().map(|it| (format!("task {}", it.rank.number), &it.fields, &it.calipers[..]));
    Summary {
        header: header::of_job(writer, &processes),
        metrics: derived::of(writer, &processes, None),
        ..Summary::over(writer, &Vec::from_iter(parts), None)
    }
}

/// Where each rank ran, and each field's ranks in falling order.
fn by_rank(writer: &Writer, tasks: &[Task]) -> String {
    let mut text = "\nRank mapping:\n".to_owned();
    let mut by_field: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for Task { rank, fields, .. } in tasks {
        let host = crate::escape::printable(rank.process.host.as_bytes());
        text += &format!("[{}] => {host} (PID {})\n", rank.number, rank.process.pid);
        for (name, value) in fields {
            by_field.entry(name).or_default().push((Reverse(*value), rank.number));
        }
    }
    text += "\nRank counts data (by field):\n";
    for (name, mut values) in by_field {
        values.sort_unstable();
        text += &format!("{name}\n");
        text.extend(
            values.iter().map(|it| format!("{} [{}]\n", report::count(writer, it.0.0), it.1)),
        );
    }
    text
}
