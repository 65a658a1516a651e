//! The rows for findings and for sampled functions and lines.

use super::{Row, cell, number};
use crate::escape::name;
use crate::findings::Finding;
use nonius_analysis::samples::Samples;

pub fn finding(finding: &Finding) -> Row {
    Row {
        record: "finding".into(),
        name: finding.kind.id.into(),
        reason: cell(&finding.in_full()),
        value: finding.stake_ns.to_string(),
        ..Row::default()
    }
}

pub fn samples<'s>(samples: &'s Samples) -> impl Iterator<Item = Row> + 's {
    let row = |record: &str, function, line, own: u64| {
        let function = samples.function(function);
        let path = |path: Option<_>| path.map(|path| cell(&name(path))).unwrap_or_default();
        Row {
            record: record.into(),
            function: cell(&name(&function.name)),
            file: path(function.file),
            module: path(function.module),
            line: number(line),
            self_samples: own.to_string(),
            ..Row::default()
        }
    };
    let functions = samples.hotspots.iter().map(move |it| Row {
        total_samples: it.total.to_string(),
        ..row("hotspot", it.function, it.line, it.own)
    });
    functions.chain(
        samples.lines.iter().map(move |it| row("hot_line", it.function, Some(it.line), it.samples)),
    )
}
