//! The bytes of collectives. Only arguments that the standard gives a meaning on this rank are read.

use super::call::Call;
use super::library::{Question, out};
use super::peers::Group;
use super::recording::{Envelope, Transfer};
use super::requests::{Request, Work};
use nonius_intercept::Word;
use nonius_mpi::{Collective, Effect, Mode};
use nonius_wire::mpi::NOBODY;
use nonius_wire::spool::Role;

impl Call {
    #[inline(always)]
    pub fn collective(&mut self) {
        let group = Group::communicator(self.handle(self.communicator_index()));
        let is_simple = self.form.mode == Mode::Blocking
            && (group.handle == self.library.handles.comm_world || !self.has_events());
        match (self.run_with(NOBODY), self.function.effect) {
            (true, Effect::Collective(Collective::AllReduce)) if is_simple => {
                self.count_transfer(self.part(NOBODY, self.envelope(group, 0), self.bytes(2)));
            }
            (true, Effect::Collective(kind)) => self.copy().count_collective(kind, group),
            _ => {}
        }
    }

    #[inline(always)]
    fn part(&self, root: u32, envelope: Envelope, bytes: u64) -> Transfer {
        Transfer { role: Role::Collective, peer: root, envelope, bytes, ticks: self.ticks }
    }

    #[inline(never)]
    fn count_collective(&self, collective: Collective, group: Group) {
        let (bytes, mut root) = (self.collective_bytes(collective), NOBODY);
        if self.has_events() {
            self.accept(group);
            root = self.root(collective).map_or(NOBODY, |rank| self.peer(group, rank));
        }
        if self.form.mode == Mode::Immediate {
            self.hold_place();
        }
        let envelope = self.envelope(group, 0);
        match (bytes, self.form.mode) {
            // Ranks may start these in different orders, so they are not numbered by communicator.
            (Some(bytes), Mode::Persistent) => self
                .track(Request { bytes, ..self.request(Work::Collective, root, Envelope::NONE) }),
            (None, Mode::Persistent) => {}
            (Some(bytes), _) => self.count_transfer(self.part(root, envelope, bytes)),
            (None, _) => self.record_transfer(self.site, self.part(root, envelope, 0)),
        }
    }

    #[inline(always)]
    fn root(&self, collective: Collective) -> Option<i32> {
        use Collective::*;
        matches!(collective, Broadcast | Gather | GatherV | Scatter | ScatterV | Reduce)
            .then(|| self.int(self.communicator_index().saturating_sub(1)))
    }

    /// The place of the communicator, before which a root stands.
    #[inline(always)]
    fn communicator_index(&self) -> usize {
        self.last().saturating_sub(match self.form.mode {
            Mode::Blocking => 0,
            Mode::Immediate => 1,
            Mode::Persistent => 2,
        })
    }

    fn ask(&self, question: Question) -> Option<usize> {
        let communicator = Some(self.handle(self.communicator_index()))
            .filter(|&it| it == self.library.handles.comm_world || self.has_kept(it))
            .or_else(|| {
                super::note_unsized();
                None
            })?;
        // SAFETY: the library has accepted the communicator for such a call, and has not freed it.
        unsafe { self.library.ask(question, communicator) }
    }

    /// How many ranks this one gives to.
    fn receivers(&self) -> Option<usize> {
        match self.ask(Question::Comm_test_inter)? {
            0 => self.ask(Question::Comm_size),
            _ => self.ask(Question::Comm_remote_size),
        }
    }

    /// `None` if this rank moves nothing.
    #[inline(always)]
    fn collective_bytes(&self, collective: Collective) -> Option<u64> {
        use Collective::*;
        let abi = &self.library.abi;
        let root = self.root(collective);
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
            Barrier => None,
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
