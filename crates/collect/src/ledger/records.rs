//! Entering what the probes and the front report.

use super::row::{Launch, Row};
use super::{Ledger, ROOT};
use crate::message::Ended;
use crate::usage::sum;
use nonius_wire::Owner;
use nonius_wire::record::{Forked, Identity, Image, Reaped, Record, Spawned};
use std::rc::Rc;

/// A record, copied out of the shared memory.
pub struct Note {
    pub owner: Owner,
    pub record: Record,
    pub tail: Vec<u8>,
}

impl Ledger {
    pub fn apply(&mut self, at_ns: u64, Note { owner, record, tail }: Note) {
        match record {
            Record::Forked(forked) => self.fork(owner, &forked, at_ns),
            Record::Image(image) => self.start_image(owner, &image, at_ns),
            _ => {}
        }
        // The record that announced the process may have been dropped.
        let Some(&row) = self.by_serial.get(&owner.process) else { return };
        self.changed.insert(row);
        let process = &mut self.rows[row];
        process.see(at_ns);
        let launch = |verdict, launcher_rss_bytes, thread| Launch {
            verdict,
            arguments: Vec::new(),
            launcher_rss_bytes,
            at_ns,
            thread,
            placement: None,
        };
        match record {
            Record::Arguments(arguments) => self.add_arguments(arguments.process, tail),
            Record::Exec(exec) => {
                process.launch =
                    Some(launch(exec.verdict, exec.launcher_rss_bytes, Some(owner.thread)));
                process.peak_rss_bytes = process.peak_rss_bytes.max(exec.peak_rss_bytes);
                (process.sampled_rss_bytes, process.io_while_probed) = (None, exec.io);
            }
            Record::ExecFailed(_) => process.cancel_exec(),
            Record::Spawn(spawn) => {
                let launch = launch(spawn.verdict, spawn.launcher_rss_bytes, None);
                self.spawns.insert(spawn.child, (row, launch));
            }
            Record::Spawned(spawned) => self.finish_spawn(&spawned),
            Record::ThreadStart(start) => process.start_thread(start.tid, owner.thread, at_ns),
            Record::ThreadUsage(report) => {
                let thread = process.report_thread(&report, at_ns);
                if report.ends {
                    self.ended_threads.extend(&thread.serials);
                }
            }
            Record::Exit(exit) => {
                process.exit = Some(exit);
                process.peak_rss_bytes = process.peak_rss_bytes.max(exit.peak_rss_bytes);
            }
            Record::Reaped(reaped) => self.reap_child(row, &reaped, at_ns),
            Record::Asynchronous(_) => process.uses_asynchronous_io = true,
            Record::Restricting(restricting) => {
                process.restrictions = process.restrictions.saturating_add(1);
                process.io_while_probed = restricting.io;
            }
            Record::Unrestricted(_) => {
                process.restrictions = process.restrictions.saturating_sub(1)
            }
            Record::KernelTotals(totals) => {
                let thread = process.thread(totals.tid, process.start_ns);
                thread.readings.enter(thread.serials.len().saturating_sub(1), totals);
                thread.readings.are_by_sibling = thread.serials.last() != Some(&owner.thread);
            }
            Record::Label(label) => self.regions.label(owner.thread, label, &tail),
            Record::Misuse(misuse) => self.regions.report(misuse, &tail),
            Record::OwnReads(reads) => {
                let own = &mut process.thread(reads.tid, process.start_ns).readings.own_read_bytes;
                *own = own.saturating_add(reads.bytes);
            }
            Record::ClosedForOther(closed) => self.appio.close_for(closed.opener),
            Record::Footprint(it) => process.footprint = Some(super::extras::footprint(&it)),
            Record::Placed(placed) => self.place(placed),
            Record::MpiLibrary(library) => self.load_mpi(row, library),
            Record::MpiWorld(world) => self.begin_mpi(row, world, at_ns),
            Record::MpiEnd(_) => process.mpi.get_or_insert_default().end(at_ns),
            Record::MpiSite(_) | Record::MpiPeer(_) | Record::MpiThread(_) => {}
            Record::MpiMembers(_) | Record::MpiGroup(_) | Record::MpiGroupEnd(_) => {}
            Record::Forked(_) | Record::Image(_) | Record::SyncTally(_) => {}
            Record::Calls(_) | Record::Module(_) | Record::Region(_) | Record::AppioTally(_) => {}
        }
        if self.rows[row].is_gone {
            // The sampler saw it gone before these records were read.
            self.ended_threads.push(owner.thread);
        }
    }

