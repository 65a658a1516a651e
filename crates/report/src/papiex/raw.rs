//! Exact counts: a file for each thread, and a table of those.

use super::sheet::Sheet;
use super::{Writer, header, labelled};
use std::collections::{BTreeMap, BTreeSet};

pub fn thread(writer: &Writer, sheet: &Sheet) -> String {
    let line = |value: u64, name: &str| format!("{value:<16} {name}\n");
    let mut text = labelled(sheet.header.clone()) + "\n";
    text.extend(sheet.fields().iter().map(|(name, value)| line(*value, name)));
    for caliper in &sheet.calipers {
        text += "\n";
        text += &line(caliper.point.into(), &format!("[LABEL] {}", caliper.label));
        text.extend(caliper.counts.iter().map(|(name, n)| line(*n, &caliper.qualify(name))));
    }
    text + &header::note_lines(writer, &sheet.notes)
        + &writer.event_descriptions("Event descriptions:")
}

pub fn csv(sheets: &[Sheet]) -> String {
    let rows: Vec<_> = sheets.iter().map(cells).collect();
    let columns: BTreeSet<_> = rows.iter().flat_map(BTreeMap::keys).collect();
    let line = |cells: Vec<&str>| {
        Vec::from_iter(cells.iter().map(|cell| cell.replace([',', '"'], "_"))).join(",") + "\n"
    };
    let mut text = line(columns.iter().map(|name| name.as_str()).collect());
    for row in &rows {
        text += &line(columns.iter().map(|&name| row.get(name).map_or("", |it| it)).collect());
    }
    text
}

fn cells(sheet: &Sheet) -> BTreeMap<String, String> {
    let header = sheet.header.iter().map(|(name, value)| (name.to_string(), value.clone()));
    let counts = sheet.fields().into_iter().map(|(name, value)| (name, value.to_string()));
    let mut cells: BTreeMap<_, _> = header.chain(counts).collect();
    for caliper in &sheet.calipers {
        for (name, value) in &caliper.counts {
            let mut column = caliper.qualify(name);
            // Two points may have one label.
            if cells.contains_key(&column) {
                column = format!("[{}] {name}", caliper.point);
            }
            cells.insert(column, value.to_string());
        }
    }
    cells
}
