//! The words for the analyses of events, which all formats share.

use crate::escape::name;
use crate::ranks::{call_at, in_world, named};
use crate::units::{counted, duration};
use nonius_analysis::{Ranges, Sites};
use nonius_plugins::waits::{Culprit, Reason, Spot, Wait, Waits};
use nonius_plugins::{Actor, Results, Table};
use nonius_profile::{Site, SiteId};
use std::cmp::Reverse;
use std::collections::HashMap;

const MOST_VERDICTS: usize = 3;

/// A job's results, with the sites merged that a reader could not tell apart.
pub struct Analysed<'a> {
    pub results: &'a Results,
    pub waits: Waits,
    sites: &'a Sites<'a>,
    has_many_worlds: bool,
}

/// A cause of waits that matters, in words.
pub struct Verdict<'a> {
    pub id: &'static str,
    pub text: String,
    pub cause: &'a Spot,
    pub delay_ns: u64,
}

/// The longest first.
pub fn longest(table: &Table<Spot, Wait>) -> Vec<(&Spot, &Wait)> {
    let mut all = Vec::from_iter(table.iter());
    all.sort_by_key(|(_, wait)| Reverse(wait.ns));
    all
}

impl<'a> Analysed<'a> {
    pub fn new(results: &'a Results, sites: &'a Sites<'a>) -> Self {
        let spots = results.waits.causes.keys().chain(results.waits.waiters.keys());
        let standing: HashMap<_, _> =
            spots.map(|it| (sites.site(SiteId(it.site)), it.site)).collect();
        let waits =
            results.waits.with_sites(|id| *standing.get(sites.site(SiteId(id))).unwrap_or(&id));
        let has_many_worlds =
            results.events.actors.keys().any(|it| matches!(it.rank(), Some((1.., _))));
        Self { results, waits, sites, has_many_worlds }
    }

    pub fn site(&self, id: u64) -> &'a Site {
        self.sites.site(SiteId(id))
    }

    /// `ranks 0-3`, with their world if there are several.
    pub fn ranks(&self, world: u32, ranks: impl IntoIterator<Item = u32>) -> String {
        named(&Ranges::from_iter(ranks)) + &in_world(self.has_many_worlds.then_some(world as usize))
    }

    pub fn label(&self, actor: &Actor) -> String {
        let identity = self.results.events.actors.get(actor);
        match actor {
            &Actor::Rank { world, rank } => self.ranks(world, [rank]),
            Actor::Process { .. } => {
                let program = identity.and_then(|it| it.program.as_ref());
                let pid = identity.and_then(|it| it.pid).map(|pid| format!(" (pid {pid})"));
                program.map_or("process".to_owned(), name) + &pid.unwrap_or_default()
            }
            Actor::Program(program) => format!("{} (other processes)", name(program)),
            Actor::Others => "other processes".to_owned(),
        }
    }

    /// `MPI_Send at main.c:42`.
    pub fn call(&self, spot: &Spot) -> String {
        call_at(&spot.function, self.site(spot.site))
    }

    /// Who waited for this cause, the longest first.
    pub fn waiters_of(&self, cause: &Spot) -> Vec<(&Spot, u64)> {
        let pairs = self.waits.pairs.get(cause).into_iter().flat_map(|waiters| waiters.iter());
        let mut all: Vec<_> = pairs.map(|(waiter, &ns)| (waiter, ns)).collect();
        all.sort_by_key(|&(_, ns)| Reverse(ns));
        all
    }

    pub fn verdicts(&self) -> Vec<Verdict<'_>> {
        self.waits.culprits().into_iter().take(MOST_VERDICTS).map(|it| self.verdict(it)).collect()
    }

    fn verdict<'s>(&self, Culprit { cause, delay_ns, excuse_ns }: Culprit<'s>) -> Verdict<'s> {
        let (id, fault, other_sort) = match cause.reason {
            Reason::LateSender => ("late-sender", "sends late from", "at collectives"),
            Reason::LateReceiver => ("late-receiver", "receives late in", "at collectives"),
            _ => ("late-arrival", "comes late to", "for messages"),
        };
        let (wait, waiters) = (self.waits.causes[cause], self.waiters_of(cause));
        let ranks = Ranges::from_iter(waiters.iter().map(|(waiter, _)| waiter.rank));
        let who = if ranks.is_empty() { "others".to_owned() } else { named(&ranks) };
        let is_elsewhere = |it: &Spot| (&it.function, it.site) != (&cause.function, cause.site);
        let place = waiters.first().filter(|(first, _)| is_elsewhere(first)).map(|(first, _)| {
            let is_only = waiters
                .iter()
                .all(|it| (&it.0.function, it.0.site) == (&first.function, first.site));
            format!(", {}in {}", if is_only { "" } else { "mostly " }, self.call(first))
        });
        let mut text = format!(
            "{} {fault} {}: {who} waited {} in all over {}{}",
            self.ranks(cause.world, [cause.rank]),
            self.call(cause),
            duration(wait.ns),
            counted(wait.count as usize, "call"),
            place.unwrap_or_default(),
        );
        if excuse_ns >= delay_ns / 2 {
            text += &format!("; but it had itself waited {} {other_sort}", duration(excuse_ns));
        }
        if self.results.events.expected_streams() > Some(self.results.events.streams.len() as u32)
            || self.waits.matching.elsewhere > self.waits.matching.messages / 10
        {
            text += "; it may itself have waited for a rank whose events were not matched";
        }
        if wait.doubtful_ns > 0 {
            let error = self.results.events.clock_error_ns();
            let error = error.map_or("which is unknown".to_owned(), duration);
            let doubtful = duration(wait.doubtful_ns);
            text += &format!("; {doubtful} of the wait is within the error of the clocks, {error}");
        }
        Verdict { id, text, cause, delay_ns }
    }
}
