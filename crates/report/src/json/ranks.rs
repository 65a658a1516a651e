//! The keys for the ranks of a parallel job, with or without MPI.

use super::values::{PerEvent, PerMetric, Rows, per_event, string};
use crate::fields::lower_bounds;
use nonius_analysis::mpi::Efficiency;
use nonius_analysis::{self as analysis, JobEvent, Ranges, program_name};
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;

/// A world's size may be whatever a variable held, and a job may have many worlds.
const MOST_MISSING_RANKS: usize = 1 << 16;

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Ranks<'a> {
    /// One for each launch of ranks and each `MPI_Comm_spawn`, in order of start.
    worlds: Rows<'a, World<'a>>,
    /// By world and rank.
    ranks: Rows<'a, Rank<'a>>,
}

impl<'a> Ranks<'a> {
    pub fn of(ranks: &'a analysis::Ranks<'a>, events: &'a [JobEvent]) -> Self {
        let rank = move |(world, rank): (usize, &'a analysis::Rank)| Rank {
            identity: Identity::of(world, rank),
            processes: rank.processes.len(),
            metrics: PerMetric::new(|metric| rank.value(metric)),
            at_least: lower_bounds(|metric| rank.is_lower_bound(metric)),
            counters: per_event(events, |counted| rank.count(counted.event)),
        };
        Self {
            worlds: Rows::new(ranks.worlds.iter().map(World::of)),
            ranks: Rows::new(ranks.all().map(rank)),
        }
    }
}

/// The ranks that were started together: with MPI, one `MPI_COMM_WORLD`.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct World<'a> {
    /// How many it has, if MPI or the launcher said.
    ranks: Option<u32>,
    /// Those that ran where no collector was, up to 65,536.
    missing_ranks: Rows<'a, u32>,
    /// `MPI_Comm_spawn` started it.
    spawned: bool,
    programs: Vec<Program>,
    #[serde(flatten)]
    efficiencies: Efficiencies,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Program {
    name: String,
    ranks: Vec<u32>,
}

impl<'a> World<'a> {
    fn of(world: &'a analysis::World) -> Self {
        let program = |(name, ranks)| Program {
            name: string(&name).into_owned(),
            ranks: numbers(&ranks).collect(),
        };
        Self {
            ranks: world.size,
            missing_ranks: missing_ranks(world),
            spawned: world.is_spawned,
            programs: world.programs().into_iter().map(program).collect(),
            efficiencies: Efficiencies::of(world),
        }
    }
}

fn numbers(ranks: &Ranges) -> impl Iterator<Item = u32> + use<> {
    Vec::from(ranks.runs()).into_iter().flatten()
}

pub fn missing_ranks<'a>(world: &'a analysis::World) -> Rows<'a, u32> {
    Rows::made_by(|| numbers(&world.missing()).take(MOST_MISSING_RANKS))
}

/// All are null unless the MPI of every rank of the world was measured.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Efficiencies {
    /// The longest time from the end of `MPI_Init` to the start of `MPI_Finalize`.
    elapsed_ns: Option<u64>,
    /// The ranks' mean time outside MPI, over the longest.
    load_balance: Option<f64>,
    /// That longest time over `elapsed_ns`.
    communication_efficiency: Option<f64>,
    /// Their product.
    parallel_efficiency: Option<f64>,
    /// The rank that was longest outside MPI, however small its lead.
    slowest_rank: Option<u32>,
}

impl Efficiencies {
    pub fn of(world: &analysis::World) -> Self {
        let whole = Efficiency::of(world).filter(|efficiency| efficiency.is_whole);
        Self {
            elapsed_ns: whole.map(|it| it.elapsed_ns),
            load_balance: whole.and_then(|it| it.load_balance()),
            communication_efficiency: whole.and_then(|it| it.communication()),
            parallel_efficiency: whole.and_then(|it| it.parallel()),
            slowest_rank: whole.map(|it| it.slowest),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Identity<'a> {
    /// An index into `worlds`.
    world: usize,
    rank: u32,
    host: &'a str,
    /// Of the process that used MPI or, without one, of the one that used most CPU.
    pid: u32,
    program: String,
}

impl<'a> Identity<'a> {
    pub fn of(world: usize, &analysis::Rank { number, process, .. }: &analysis::Rank<'a>) -> Self {
        let program = string(&program_name(process)).into_owned();
        Self { world, rank: number, host: &process.host, pid: process.pid, program }
    }
}

/// Sums over a rank's processes, except that `wall_ns` and `max_rss_bytes` are the highest.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Rank<'a> {
    #[serde(flatten)]
    identity: Identity<'a>,
    /// How many it has, with the script that started it and all that it started.
    processes: usize,
    #[serde(flatten)]
    metrics: PerMetric<u64>,
    /// The keys whose values are only lower bounds.
    at_least: Vec<&'static str>,
    /// Null if one of its threads was not counted.
    counters: PerEvent<'a, u64>,
}
