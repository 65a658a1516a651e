//! What was not measured.

use super::Job;
use crate::html::view::{Block, Body, Fact, Tone, capitalised};
use crate::units::counted;
use crate::wording::Wording;
use nonius_analysis::{Note, RankNote};

pub fn blocks(job: &Job) -> Vec<Block> {
    let fact = |note| {
        let wording = Wording::of(note, job.profile);
        let fact = Fact::new(label(wording.id), wording.in_full());
        if note.matters() { fact.toned(Tone::Warning) } else { fact }
    };
    Body::Facts { facts: notes(job).map(fact).collect() }.untitled()
}

/// The verdict's line on the notes that may change a conclusion.
pub fn reminder(job: &Job) -> Option<Fact> {
    let mut weighty = notes(job).filter(|note| note.matters());
    let first = Wording::of(weighty.next()?, job.profile).fact;
    let text = match weighty.count() {
        0 => format!("{first}."),
        more => format!("{first}; and {}.", counted(more, "other gap")),
    };
    Some(Fact::new("Not measured", text).toned(Tone::Warning).more_in("gaps"))
}

/// Without those that only say, of a running job, that it has not ended.
fn notes<'j, 'a>(job: &'j Job<'a>) -> impl Iterator<Item = &'j Note<'a>> {
    job.notes.iter().filter(|note| match note {
        Note::Partial | Note::LeftRunning(_) | Note::Sampled(_) | Note::SampledThreads(_) => {
            !job.is_running
        }
        Note::Ranks(RankNote::AllMissing(_) | RankNote::Uninitialised { .. }) => !job.is_running,
        _ => true,
    })
}

fn label(id: &str) -> String {
    let word = |word| match word {
        "mpi" => "MPI",
        "io" => "I/O",
        _ => word,
    };
    capitalised(&id.split('-').map(word).collect::<Vec<_>>().join(" "))
}
