//! The profile and the topology.

use super::Owner;
use crate::analyses::Analysed;
use crate::json::values::{Rows, string};
use nonius_plugins::profile::Function;
use nonius_plugins::topology::{self, Direction, Pair};
use nonius_plugins::{Figures, Table};
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::borrow::Cow;
use std::cmp::Reverse;

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct CallProfile<'a> {
    /// Of the whole job. The one that took longest is first.
    functions: Vec<Called<'a>>,
    /// The ranks in order, and then what has no rank.
    rows: Rows<'a, ProfileRow<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct ProfileRow<'a> {
    #[serde(flatten)]
    owner: Owner<'a>,
    functions: Vec<Called<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Called<'a> {
    #[cfg_attr(test, schemars(extend("enum" = ["mpi", "posix", "region"])))]
    kind: &'static str,
    name: Cow<'a, str>,
    calls: u64,
    /// A request's are those of the call that made it. A region has none.
    bytes: u64,
    /// A region's includes all that is inside it.
    time_ns: u64,
}

impl<'a> CallProfile<'a> {
    pub fn of(analysed: &'a Analysed<'a>) -> Self {
        let rows = &analysed.results.profile;
        Self {
            functions: Called::all(rows.values().flat_map(|row| row.iter()), analysed),
            rows: Rows::new(rows.iter().map(|(actor, row)| ProfileRow {
                owner: Owner::of(actor, analysed),
                functions: Called::all(row.iter(), analysed),
            })),
        }
    }
}

impl<'a> Called<'a> {
    fn all(
        calls: impl Iterator<Item = (&'a Function, &'a Figures)>,
        analysed: &Analysed<'a>,
    ) -> Vec<Self> {
        let named = |function: &'a Function| match function {
            Function::Mpi(name) => ("mpi", Cow::from(name)),
            Function::Posix(name) => ("posix", name.into()),
            Function::Region(name) => ("region", string(name)),
            &Function::Marked(id) => {
                let site = analysed.site(id);
                let place = || crate::places::place(site).0.into();
                ("region", site.function.as_ref().map_or_else(place, string))
            }
        };
        let sums: Table<_, Figures> = calls.map(|(function, &it)| (named(function), it)).collect();
        let called = |((kind, name), figures): (&(_, Cow<'a, str>), &Figures)| {
            let Figures { count, bytes, ns } = *figures;
            Self { kind: *kind, name: name.clone(), calls: count, bytes, time_ns: ns }
        };
        let mut all: Vec<_> = sums.iter().map(called).collect();
        all.sort_by_key(|it| Reverse(it.time_ns));
        all
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Topology<'a> {
    functions: Vec<FunctionMatrix<'a>>,
    /// The ends of messages that are in no cell: the peer is outside the world, or there was no room.
    unplaced_messages: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct FunctionMatrix<'a> {
    /// That of the function which made the messages, or their requests.
    name: &'a str,
    /// `mpi.matrix` has the messages of `sent` and `fetched`, and the time of all three.
    #[cfg_attr(test, schemars(with = "String", extend("enum" = ["sent", "received", "fetched"])))]
    direction: Direction,
    cells: Rows<'a, Flow>,
}

/// Data that went from one rank to another.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Flow {
    world: u32,
    src: u32,
    dst: u32,
    messages: u64,
    bytes: u64,
    /// That of this end, with its waits for the requests.
    time_ns: u64,
}

impl<'a> Topology<'a> {
    pub fn of(topology: &'a topology::Topology) -> Self {
        let flow = |(&Pair { world, source, destination }, &Figures { count, bytes, ns })| Flow {
            world,
            src: source,
            dst: destination,
            messages: count,
            bytes,
            time_ns: ns,
        };
        let functions = topology.functions.iter().map(|((name, direction), cells)| {
            FunctionMatrix { name, direction: *direction, cells: Rows::new(cells.iter().map(flow)) }
        });
        Self { functions: functions.collect(), unplaced_messages: topology.unplaced }
    }
}
