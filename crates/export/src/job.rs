//! Whose events a pack holds, according to the profile.

use nonius_analysis::{Ranks, program_name};
use nonius_profile::{Process, Profile, SiteId, Thread};
use nonius_report::words;
use nonius_trace::{JobLocus, PackLocus};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// A profile, with its processes and sites numbered.
pub struct Job<'p> {
    pub profile: &'p Profile,
    pub ranks: Ranks<'p>,
    /// The profile's, and then those that only the trace has.
    actors: RefCell<Vec<Rc<Actor<'p>>>>,
    /// By host, the id that their collector gave them, and their pid or none.
    namesakes: HashMap<(&'p str, u64, Option<u32>), Vec<usize>>,
    sites: HashMap<SiteId, u32>,
}

/// A process.
pub struct Actor<'p> {
    /// Unique in the export.
    pub number: usize,
    pub host: String,
    pub pid: u32,
    pub rank: Option<u32>,
    /// The index of its world, if the profile knows it as part of a rank.
    pub world: Option<usize>,
    /// It is the rank itself, not a script around it or a child.
    pub is_rank: bool,
    /// `None` if its collector died before saving it.
    pub process: Option<&'p Process>,
}

impl<'p> Job<'p> {
    pub fn of(profile: &'p Profile) -> Self {
        let ranks = Ranks::of(profile);
        let mut seats = HashMap::new();
        for (world, rank) in ranks.all() {
            seats.extend(rank.processes.iter().map(|&it| (it as *const Process, (world, rank))));
        }
        let (mut actors, mut namesakes) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for (number, process) in profile.processes.iter().enumerate() {
            let seat = seats.get(&(process as *const Process));
            actors.push(Rc::new(Actor {
                number,
                host: words::printable(process.host.as_bytes()),
                pid: process.pid,
                rank: seat.map(|(_, rank)| rank.number),
                world: seat.map(|&(world, _)| world),
                is_rank: seat.is_some_and(|(_, rank)| std::ptr::eq(rank.process, process)),
                process: Some(process),
            }));
            for pid in [Some(process.pid), None] {
                namesakes.entry((&*process.host, process.id, pid)).or_default().push(number);
            }
        }
        let sites = profile.sites.keys().copied().zip(0..).collect();
        Self { profile, ranks, actors: actors.into(), namesakes, sites }
    }

    /// The process of a pack. Ask once for each process of a stream.
    pub fn actor(&self, stream: &JobLocus, pack: &PackLocus) -> Rc<Actor<'p>> {
        let mut actors = self.actors.borrow_mut();
        let rank = pack.rank.or(stream.rank);
        // Collectors on one host may give out the same ids, and namespaces the same pids.
        let found = [Some(pack.pid), None].into_iter().find_map(|pid| {
            let alike = self.namesakes.get(&(&*stream.host, pack.process, pid))?;
            let of_rank = alike.iter().find(|&&number| actors[number].rank == rank);
            of_rank.or(alike.first().filter(|_| pid.is_some() || stream.rank.is_none())).copied()
        });
        let number = found.unwrap_or(actors.len());
        if found.is_none() {
            let (host, pid) = (words::printable(stream.host.as_bytes()), pack.pid);
            let (world, is_rank, process) = (None, false, None);
            actors.push(Rc::new(Actor { number, host, pid, rank, world, is_rank, process }));
        }
        actors[number].clone()
    }

    /// All that have been met, in order of number.
    pub fn actors(&self) -> Vec<Rc<Actor<'p>>> {
        self.actors.borrow().clone()
    }

    /// A site's place among the profile's, if it is there.
    pub fn site_number(&self, id: SiteId) -> Option<u32> {
        self.sites.get(&id).copied()
    }
}

/// `rank 3`, and its world unless that is the first.
pub fn rank_name(world: usize, rank: u32) -> String {
    if world == 0 { format!("rank {rank}") } else { format!("rank {rank} of world {world}") }
}

impl<'p> Actor<'p> {
    /// Such as `rank 3`, `gzip 4711 in rank 3` or `mpirun 4700`.
    pub fn name(&self) -> String {
        let program = self.program().unwrap_or_else(|| "process".to_owned());
        match self.rank.map(|rank| rank_name(self.world.unwrap_or(0), rank)) {
            Some(rank) if self.is_rank => rank,
            Some(rank) => format!("{program} {} in {rank}", self.pid),
            None => format!("{program} {}", self.pid),
        }
    }

    pub fn program(&self) -> Option<String> {
        self.process.map(|process| words::name(&program_name(process)))
    }

    /// The last of its threads that had this id.
    pub fn thread(&self, tid: u32) -> Option<&'p Thread> {
        self.process?.threads.iter().rfind(|thread| thread.tid == tid)
    }
}
