//! The ranks' places and MPI tallies, from their records to a profile.

use super::Ledger;
use super::row::{Row, ThreadRow};
use nonius_mpi::{Function, Group, Launcher};
use nonius_profile::{
    Mpi, MpiCalls, MpiInterface, MpiTotals, OpenCall, Peer, Placement, Text, ThreadMpi, World,
};
use nonius_symbols::Frame;
use nonius_wire::mpi::{Interface, Latest, OUTSIDE};
use nonius_wire::record::{MpiLibrary, MpiWorld, Placed};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// One thread's, as last read.
#[derive(Default)]
pub struct Tallies {
    /// By id.
    pub sites: BTreeMap<u32, MpiCalls>,
    pub peers: BTreeMap<Option<u32>, Peer>,
    /// With its start.
    pub latest: Option<(Latest, u64)>,
}

/// What a process has said of its MPI.
#[derive(Default)]
pub struct Life {
    library: Text,
    interface: MpiInterface,
    /// With its start.
    world: Option<(MpiWorld, u64)>,
    end_ns: Option<u64>,
}

impl Life {
    pub fn has_begun(&self) -> bool {
        self.world.is_some()
    }

    pub fn world(&self) -> Option<MpiWorld> {
        self.world.map(|(world, _)| world)
    }

    pub fn end(&mut self, at_ns: u64) {
        self.end_ns = Some(at_ns);
    }
}

pub fn placement(found: nonius_mpi::Placement) -> Option<Placement> {
    let variable = Launcher::numbered(found.launcher)?.rank.to_owned();
    Some(Placement { variable, rank: found.rank, size: found.size })
}

impl Ledger {
    pub(super) fn place(&mut self, Placed { process, launcher, rank, size }: Placed) {
        let spawn = self.spawns.get_mut(&process).map(|(_, launch)| launch);
        let exec = self.by_serial.get(&process).and_then(|&row| self.rows[row].launch.as_mut());
        if let Some(launch) = spawn.or(exec) {
            let size = size.map(|size| size as u32);
            launch.placement = placement(nonius_mpi::Placement { launcher, rank, size });
        }
    }

    /// With sessions, MPI may begin and end many times. The span covers them all.
    pub(super) fn begin_mpi(&mut self, row: usize, world: MpiWorld, at_ns: u64) {
        let life = self.rows[row].mpi.get_or_insert_default();
        if !life.has_begun() {
            life.world = Some((world, at_ns));
            self.rank_holders.entry(world.rank).or_default().push(row);
        }
        life.end_ns = None;
    }

    pub(super) fn load_mpi(&mut self, row: usize, MpiLibrary { interface, module }: MpiLibrary) {
        let interface = match interface {
            Interface::Unknown => MpiInterface::Unknown,
            Interface::Static => MpiInterface::Static,
            Interface::Refused => MpiInterface::Refused,
            Interface::OpenMpi => MpiInterface::OpenMpi,
            Interface::Mpich => MpiInterface::Mpich,
            Interface::Standard => MpiInterface::Standard,
        };
        // What was not known may have been a tool in front of the library.
        let life = self.rows[row].mpi.get_or_insert_default();
        if interface != MpiInterface::Unknown || life.interface == MpiInterface::Unknown {
            let outline = self.sites.symbols.outline(&[Frame { module, offset: 0 }]);
            (life.interface, life.library) = (interface, outline.module.unwrap_or_default());
        }
    }

    fn mpi_tallies<'a>(&'a self, thread: &'a ThreadRow) -> impl Iterator<Item = &'a Tallies> {
        thread.serials.iter().filter_map(|serial| self.mpi.get(serial))
    }

