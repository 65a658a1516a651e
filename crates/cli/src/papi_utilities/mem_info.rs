//! `papi_mem_info`.

use super::{Out, rule};
use nonius_papi::tools::{self, FULLY_ASSOCIATIVE, HOLDS_BOTH, HOLDS_DATA, HOLDS_INSTRUCTIONS};
use std::io;

pub fn execute(out: Out) -> anyhow::Result<()> {
    let levels = || (1..).zip(&tools::hardware().levels);
    let tlbs = levels().flat_map(|(number, level)| level.tlbs.map(|tlb| (number, tlb)));
    let caches = levels().flat_map(|(number, level)| level.caches.map(|cache| (number, cache)));
    let tlbs: Vec<_> = tlbs.filter(|(_, tlb)| tlb.kind != 0).collect();
    let caches: Vec<_> = caches.filter(|(_, cache)| cache.kind != 0).collect();

    writeln!(out, "The TLBs and caches of the first CPU.")?;
    rule(out, "-", 72)?;
    writeln!(out, "TLB Information.")?;
    match tlbs.is_empty() {
        true => writeln!(out, "  This processor does not describe its TLBs.\n"),
        false => writeln!(out, "  A TLB is listed once for each size of page.\n"),
    }?;
    for (level, tlb) in tlbs {
        writeln!(out, "L{level} {} TLB:", content(tlb.kind))?;
        print_row(out, "Page Size:", tlb.page_size >> 10, " KB")?;
        print_row(out, "Number of Entries:", tlb.entries, "")?;
        print_associativity(out, tlb.associativity)?;
    }
    writeln!(out, "\nCache Information.\n")?;
    if caches.is_empty() {
        writeln!(out, "  The kernel lists no caches under /sys/devices/system/cpu.")?;
    }
    for (level, cache) in caches {
        writeln!(out, "L{level} {} Cache:", content(cache.kind))?;
        print_row(out, "Total size:", cache.size >> 10, " KB")?;
        print_row(out, "Line size:", cache.line_size, " B")?;
        print_row(out, "Number of Lines:", cache.lines, "")?;
        print_associativity(out, cache.associativity)?;
    }
    Ok(())
}

fn content(kind: i32) -> &'static str {
    match kind & HOLDS_BOTH {
        HOLDS_INSTRUCTIONS => "Instruction",
        HOLDS_DATA => "Data",
        _ => "Unified",
    }
}

fn print_row(out: Out, label: &str, value: i32, unit: &str) -> io::Result<()> {
    match value {
        0 => writeln!(out, "  {label:<18}Unknown"),
        _ => writeln!(out, "  {label:<18}{value:7}{unit}"),
    }
}

fn print_associativity(out: Out, ways: i32) -> io::Result<()> {
    match ways {
        FULLY_ASSOCIATIVE => writeln!(out, "  Associativity:       Full"),
        _ => print_row(out, "Associativity:", ways, ""),
    }?;
    writeln!(out)
}
