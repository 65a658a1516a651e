//! Whom the ranks wait for, and where.

use super::{Efficiency, functions, starts_or_ends};
use crate::{Ranges, Sites, World};
use nonius_profile::Site;

/// A job is balanced unless evening it out would save this share of its time.
const LEAST_LOSS: f64 = 0.05;
/// A smaller difference is the scheduler's doing.
const LEAST_LOSS_NS: f64 = 5e6;
/// A rank is among the slow ones if its lead over the mean is this share of the slowest's.
const SHARE_OF_THE_LEAD: f64 = 0.8;

/// Uneven work in one world.
#[derive(Clone, Debug, PartialEq)]
pub struct Imbalance<'a> {
    /// The slowest rank, and those that are nearly as slow.
    pub slow: Ranges,
    /// The mean time that the others spent outside MPI.
    pub others_ns: u64,
    /// The function and site at which the others spent most time beyond what the slow ones did.
    pub waiting_in: Option<(&'a str, &'a Site)>,
}

impl<'a> Imbalance<'a> {
    /// `None` if the work is even enough.
    pub fn of(world: &World<'a>, efficiency: &Efficiency, sites: &Sites<'a>) -> Option<Self> {
        let lead = efficiency.most_outside_ns as f64 - efficiency.mean_outside_ns;
        if lead < LEAST_LOSS_NS.max(LEAST_LOSS * efficiency.elapsed_ns as f64) {
            return None;
        }
        let least = efficiency.mean_outside_ns + SHARE_OF_THE_LEAD * lead;
        let times = world.ranks.iter().filter_map(|it| Some((it, it.mpi()?.outside_ns() as f64)));
        let (slow, others): (Vec<_>, Vec<_>) = times.partition(|&(_, ns)| ns >= least);
        let of_slow = functions(slow.iter().map(|it| it.0), sites);
        let mut most = (0.0, None);
        for function in functions(others.iter().map(|it| it.0), sites) {
            let same = of_slow.iter().find(|it| it.name == function.name);
            for used in function.sites.iter().filter(|_| !starts_or_ends(function.name)) {
                let same = same.and_then(|it| it.sites.iter().find(|it| it.site == used.site));
                let excess = used.figures.ns as f64 / others.len() as f64
                    - same.map_or(0.0, |it| it.figures.ns as f64 / slow.len() as f64);
                if excess > most.0 {
                    most = (excess, Some((function.name, used.site)));
                }
            }
        }
        Some(Self {
            slow: slow.iter().map(|it| it.0.number).collect(),
            others_ns: (others.iter().map(|it| it.1).sum::<f64>() / others.len() as f64) as u64,
            // Ranks that finish early wait in `MPI_Finalize`, which no other call then explains.
            waiting_in: most.1.filter(|_| most.0 >= lead / 10.0),
        })
    }
}
