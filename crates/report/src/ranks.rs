//! The words for ranks, which all formats share.

use crate::escape::printable;
use crate::places::place;
use crate::units::{duration, exact};
use crate::wording::who;
use nonius_analysis::{Metric, Ranges, Rank, RankNote};
use nonius_profile::{MpiInterface, Site};

const MOST_RUNS: usize = 4;
const OTHER_FORM: &str = "Only processes under a `nonius run` on their own host are seen. If each \
    rank had one, give them all the same -o, on a file system that they share.";

/// `0-3, 8`, or the first runs and how many more ranks there are.
pub fn numbers(ranks: &Ranges) -> String {
    let runs = ranks.runs();
    let shown = if runs.len() > MOST_RUNS { &runs[..MOST_RUNS - 1] } else { runs };
    let words = shown.iter().map(|run| match run.start() == run.end() {
        true => run.start().to_string(),
        false => format!("{}-{}", run.start(), run.end()),
    });
    let words = words.collect::<Vec<_>>().join(", ");
    match ranks.len() - shown.iter().map(|run| run.clone().count()).sum::<usize>() {
        0 => words,
        more => format!("{words} and {} more", exact(more as u64)),
    }
}

/// `rank 2`, or `ranks 0-3, 8`.
pub fn named(ranks: &Ranges) -> String {
    format!("rank{} {}", if ranks.len() == 1 { "" } else { "s" }, numbers(ranks))
}

/// What follows ranks in a job that has several worlds.
pub fn in_world(world: Option<usize>) -> String {
    world.map(|index| format!(" in world {index}")).unwrap_or_default()
}

/// `MPI_Send at main.c:42`.
pub fn call_at(function: &str, site: &Site) -> String {
    let is_known = site.line.is_some() || site.function.is_some() || site.module.is_some();
    let word = if site.line.is_none() && site.function.is_some() { "from" } else { "at" };
    let place = if is_known { format!(" {word} {}", place(site).0) } else { String::new() };
    printable(function.as_bytes()) + &place
}

/// A note's id, fact and advice.
pub fn wording(note: &RankNote) -> (&'static str, String, &'static str) {
    match note {
        RankNote::Missing { world, ranks, size } => (
            "ranks-missing",
            format!(
                "{}{}{} ran where no collector was; to measure every host, use \
                 `mpirun -n {} nonius run -- ...`",
                named(ranks),
                size.map(|size| format!(" of {size}")).unwrap_or_default(),
                in_world(*world),
                size.map_or("N".to_owned(), |size| size.to_string()),
            ),
            OTHER_FORM,
        ),
        RankNote::AllMissing(launchers) => {
            let is_slurm = launchers.programs.contains(&"srun".into());
            let fact = format!(
                "no rank of {} was seen: none started, or all ran where no collector was; to \
                 measure every host, use `{} nonius run -- ...`",
                who(launchers),
                if is_slurm { "srun" } else { "mpirun -n N" }
            );
            ("ranks-missing", fact, OTHER_FORM)
        }
        RankNote::Unmeasured { interface, library, processes } => {
            let library = crate::escape::name(library);
            let (why, advice) = match interface {
                MpiInterface::Static => (
                    "the MPI is linked statically".to_owned(),
                    "Link with the MPI's shared library to see calls, messages and load balance.",
                ),
                MpiInterface::Refused => (
                    format!("the probe was kept from {library}"),
                    "The kernel or another wrapper stood in the way; run without sandboxes and \
                     other preloaded tools to see calls, messages and load balance.",
                ),
                _ => (
                    format!("the MPI of {library} is not recognised"),
                    "Calls, messages and load balance need Open MPI, one of MPICH's family or the \
                     standard ABI. CPU time, memory, counters and files are measured as usual.",
                ),
            };
            (
                "mpi-unmeasured",
                format!("MPI calls not measured in {}: {why}", who(processes)),
                advice,
            )
        }
        RankNote::NoLibrary(processes) => (
            "mpi-unseen",
            format!("MPI calls not measured in {}: no MPI library was seen", who(processes)),
            "An MPI launcher started them. If they do use MPI, link with its shared library.",
        ),
        RankNote::Uninitialised { world, ranks } => (
            "mpi-uninitialised",
            format!("MPI_Init was not seen to return in {}{}", named(ranks), in_world(*world)),
            "The efficiencies need every rank.",
        ),
        RankNote::Alone(processes) => (
            "mpi-alone",
            format!(
                "{} ran alone in MPI_COMM_WORLD: is the launcher another MPI's?",
                who(processes)
            ),
            "Use the mpirun that came with the program's MPI library.",
        ),
        RankNote::Launchers { processes, cpu_ns } => (
            "launchers",
            format!(
                "launchers are left out of the totals: {}{}",
                who(processes),
                cpu_ns.map(|ns| format!(", with {} of CPU time", duration(ns))).unwrap_or_default()
            ),
            "They stay in the list of processes, and their calls in the files' rows.",
        ),
    }
}

/// What makes a rank slow: its time outside MPI or, without MPI, on a CPU.
pub fn work_ns(rank: &Rank) -> Option<u64> {
    rank.mpi().map(|mpi| mpi.outside_ns()).or(rank.value(Metric::CPU))
}
