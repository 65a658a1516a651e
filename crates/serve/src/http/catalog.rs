//! The runs in the analyzer's directory, each read again only when its files have changed.

use super::metrics::Samples;
use crate::{Home, Shared, lock};
use nonius_plugins::Results;
use nonius_profile::store::RunDir;
use nonius_report::html::{JobRow, JobState, write_page_data};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

/// The list has the running jobs, and then the latest up to this many.
const MOST_LISTED: usize = 256;
/// A partial run that was written to so lately is taken for another analyzer's, and as running.
const FRESH: Duration = Duration::from_secs(5);
/// A page is kept so long after it was last asked for.
const VIEWING: Duration = Duration::from_secs(3);
/// The page asks each second.
const CATCHING_UP: Duration = Duration::from_millis(1500);
/// A run that is slow to read is read at most for this share of the time.
const TIME_PER_READING_COST: u32 = 3;

/// One run is read at a time, which bounds the memory and the CPU that viewers can take.
#[derive(Default)]
pub struct Catalog {
    entries: Mutex<HashMap<String, Entry>>,
    last_viewed: Mutex<Option<Instant>>,
}

/// A directory that may be a run.
pub struct Place {
    id: String,
    path: PathBuf,
    pub modified: SystemTime,
    is_connected: bool,
}

struct Entry {
    stamp: Stamp,
    /// It is not looked at again before this.
    rests_until: Instant,
    viewed: Option<Instant>,
    summary: Result<Summary, String>,
}

pub struct Summary {
    row: JobRow,
    pub samples: Samples,
    is_complete: bool,
    page: Option<Vec<u8>>,
}

/// What changes when a run's files do.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    directory: SystemTime,
    newest: SystemTime,
    bytes: u64,
    is_connected: bool,
    is_fresh: bool,
}

impl Catalog {
    /// The answer to `/jobs`.
    pub fn list(&self, shared: &Shared) -> Vec<u8> {
        *lock(&self.last_viewed) = Some(Instant::now());
        let (mut places, mut rows) = (places(shared), Vec::new());
        let omitted = places.drain(MOST_LISTED.min(places.len())..).len();
        self.for_each(&places, |summary| rows.push(summary.row.clone()));
        serde_json::json!({ "jobs": rows, "omitted": omitted }).to_string().into()
    }

    /// `id` is only compared with the names that the directory has, and never made into a path.
    pub fn page(&self, shared: &Shared, id: &str) -> Option<Result<Vec<u8>, String>> {
        let place = places(shared).into_iter().find(|place| place.id == id)?;
        let mut entries = lock(&self.entries);
        let summary = &Entry::of(&mut entries, &place, true)?.summary;
        Some(summary.as_ref().map(|it| it.page.clone().unwrap_or_default()).map_err(String::clone))
    }

    /// Those that are runs, and can be read.
    pub fn for_each(&self, places: &[Place], mut visit: impl FnMut(&Summary)) {
        let mut entries = lock(&self.entries);
        if entries.len() > 2 * MOST_LISTED {
            entries.retain(|id, _| places.iter().any(|place| place.id == *id));
        }
        for place in places {
            if let Some(Entry { summary: Ok(it), .. }) = Entry::of(&mut entries, place, false) {
                visit(it);
            }
        }
    }

    pub fn let_viewer_catch_up(&self) {
        if lock(&self.last_viewed).is_some_and(|viewed| viewed.elapsed() < VIEWING) {
            std::thread::sleep(CATCHING_UP);
        }
    }
}

