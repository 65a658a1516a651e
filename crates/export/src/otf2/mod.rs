//! An OTF2 archive, through the system's library.

#[allow(unsafe_code)]
mod archive;
mod collectives;
mod communicators;
#[allow(unsafe_code)]
mod library;
mod names;
mod records;
mod system;
mod thread;

use crate::error::Stop;
use crate::job::Job;
use crate::timeline::{self, Place, Timeline, Track};
use crate::trace::Trace;
use archive::Archive;
use communicators::Communicators;
use names::Names;
use nonius_report::words;
use records::Definition;
use std::path::{Path, PathBuf};
use system::System;
use thread::Records;

const NAME: &str = "traces";

/// The file by which readers open the archive in `directory`.
pub fn anchor(directory: &Path) -> PathBuf {
    directory.join(format!("{NAME}.otf2"))
}

/// What the records of all threads add to.
struct Shared<'p> {
    names: Names<'p>,
    communicators: Communicators,
    end_ns: u64,
    /// The messages and the collectives that have no record.
    left_out: [u64; 2],
}

struct Writer<'p> {
    archive: Archive,
    system: System,
    shared: Shared<'p>,
}

pub fn write(job: &Job, trace: &mut Trace, directory: &Path) -> Result<Vec<String>, Stop> {
    let system = System::of(job)?;
    let archive =
        Archive::create(library::Functions::load()?, directory, NAME, system.ranks.into())?;
    let (mut names, mut communicators) = (Names::new(job.profile), Communicators::default());
    for world in &system.worlds {
        communicators.view(&mut names.strings, world, nonius_trace::Communicator::WORLD, None);
    }
    let shared = Shared { names, communicators, end_ns: 0, left_out: [0; 2] };
    let mut writer = Writer { archive, system, shared };
    let mut notes = timeline::play(job, trace, &mut writer)?;

    let Writer { archive, mut system, shared } = writer;
    let Shared { names, communicators, end_ns, left_out } = shared;
    notes.extend(crate::counted_notes([
        (left_out[0], "message", "left out, with no known peer in the same MPI_COMM_WORLD"),
        (left_out[1], "collective", "shown only as calls, with no known operation or members"),
    ]));
    system.complete(&archive)?;
    let Names { mut strings, definitions, .. } = names;
    let clock = Definition::Clock { length_ns: end_ns, origin_ns: trace.origin_ns.unwrap_or(0) };
    let all = [vec![clock], definitions, system.definitions(&mut strings)];
    let all = all.into_iter().chain(communicators.definitions).flatten();
    let run = &job.profile.run;
    let description = [vec![words::command(&run.command)], trace.losses.notes(run)].concat();
    archive.finish(&description.join("; "), strings.all.iter().map(|it| &**it), all)?;
    Ok(notes)
}

impl Timeline for Writer<'_> {
    fn track(
        &mut self,
        place: &Place,
        fill: impl FnOnce(&mut dyn Track) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let (id, actor) = (self.system.add(place), place.actor);
        let world = actor.world.filter(|_| actor.is_rank).map(|it| self.system.worlds[it].clone());
        let mut records = Records::new(self.archive.location(id)?, &mut self.shared, place, world);
        fill(&mut records)?;
        self.system.count(id, records.out.close()?);
        Ok(())
    }
}