    pub fn reap_root(&mut self, ended: &Ended) {
        let root = &mut self.rows[ROOT];
        root.finish_exec();
        // The zombie's times are split more coarsely than those that the probe reports at exit.
        if ended.main_thread.tid != 0 && root.exit.is_none() {
            root.report_thread(&ended.main_thread, ended.at_ns);
        }
        self.close_row(ROOT, &ended.reaped, ended.at_ns);
    }

    /// The row of the process `serial`. The sampler may have come upon it first.
    fn announce(
        &mut self,
        serial: u64,
        identity: Identity,
        parent: Option<usize>,
        start_ns: u64,
    ) -> usize {
        if let Some(&row) = self.by_serial.get(&serial) {
            return row;
        }
        let discovered = self
            .by_pid
            .get(&(identity.namespace, identity.pid))
            .copied()
            .filter(|&row| self.rows[row].awaits_announcement(start_ns));
        let row = discovered
            .or_else(|| self.name_namespace(identity, parent?, start_ns))
            .unwrap_or_else(|| self.add_row(identity, parent, start_ns));
        let process = &mut self.rows[row];
        (process.is_announced, process.start_ns, process.threads[0].start_ns) =
            (true, start_ns, start_ns);
        self.by_serial.insert(serial, row);
        row
    }

    /// The row of a child that the sampler saw enter a PID namespace, which only now gets its serial.
    fn name_namespace(&mut self, identity: Identity, parent: usize, at_ns: u64) -> Option<usize> {
        let row = (identity.ppid == 0).then(|| self.child_inside(parent, identity.pid))??;
        if !self.rows[row].awaits_announcement(at_ns) {
            return None;
        }
        for member in self.live_in(self.rows[row].identity.namespace) {
            self.rows[member].identity.namespace = identity.namespace;
            self.by_pid.insert((identity.namespace, self.rows[member].identity.pid), member);
        }
        Some(row)
    }

    /// The live child of `parent` that has entered another PID namespace, and is `pid` there.
    pub(super) fn child_inside(&self, parent: usize, pid: u32) -> Option<usize> {
        let parent = &self.rows[parent];
        parent.children.iter().rev().copied().find(|&row| {
            let Row { identity, is_gone, .. } = &self.rows[row];
            identity.pid == pid && identity.namespace != parent.identity.namespace && !is_gone
        })
    }

    fn fork(&mut self, owner: Owner, forked: &Forked, at_ns: u64) {
        let parent = self.by_serial.get(&forked.parent).copied();
        let row = self.announce(owner.process, forked.identity, parent, at_ns);
        if let Some(parent) = parent {
            self.rows[row].arguments = Rc::clone(&self.rows[parent].arguments);
            self.rows[row].threads[0].name = self.rows[parent].threads[0].name;
            // If the parent has ended already, the child sees whoever adopted it.
            if self.rows[parent].identity.namespace == forked.identity.namespace {
                self.rows[row].identity.ppid = self.rows[parent].identity.pid;
            }
        }
        (self.rows[row].image, self.rows[row].borrows_memory) =
            (owner.image, forked.borrows_memory);
        self.rows[row].inherited_rss_bytes = (!forked.borrows_memory).then_some(0);
    }

