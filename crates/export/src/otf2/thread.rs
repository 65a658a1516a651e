//! The records of one thread.

use super::Shared;
use super::archive::Location;
use super::collectives::Pattern;
use super::communicators::View;
use super::names::Attribute;
use super::records::{Access, Message, NONE, ROOT_IN_GROUP, ROOT_SELF, Record, RegionRole, Value};
use crate::timeline::{Moved, Place, Span, Track};
use nonius_trace::{Role, Transfer};
use std::collections::HashMap;
use std::io;
use std::ops::Range;

pub struct Records<'a, 'p> {
    pub out: Location<'a>,
    shared: &'a mut Shared<'p>,
    place: &'a Place<'a>,
    /// The numbers of its world's ranks, if its process is one of them.
    world: Option<Range<u32>>,
    views: HashMap<u64, View>,
    accesses: u64,
    /// What comes before the leaves of the open spans, and where each span's part of that starts.
    endings: Vec<Record>,
    marks: Vec<usize>,
}

impl<'a, 'p> Records<'a, 'p> {
    pub fn new(
        out: Location<'a>,
        shared: &'a mut Shared<'p>,
        place: &'a Place,
        world: Option<Range<u32>>,
    ) -> Self {
        let (views, endings, marks) = (HashMap::new(), Vec::new(), Vec::new());
        Self { out, shared, place, world, views, accesses: 0, endings, marks }
    }

    fn view(&mut self, transfer: &Transfer) -> Option<View> {
        let (world, id) = (self.world.as_ref()?, transfer.communicator.id);
        let Shared { names, communicators, .. } = &mut *self.shared;
        let members = || self.place.communicators.get(&id).map(|members| &**members);
        let view = || communicators.view(&mut names.strings, world, id, members());
        Some(self.views.entry(id).or_insert_with(view).clone())
    }

    fn message(&mut self, transfer: &Transfer) -> Option<Message> {
        let peer = transfer.peer?;
        let view = self.view(transfer)?;
        let (peer, tag) = (*view.peers.positions.get(&peer)?, transfer.tag as u32);
        Some(Message { peer, communicator: view.id, tag, bytes: transfer.bytes })
    }

    fn access(&mut self, transfer: &Transfer) -> Option<Access> {
        let Message { peer, communicator, bytes, .. } = self.message(transfer)?;
        let window = self.shared.communicators.window(&mut self.shared.names.strings, communicator);
        self.accesses += 1;
        Some(Access { window, peer, bytes, number: self.accesses })
    }

    fn collective(&mut self, Moved { transfer, function }: &Moved) -> Option<Record> {
        let pattern = Pattern::of((*function)?)?;
        let view = self.view(transfer).filter(|view| !view.is_stand_in)?;
        let is_root = pattern.has_root() && transfer.peer == self.place.actor.rank;
        let root = match transfer.peer.and_then(|root| view.peers.positions.get(&root)) {
            _ if !pattern.has_root() => NONE,
            Some(&root) => root,
            None if !view.is_between_groups => return None,
            // The trace names no root on the root's own side.
            None if is_root || transfer.bytes > 0 || view.own_size == 1 => ROOT_SELF,
            None if pattern.role == RegionRole::OneToAll => ROOT_IN_GROUP,
            None => NONE,
        };
        let (sizes, ranks) =
            (if is_root { pattern.of_root } else { pattern.of_others }, view.peers.positions.len());
        let [sent, received] = match root {
            // What is measured at such a root is all that it gives.
            ROOT_SELF => [transfer.bytes, 0],
            _ => sizes.map(|size| size.bytes(transfer.bytes, ranks as u64)),
        };
        let (operation, communicator) = (pattern.operation, view.id);
        Some(Record::EndCollective { operation, communicator, root, sent, received })
    }

    /// What a transfer adds at the start and the end of its call. `None` if OTF2 cannot say it.
    fn records(&mut self, moved: &Moved) -> Option<[Option<Record>; 2]> {
        let transfer = &moved.transfer;
        Some(match transfer.role {
            Role::Data | Role::Probe | Role::Sent => [None, None],
            Role::Send => [Some(Record::Send(self.message(transfer)?)), None],
            Role::Receive => [None, Some(Record::Receive(self.message(transfer)?))],
            Role::Collective => [Some(Record::BeginCollective), Some(self.collective(moved)?)],
            Role::Put | Role::Get => {
                let access = self.access(transfer)?;
                let start = if transfer.role == Role::Put { Record::Put } else { Record::Get };
                [Some(start(access)), Some(Record::EndAccess(access))]
            }
        })
    }
}

impl Track for Records<'_, '_> {
    fn enter(&mut self, span: &Span) -> io::Result<()> {
        let names = self.shared.names.of(&span.label);
        let data = span.transfers.iter().filter(|moved| moved.transfer.role == Role::Data);
        let bytes = data.fold(span.bytes, |sum, moved| sum.saturating_add(moved.transfer.bytes));
        let attributes = [
            (Attribute::Site, names.source.map(Value::Source)),
            (Attribute::Path, names.path.map(Value::String)),
            (Attribute::Error, names.error.map(Value::String)),
            (Attribute::Bytes, (bytes > 0).then_some(Value::Number(bytes))),
            (Attribute::Calls, (span.calls != 1).then_some(Value::Number(span.calls.into()))),
            (Attribute::Continued, span.is_continued.then_some(Value::Number(1))),
            (Attribute::Unfinished, span.is_unfinished.then_some(Value::Number(1))),
        ];
        for (attribute, value) in attributes {
            value.map_or(Ok(()), |value| self.out.attach(attribute as u32, value))?;
        }
        self.out.write(span.start_ns, Record::Enter(names.name))?;
        self.marks.push(self.endings.len());
        for moved in &span.transfers {
            let Some([first, last]) = self.records(moved) else {
                let is_collective = moved.transfer.role == Role::Collective;
                self.shared.left_out[usize::from(is_collective)] += 1;
                continue;
            };
            first.map_or(Ok(()), |record| self.out.write(span.start_ns, record))?;
            self.endings.extend(last);
        }
        Ok(())
    }

    fn leave(&mut self, span: &Span) -> io::Result<()> {
        for record in self.endings.drain(self.marks.pop().unwrap_or(0)..) {
            self.out.write(span.end_ns, record)?;
        }
        self.shared.end_ns = self.shared.end_ns.max(span.end_ns);
        self.out.write(span.end_ns, Record::Leave(self.shared.names.of(&span.label).name))
    }
}
