//! What was not measured.

use super::Job;
use crate::html::view::{Block, Body, Fact, Tone, capitalised};
use crate::units::counted;
use crate::wording::Wording;
use nonius_analysis::{Note, RankNote};

pub fn blocks(job: &Job) -> Vec<Block> {
    let fact = |note| {
        let wording = Wording::of(note, job.profile);
        let fact = Fact::new(label(wording.id), opening(note, wording.in_full()));
        if note.matters() { fact.toned(Tone::Warning) } else { fact }
    };
    let mut facts: Vec<_> = notes(job).map(fact).collect();
    if job.analysed.is_none() && job.ranks.with_mpi() > 1 && !job.is_running {
        let text = "Wait states and the map of ranks against time need events. Run with --trace or --live.";
        facts.push(Fact::new("No events", text));
    }
    Body::Facts { facts }.untitled()
}

/// The verdict's line on the notes that may change a conclusion.
pub fn reminder(job: &Job) -> Option<Fact> {
    let mut weighty = notes(job).filter(|note| note.matters());
    let first = weighty.next()?;
    let first = opening(first, Wording::of(first, job.profile).fact);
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

/// With a capital, unless the words may start with the name of an event, program or region.
fn opening(note: &Note, words: String) -> String {
    match note {
        Note::Uncounted { .. } | Note::Ranks(RankNote::Alone(_)) | Note::Misuse { .. } => words,
        _ => capitalised(&words),
    }
}

fn label(id: &str) -> String {
    let word = |word| match word {
        "mpi" => "MPI",
        "io" => "I/O",
        _ => word,
    };
    capitalised(&id.split('-').map(word).collect::<Vec<_>>().join(" "))
}
