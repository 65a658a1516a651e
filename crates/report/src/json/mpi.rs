//! The keys for MPI. The comments on them are the schema's descriptions.

use super::io::rows_of;
use super::place::Place;
use super::ranks::{Efficiencies, Identity, missing_ranks};
use super::values::{Rows, string};
use nonius_analysis::mpi::{self, FunctionUse, LastCall};
use nonius_analysis::{self as analysis, Ranks, Sites};
use nonius_profile::{self as profile, MpiInterface};
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::borrow::Cow;

/// The lists cover every world. The other keys are of the one whose ranks ran longest in all.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Mpi<'a> {
    /// That world's index in `worlds`.
    world: usize,
    /// The size of its `MPI_COMM_WORLD`.
    ranks: Option<u32>,
    /// Those that ran where no collector was, up to 65,536.
    missing_ranks: Rows<'a, u32>,
    /// The file that defines the functions.
    library: Cow<'a, str>,
    #[cfg_attr(test, schemars(with = "String", extend("enum" = ["open_mpi", "mpich", "standard"])))]
    interface: MpiInterface,
    #[serde(flatten)]
    efficiencies: Efficiencies,
    /// The calls that returned, the function that took longest first.
    calls: Vec<Function<'a>>,
    /// The pairs that exchanged a point-to-point or one-sided message, in order.
    matrix: Rows<'a, Cell>,
    by_rank: Rows<'a, RankCalls<'a>>,
}

impl<'a> Mpi<'a> {
    pub fn of(ranks: &'a Ranks<'a>, sites: &'a Sites<'a>) -> Option<Self> {
        let index = ranks.main()?;
        let world = &ranks.worlds[index];
        let record = world.ranks.iter().find_map(analysis::Rank::mpi)?.record;
        let cells = || {
            let worlds = ranks.worlds.iter().enumerate();
            worlds.flat_map(|(at, world)| world.matrix().into_iter().map(move |c| Cell::of(at, c)))
        };
        Some(Self {
            world: index,
            ranks: world.size,
            missing_ranks: missing_ranks(world),
            library: string(&record.library),
            interface: record.interface,
            efficiencies: Efficiencies::of(world),
            calls: Function::all(ranks.all().map(|(_, rank)| rank), sites),
            matrix: Rows::made_by(cells),
            by_rank: Rows::new(ranks.all().filter_map(|rank| RankCalls::of(rank, sites))),
        })
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct CallFigures {
    calls: u64,
    bytes: u64,
    time_ns: u64,
}

impl From<mpi::Figures> for CallFigures {
    fn from(mpi::Figures { calls, bytes, ns }: mpi::Figures) -> Self {
        Self { calls, bytes, time_ns: ns }
    }
}

/// The calls of one MPI function.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Function<'a> {
    /// Its name in C.
    name: &'a str,
    #[serde(flatten)]
    figures: CallFigures,
    /// Its transfers by their bytes: `[least, most, transfers]` for each power of two that has any.
    sizes: Vec<[u64; 3]>,
    /// They add up to its figures. The one that took longest is first.
    sites: Vec<CallSite<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct CallSite<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    #[serde(flatten)]
    figures: CallFigures,
}

impl<'a> Function<'a> {
    fn all(
        ranks: impl IntoIterator<Item = &'a analysis::Rank<'a>>,
        sites: &Sites<'a>,
    ) -> Vec<Self> {
        let site = |used: &mpi::SiteUse<'a>| CallSite {
            place: Place::of(used.site),
            figures: used.figures.into(),
        };
        let function = |used: FunctionUse<'a>| Self {
            name: used.name,
            figures: used.figures.into(),
            sizes: rows_of(used.sizes()),
            sites: used.sites.iter().map(site).collect(),
        };
        mpi::functions(ranks, sites).into_iter().map(function).collect()
    }
}

/// The messages from one rank to another of the same world.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Cell {
    world: usize,
    src: u32,
    dst: u32,
    messages: u64,
    bytes: u64,
    /// What `src` spent sending, and `dst` receiving, probing and waiting.
    time_ns: u64,
}

impl Cell {
    fn of(world: usize, cell: mpi::Cell) -> Self {
        let profile::Traffic { messages, bytes, ns } = cell.traffic;
        Self { world, src: cell.source, dst: cell.destination, messages, bytes, time_ns: ns }
    }
}

/// One rank's use of MPI.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct RankCalls<'a> {
    #[serde(flatten)]
    identity: Identity<'a>,
    /// From the end of `MPI_Init` until it called `MPI_Finalize`, or was last seen.
    elapsed_ns: u64,
    /// The part of that in MPI, for its thread that was there longest, or for all if they take
    /// turns. An open call counts.
    mpi_ns: u64,
    /// It called `MPI_Finalize`.
    finalized: bool,
    calls: Vec<Function<'a>>,
    /// Null if it was in no call when it ended, and had called `MPI_Finalize` or nothing at all.
    in_call: Option<InCall<'a>>,
}

impl<'a> RankCalls<'a> {
    fn of((world, rank): (usize, &'a analysis::Rank<'a>), sites: &Sites<'a>) -> Option<Self> {
        let mpi = rank.mpi()?;
        Some(Self {
            identity: Identity::of(world, rank),
            elapsed_ns: mpi.elapsed_ns,
            mpi_ns: mpi.inside_ns,
            finalized: mpi.is_finalized,
            calls: Function::all([rank], sites),
            in_call: rank.last_call().map(|LastCall { call, has_returned }| InCall {
                name: &call.function,
                peer: call.peer,
                place: Place::of(sites.site(call.site)),
                time_ns: call.ns,
                returned: has_returned,
            }),
        })
    }
}

/// The call that a rank was in when it ended or was last seen. Unless it returned, `calls` lacks it.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct InCall<'a> {
    name: &'a str,
    /// The rank that it names, if it names one.
    peer: Option<u32>,
    #[serde(flatten)]
    place: Place<'a>,
    /// Since its start.
    time_ns: u64,
    /// The rank was in no call, and this is the last that it had made.
    returned: bool,
}

/// The MPI calls that returned in a thread or a region.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct MpiTotals {
    calls: u64,
    bytes: u64,
    /// Without that of starting and ending MPI.
    time_ns: u64,
    /// The part of that in barriers and in waits for requests.
    sync_ns: u64,
}

impl From<profile::MpiTotals> for MpiTotals {
    fn from(profile::MpiTotals { calls, bytes, ns, sync_ns }: profile::MpiTotals) -> Self {
        Self { calls, bytes, time_ns: ns, sync_ns }
    }
}
