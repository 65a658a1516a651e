//! The tree of hosts, processes and threads.
//!
//! The ranks of all worlds are numbered in one row, and each gives its number to its process and to
//! its first thread, as tools expect. Other processes and threads follow them.

use super::archive::Archive;
use super::names::Strings;
use super::records::{Definition, Domain, GroupType, NONE};
use crate::Error;
use crate::job::{Job, rank_name};
use crate::timeline::Place;
use nonius_analysis::World;
use nonius_report::words::printable;
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::ops::Range;

/// The group that lists the ranks' locations.
pub const LOCATIONS_GROUP: u32 = 0;
/// A run only claims its size, and each rank costs memory and files even if nothing is known of it.
const MOST_MISSING_RANKS: u64 = 1 << 18;

struct Process {
    name: String,
    /// `None` for a rank that no collector saw.
    host: Option<String>,
}

struct Thread {
    name: String,
    events: u64,
    process: u32,
}

pub struct System {
    /// The numbers of each world's ranks.
    pub worlds: Vec<Range<u32>>,
    pub ranks: u32,
    processes: Vec<Process>,
    threads: BTreeMap<u64, Thread>,
    other_threads: u64,
    /// That of the latest thread.
    process: u32,
}

impl System {
    pub fn of(job: &Job) -> Result<Self, Error> {
        let missing = |it: &World| u64::from(it.extent()).saturating_sub(it.ranks.len() as u64);
        let missing = job.ranks.worlds.iter().map(missing).sum();
        if missing > MOST_MISSING_RANKS {
            return Err(Error::MissingRanks { missing, limit: MOST_MISSING_RANKS });
        }
        let (mut worlds, mut processes) = (Vec::new(), Vec::new());
        for (index, world) in job.ranks.worlds.iter().enumerate() {
            let first = processes.len() as u32;
            processes.extend((0..world.extent()).map(|rank| Process {
                name: rank_name(index, rank),
                host: world.rank(rank).map(|rank| printable(rank.process.host.as_bytes())),
            }));
            worlds.push(first..processes.len() as u32);
        }
        let ranks = processes.len() as u32;
        Ok(Self {
            worlds,
            ranks,
            processes,
            threads: BTreeMap::new(),
            other_threads: 0,
            process: 0,
        })
    }

    /// The id of a new location.
    pub fn add(&mut self, place: &Place) -> u64 {
        let actor = place.actor;
        let seat = actor.world.zip(actor.rank).filter(|_| actor.is_rank && place.is_first);
        let seat = seat.map(|(world, rank)| self.worlds[world].start + rank);
        let seat = seat.filter(|&seat| !self.threads.contains_key(&seat.into()));
        if place.is_first {
            self.process = seat.unwrap_or_else(|| {
                self.processes.push(Process { name: actor.name(), host: Some(actor.host.clone()) });
                self.processes.len() as u32 - 1
            });
        }
        let id = seat.map_or(u64::from(self.ranks) + self.other_threads, u64::from);
        self.other_threads += u64::from(seat.is_none());
        let name = format!("{} {}", place.thread_name().as_deref().unwrap_or("thread"), place.tid);
        self.threads.insert(id, Thread { name, events: 0, process: self.process });
        id
    }

    pub fn count(&mut self, location: u64, events: u64) {
        self.threads.entry(location).and_modify(|thread| thread.events = events);
    }

    /// Gives a location to each rank that has no events, since communicators name them all.
    pub fn complete(&mut self, archive: &Archive) -> io::Result<()> {
        // An archive with no location cannot be read.
        if self.processes.is_empty() {
            self.processes.push(Process { name: "no process".to_owned(), host: None });
        }
        for process in 0..self.ranks.max(self.threads.is_empty().into()) {
            if let std::collections::btree_map::Entry::Vacant(place) =
                self.threads.entry(process.into())
            {
                let events = archive.location(process.into())?.close()?;
                place.insert(Thread { name: "no events".to_owned(), events, process });
            }
        }
        Ok(())
    }

    pub fn definitions(&self, strings: &mut Strings) -> Vec<Definition> {
        let (name, class) = (strings.id("machine"), strings.id("node"));
        let root =
            Definition::Node { id: 0, name, class: name, parent: NONE, domain: Domain::Machine };
        let (mut all, mut hosts, mut processes) = (vec![root], HashMap::new(), Vec::new());
        for (process, id) in self.processes.iter().zip(0..) {
            let host = process.host.as_deref().unwrap_or("(unknown)");
            let node = *hosts.entry(host).or_insert_with(|| {
                let (id, name) = (all.len() as u32, strings.id(host));
                all.push(Definition::Node {
                    id,
                    name,
                    class,
                    parent: 0,
                    domain: Domain::SharedMemory,
                });
                id
            });
            processes.push(Definition::Process { id, name: strings.id(&process.name), node });
        }
        all.extend(processes);
        all.extend(self.threads.iter().map(|(&id, &Thread { ref name, events, process })| {
            Definition::Thread { id, name: strings.id(name), events, process }
        }));
        if self.ranks > 0 {
            let (name, members) = (strings.id("MPI"), (0..self.ranks.into()).collect());
            all.push(Definition::Mpi { name });
            all.push(Definition::Group {
                id: LOCATIONS_GROUP,
                name,
                kind: GroupType::Locations,
                members,
            });
        }
        all
    }
}
