//! A stream as a file in the run directory: a magic, the version, and then frames.

use crate::{Descriptor, Edge, Pack, Sink, VERSION, frame};
use nonius_profile::{Gap, Profile};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

const EXTENSION: &str = "nonius-trace";
const MAGIC: &[u8; 8] = b"NONIUSEV";

/// Why a trace cannot be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("cannot read {path:?}: {cause}")]
    Reading { path: PathBuf, cause: io::Error },
    #[error("{path:?} has events of version {version}; read it with a newer Nonius")]
    Newer { path: PathBuf, version: u32 },
}

fn reading(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Reading { path: path.to_owned(), cause }
}

/// Stores a stream until it has reached a size, or the disk refuses more.
pub struct TraceWriter {
    directory: PathBuf,
    path: PathBuf,
    most_bytes: u64,
    file: Option<File>,
    bytes: u64,
    /// Why it has stopped, so that the trace has an end but no holes.
    stopped: Option<io::Result<()>>,
    dropped: u64,
}

impl TraceWriter {
    /// It will make a file in the run's `directory`.
    pub fn new(directory: &Path, most_bytes: u64) -> Self {
        let directory = std::path::absolute(directory).unwrap_or_else(|_| directory.to_owned());
        Self {
            directory,
            path: PathBuf::new(),
            most_bytes,
            file: None,
            bytes: 0,
            stopped: None,
            dropped: 0,
        }
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let file = self.file.as_mut().ok_or(io::ErrorKind::NotFound)?;
        // A torn frame is taken back: on a full disk the program needs the room.
        file.write_all(bytes).inspect_err(|_| drop(file.set_len(self.bytes)))?;
        self.bytes += bytes.len() as u64;
        Ok(())
    }

    /// Puts the file back if a `make clean` or `git clean` has deleted it.
    fn restore(&mut self) -> io::Result<()> {
        match &mut self.file {
            Some(file) if !self.path.exists() => {
                file.rewind()?;
                io::copy(file, &mut File::create_new(&self.path)?).map(drop)
            }
            _ => Ok(()),
        }
    }
}

impl Sink for TraceWriter {
    fn open(&mut self, descriptor: &Descriptor) {
        self.path = self.directory.join(format!("{:016x}.{EXTENSION}", descriptor.locus.stream));
        let start = [MAGIC, &VERSION.to_le_bytes()[..], &frame::of_descriptor(descriptor)].concat();
        let made = File::options().read(true).append(true).create_new(true).open(&self.path);
        let made = made.map(|file| self.file = Some(file)).and_then(|()| self.write(&start));
        self.stopped = made.err().map(Err);
    }

    fn pack(&mut self, frame: &[u8], events: u64) {
        if self.stopped.is_none() {
            self.stopped = match self.bytes + frame.len() as u64 <= self.most_bytes {
                true => self.write(frame).err().map(Err),
                false => Some(Ok(())),
            };
        }
        self.dropped += if self.stopped.is_some() { events } else { 0 };
    }

    fn dropped(&self) -> (Gap, u64) {
        let has_failed = matches!(self.stopped, Some(Err(_)));
        (if has_failed { Gap::TraceFailed } else { Gap::TraceFull }, self.dropped)
    }

    fn close(&mut self, descriptor: &Descriptor, _: &Profile) -> Option<String> {
        let closed = self.write(&frame::of_descriptor(descriptor)).and_then(|()| self.restore());
        match (self.stopped.take(), closed) {
            (Some(Err(cause)), _) | (_, Err(cause)) => Some(format!(
                "the trace in {:?} is cut short: {cause}; free some space, raise `ulimit -f` or \
                     -n, or save elsewhere with -o DIR",
                self.directory
            )),
            // The job's summary speaks for all ranks.
            (Some(Ok(())), _) if descriptor.locus.rank.is_some() => None,
            (Some(Ok(())), _) => Some(format!(
                "the trace reached its limit of {} bytes, and lacks the last {} events; raise it \
                 with --trace-limit",
                self.most_bytes, self.dropped
            )),
            (None, Ok(())) => None,
        }
    }
}

/// The files of the streams that a run's `directory` holds, in order of name.
pub fn stored_streams(directory: &Path) -> Result<Vec<PathBuf>, Error> {
    let paths = fs::read_dir(directory).and_then(|all| all.map(|it| Ok(it?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(reading(directory))?;
    paths.retain(|path| path.extension() == Some(EXTENSION.as_ref()) && path.is_file());
    paths.sort();
    Ok(paths)
}

/// Reads one stream, as far as its frames are sound.
pub struct StoredStream {
    path: PathBuf,
    /// `None` while it is parked.
    input: Option<BufReader<File>>,
    position: u64,
    /// The descriptor that opened it.
    pub opening: Descriptor,
    /// That which closed it, once that has been read. A stream that was cut short has none.
    pub closing: Option<Descriptor>,
}

impl StoredStream {
    /// `None` if the file ends or is damaged before its descriptor.
    pub fn open(path: &Path) -> Result<Option<Self>, Error> {
        let mut input = BufReader::new(File::open(path).map_err(reading(path))?);
        let mut start = Vec::new();
        input.by_ref().take(12).read_to_end(&mut start).map_err(reading(path))?;
        match start.strip_prefix(MAGIC).and_then(|it| it.try_into().ok()).map(u32::from_le_bytes) {
            Some(version) if version > VERSION => {
                return Err(Error::Newer { path: path.to_owned(), version });
            }
            Some(_) => {}
            None => return Ok(None),
        }
        let payload = frame::read(&mut input, frame::MOST_BYTES).map_err(reading(path))?;
        let position = input.stream_position().map_err(reading(path))?;
        Ok(payload.as_deref().and_then(descriptor).filter(|it| it.edge == Edge::Open).map(
            |opening| Self { path: path.to_owned(), input: None, position, opening, closing: None },
        ))
    }

    /// Reads the next pack into `pack`, or returns false at the end.
    pub fn next_pack(&mut self, pack: &mut Pack) -> Result<bool, Error> {
        let payload = self.next_payload().map_err(reading(&self.path))?;
        Ok(match payload.as_deref() {
            Some([frame::PACK, body @ ..]) => pack.decode(body).is_ok(),
            Some(other) => {
                self.closing = descriptor(other).filter(|it| it.edge == Edge::Close);
                false
            }
            None => false,
        })
    }

    fn next_payload(&mut self) -> io::Result<Option<Vec<u8>>> {
        let input = match &mut self.input {
            Some(input) => input,
            parked => {
                let mut file = File::open(&self.path)?;
                file.seek(io::SeekFrom::Start(self.position))?;
                parked.insert(BufReader::new(file))
            }
        };
        if input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let payload = frame::read(input, frame::MOST_BYTES)?;
        self.position = input.stream_position()?;
        Ok(payload)
    }

    /// Closes the file until the next read, for a reader of more streams than it has descriptors.
    pub fn park(&mut self) {
        self.input = None;
    }

    /// Goes on from a [`position`](Self::position) that it has had before.
    pub fn seek(&mut self, position: u64) -> Result<(), Error> {
        if let Some(input) = &mut self.input {
            input
                .seek_relative(position as i64 - self.position as i64)
                .map_err(reading(&self.path))?;
        }
        self.position = position;
        Ok(())
    }

    /// How many of the file's bytes have been read.
    pub fn position(&self) -> u64 {
        self.position
    }
}

fn descriptor(payload: &[u8]) -> Option<Descriptor> {
    Descriptor::decode(payload.strip_prefix(&[frame::DESCRIPTOR])?).ok()
}