    pub(super) fn process_mpi(&self, row: &Row) -> Option<Box<Mpi>> {
        let life = row.mpi.as_ref()?;
        let (mut calls, mut peers) = (BTreeMap::new(), BTreeMap::new());
        for tallies in row.threads.iter().flat_map(|thread| self.mpi_tallies(thread)) {
            for more in tallies.sites.values().filter(|it| it.calls != 0 || it.sizes.count() != 0) {
                match calls.entry((&more.function, more.site)) {
                    Entry::Vacant(place) => _ = place.insert(more.clone()),
                    Entry::Occupied(mut place) => add_calls(place.get_mut(), more),
                }
            }
            for (&rank, more) in &tallies.peers {
                let peer = peers.entry(rank).or_insert(Peer { rank, ..Peer::default() });
                peer.sent += more.sent;
                peer.received += more.received;
                peer.fetched += more.fetched;
            }
        }
        let world =
            life.world.map(|(MpiWorld { rank, size, is_spawned, takes_turns }, start_ns)| World {
                rank,
                size,
                is_spawned,
                takes_turns,
                start_unix_ns: self.start_unix_ns.saturating_add(start_ns),
                wall_ns: life.end_ns.unwrap_or(row.last_seen_ns).saturating_sub(start_ns),
                is_finalized: life.end_ns.is_some(),
            });
        Some(Box::new(Mpi {
            library: life.library.clone(),
            interface: life.interface,
            world,
            calls: calls.into_values().collect(),
            peers: peers.into_values().collect(),
        }))
    }

    pub(super) fn has_begun_mpi(&self, row: usize) -> bool {
        self.rows[row].mpi.as_ref().is_some_and(|life| life.has_begun())
    }

    /// The time that its threads have spent in calls by `now_ns`.
    pub(super) fn time_in_mpi(&self, row: &Row, now_ns: u64) -> u64 {
        let threads = row.threads.iter().filter(|_| row.mpi.is_some());
        let end_ns = if row.is_gone { row.last_seen_ns } else { now_ns };
        let times = threads.flat_map(|thread| self.mpi_tallies(thread)).flat_map(|tallies| {
            let open = tallies.latest.filter(|(latest, _)| latest.is_open);
            let open_ns = open.map(|(_, start_ns)| end_ns.saturating_sub(start_ns));
            tallies.sites.values().map(|calls| calls.ns).chain(open_ns)
        });
        times.fold(0, u64::saturating_add)
    }

    /// For a thread that ended or was last seen at `end_ns`.
    pub(super) fn thread_mpi(
        &self,
        row: &Row,
        thread: &ThreadRow,
        end_ns: u64,
    ) -> Option<Box<ThreadMpi>> {
        let (life, tallies) = (row.mpi.as_ref()?, self.mpi_tallies(thread).last()?);
        let mut mpi = ThreadMpi::default();
        for calls in self.mpi_tallies(thread).flat_map(|tallies| tallies.sites.values()) {
            mpi.totals += totals(calls);
        }
        let latest = tallies.latest.and_then(|(latest, start_ns)| {
            let MpiCalls { function, site, .. } = tallies.sites.get(&latest.site)?;
            let (ns, peer) = (end_ns.saturating_sub(start_ns), latest.peer);
            let peer = Some(peer).filter(|&peer| peer < OUTSIDE);
            Some((latest.is_open, OpenCall { function: function.clone(), site: *site, ns, peer }))
        });
        let is_cut_short = life.has_begun() && life.end_ns.is_none() && !thread.has_ended;
        match latest {
            Some((true, call)) => mpi.open = Some(call),
            Some((false, call)) if is_cut_short => mpi.last = Some(call),
            _ => {}
        }
        Some(Box::new(mpi))
    }
}

fn add_calls(sum: &mut MpiCalls, more: &MpiCalls) {
    sum.calls = sum.calls.saturating_add(more.calls);
    sum.bytes = sum.bytes.saturating_add(more.bytes);
    sum.ns = sum.ns.saturating_add(more.ns);
    sum.sizes.merge(&more.sizes);
}

fn totals(calls: &MpiCalls) -> MpiTotals {
    let time_if = |is: fn(&Function) -> bool| {
        if Function::named(&calls.function).is_some_and(is) { calls.ns } else { 0 }
    };
    MpiTotals {
        calls: calls.calls,
        bytes: calls.bytes,
        ns: time_if(|function| function.group != Group::Life),
        sync_ns: time_if(Function::only_waits),
    }
}
