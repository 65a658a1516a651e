//! The default report.

use super::calipers::Caliper;
use super::sheet::{Fields, Sheet, Spreads, Summary, percentage};
use super::{Writer, derived, dotted, header, labelled, scientific};

pub fn thread(writer: &Writer, sheet: &Sheet) -> String {
    let mut rows = single(writer, &sheet.fields());
    for caliper in &sheet.calipers {
        rows.extend(caliper.counts.iter().map(|(name, value)| {
            let cells = count(writer, *value) + &share(name, *value, &sheet.counts);
            (caliper.qualify(name), cells)
        }));
    }
    let body = Body {
        title: format!("Thread (PID {}, TID {})", sheet.pid, sheet.tid),
        metrics: &sheet.metrics,
        heading: String::new(),
        rows,
        calipers: sheet.calipers.iter().collect(),
        notes: &sheet.notes,
        by_rank: "",
    };
    labelled(sheet.header.clone()) + &body.text(writer)
}

/// `by_rank` is what a job has besides.
pub fn summary(writer: &Writer, summary: &Summary, by_rank: &str) -> String {
    let mut rows = single(writer, &summary.shared);
    rows.extend(spread(writer, &summary.counts));
    for (caliper, spreads) in &summary.calipers {
        rows.extend(spread(writer, spreads).zip(spreads).map(|((name, cells), (_, it))| {
            (caliper.qualify(&name), cells + &share(&name, it.sum, &summary.totals))
        }));
    }
    let columns = ["Sum", "Min", "Max", "Mean", "CV"].map(|name| format!(" {name:>12}")).concat();
    let body = Body {
        title: summary.pid.map_or("Global".to_owned(), |pid| format!("Process (PID {pid})")),
        metrics: &summary.metrics,
        heading: format!("{:<46}{columns}\n", "Event"),
        rows,
        calipers: summary.calipers.iter().map(|(caliper, _)| caliper).collect(),
        notes: &summary.notes,
        by_rank,
    };
    labelled(summary.header.clone()) + &body.text(writer)
}

struct Body<'a> {
    title: String,
    metrics: &'a [derived::Metric],
    heading: String,
    /// Each name with its cells.
    rows: Vec<(String, String)>,
    calipers: Vec<&'a Caliper>,
    notes: &'a [String],
    by_rank: &'a str,
}

impl Body<'_> {
    fn text(mut self, writer: &Writer) -> String {
        let metrics = self.metrics;
        let mut text = String::new();
        if !metrics.is_empty() {
            text += &format!("\n{} derived data:\n", self.title);
            text.extend(metrics.iter().map(|it| dotted(it.name) + &real(writer, it.value) + "\n"));
        }
        text += &format!("\n{} counts data:\n{}", self.title, self.heading);
        self.rows.sort_by(|a, b| a.0.cmp(&b.0));
        text.extend(self.rows.iter().map(|(name, cells)| dotted(name) + cells + "\n"));
        if !self.calipers.is_empty() {
            text += "\nCaliper Labels:\n";
            text += &labelled(self.calipers.iter().map(|it| (it.point.to_string(), &it.label)));
        }
        text + &header::note_lines(writer, self.notes)
            + &writer.event_descriptions("Event Descriptions:")
            + self.by_rank
            + &derived::descriptions(metrics)
    }
}

fn single(writer: &Writer, fields: &Fields) -> Vec<(String, String)> {
    fields.iter().map(|(name, value)| (name.clone(), count(writer, *value))).collect()
}

fn spread(writer: &Writer, spreads: &Spreads) -> impl Iterator<Item = (String, String)> {
    spreads.iter().map(|(name, it)| {
        let counts = [it.sum, it.min, it.max].map(|value| count(writer, value)).concat();
        let cv = it.cv.map_or(format!(" {:>12}", "-"), |cv| real(writer, cv));
        (name.clone(), counts + &real(writer, it.mean) + &cv)
    })
}

fn share(name: &str, value: u64, whole: &Fields) -> String {
    percentage(name, value, whole).map(|it| format!(" {it:5.1}%")).unwrap_or_default()
}

pub fn count(writer: &Writer, value: u64) -> String {
    match writer.settings.shows.scientific {
        true => real(writer, value as f64),
        false => format!(" {value:>12}"),
    }
}

fn real(writer: &Writer, value: f64) -> String {
    match writer.settings.shows.scientific {
        true => format!(" {:>12}", scientific(value)),
        false => format!(" {value:>12.5}"),
    }
}