/// Those with a stream first, and then the latest.
pub fn places(shared: &Shared) -> Vec<Place> {
    let paths = match &shared.settings.home {
        Home::Run(path) => vec![path.clone()],
        Home::Parent(parent) => {
            fs::read_dir(parent).into_iter().flatten().flatten().map(|it| it.path()).collect()
        }
    };
    let running = shared.jobs.running();
    let place = |path: PathBuf| {
        let modified = fs::metadata(&path).ok().filter(|it| it.is_dir())?.modified().ok()?;
        let id = path.file_name().unwrap_or("run".as_ref()).to_string_lossy().into_owned();
        Some(Place { id, modified, is_connected: running.contains(&path), path })
    };
    let mut places: Vec<_> = paths.into_iter().filter_map(place).collect();
    places.sort_by_key(|place| Reverse((place.is_connected, place.modified)));
    places
}

impl Entry {
    /// `None` if the place is no run.
    fn of<'a>(
        entries: &'a mut HashMap<String, Self>,
        place: &Place,
        is_viewed: bool,
    ) -> Option<&'a Self> {
        let mut old = entries.remove(&place.id);
        let viewed = is_viewed.then(Instant::now).or(old.as_ref().and_then(|it| it.viewed));
        let viewed = viewed.filter(|it| it.elapsed() < VIEWING);
        if let Some(Self { summary: Ok(Summary { page, .. }), .. }) = &mut old {
            page.take_if(|_| viewed.is_none());
        }
        let lacks_page = |it: &Self| it.summary.as_ref().is_ok_and(|it| it.page.is_none());
        let entry = match old.filter(|it| !(is_viewed && lacks_page(it)) && it.holds_for(place)) {
            Some(old) => Self { viewed, ..old },
            None => {
                let (began, run) = (Instant::now(), RunDir::open(&place.path).ok()?);
                let stamp = Stamp::of(place);
                let summary = Summary::read(&run, &place.id, stamp, viewed.is_some());
                let rests_until = began + began.elapsed() * TIME_PER_READING_COST;
                Self { stamp, rests_until, viewed, summary }
            }
        };
        Some(entries.entry(place.id.clone()).or_insert(entry))
    }

    fn holds_for(&self, place: &Place) -> bool {
        // Only a run that is under way changes without its directory showing it.
        let is_settled = !self.stamp.is_fresh
            && self.stamp.directory == place.modified
            && self.summary.as_ref().is_ok_and(|it| it.is_complete);
        self.stamp.is_connected == place.is_connected
            && (is_settled || Instant::now() < self.rests_until || self.stamp == Stamp::of(place))
    }
}

impl Stamp {
    fn of(place: &Place) -> Self {
        let (newest, bytes) = newest_and_bytes(&place.path);
        let is_fresh = newest.elapsed().unwrap_or_else(|ahead| ahead.duration()) < FRESH;
        Self {
            directory: place.modified,
            newest,
            bytes,
            is_connected: place.is_connected,
            is_fresh,
        }
    }
}

/// Of the tallies. Results are replaced whole, which their directory shows.
fn newest_and_bytes(directory: &Path) -> (SystemTime, u64) {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let parts = entries.filter(|entry| RunDir::is_part(&entry.path()));
    let parts = parts.filter_map(|entry| entry.metadata().ok());
    parts.fold((SystemTime::UNIX_EPOCH, 0), |(newest, bytes), part| {
        (part.modified().map_or(newest, |it| it.max(newest)), bytes + part.len())
    })
}

impl Summary {
    fn read(run: &RunDir, id: &str, stamp: Stamp, with_page: bool) -> Result<Self, String> {
        let profile = run.load().map_err(|error| error.to_string())?;
        let results = Results::load(run.path()).map_err(|error| error.to_string())?;
        let is_complete = profile.run.complete;
        let is_running = stamp.is_connected || stamp.is_fresh && !is_complete;
        let state = if is_running { JobState::Running } else { JobState::Saved };
        let mut page = with_page.then(Vec::new);
        if let Some(page) = &mut page {
            write_page_data(&profile, results.as_ref(), state, page)
                .map_err(|it| it.to_string())?;
        }
        let samples = Samples::of_run(id, state, &profile, results.as_ref());
        Ok(Self { row: JobRow::of(id, state, &profile), samples, is_complete, page })
    }
}
