//! How well a world's ranks used their time.

use crate::World;

/// The efficiencies of one world, each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Efficiency {
    /// How many ranks they are over.
    pub ranks: usize,
    /// Those are all the ranks of the world.
    pub is_whole: bool,
    /// The longest time from the end of `MPI_Init` to the start of `MPI_Finalize`.
    pub elapsed_ns: u64,
    /// The ranks' mean time outside MPI.
    pub mean_outside_ns: f64,
    /// The longest.
    pub most_outside_ns: u64,
    /// The first rank that had it.
    pub slowest: u32,
}

impl Efficiency {
    /// Over the ranks whose MPI was measured, if there is one.
    pub fn of(world: &World) -> Option<Self> {
        let ranks = world.ranks.iter().filter_map(|rank| Some((rank.number, rank.mpi()?)));
        let ranks: Vec<_> = ranks.collect();
        let (slowest, most) = ranks.iter().rev().max_by_key(|(_, mpi)| mpi.outside_ns())?;
        let outside: u128 = ranks.iter().map(|(_, mpi)| u128::from(mpi.outside_ns())).sum();
        Some(Self {
            ranks: ranks.len(),
            is_whole: ranks.len() == world.ranks.len() && world.missing().is_empty(),
            elapsed_ns: ranks.iter().map(|(_, mpi)| mpi.elapsed_ns).max()?,
            mean_outside_ns: outside as f64 / ranks.len() as f64,
            most_outside_ns: most.outside_ns(),
            slowest: *slowest,
        })
    }

    /// The mean time outside MPI over the longest. `None` if no rank had any.
    pub fn load_balance(&self) -> Option<f64> {
        ratio(self.mean_outside_ns, self.most_outside_ns)
    }

    /// The longest time outside MPI over the elapsed time. `None` if none elapsed.
    pub fn communication(&self) -> Option<f64> {
        ratio(self.most_outside_ns as f64, self.elapsed_ns)
    }

    /// Their product: the mean time outside MPI over the elapsed time.
    pub fn parallel(&self) -> Option<f64> {
        ratio(self.mean_outside_ns, self.elapsed_ns)
    }
}

fn ratio(part: f64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| (part / whole as f64).min(1.0))
}
