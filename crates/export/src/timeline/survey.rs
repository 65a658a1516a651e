//! The first reading of a stream: where each thread's packs lie, and what must be known ahead.

use super::follower::Follower;
use super::span::Span;
use crate::Error;
use crate::job::Job;
use crate::trace::Stream;
use nonius_profile::Thread;
use nonius_trace::{Pack, PackLocus, Subject};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

/// The ranks of the world that make a communicator, in its order.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Members {
    pub ranks: Vec<u32>,
    /// Empty unless it is between two groups.
    pub remote: Vec<u32>,
}

pub struct Survey {
    /// By process, and each main thread first.
    pub strands: Vec<Strand>,
    /// By process and id.
    pub communicators: HashMap<u64, HashMap<u64, Rc<Members>>>,
    /// The position of the first pack that follows a loss.
    pub first_loss: u64,
}

/// The packs of one thread, through every `exec`.
#[derive(Default)]
pub struct Strand {
    pub locus: PackLocus,
    pub positions: Vec<u64>,
    /// The spans that began before the end of the pack before theirs, and those that never ended.
    pub early: Vec<Span>,
}

impl Survey {
    pub fn of<'p>(
        job: &Job<'p>,
        stream: &mut Stream<'_, '_, 'p>,
        pack: &mut Pack,
    ) -> Result<Self, Error> {
        let mut strands = BTreeMap::<_, (Strand, Follower)>::new();
        let mut communicators = HashMap::<_, HashMap<_, _>>::new();
        let (mut distinct, mut first_loss) = (HashSet::new(), u64::MAX);
        while let Some(position) = stream.next_pack(pack)? {
            let PackLocus { process, pid, tid, .. } = pack.locus;
            let (strand, follower) = strands.entry((process, tid != pid, tid)).or_default();
            strand.locus = pack.locus;
            strand.positions.push(position);
            if stream.has_holes {
                first_loss = first_loss.min(position);
            }
            let begins_ns = follower.end_ns;
            follower.follow(job, (pack, stream.has_holes), |ns| ns < begins_ns, &mut strand.early);
            for subject in pack.subjects.drain(..) {
                if let Subject::Members { communicator, ranks, remote } = subject {
                    let members = Rc::new(Members { ranks, remote });
                    let members = distinct.get(&members).cloned().unwrap_or(members);
                    distinct.insert(members.clone());
                    communicators.entry(process).or_default().insert(communicator, members);
                }
            }
        }
        let finish = |(mut strand, follower): (Strand, Follower)| {
            let thread = stream.actor(job, &strand.locus).thread(strand.locus.tid);
            let end_of = |it: &Thread| stream.time_of(it.start_unix_ns.saturating_add(it.wall_ns));
            let whole = thread.filter(|_| stream.has_end).map(|thread| (thread, end_of(thread)));
            follower.finish(job, whole, &mut strand.early);
            strand
        };
        Ok(Self { strands: strands.into_values().map(finish).collect(), communicators, first_loss })
    }
}
