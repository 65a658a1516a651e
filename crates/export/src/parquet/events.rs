//! The tables of a trace.

use super::column::{Column, flag, number, text};
use super::table::Table;
use crate::error::Stop;
use crate::job::Job;
use crate::label::{Label, Labels};
use crate::trace::Trace;
use nonius_trace::{Event, Pack, Role, Subject, Transfer};
use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::rc::Rc;

/// An event or a transfer.
struct Row<T> {
    event: u64,
    process: usize,
    rank: Option<u32>,
    tid: u32,
    label: Rc<Label>,
    it: T,
}

struct Member {
    world: Option<usize>,
    communicator: u64,
    is_second: bool,
    position: usize,
    rank: u32,
}

fn borrowed(text: &Option<String>) -> Option<Cow<'_, str>> {
    text.as_deref().map(Cow::Borrowed)
}

fn event_columns() -> Vec<Column<'static, Row<Event>>> {
    type R = Row<Event>;
    vec![
        number("event", |row: &R| Some(row.event)),
        number("process", |row: &R| Some(row.process)),
        number("rank", |row: &R| row.rank),
        number("tid", |row: &R| Some(row.tid)),
        text("kind", |row: &R| Some(row.label.kind.into())),
        text("name", |row: &R| borrowed(&row.label.name)),
        number("start_ns", |row: &R| Some(row.it.time_ns)),
        number("time_ns", |row: &R| Some(row.it.duration_ns)),
        number("calls", |row: &R| {
            matches!(row.label.kind, "mpi" | "posix" | "leave").then_some(row.it.calls)
        }),
        number("bytes", |row: &R| (row.label.kind == "posix").then_some(row.it.bytes)),
        text("path", |row: &R| borrowed(&row.label.path)),
        text("error", |row: &R| borrowed(&row.label.error)),
        number("site", |row: &R| row.label.site),
        text("value", |row: &R| borrowed(&row.label.value)),
    ]
}

fn transfer_columns() -> Vec<Column<'static, Row<Transfer>>> {
    type R = Row<Transfer>;
    let has_tag = |role| matches!(role, Role::Send | Role::Receive | Role::Probe);
    vec![
        number("event", |row: &R| Some(row.event)),
        number("process", |row: &R| Some(row.process)),
        number("rank", |row: &R| row.rank),
        text("role", |row: &R| Some(row.it.role.name().into())),
        text("name", |row: &R| borrowed(&row.label.name)),
        number("site", |row: &R| row.label.site),
        number("peer", |row: &R| row.it.peer),
        number("communicator", |row: &R| Some(row.it.communicator.id as i64).filter(|&id| id != 0)),
        number("tag", move |row: &R| has_tag(row.it.role).then_some(row.it.tag)),
        number("sequence", |row: &R| row.it.sequence),
        number("bytes", |row: &R| Some(row.it.bytes)),
        number("time_ns", |row: &R| Some(row.it.ns)),
    ]
}

fn member_columns() -> Vec<Column<'static, Member>> {
    vec![
        number("world", |it: &Member| it.world),
        number("communicator", |it: &Member| Some(it.communicator as i64)),
        flag("second_group", |it: &Member| Some(it.is_second)),
        number("position", |it: &Member| Some(it.position)),
        number("rank", |it: &Member| Some(it.rank).filter(|&rank| i32::try_from(rank).is_ok())),
    ]
}

pub fn write(job: &Job, trace: &mut Trace, directory: &Path) -> Result<(), Stop> {
    let mut events = Table::create(directory, "events", event_columns())?;
    let mut transfers = Table::create(directory, "transfers", transfer_columns())?;
    let mut members = Table::create(directory, "communicators", member_columns())?;
    let (mut pack, mut numbers) = (Pack::default(), 0..);
    // Every member lists a communicator, and the table has it once.
    let (mut listed, hasher) = (HashSet::new(), RandomState::new());
    while let Some(mut stream) = trace.next_stream(1)? {
        while stream.next_pack(&mut pack)?.is_some() {
            let (actor, labels) = (stream.actor(job, &pack.locus), Labels::of(&pack.subjects, job));
            let (process, rank, world, tid) =
                (actor.number, actor.rank, actor.world, pack.locus.tid);
            for ((&it, moved), event) in pack.iter().zip(&mut numbers) {
                let label = labels.get(it.subject).clone();
                events.push(&Row { event, process, rank, tid, label, it })?;
                for &it in moved {
                    let label = labels.get(it.subject).clone();
                    transfers.push(&Row { event, process, rank, tid, label, it })?;
                }
            }
            for subject in &pack.subjects {
                let &Subject::Members { communicator, ref ranks, ref remote } = subject else {
                    continue;
                };
                let groups = if remote.is_empty() || ranks < remote {
                    [ranks, remote]
                } else {
                    [remote, ranks]
                };
                if listed.insert((world, communicator, hasher.hash_one(groups))) {
                    for (group, is_second) in groups.into_iter().zip([false, true]) {
                        for (position, &rank) in group.iter().enumerate() {
                            members.push(&Member {
                                world,
                                communicator,
                                is_second,
                                position,
                                rank,
                            })?;
                        }
                    }
                }
            }
        }
    }
    Ok(events.finish().and(transfers.finish()).and(members.finish())?)
}
