//! Folded stacks, which flame-graph tools read.

use nonius_analysis::samples::Samples;
use nonius_report::words::printable;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// One line for each stack: its frames from the program inwards, with semicolons, and its samples.
pub fn write(samples: &Samples, path: &Path) -> io::Result<()> {
    let tree = samples.tree();
    let name = |index: usize| printable(samples.name(tree[index].label)).replace(';', r"\x3b");
    let mut lines = BTreeMap::<_, u64>::new();
    for (index, node) in tree.iter().enumerate().filter(|(_, node)| node.own > 0) {
        let mut names: Vec<_> =
            std::iter::successors(Some(index), |&at| tree[at].parent).map(name).collect();
        names.reverse();
        let sum = lines.entry(names.join(";")).or_default();
        *sum = sum.saturating_add(node.own);
    }
    let mut out = BufWriter::new(File::create(path)?);
    lines.iter().try_for_each(|(stack, count)| writeln!(out, "{stack} {count}"))?;
    out.flush()
}
