//! What a pack says of its process and thread.

use super::Ledger;
use nonius_trace::PackLocus;
use nonius_wire::Owner;

impl Ledger {
    /// The locus of `owner`, whose `tid` may be known, and the size of its world or 0.
    pub fn locus(&self, owner: Owner, tid: Option<u32>) -> Option<(PackLocus, u32)> {
        let &index = self.by_serial.get(&owner.process)?;
        let row = &self.rows[index];
        let world = row.mpi.as_ref().and_then(|life| life.world());
        let rank = world.map(|world| world.rank).or(row.placement().map(|placed| placed.rank));
        // Each earlier holder of the rank was in a world of its own. A process that has not begun
        // MPI belongs with the one that is still there.
        let holders = rank.and_then(|rank| self.rank_holders.get(&rank)).into_iter().flatten();
        let is_earlier = |&&other: &&usize| match world {
            Some(_) => other != index,
            None => self.rows[other].is_gone && self.rows[other].last_seen_ns <= row.start_ns,
        };
        let mut threads = row.threads.iter().rev();
        let find_tid = || Some(threads.find(|it| it.serials.contains(&owner.thread))?.tid);
        let locus = PackLocus {
            process: index as u64,
            thread: owner.thread,
            pid: row.identity.pid,
            tid: tid.or_else(find_tid).unwrap_or(0),
            rank,
            world: holders.take_while(is_earlier).count() as u32,
        };
        Some((locus, world.map_or(0, |world| world.size)))
    }

    /// The arguments of the owner's process, separated by zeros.
    pub fn command_of(&self, owner: Owner) -> &[u8] {
        let row = self.by_serial.get(&owner.process);
        let arguments = row.map_or(&[][..], |&row| &self.rows[row].arguments);
        arguments.strip_suffix(&[0]).unwrap_or(arguments)
    }
}
