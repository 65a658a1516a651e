//! The rows and columns about I/O.

use super::{Row, cell, number, text};
use crate::errno;
use crate::escape::{name, printable};
use crate::fields::{file_kind, unseen_io};
use crate::places::offset;
use nonius_analysis::{
    Activity, METRICS, Pattern, Rollup, SiteUse, Sites, Tally, Unattributed, directories, failures,
    mounts, peers,
};
use nonius_profile::{File, FileKey, FileKind, Operation, Process, Profile, Run, Site, Text};

const PATTERN: [&str; 4] = ["short", "interrupted", "sequential", "random"];
const OTHERS: [&str; 5] = [
    "files",
    "mapped_bytes",
    "asynchronous_io",
    "unattributed_read_bytes",
    "unattributed_write_bytes",
];

/// The last cells of a row.
#[derive(Default)]
pub struct Details {
    operations: Option<[Tally; Operation::OTHERS.len()]>,
    patterns: [[Option<u64>; PATTERN.len()]; 2],
    files: Option<u64>,
    mapped_bytes: Option<u64>,
    asynchronous_io: Option<bool>,
    unattributed: Option<Unattributed>,
}

pub fn columns() -> impl Iterator<Item = String> {
    let operations = Operation::OTHERS.into_iter().map(Operation::name);
    let operations = operations.flat_map(|name| [format!("{name}_calls"), format!("{name}_ns")]);
    let patterns = ["reads", "writes"].map(|side| PATTERN.map(|what| format!("{what}_{side}")));
    operations.chain(patterns.into_iter().flatten()).chain(OTHERS.map(String::from))
}

impl Details {
    pub fn of_process(process: &Process, run: &Run) -> Self {
        let (mapped_bytes, asynchronous_io) = unseen_io(process, run);
        let unattributed = process.balance.as_ref().map(Unattributed::of);
        Self { mapped_bytes, asynchronous_io, unattributed, ..Self::default() }
    }

    /// In the order of [`columns`].
    pub fn counts(&self) -> impl Iterator<Item = Option<u64>> {
        let tallies = (0..Operation::OTHERS.len()).map(|at| Some(self.operations.as_ref()?[at]));
        let operations = tallies.flat_map(|it| [it.map(|it| it.calls), it.map(|it| it.ns)]);
        let others = [self.files, self.mapped_bytes, self.asynchronous_io.map(u64::from)];
        operations.chain(self.patterns.into_iter().flatten()).chain(others)
    }

    /// The last columns, which may be negative.
    pub fn remainders(&self) -> [Option<i64>; 2] {
        [self.unattributed.map(|it| it.read_bytes), self.unattributed.map(|it| it.write_bytes)]
    }
}

pub fn rows<'a>(profile: &'a Profile, sites: &'a Sites<'a>) -> impl Iterator<Item = Row> + 'a {
    let totals_only = profile.run.totals_only;
    let known = profile.files.iter().filter(|(key, _)| key.kind != FileKind::Unknown);
    let details = (!totals_only).then(|| {
        let by_site = known.clone().flat_map(|file| {
            let path = cell(&name(&file.0.path));
            let sites = sites.over([file]).into_iter();
            sites.map(move |used| Row { name: path.clone(), ..site("file_site", &used) })
        });
        let job_sites = sites.over(&profile.files).into_iter();
        let job_sites = job_sites.map(|used| counting(used.files, site("site", &used)));
        job_sites.chain(by_site).chain(rollups(profile)).chain(errors(profile))
    });
    known.map(move |row| file(row, totals_only)).chain(details.into_iter().flatten())
}

fn figures(record: &str, activity: &Activity, totals_only: bool) -> Row {
    let details = Details {
        operations: Some(Operation::OTHERS.map(|operation| activity.operation(operation))),
        mapped_bytes: Some(activity.load.mapped_bytes),
        ..Details::default()
    };
    Row {
        record: record.into(),
        values: METRICS.iter().map(|metric| metric.of_io(&activity.load.io, totals_only)).collect(),
        details: if totals_only { Details::default() } else { details },
        ..Row::default()
    }
}

fn counting(files: usize, row: Row) -> Row {
    Row { details: Details { files: Some(files as u64), ..row.details }, ..row }
}

fn file((key, file): (&FileKey, &File), totals_only: bool) -> Row {
    let mut row = figures("file", &Activity::of([(key, file)]), totals_only);
    row.details.patterns = [Operation::Read, Operation::Write].map(|operation| {
        let pattern = Pattern::of(key, file, operation).filter(|_| !totals_only);
        let cells = |it: Pattern| [Some(it.short), Some(it.interrupted), it.sequential, it.random];
        pattern.map(cells).unwrap_or_default()
    });
    Row { name: cell(&name(&key.path)), kind: file_kind(key.kind).into(), ..row }
}

fn optional(text: Option<&Text>) -> String {
    text.map(|text| cell(&name(text))).unwrap_or_default()
}

fn site(record: &str, SiteUse { site, activity, .. }: &SiteUse) -> Row {
    located(site, figures(record, activity, false))
}

/// The row with the columns that say where its calls were made.
pub fn located(site: &Site, row: Row) -> Row {
    Row {
        kind: if site.in_runtime { "runtime" } else { "" }.into(),
        function: optional(site.function.as_ref()),
        file: optional(site.file.as_ref()),
        line: number(site.line),
        module: optional(site.module.as_ref()),
        offset: number(offset(site)),
        ..row
    }
}

fn rollups(profile: &Profile) -> impl Iterator<Item = Row> {
    let row = |record, name, kind, rollup: Rollup| {
        counting(rollup.files, Row { name, kind, ..figures(record, &rollup.activity, false) })
    };
    let directories = directories(profile)
        .into_iter()
        .map(move |(path, it)| row("directory", cell(&printable(path)), String::new(), it));
    let mounts = mounts(profile).into_iter().map(move |(mount, it)| {
        row("mount", cell(&name(&mount.path)), cell(&name(&mount.filesystem)), it)
    });
    let peers = peers(profile).into_iter().map(move |((protocol, peer), it)| {
        row("peer", optional(peer), text(protocol.unwrap_or_default()), it)
    });
    directories.chain(mounts).chain(peers)
}

fn errors(profile: &Profile) -> impl Iterator<Item = Row> {
    let row = |record, errno, operation: Operation, activity: &Activity| Row {
        kind: operation.name().into(),
        reason: errno::name(errno).into(),
        ..figures(record, activity, false)
    };
    let all = Activity::of(&profile.files);
    let errors = all.errors().into_iter().flat_map(|(errno, parts)| {
        parts.into_iter().map(move |(operation, tally)| (errno, operation, tally))
    });
    let errors = errors.map(move |(errno, operation, tally)| {
        row("error", errno, operation, &Activity::of_failures(operation, errno, tally))
    });
    let by_path = failures(profile).map(move |it| {
        let activity = Activity::of_failures(it.operation, it.errno, it.tally());
        let name = cell(&name(&it.key.path));
        Row { name, ..row("failed_path", it.errno, it.operation, &activity) }
    });
    errors.chain(by_path)
}
