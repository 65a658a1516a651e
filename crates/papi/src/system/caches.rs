//! The caches of one CPU, as the kernel lists them.

use super::{CPUS, leading_number, read};
use crate::abi::system_info::*;

/// Each with its level, from 1. What the firmware does not state is 0.
pub fn caches(cpu: u32) -> impl Iterator<Item = (usize, Cache)> {
    (0..).map_while(move |index| {
        let text = |file| read(format!("{CPUS}/cpu{cpu}/cache/index{index}/{file}"));
        let number = |file| leading_number::<i32>(&text(file));
        let level = number("level")?;
        let holds = match text("type").as_str() {
            "Data" => HOLDS_DATA,
            "Instruction" => HOLDS_INSTRUCTIONS,
            _ => HOLDS_BOTH,
        };
        let size = number("size").unwrap_or(0).saturating_mul(1024);
        let line_size = number("coherency_line_size").unwrap_or(0);
        let associativity = match number("number_of_sets") {
            Some(1) => FULLY_ASSOCIATIVE,
            _ => number("ways_of_associativity").unwrap_or(0),
        };
        let kind = holds | if text("write_policy") == "WriteBack" { WRITE_BACK } else { 0 };
        let lines = size.checked_div(line_size).unwrap_or(0);
        Some((level as usize, Cache { kind, size, line_size, lines, associativity }))
    })
}
