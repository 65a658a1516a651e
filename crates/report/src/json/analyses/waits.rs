//! The wait states.

use crate::analyses::{Analysed, longest};
use crate::json::place::Place;
use nonius_plugins::waits::{Matching, Reason, Spot, Wait};
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::HashSet;

const MOST_WAITERS_OF_A_CAUSE: usize = 8;

/// A call's wait lasts until the last call that it needed has started, and is charged to that.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Waits<'a> {
    /// Of all waits.
    time_ns: u64,
    /// The part of that in waits that the error of the clocks could explain.
    within_error_ns: u64,
    matched_messages: u64,
    matched_collectives: u64,
    /// Those that seem to have arrived before they were sent, which shows a clock to be off.
    reversed_messages: u64,
    unmatched: Unmatched,
    /// The causes that matter, the worst first. A balanced job has none.
    verdicts: Vec<Verdict>,
    /// The waits by the call that came late, the longest first.
    causes: Vec<Cause<'a>>,
    /// The same waits by the call that waited.
    waiters: Vec<Waited<'a>>,
}

/// The sends, receives and parts in collectives whose waits are not known.
#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Unmatched {
    /// The peer is unknown or outside the world, or its events went to another analyzer or to none.
    elsewhere: u64,
    /// The other end was lost, never happened, or is still to come.
    alone: u64,
    /// Given up for want of room.
    overflowed: u64,
    /// The probe did not know the communicator, or had lost count.
    unnumbered: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Verdict {
    #[cfg_attr(test, schemars(extend("enum" = ["late-sender", "late-receiver", "late-arrival"])))]
    id: &'static str,
    text: String,
    /// An index in `causes`.
    cause: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct RankCall<'a> {
    rank: u32,
    /// The MPI function.
    call: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Waited<'a> {
    #[cfg_attr(test, schemars(
        with = "String",
        extend("enum" = ["late_sender", "late_receiver", "late_arrival", "late_root", "late_contributor"])
    ))]
    kind: Reason,
    world: u32,
    #[serde(flatten)]
    call: RankCall<'a>,
    /// How many calls waited.
    waits: u64,
    time_ns: u64,
    within_error_ns: u64,
    longest_ns: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Cause<'a> {
    #[serde(flatten)]
    waited: Waited<'a>,
    /// How many ranks are known to have waited for it.
    waiting_ranks: usize,
    /// The eight calls that waited longest for it.
    waiters: Vec<Waiter<'a>>,
    /// The part of `time_ns` for which there was no room to note who waited.
    unpaired_ns: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Waiter<'a> {
    #[serde(flatten)]
    call: RankCall<'a>,
    time_ns: u64,
}

impl<'a> Waits<'a> {
    pub fn of(analysed: &'a Analysed<'a>) -> Self {
        let call = |spot: &'a Spot| RankCall {
            rank: spot.rank,
            call: &spot.function,
            place: Place::of(analysed.site(spot.site)),
        };
        let waited = |(spot, wait): (&'a Spot, &Wait)| Waited {
            kind: spot.reason,
            world: spot.world,
            call: call(spot),
            waits: wait.count,
            time_ns: wait.ns,
            within_error_ns: wait.doubtful_ns,
            longest_ns: wait.longest_ns,
        };
        let cause = |&(spot, wait): &(&'a Spot, &Wait)| {
            let all = analysed.waiters_of(spot);
            let first = all.iter().take(MOST_WAITERS_OF_A_CAUSE);
            Cause {
                waited: waited((spot, wait)),
                waiting_ranks: all.iter().map(|it| it.0.rank).collect::<HashSet<_>>().len(),
                waiters: first.map(|&(it, time_ns)| Waiter { call: call(it), time_ns }).collect(),
                unpaired_ns: all.iter().fold(wait.ns, |rest, it| rest.saturating_sub(it.1)),
            }
        };
        let (waits, causes) = (&analysed.waits, longest(&analysed.waits.causes));
        let verdicts = analysed.verdicts().into_iter().filter_map(|verdict| {
            let cause = causes.iter().position(|it| it.0 == verdict.cause)?;
            Some(Verdict { id: verdict.id, text: verdict.text, cause })
        });
        let Matching { messages, collectives, reversed, elsewhere, alone, overflowed, unnumbered } =
            waits.matching;
        Self {
            time_ns: waits.total().ns,
            within_error_ns: waits.total().doubtful_ns,
            matched_messages: messages,
            matched_collectives: collectives,
            reversed_messages: reversed,
            unmatched: Unmatched { elsewhere, alone, overflowed, unnumbered },
            verdicts: verdicts.collect(),
            causes: causes.iter().map(cause).collect(),
            waiters: longest(&waits.waiters).into_iter().map(waited).collect(),
        }
    }
}
