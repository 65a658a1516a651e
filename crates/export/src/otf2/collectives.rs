//! MPI's functions in OTF2's terms.

use super::records::{Operation, RegionRole};
use nonius_mpi::{Collective, Effect, Function, Group};

/// What a rank sends or receives in a collective, given the bytes that are measured for it.
#[derive(Clone, Copy)]
pub enum Size {
    /// Nothing, or an amount that is not measured.
    Zero,
    Own,
    /// As much for each rank.
    Each,
    /// One rank's share of it.
    Share,
}

pub struct Pattern {
    pub operation: Operation,
    pub role: RegionRole,
    /// What the root sends and receives.
    pub of_root: [Size; 2],
    pub of_others: [Size; 2],
}

impl Size {
    pub fn bytes(self, own: u64, ranks: u64) -> u64 {
        match self {
            Self::Zero => 0,
            Self::Own => own,
            Self::Each => own.saturating_mul(ranks),
            Self::Share => own / ranks.max(1),
        }
    }
}

impl Pattern {
    pub fn has_root(&self) -> bool {
        matches!(self.role, RegionRole::OneToAll | RegionRole::AllToOne)
    }

    /// `None` if OTF2 has no such operation.
    pub fn of(function: &Function) -> Option<Self> {
        use {Collective as C, Operation as O, RegionRole::*, Size::*};
        let rooted =
            |operation, role, of_root, of_others| Self { operation, role, of_root, of_others };
        let even = |operation, role, sizes| rooted(operation, role, sizes, sizes);
        let is_named = |part| function.name().to_ascii_lowercase().contains(part);
        Some(match function.effect {
            Effect::Collective(collective) => match collective {
                C::Barrier => even(O::Barrier, Barrier, [Zero; 2]),
                C::Broadcast => rooted(O::Broadcast, OneToAll, [Own, Zero], [Zero, Own]),
                C::Scatter => rooted(O::Scatter, OneToAll, [Each, Own], [Zero, Own]),
                C::ScatterV => even(O::ScatterV, OneToAll, [Zero, Own]),
                C::Gather => rooted(O::Gather, AllToOne, [Own, Each], [Own, Zero]),
                C::GatherV => even(O::GatherV, AllToOne, [Own, Zero]),
                C::Reduce => rooted(O::Reduce, AllToOne, [Own, Own], [Own, Zero]),
                C::AllGather => even(O::AllGather, AllToAll, [Own, Each]),
                C::AllGatherV => even(O::AllGatherV, AllToAll, [Own, Zero]),
                C::AllToAll => even(O::AllToAll, AllToAll, [Own, Own]),
                C::AllToAllV => even(O::AllToAllV, AllToAll, [Own, Zero]),
                C::AllToAllW => even(O::AllToAllW, AllToAll, [Own, Zero]),
                C::AllReduce if is_named("exscan") => {
                    even(O::ExclusiveScan, OtherCollective, [Own, Own])
                }
                C::AllReduce if is_named("scan") => even(O::Scan, OtherCollective, [Own, Own]),
                C::AllReduce => even(O::AllReduce, AllToAll, [Own, Own]),
                C::ReduceScatter => even(O::ReduceScatter, AllToAll, [Own, Zero]),
                C::ReduceScatterBlock => even(O::ReduceScatterBlock, AllToAll, [Own, Share]),
                C::NeighborGather => even(O::AllGather, OtherCollective, [Own, Zero]),
                C::NeighborGatherV => even(O::AllGatherV, OtherCollective, [Own, Zero]),
                C::NeighborAllToAll => even(O::AllToAll, OtherCollective, [Own, Zero]),
                C::NeighborAllToAllV => even(O::AllToAllV, OtherCollective, [Own, Zero]),
                C::NeighborAllToAllW => even(O::AllToAllW, OtherCollective, [Own, Zero]),
            },
            Effect::MakeCommunicator | Effect::MakeWindow => {
                even(O::CreateHandle, OtherCollective, [Zero; 2])
            }
            Effect::FreeCommunicator | Effect::FreeWindow => {
                even(O::DestroyHandle, OtherCollective, [Zero; 2])
            }
            _ => return None,
        })
    }
}

pub fn region_role(function: &Function) -> RegionRole {
    match function.group {
        Group::PointToPoint | Group::Completion => RegionRole::PointToPoint,
        Group::Collective => {
            Pattern::of(function).map_or(RegionRole::OtherCollective, |it| it.role)
        }
        Group::OneSided => RegionRole::OneSided,
        Group::File => RegionRole::FileIo,
        Group::Life | Group::Local => RegionRole::Function,
    }
}
