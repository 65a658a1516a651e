//! The bytes that have a file, beside those that the kernel counted.

use super::{MOST_ROWS, more};
use crate::escape::name;
use crate::text::style::Style;
use crate::text::table::{Row, column, fold, table, with_legend};
use crate::units::{counted, signed_size, size};
use nonius_analysis::{Unattributed, program_name};
use nonius_profile::{Balance, Profile};
use std::cmp::Reverse;

pub fn processes(profile: &Profile, style: &Style) -> Vec<String> {
    let mut books: Vec<_> =
        profile.processes.iter().filter_map(|p| Some((p, p.balance?))).collect();
    books.sort_by_key(|(_, balance)| {
        let bytes = balance.kernel_read_bytes.saturating_add(balance.kernel_write_bytes);
        Reverse((Unattributed::of(balance).bytes(), bytes))
    });
    let row = |name: String, pid: String, balance: Balance| {
        let Unattributed { read_bytes, write_bytes } = Unattributed::of(&balance);
        let (read, written) = (size(balance.kernel_read_bytes), size(balance.kernel_write_bytes));
        Row::new(name, vec![pid, read, signed_size(read_bytes), written, signed_size(write_bytes)])
    };
    let (shown, rest) = fold(&books, MOST_ROWS);
    let shown = shown.iter().map(|&(p, it)| row(name(&program_name(p)), p.pid.to_string(), it));
    let others = rest.iter().map(|entry| entry.1).sum();
    let rest = (!rest.is_empty()).then(|| row(more(rest.len()), String::new(), others));
    let columns =
        [("PID", 4), ("Read", 2), ("Unattributed", 0), ("Written", 3), ("Unattributed", 1)];
    let columns = columns.map(|(header, rank)| column(header, rank));
    let lines = table("Kernel's totals", &columns, &shown.chain(rest).collect::<Vec<_>>(), style);

    let mut legend =
        "Unattributed bytes are in no file's row. The kernel leaves out send and recv.".to_owned();
    if let unread @ 1.. = profile.processes.len() - books.len() {
        legend += &format!(" No balance for {}.", counted(unread, "process"));
    }
    with_legend(lines, &legend, style)
}
