//! The slices of one thread, with their arguments and flows.

use super::Packets;
use super::messages::{self, Argument, Event, Interned, Packet, Source, Text};
use crate::job::Actor;
use crate::label::{Category, Label, References};
use crate::timeline::{Moved, Span, Track};
use nonius_profile::{Profile, SiteId};
use nonius_report::words;
use nonius_trace::{Role, Transfer};
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;

#[derive(Clone, Copy)]
enum Key {
    Bytes = 1,
    Calls,
    Path,
    Error,
    Continued,
    Unfinished,
    Transfers,
    Role,
    Peer,
    Tag,
}

const KEYS: [&str; 10] = [
    "bytes",
    "calls",
    "path",
    "error",
    "continued",
    "unfinished",
    "transfers",
    "role",
    "peer",
    "tag",
];

impl Key {
    fn bare(self) -> Argument {
        Argument { name: Some(self as u32), ..Argument::default() }
    }

    fn number(self, value: impl TryInto<i64>) -> Argument {
        Argument { number: Some(value.try_into().unwrap_or(i64::MAX)), ..self.bare() }
    }

    fn text(self, id: u32) -> Argument {
        Argument { text: Some(id), ..self.bare() }
    }

    fn flag(self) -> Argument {
        Argument { flag: Some(true), ..self.bare() }
    }
}

pub struct Slices<'a> {
    profile: &'a Profile,
    actor: &'a Actor<'a>,
    out: &'a mut Packets,
    sequence: u32,
    /// What the next packet must define.
    fresh: Option<Box<Interned>>,
    names: HashMap<String, u32>,
    /// The first are the names of the roles.
    texts: HashMap<String, u32>,
    sources: HashMap<u64, u32>,
    /// Only its room is kept.
    arguments: Vec<Argument>,
}

fn numbered<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<Text> {
    texts.into_iter().zip(1..).map(|(text, id)| Text { id, text: text.to_owned() }).collect()
}

fn intern(known: &mut HashMap<String, u32>, text: &str, define: impl FnOnce(Text)) -> u32 {
    known.get(text).copied().unwrap_or_else(|| {
        let id = known.len() as u32 + 1;
        known.insert(text.to_owned(), id);
        define(Text { id, text: text.to_owned() });
        id
    })
}

impl<'a> Slices<'a> {
    pub fn new(
        profile: &'a Profile,
        actor: &'a Actor<'a>,
        out: &'a mut Packets,
        sequence: u32,
    ) -> Self {
        let fixed = Interned {
            categories: numbered(Category::ALL.map(Category::name)),
            argument_names: numbered(KEYS),
            texts: numbered(Role::ALL.iter().map(|role| role.name())),
            ..Interned::default()
        };
        let texts = fixed.texts.iter().map(|it| (it.text.clone(), it.id)).collect();
        let (fresh, names, sources) = (Some(Box::new(fixed)), HashMap::new(), HashMap::new());
        Self { profile, actor, out, sequence, fresh, names, texts, sources, arguments: Vec::new() }
    }

    fn define(&mut self, label: &Label) -> References {
        let Self { fresh, names, texts, sources, .. } = self;
        let name = intern(names, label.name(), |it| fresh.get_or_insert_default().names.push(it));
        let [path, error] = [&label.path, &label.error].map(|text| {
            Some(intern(texts, text.as_ref()?, |it| fresh.get_or_insert_default().texts.push(it)))
        });
        let source = self.profile.sites.get(&SiteId(label.site_id)).map(|site| {
            let id = sources.len() as u32 + 1;
            *sources.entry(label.site_id).or_insert_with(|| {
                let file = site.file.as_ref().or(site.module.as_ref()).map(words::name);
                let function = site.function.as_ref().map(words::name);
                let source = Source { id, file, function, line: site.line };
                fresh.get_or_insert_default().sources.push(source);
                id
            })
        });
        References { name, source, path, error }
    }

    /// The ids of the messages that a span sends or receives. Both ends arrive at the same.
    fn flows(&self, span: &Span, role: Role) -> Vec<u64> {
        let flow = |transfer: &Transfer| {
            let (own, peer) = (self.actor.rank?, transfer.peer?);
            let ends = if role == Role::Send { (own, peer) } else { (peer, own) };
            let envelope = (transfer.communicator.id, transfer.tag, transfer.sequence?);
            let hasher = BuildHasherDefault::<DefaultHasher>::default();
            Some(hasher.hash_one((self.actor.world.unwrap_or(0), ends, envelope)))
        };
        let transfers = span.transfers.iter().map(|moved| &moved.transfer);
        transfers.filter(|transfer| transfer.role == role).filter_map(flow).collect()
    }

    /// Returns the event, for its room.
    fn write(&mut self, time_ns: u64, event: Event) -> io::Result<Event> {
        let packet = Packet {
            timestamp: Some(time_ns),
            sequence: self.sequence,
            sequence_flags: messages::NEEDS_STATE,
            event: Some(event),
            interned: self.fresh.take(),
            ..Packet::default()
        };
        self.out.write(&packet).map(|()| packet.event.unwrap_or_default())
    }
}

fn describe(Moved { transfer, .. }: &Moved) -> impl Iterator<Item = Argument> + use<> {
    let Transfer { role, peer, tag, bytes, .. } = *transfer;
    let has_tag = matches!(role, Role::Send | Role::Receive | Role::Probe);
    let fields = [
        Some(Key::Role.text(role as u32 + 1)),
        peer.map(|peer| Key::Peer.number(peer)),
        has_tag.then(|| Key::Tag.number(tag)),
        (!matches!(role, Role::Probe | Role::Sent)).then(|| Key::Bytes.number(bytes)),
    ];
    fields.into_iter().flatten()
}

impl Track for Slices<'_> {
    fn enter(&mut self, span: &Span) -> io::Result<()> {
        let label = &span.label;
        let References { name, source, path, error } =
            *label.references.get_or_init(|| self.define(label));
        let mut arguments = std::mem::take(&mut self.arguments);
        arguments.clear();
        arguments.extend(path.map(|path| Key::Path.text(path)));
        arguments.extend(error.map(|error| Key::Error.text(error)));
        arguments.extend((span.bytes > 0).then(|| Key::Bytes.number(span.bytes)));
        arguments.extend((span.calls != 1).then(|| Key::Calls.number(span.calls)));
        arguments.extend(span.is_continued.then(|| Key::Continued.flag()));
        arguments.extend(span.is_unfinished.then(|| Key::Unfinished.flag()));
        match &span.transfers[..] {
            [] => {}
            [one] => arguments.extend(describe(one)),
            several => {
                let item = |it| Argument { fields: describe(it).collect(), ..Argument::default() };
                let items = several.iter().map(item).collect();
                arguments.push(Argument { items, ..Key::Transfers.bare() });
            }
        }
        let event = Event {
            kind: messages::SLICE_BEGIN,
            category: Some(label.category() as u32 + 1),
            name: Some(name),
            source,
            arguments,
            flows_started: self.flows(span, Role::Send),
            flows_ended: Vec::new(),
        };
        self.write(span.start_ns, event).map(|event| self.arguments = event.arguments)
    }

    /// A flow ends at the end of its slice, since a receive may begin before the send.
    fn leave(&mut self, span: &Span) -> io::Result<()> {
        let flows_ended = self.flows(span, Role::Receive);
        let event = Event { kind: messages::SLICE_END, flows_ended, ..Event::default() };
        self.write(span.end_ns, event).map(drop)
    }
}
