//! The collector's books: what is known so far of each process, thread and file.
//!
//! Three witnesses write here, in no fixed order: a process's own probe, its parent's, and the
//! sampler. Times are nanoseconds since the run's start.

mod account;
mod appio;
mod books;
mod extras;
mod files;
mod locus;
mod mpi;
mod records;
mod regions;
mod row;
mod samples;
mod sites;
mod subject;
#[cfg(test)]
mod tests;
mod totals;

pub use account::CountSource;
pub use records::Note;
pub use samples::{Live, Sample, Sighting, ThreadSample};
pub use subject::Subject;

use books::ThreadIo;
use files::Files;
use nonius_profile::{Calls, File, FileKind, Operation, Transfers};
use nonius_wire::record::Identity;
use nonius_wire::{Maybe, Owner, Verdict};
use row::{Launch, Row};
use sites::Sites;
use std::collections::{BTreeSet, HashMap};

/// The index of the command's own row.
const ROOT: usize = 0;

/// The command's process, as the front knows it.
pub struct Root {
    pub serial: u64,
    pub pid: u32,
    pub ppid: u32,
    pub verdict: Verdict,
    /// The front's peak memory, which bounds what the command inherits.
    pub launcher_rss_bytes: Maybe,
    /// Each ends with a zero.
    pub arguments: Vec<u8>,
    pub placement: Option<nonius_mpi::Placement>,
}

/// What a tally has gained.
pub struct Tallied {
    pub calls: Calls,
    pub transfers: Option<Transfers>,
    pub is_in_kernel_totals: bool,
    /// It came after those were last read.
    pub is_late: bool,
}

pub struct Ledger {
    host: String,
    start_unix_ns: u64,
    rows: Vec<Row>,
    by_serial: HashMap<u64, usize>,
    /// The latest row for each namespace and pid.
    by_pid: HashMap<(u64, u32), usize>,
    /// Rows whose process may still exist.
    live: BTreeSet<usize>,
    /// Rows that changed since the last save.
    changed: BTreeSet<usize>,
    /// Spawns whose child has no pid yet, by the child's serial, with the parent's row.
    spawns: HashMap<u64, (usize, Launch)>,
    /// By thread serial.
    thread_io: HashMap<u64, ThreadIo>,
    /// Of all threads, and of none.
    io: nonius_profile::Io,
    appio: appio::Tallies,
    sync_ns: HashMap<u64, u64>,
    /// Serials of threads whose counters can be closed.
    ended_threads: Vec<u64>,
    /// By thread serial.
    pub mpi: HashMap<u64, mpi::Tallies>,
    /// The rows that have begun MPI with each rank, in order.
    rank_holders: HashMap<u32, Vec<usize>>,
    pub files: Files,
    pub sites: Sites,
    pub regions: regions::Regions,
    images_without_stdio: u64,
}

impl Ledger {
    pub fn new(root: Root, host: String, start_unix_ns: u64) -> Self {
        let mut ledger = Self {
            host,
            start_unix_ns,
            rows: Vec::new(),
            by_serial: HashMap::from([(root.serial, ROOT)]),
            by_pid: HashMap::new(),
            live: BTreeSet::new(),
            changed: BTreeSet::new(),
            spawns: HashMap::new(),
            thread_io: HashMap::new(),
            io: nonius_profile::Io::default(),
            appio: appio::Tallies::default(),
            sync_ns: HashMap::new(),
            ended_threads: Vec::new(),
            mpi: HashMap::new(),
            rank_holders: HashMap::new(),
            files: Files::default(),
            sites: Sites::default(),
            regions: regions::Regions::default(),
            images_without_stdio: 0,
        };
        ledger.add_row(Identity { pid: root.pid, ppid: root.ppid, namespace: 0 }, None, 0);
        ledger.rows[ROOT].is_announced = true;
        ledger.rows[ROOT].cpus = crate::machine::allowed_cpus(0);
        ledger.rows[ROOT].launch = Some(Launch {
            verdict: root.verdict,
            arguments: root.arguments,
            launcher_rss_bytes: root.launcher_rss_bytes,
            at_ns: 0,
            thread: None,
            placement: None,
        });
        ledger.rows[ROOT].placement = root.placement.and_then(mpi::placement);
        ledger
    }

