//! The job's counters: those that threads hand in, and the totals.

use crate::ledger::CountSource;
use crate::os::arena::Arena;
use crate::os::descriptors::{into_counter, listen_for_counters};
use nonius_counters::{Plan, Source, Totals};
use nonius_perf::{Counter, Reading};
use nonius_profile::{Count, Event, Scope, Usage};
use nonius_wire::MAX_COUNTERS;
use rustix::io::Errno;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SocketFlags, accept_with, recvmsg,
};
use std::collections::{BTreeMap, HashMap};
use std::io::IoSliceMut;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::Ordering::Relaxed;

/// Anyone on the host can connect, so only this many silent connections are kept.
const MOST_WAITING: usize = 48;

pub struct Counting {
    plan: Plan,
    totals: Totals,
    listener: Option<OwnedFd>,
    secret: u64,
    per_thread: usize,
    /// Connections whose message has not come yet.
    waiting: Vec<OwnedFd>,
    /// By thread serial, as is `readings`.
    open: HashMap<u64, Vec<Counter>>,
    most_open: usize,
    readings: HashMap<u64, Vec<Reading>>,
    lost: u64,
}

impl Counting {
    /// Opens the totals on `pid`, and tells the probes of `arena` what to open.
    pub fn start(plan: Plan, pid: u32, arena: Option<&Arena>) -> Self {
        let attrs = plan.thread_attrs();
        // Without a listener each thread finds nobody to send to, and counts its own loss.
        let listener = arena
            .filter(|_| !attrs.is_empty())
            .and_then(|arena| listen_for_counters(arena.socket).ok());
        if let Some(header) = arena.map(Arena::header) {
            for (place, attr) in header.attrs.iter().zip(&attrs) {
                place
                    .iter()
                    .zip(attr.to_words())
                    .for_each(|(word, value)| word.store(value, Relaxed));
            }
            header.counters.store(attrs.len() as u32, Relaxed);
        }
        Self {
            totals: plan.open_totals(pid, arena.is_none()),
            plan,
            listener,
            secret: arena.map_or(0, |arena| arena.secret),
            per_thread: attrs.len(),
            waiting: Vec::new(),
            open: HashMap::new(),
            most_open: 0,
            readings: HashMap::new(),
            lost: 0,
        }
    }

    pub fn limit_descriptors(&mut self, descriptors: u64) {
        self.most_open = descriptors as usize / self.per_thread.max(1);
    }

    pub fn listener(&self) -> Option<BorrowedFd<'_>> {
        self.listener.as_ref().map(AsFd::as_fd)
    }

    /// Takes in the counters that threads have sent.
    pub fn receive(&mut self) {
        for connection in std::mem::take(&mut self.waiting) {
            self.receive_from(connection);
        }
        for _ in 0..libc::SOMAXCONN {
            let accepted = self.listener().map(|listener| {
                accept_with(listener, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK)
            });
            let Some(Ok(connection)) = accepted else { break };
            self.receive_from(connection);
        }
    }

    fn receive_from(&mut self, connection: OwnedFd) {
        let mut label = [[0; 8]; 2];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_COUNTERS))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let received = recvmsg(
            &connection,
            &mut [IoSliceMut::new(label.as_flattened_mut())],
            &mut control,
            RecvFlags::CMSG_CLOEXEC,
        );
        if matches!(received, Err(Errno::AGAIN)) {
            if self.waiting.len() == MOST_WAITING {
                self.waiting.remove(0);
            }
            return self.waiting.push(connection);
        }
        let [secret, thread] = label.map(u64::from_ne_bytes);
        if secret != self.secret {
            return;
        }
        let counters: Vec<_> = match control.drain().next() {
            Some(RecvAncillaryMessage::ScmRights(descriptors)) => {
                descriptors.map(into_counter).collect()
            }
            _ => Vec::new(),
        };
        if counters.len() == self.per_thread && self.open.len() < self.most_open {
            self.open.insert(thread, counters);
        } else {
            self.lost += 1;
        }
    }

    /// Takes the last reading of threads that have ended.
    pub fn close(&mut self, threads: Vec<u64>) {
        for thread in threads {
            if let Some(counters) = self.open.remove(&thread) {
                self.readings.insert(thread, read(&counters));
            }
        }
    }

    pub fn read_open(&mut self) {
        self.readings.extend(self.open.iter().map(|(&thread, counters)| (thread, read(counters))));
    }

    pub fn lost(&self) -> u64 {
        self.lost
    }

    pub fn events(&self) -> Vec<Event> {
        let describe = |(planned, total): (&nonius_counters::Planned, Option<Reading>)| Event {
            name: planned.name.clone(),
            requested: planned.requested,
            scope: if planned.source == Source::Node { Scope::Node } else { Scope::Thread },
            domain: planned.domain.into(),
            unit: planned.unit.clone(),
            scale: planned.scale,
            unavailable: match &planned.source {
                Source::Unavailable(reason) => Some(reason.clone()),
                _ => None,
            },
            total: total.map(count),
        };
        self.plan.events.iter().zip(self.totals.read()).map(describe).collect()
    }
}

impl CountSource for Counting {
    fn counts(&self, serials: &[u64], usage: &Usage) -> BTreeMap<String, Count> {
        let readings = serials.iter().find_map(|serial| self.readings.get(serial));
        let counted = self.plan.thread_counts(readings.map_or(&[], Vec::as_slice));
        let switches = usage
            .voluntary_switches
            .zip(usage.involuntary_switches)
            .map(|(given, taken)| given.saturating_add(taken));
        let named = self.plan.events.iter().zip(counted).filter_map(|(event, reading)| {
            let count = match event.source {
                Source::ContextSwitches => Count { value: switches?, ..Count::default() },
                _ => count(reading?),
            };
            Some((event.name.clone(), count))
        });
        named.collect()
    }
}

/// Stops at a counter that cannot be read, so that no value lands in another's place.
fn read(counters: &[Counter]) -> Vec<Reading> {
    counters.iter().map_while(|counter| counter.read().ok()).collect()
}

fn count(reading: Reading) -> Count {
    Count { value: reading.value, enabled_ns: reading.enabled_ns, running_ns: reading.running_ns }
}
