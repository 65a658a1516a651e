//! The report of `--classic`.

use super::calipers::{Caliper, MEASUREMENTS};
use super::sheet::{Fields, Sheet, Spreads, Summary, percentage};
use super::{Writer, derived, dotted, general, header, labelled};

pub fn thread(writer: &Writer, sheet: &Sheet) -> String {
    labelled(sheet.header.clone())
        + &body(writer, "", &sheet.fields(), &sheet.metrics, sheet.calipers.iter(), &sheet.notes)
}

pub fn summary(writer: &Writer, summary: &Summary) -> String {
    let columns = ["Min", "Max", "Mean", "COV"].map(|name| format!(" {name:>16}")).concat();
    let mut text = labelled(summary.header.clone());
    text += &format!("\nProgram Statistics:\n{:<46}{columns}\n", "Event");
    text += &statistics(writer, "", &summary.counts);
    for (caliper, spreads) in &summary.calipers {
        text += &(title(caliper) + &statistics(writer, "    ", spreads));
    }
    let calipers = summary.calipers.iter().map(|(caliper, _)| caliper);
    let heading = if summary.pid.is_some() {
        "Cumulative Process Counts:\n"
    } else {
        "Cumulative Job Counts:\n"
    };
    text + &body(writer, heading, &summary.fields(), &summary.metrics, calipers, &summary.notes)
}

fn body<'a>(
    writer: &Writer,
    heading: &str,
    fields: &Fields,
    metrics: &[derived::Metric],
    calipers: impl Iterator<Item = &'a Caliper>,
    notes: &[String],
) -> String {
    let mut text = String::new();
    if !metrics.is_empty() {
        text += "\nDerived Metrics:\n";
        text.extend(metrics.iter().map(|it| dotted(it.name) + &real(it.value) + "\n"));
    }
    text += &format!("\n{heading}");
    text.extend(fields.iter().map(|(name, value)| label("", name) + &count(writer, *value) + "\n"));
    for caliper in calipers {
        text += &title(caliper);
        for (name, value) in &caliper.counts {
            let share = percentage(name, *value, fields).map(|it| format!(" [{it:5.1}%]"));
            text += &(label("    ", name) + &count(writer, *value));
            text += &(share.unwrap_or_default() + "\n");
        }
    }
    text + &header::note_lines(writer, notes)
        + &writer.event_descriptions("Event descriptions:")
        + &derived::descriptions(metrics)
}

fn statistics(writer: &Writer, indent: &str, spreads: &Spreads) -> String {
    let rows = spreads.iter().map(|(name, it)| {
        let cv = it.cv.map_or(format!(" {:>16}", "-"), real);
        let (min, max) = (count(writer, it.min), count(writer, it.max));
        format!("{}{min}{max}{}{cv}\n", label(indent, name), real(it.mean))
    });
    rows.collect()
}

fn title(caliper: &Caliper) -> String {
    match caliper.label.as_str() {
        "" => format!("\n    Caliper {}\n", caliper.point),
        label => format!("\n    {label}\n"),
    }
}

fn label(indent: &str, name: &str) -> String {
    dotted(&format!("{indent}{}", if name == MEASUREMENTS { "Executions" } else { name }))
}

fn count(writer: &Writer, value: u64) -> String {
    if writer.settings.shows.scientific { real(value as f64) } else { format!(" {value:>16}") }
}

fn real(value: f64) -> String {
    format!(" {:>16}", general(value))
}