    fn start_image(&mut self, owner: Owner, image: &Image, at_ns: u64) {
        let spawn = self.spawns.remove(&owner.process);
        let (parent, start_ns, placement) = spawn
            .map_or((None, at_ns, None), |(parent, launch)| {
                (Some(parent), launch.at_ns, launch.placement)
            });
        let row = self.announce(owner.process, image.identity, parent, start_ns);
        let process = &mut self.rows[row];
        if process.identity.namespace != image.identity.namespace {
            // It was spawned into another namespace, and so far known by its id outside.
            (process.identity, process.threads[0].tid) = (image.identity, image.identity.pid);
            self.by_pid.insert((image.identity.namespace, image.identity.pid), row);
        }
        process.placement = placement.or_else(|| process.placement().cloned());
        process.mpi.take_if(|life| !life.has_begun());
        let survivor = process.launch.take().and_then(|launch| launch.thread);
        process.keep_only_thread(survivor);
        self.ended_threads.extend(process.threads[1..].iter().flat_map(|thread| &thread.serials));
        (process.image, process.arguments, process.borrows_memory) =
            (owner.image, Rc::default(), false);
        (process.inherited_rss_bytes, process.sampled_rss_bytes) =
            (image.inherited_rss_bytes, None);
        process.threads[0].name = image.name;
        self.images_without_stdio += u64::from(!image.sees_stdio);
    }

    fn add_arguments(&mut self, serial: u64, bytes: Vec<u8>) {
        if let Some((_, launch)) = self.spawns.get_mut(&serial) {
            launch.arguments.extend(bytes);
        } else if let Some(&row) = self.by_serial.get(&serial) {
            match &mut self.rows[row] {
                Row { launch: Some(launch), .. } => launch.arguments.extend(bytes),
                process => Rc::make_mut(&mut process.arguments).extend(bytes),
            }
        }
    }

    fn finish_spawn(&mut self, spawned: &Spawned) {
        // If it is not pending, the child's own probe has spoken first.
        if let Some((parent, launch)) =
            self.spawns.remove(&spawned.child).filter(|_| spawned.pid != 0)
        {
            let identity = self.identity_of_child(parent, spawned.pid);
            let row = self.announce(spawned.child, identity, Some(parent), launch.at_ns);
            self.rows[row].launch = Some(launch);
            // By these a sample is known to show the launcher's memory, as it may for an instant.
            self.rows[row].arguments = Rc::clone(&self.rows[parent].arguments);
        }
    }

    pub(super) fn identity_of_child(&self, parent: usize, pid: u32) -> Identity {
        let parent = self.rows[parent].identity;
        Identity { pid, ppid: parent.pid, namespace: parent.namespace }
    }

    fn reap_child(&mut self, parent: usize, reaped: &Reaped, at_ns: u64) {
        let identity = self.identity_of_child(parent, reaped.pid);
        let is_unreaped = |&row: &usize| row != ROOT && self.rows[row].reaped.is_none();
        let known =
            self.by_pid.get(&(identity.namespace, identity.pid)).copied().filter(is_unreaped);
        // A child in another namespace has told us an id that its parent does not know.
        let inside = || {
            let recent =
                self.rows[parent].children.iter().rev().take(64).copied().filter(is_unreaped);
            // If the sampler has seen it under our id, it would have been known.
            let is_another =
                |row: usize| identity.namespace == 0 && self.rows[row].outer_pid.is_some();
            recent
                .filter(|&row| {
                    self.rows[row].identity.namespace != identity.namespace && !is_another(row)
                })
                .max_by_key(|&row| self.rows[row].exit.is_some())
        };
        let row = known.or_else(inside).unwrap_or_else(|| {
            // It ended before it could speak, as a copy of its parent.
            let row = self.add_row(identity, Some(parent), at_ns);
            self.rows[row].threads[0].name = self.rows[parent].threads[0].name;
            row
        });
        let (usage, peak) = &mut self.rows[parent].reaped_children;
        (*usage, *peak) = (sum(*usage, reaped.usage), reaped.max_rss_bytes.max(*peak));
        self.close_row(row, reaped, at_ns);
    }

    fn close_row(&mut self, row: usize, reaped: &Reaped, at_ns: u64) {
        let process = &mut self.rows[row];
        // A parent may be slow to reap, so an earlier sign of the end is the better one.
        if process.exit.is_none() && !process.is_gone {
            process.see(at_ns);
        }
        (process.reaped, process.reaped_at_ns) = (Some(*reaped), Some(at_ns));
        self.mark_gone(row, Some(reaped.status));
    }
}
