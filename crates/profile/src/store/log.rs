//! What the frames of a part say: changes to a profile, as JSON.

use super::{Error, frame};
use crate::{self as model, FileKey, Io, Process, Profile, Run, Site, SiteId, Stacks, Timeline};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

/// A frame is closed once its payload reaches this size, which bounds memory on both sides.
const FRAME_BYTES: usize = 1 << 20;

/// One record. A payload is a sequence of them, one to a line.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Record<R, P, K, F, S, T, L> {
    Run(R),
    Process(P),
    Calls(K, F),
    Site(SiteId, S),
    /// Each of its places, links and counts replaces any earlier one.
    Stacks(T),
    /// Its moments follow the earlier ones.
    Timeline(L),
    /// What the first format has in place of `Calls`.
    File(K, Io),
    RemoveProcess(u64),
    RemoveFile(K),
    /// The records so far add up to all that the collector knew. A log that ends otherwise is
    /// partial, even if it ends with a sound frame.
    UpToDate,
}

type Borrowed<'a> =
    Record<&'a Run, &'a Process, &'a FileKey, &'a model::File, &'a Site, &'a Stacks, &'a Timeline>;
type Owned = Record<Run, Box<Process>, FileKey, model::File, Site, Stacks, Timeline>;

/// One save, as frames.
pub struct Batch<W> {
    out: W,
    payload: Vec<u8>,
    written: u64,
}

impl<W: Write> Batch<W> {
    pub fn begin(out: W, run: &Run) -> io::Result<Self> {
        let mut batch = Self { out, payload: Vec::new(), written: 0 };
        batch.push(Record::Run(run))?;
        Ok(batch)
    }

    pub fn upsert<'p>(
        &mut self,
        processes: impl IntoIterator<Item = &'p Process>,
        files: impl IntoIterator<Item = (&'p FileKey, &'p model::File)>,
        sites: impl IntoIterator<Item = (&'p SiteId, &'p Site)>,
    ) -> io::Result<()> {
        sites.into_iter().try_for_each(|(&id, site)| self.push(Record::Site(id, site)))?;
        processes.into_iter().try_for_each(|process| self.push(Record::Process(process)))?;
        files.into_iter().try_for_each(|(key, file)| self.push(Record::Calls(key, file)))
    }

    pub fn stacks(&mut self, stacks: &Stacks) -> io::Result<()> {
        if stacks.is_empty() { Ok(()) } else { self.push(Record::Stacks(stacks)) }
    }

    pub fn timelines<'p>(&mut self, all: impl IntoIterator<Item = &'p Timeline>) -> io::Result<()> {
        all.into_iter().try_for_each(|timeline| self.push(Record::Timeline(timeline)))
    }

    /// Adds all of `profile` but its run.
    pub fn whole(&mut self, profile: &Profile) -> io::Result<()> {
        self.upsert(&profile.processes, &profile.files, &profile.sites)?;
        self.timelines(&profile.timelines)?;
        self.stacks(&profile.stacks)
    }

    /// Adds the least that turns `old` into `new`.
    pub fn difference(&mut self, old: &Profile, new: &Profile) -> io::Result<()> {
        let mut unmatched: BTreeMap<_, _> = old.processes.iter().map(|p| (p.id, p)).collect();
        self.upsert(
            new.processes.iter().filter(|process| unmatched.remove(&process.id) != Some(process)),
            new.files.iter().filter(|(key, file)| old.files.get(key) != Some(file)),
            new.sites.iter().filter(|(id, site)| old.sites.get(id) != Some(site)),
        )?;
        if old.stacks != new.stacks {
            self.stacks(&new.stacks)?;
        }
        self.timelines(new.timelines.iter().filter(|_| old.timelines != new.timelines))?;
        unmatched.into_keys().try_for_each(|id| self.push(Record::RemoveProcess(id)))?;
        self.remove_files(old.files.keys().filter(|key| !new.files.contains_key(key)))
    }

    pub fn remove_files<'p>(
        &mut self,
        mut keys: impl Iterator<Item = &'p FileKey>,
    ) -> io::Result<()> {
        keys.try_for_each(|key| self.push(Record::RemoveFile(key)))
    }

    /// Returns how many bytes the batch took.
    pub fn finish(mut self, up_to_date: bool) -> io::Result<u64> {
        if up_to_date {
            self.push(Record::UpToDate)?;
        }
        self.write_frame()?;
        Ok(self.written)
    }

    fn push(&mut self, record: Borrowed) -> io::Result<()> {
        if self.payload.len() >= FRAME_BYTES {
            self.write_frame()?;
        }
        serde_json::to_writer(&mut self.payload, &record)?;
        self.payload.push(b'\n');
        Ok(())
    }

    fn write_frame(&mut self) -> io::Result<()> {
        let frame = frame::encode(&self.payload)?;
        self.payload.clear();
        self.written += frame.len() as u64;
        self.out.write_all(&frame)
    }
}

/// The profile that a log holds, as far as its frames are sound.
pub fn replay(path: &Path) -> Result<Profile, Error> {
    let log = BufReader::new(File::open(path).map_err(Error::reading(path))?);
    replay_from(log, path).map(|(profile, _)| profile)
}

/// Likewise, and whether the log lacks nothing. `path` is for messages.
pub fn replay_from(mut log: impl BufRead, path: &Path) -> Result<(Profile, bool), Error> {
    let mut state = Replay::default();
    while !log.fill_buf().map_err(Error::reading(path))?.is_empty() {
        let Some(payload) =
            frame::decode(&mut log, frame::MAX_PAYLOAD_BYTES).map_err(Error::reading(path))?
        else {
            state.up_to_date = false;
            break;
        };
        for record in serde_json::Deserializer::from_slice(&payload).into_iter() {
            state.apply(record.map_err(|cause| Error::Malformed { path: path.to_owned(), cause })?);
        }
    }
    let is_whole = state.up_to_date;
    Ok((state.into_profile(), is_whole))
}

#[derive(Default)]
struct Replay {
    run: Run,
    processes: BTreeMap<u64, Box<Process>>,
    files: BTreeMap<FileKey, model::File>,
    sites: BTreeMap<SiteId, Site>,
    stacks: Stacks,
    timeline: Option<Timeline>,
    up_to_date: bool,
}

impl Replay {
    fn apply(&mut self, record: Owned) {
        self.up_to_date = matches!(record, Record::UpToDate);
        match record {
            Record::Run(run) => self.run = run,
            Record::Process(process) => _ = self.processes.insert(process.id, process),
            Record::Calls(key, file) => _ = self.files.insert(key, file),
            Record::Site(id, site) => _ = self.sites.insert(id, site),
            Record::Stacks(stacks) => self.stacks.update(stacks),
            Record::Timeline(more) => self.timeline.get_or_insert_default().update(more),
            Record::File(key, io) => _ = self.files.insert(key, io.into()),
            Record::RemoveProcess(id) => _ = self.processes.remove(&id),
            Record::RemoveFile(key) => _ = self.files.remove(&key),
            Record::UpToDate => {}
        }
    }

    fn into_profile(mut self) -> Profile {
        self.run.complete &= self.up_to_date;
        let mut processes: Vec<_> = self.processes.into_values().map(|process| *process).collect();
        processes.sort_by_key(|process| process.start_unix_ns);
        Profile {
            run: self.run,
            processes,
            files: self.files,
            sites: self.sites,
            stacks: self.stacks,
            timelines: Vec::from_iter(self.timeline),
        }
    }
}