    pub fn root_pid(&self) -> u32 {
        self.rows[ROOT].identity.pid
    }

    pub fn root_is_gone(&self) -> bool {
        self.rows[ROOT].is_gone
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    /// Whether every process was seen to be waited for, which hands its totals to its parent.
    pub fn all_are_reaped(&self) -> bool {
        self.rows.iter().all(|row| row.reaped.is_some())
    }

    /// Whether the probe is, or was to the end, at work in any process.
    pub fn has_probed_processes(&self) -> bool {
        self.rows.iter().any(Row::is_probed)
    }

    pub fn has_live_processes(&self) -> bool {
        !self.live.is_empty()
    }

    /// Whether the image that `owner` belongs to can no longer write.
    pub fn has_ended(&self, owner: Owner) -> bool {
        // Serials only grow, so a smaller one is an image that a later one has replaced.
        self.by_serial
            .get(&owner.process)
            .is_some_and(|&row| self.rows[row].is_gone || owner.image < self.rows[row].image)
    }

    pub fn take_ended_threads(&mut self) -> Vec<u64> {
        std::mem::take(&mut self.ended_threads)
    }

    pub fn add_calls(&mut self, owner: Option<Owner>, subject: &Subject, tallies: Vec<Tallied>) {
        if tallies.is_empty() {
            return;
        }
        let (mut file, mut nobody) = (File::default(), ThreadIo::default());
        let thread = owner.map_or(&mut nobody, |it| self.thread_io.entry(it.thread).or_default());
        for Tallied { calls, transfers, is_in_kernel_totals, is_late } in tallies {
            file.add(calls);
            if let Some(transfers) = transfers {
                let is_read = calls.operation == Operation::Read;
                let side = if is_read { &mut file.reads } else { &mut file.writes };
                side.get_or_insert_default().merge(&transfers);
            }
            thread.io += calls.io();
            self.io += calls.io();
            if is_in_kernel_totals {
                thread.compare(&calls.io(), is_late);
            } else if calls.operation == Operation::Map && subject.key.kind == FileKind::File {
                thread.mapped_bytes = thread.mapped_bytes.saturating_add(calls.bytes);
            }
        }
        self.files.add(subject, file);
        owner.into_iter().for_each(|owner| self.touch(owner));
    }

    /// The owner's process differs from the last save.
    pub fn touch(&mut self, owner: Owner) {
        self.changed.extend(self.by_serial.get(&owner.process));
    }

    fn add_row(&mut self, identity: Identity, parent: Option<usize>, start_ns: u64) -> usize {
        let row = self.rows.len();
        self.rows.push(Row::new(identity, start_ns));
        if let Some(parent) = parent {
            self.rows[parent].children.push(row);
            self.rows[row].cpus = self.rows[parent].cpus.clone();
            self.rows[row].placement = self.rows[parent].placement().cloned();
        }
        self.claim_pid(row, identity.namespace, identity.pid);
        self.live.insert(row);
        self.changed.insert(row);
        row
    }

    fn claim_pid(&mut self, row: usize, namespace: u64, pid: u32) {
        // The kernel gives out a pid again only when its last holder is gone.
        if let Some(earlier) = self.by_pid.insert((namespace, pid), row).filter(|&it| it != row) {
            self.mark_gone(earlier, None);
        }
    }

    fn live_in(&self, namespace: u64) -> Vec<usize> {
        let live = self.live.iter().copied();
        live.filter(|&row| self.rows[row].identity.namespace == namespace).collect()
    }

    /// The process no longer runs. `status` is its wait status, if that is known.
    pub fn mark_gone(&mut self, row: usize, status: Option<i32>) {
        let process = &mut self.rows[row];
        process.status = status.or(process.status);
        process.is_gone = true;
        self.changed.insert(row);
        if !self.live.remove(&row) {
            return;
        }
        process.finish_exec();
        self.ended_threads.extend(process.threads.iter().flat_map(|thread| &thread.serials));
        // The kernel kills a PID namespace with its first process.
        if let Identity { pid: 1, namespace: namespace @ 1.., .. } = process.identity {
            for member in self.live_in(namespace) {
                if self.rows[member].identity.pid != 1 {
                    self.mark_gone(member, None);
                }
            }
        }
    }
}
