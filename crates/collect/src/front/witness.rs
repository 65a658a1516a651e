//! Telling a signal for the front alone from one for its whole process group.
//!
//! The kernel does not say which it was, and only the first kind may be passed on: the program has
//! had the second already. So an idle process stands in the group, and is asked whether it got the
//! signal too.

use crate::os::descriptors::{self, wait_readable};
use crate::os::process;
use crate::os::signals::{self, Inbox, Received};
use std::collections::VecDeque;
use std::ffi::{CStr, OsString};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

/// Without the word "nonius", so that `pkill nonius` does not pass for a signal to the group.
const NAME: &CStr = c"signal-witness";
/// How long the witness may lag. A batch system signals a job's processes one by one.
pub const GRACE: Duration = Duration::from_millis(20);
/// How long a sighting is kept for the front, and how long the front waits for an answer.
const MEMORY: Duration = Duration::from_secs(1);
/// Signals this close may have merged into one here while the front got each.
const MERGE_WINDOW: Duration = Duration::from_millis(10);

pub struct Witness {
    pid: u32,
    link: UnixStream,
}

struct Sighting {
    signal: Received,
    at: Instant,
    claimed: bool,
}

impl Witness {
    /// Signals must be blocked.
    pub fn start(command: &[OsString], to_close: &[RawFd]) -> io::Result<Self> {
        let (link, far_end) = UnixStream::pair()?;
        link.set_read_timeout(Some(MEMORY))?;
        let near_end = link.as_raw_fd();
        let pid = process::fork(move || {
            descriptors::disown(to_close.iter().copied().chain([near_end]));
            let _ = rustix::thread::set_name(NAME);
            // A `pkill -f` that matches the program then matches the witness, and no other does.
            let words: Vec<_> = [&b"witness"[..]]
                .into_iter()
                .chain(command.iter().map(|word| word.as_bytes()))
                .collect();
            process::set_command_line(&words.join(&b' '));
            let _ = serve(&far_end);
        })?;
        Ok(Self { pid, link })
    }

    pub fn link(&self) -> RawFd {
        self.link.as_raw_fd()
    }

    /// Whether the witness got `signal` too, by `deadline`.
    pub fn saw(&self, signal: &Received, deadline: Instant) -> bool {
        let patience = deadline.saturating_duration_since(Instant::now()).as_micros() as u32;
        let question = [signal.number as u32, signal.sender, patience].map(u32::to_ne_bytes);
        let mut answer = [0];
        let mut link = &self.link;
        // An answer that came too late would be taken for the next one.
        while wait_readable(&[Some(link.as_fd())], Some(Duration::ZERO))[0]
            && link.read_exact(&mut answer).is_ok()
        {}
        link.write_all(question.as_flattened()).and_then(|()| link.read_exact(&mut answer)).is_ok()
            && answer == [1]
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        signals::send(self.pid, libc::SIGKILL);
        process::reap(self.pid);
    }
}

/// Answers until the front is gone.
fn serve(mut link: &UnixStream) -> io::Result<()> {
    let (inbox, mut sightings) = (Inbox::open()?, VecDeque::new());
    loop {
        let is_asked = wait_readable(&[Some(link.as_fd()), Some(inbox.as_fd())], None)[0];
        note(&inbox, &mut sightings);
        if !is_asked {
            continue;
        }
        let mut question = [[0; 4]; 3];
        link.read_exact(question.as_flattened_mut())?;
        let [number, sender, patience] = question.map(u32::from_ne_bytes);
        let deadline = Instant::now() + Duration::from_micros(patience.into());
        let seen = loop {
            if claim(&mut sightings, number as i32, sender) {
                break true;
            }
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { break false };
            wait_readable(&[Some(inbox.as_fd())], Some(left));
            note(&inbox, &mut sightings);
        };
        link.write_all(&[seen.into()])?;
    }
}

fn note(inbox: &Inbox, sightings: &mut VecDeque<Sighting>) {
    let at = Instant::now();
    while sightings.pop_front_if(|sighting| at - sighting.at > MEMORY).is_some() {}
    sightings.extend(inbox.take().into_iter().map(|signal| Sighting {
        signal,
        at,
        claimed: false,
    }));
}

fn claim(sightings: &mut VecDeque<Sighting>, number: i32, sender: u32) -> bool {
    let mut may_have_merged = false;
    for sighting in sightings
        .iter_mut()
        .filter(|seen| (seen.signal.number, seen.signal.sender) == (number, sender))
    {
        if !std::mem::replace(&mut sighting.claimed, true) {
            return true;
        }
        // Real-time signals queue, so they never merge.
        may_have_merged |= number < libc::SIGRTMIN() && sighting.at.elapsed() < MERGE_WINDOW;
    }
    may_have_merged
}
