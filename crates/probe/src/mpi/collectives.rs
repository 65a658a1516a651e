//! The bytes of collectives. Only arguments that the standard gives a meaning on this rank are read.

use super::call::Call;
use super::library::{Question, out};
use super::requests::{Request, Work};
use nonius_intercept::Word;
use nonius_mpi::{Collective, Effect, Mode};
use nonius_wire::mpi::NOBODY;

impl Call {
    #[inline(always)]
    pub fn collective(&mut self) {
        match (self.run_with(NOBODY), self.function.effect, self.function.mode) {
            (true, Effect::Collective(Collective::AllReduce), Mode::Blocking) => {
                self.count_transfer(self.site, self.bytes(2));
            }
            (true, Effect::Collective(collective), _) => self.copy().count_collective(collective),
            _ => {}
        }
    }

    #[inline(never)]
    fn count_collective(&self, collective: Collective) {
        match (self.collective_bytes(collective), self.function.mode) {
            (Some(bytes), Mode::Persistent) => {
                self.track(Request { bytes, ..self.request(Work::Collective, NOBODY) })
            }
            (Some(bytes), _) => self.count_transfer(self.site, bytes),
            (None, _) => {}
        }
    }

    /// The place of the communicator, before which a root stands.
    #[inline(always)]
    fn communicator_index(&self) -> usize {
        self.last().saturating_sub(match self.function.mode {
            Mode::Blocking => 0,
            Mode::Immediate => 1,
            Mode::Persistent => 2,
        })
    }

    fn ask(&self, question: Question) -> Option<usize> {
        // SAFETY: the library has accepted the communicator for such a call.
        unsafe { self.library.ask(question, self.handle(self.communicator_index())) }
    }

    /// How many ranks this one gives to.
    fn receivers(&self) -> Option<usize> {
        match self.ask(Question::Comm_test_inter)? {
            0 => self.ask(Question::Comm_size),
            _ => self.ask(Question::Comm_remote_size),
        }
    }

    /// `None` if this rank has no part.
    #[inline(always)]
    fn collective_bytes(&self, collective: Collective) -> Option<u64> {
        use Collective::*;
        let abi = &self.library.abi;
        let is_rooted =
            matches!(collective, Broadcast | Gather | GatherV | Scatter | ScatterV | Reduce);
        let root = is_rooted.then(|| self.int(self.communicator_index().saturating_sub(1)));
        let is_lone_root = root == Some(abi.root);
        let is_in_place = |buffer| self.word(buffer) == abi.in_place;
        let times =
            |ranks: Option<usize>, count| Some(self.bytes(count).wrapping_mul(ranks? as u64));
        // The arguments of an array of counts and of their datatype.
        let own = |counts, datatype| {
            let count = self.count_behind(counts, self.ask(Question::Comm_rank)?);
            Some(self.bytes_of(count, self.handle(datatype)))
        };
        let all = |ranks: Option<usize>, counts, datatype| {
            let count = (0..ranks?)
                .fold(0, |sum: u64, rank| sum.wrapping_add(self.count_behind(counts, rank)));
            Some(self.bytes_of(count, self.handle(datatype)))
        };
        match collective {
            _ if root == Some(abi.proc_null) => None,
            Gather | GatherV | Reduce if is_lone_root => None,
            Broadcast => Some(self.bytes(1)),
            Reduce | AllReduce => Some(self.bytes(2)),
            Gather | AllGather if is_in_place(0) => Some(self.bytes(4)),
            GatherV | AllGatherV if is_in_place(0) => own(4, 6),
            Gather | GatherV | AllGather | AllGatherV => Some(self.bytes(1)),
            Scatter if is_lone_root => times(self.receivers(), 1),
            Scatter => Some(self.bytes(if is_in_place(3) { 1 } else { 4 })),
            ScatterV if is_lone_root => all(self.receivers(), 1, 3),
            ScatterV if is_in_place(4) => own(1, 3),
            ScatterV => Some(self.bytes(5)),
            AllToAll => times(self.receivers(), if is_in_place(0) { 4 } else { 1 }),
            AllToAllV if is_in_place(0) => all(self.receivers(), 5, 7),
            AllToAllV => all(self.receivers(), 1, 3),
            AllToAllW => {
                let counts = if is_in_place(0) { 5 } else { 1 };
                let each = (0..self.receivers()?).map(|rank| self.bytes_by_own_type(counts, rank));
                Some(each.fold(0, u64::wrapping_add))
            }
            ReduceScatter => all(self.ask(Question::Comm_size), 2, 3),
            ReduceScatterBlock => times(self.ask(Question::Comm_size), 2),
            NeighborGather | NeighborGatherV | NeighborAllToAll => {
                self.for_neighbors(&|_| self.bytes(1))
            }
            NeighborAllToAllV => {
                self.for_neighbors(&|nth| self.bytes_of(self.count_behind(1, nth), self.handle(3)))
            }
            NeighborAllToAllW => self.for_neighbors(&|nth| self.bytes_by_own_type(1, nth)),
        }
    }

    /// For an array of counts that displacements and datatypes follow.
    fn bytes_by_own_type(&self, counts: usize, nth: usize) -> u64 {
        // SAFETY: the library has accepted the array.
        let datatype = unsafe { self.library.handle_at(self.word(counts + 2), nth) };
        self.bytes_of(self.count_behind(counts, nth), datatype)
    }

    /// The sum of `bytes` over the neighbours that this rank gives to.
    #[inline(never)]
    fn for_neighbors(&self, bytes: &dyn Fn(usize) -> u64) -> Option<u64> {
        let (library, communicator) = (self.library, self.handle(self.communicator_index()));
        let ask = |question, [a, b, c, d]: [Word; 4]| {
            // SAFETY: each question below suits the communicator's topology.
            unsafe { library.ask_with(question, [communicator, a, b, c, d]) }
        };
        let (topology, mut sum) = (self.ask(Question::Topo_test)? as i32, 0u64);
        let [mut first, mut second, mut third] = [0i32; 3];
        if topology == library.abi.cartesian {
            for axis in 0..self.ask(Question::Cartdim_get)? {
                ask(Question::Cart_shift, [axis, 1, out(&mut first), out(&mut second)])?;
                for (nth, rank) in [(2 * axis, first), (2 * axis + 1, second)] {
                    sum = sum.wrapping_add(if rank == library.abi.proc_null {
                        0
                    } else {
                        bytes(nth)
                    });
                }
            }
            return Some(sum);
        }
        if topology == library.abi.graph {
            let rank = self.ask(Question::Comm_rank)?;
            ask(Question::Graph_neighbors_count, [rank, out(&mut second), 0, 0])?;
        } else {
            let results = [out(&mut first), out(&mut second), out(&mut third), 0];
            ask(Question::Dist_graph_neighbors_count, results)?;
        }
        Some((0..second.max(0) as usize).map(bytes).fold(0, u64::wrapping_add))
    }
}
