//! What the analyzer tells its user. A terminal that is not read holds up no stream.

use crate::{lock, spawn};
use nonius_trace::net::{Reason, Refusal};
use std::collections::BTreeMap;
use std::io;
use std::net::TcpStream;
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

const MOST_WAITING: usize = 1024;
/// Each reason for refusal gets a line at most this often, since a whole job is refused at once.
const REPETITION: Duration = Duration::from_secs(10);
const FLUSHING: Duration = Duration::from_secs(1);

enum Entry {
    Line(String),
    Flush(mpsc::Sender<()>),
}

pub struct Log {
    entries: mpsc::SyncSender<Entry>,
    /// How many there have been, and when one was last told of.
    refusals: Mutex<BTreeMap<Reason, (u64, Option<Instant>)>>,
}

impl Log {
    pub fn start(say: impl Fn(&str) + Send + 'static) -> io::Result<Self> {
        let (entries, queue) = mpsc::sync_channel(MOST_WAITING);
        spawn("log", move || {
            for entry in queue {
                match entry {
                    Entry::Line(line) => say(&line),
                    Entry::Flush(done) => drop(done),
                }
            }
        })?;
        Ok(Self { entries, refusals: Mutex::default() })
    }

    pub fn say(&self, line: String) {
        let _ = self.entries.try_send(Entry::Line(line));
    }

    /// Counts it, and perhaps tells of it.
    pub fn refused(&self, socket: &TcpStream, Refusal { reason, text }: &Refusal) {
        let mut refusals = lock(&self.refusals);
        let (count, told) = refusals.entry(*reason).or_default();
        *count += 1;
        if told.is_none_or(|told| told.elapsed() > REPETITION) {
            *told = Some(Instant::now());
            let peer = socket.peer_addr().map_or("a caller".to_owned(), |it| it.to_string());
            let others = if *count > 1 { format!(" ({count} such so far)") } else { String::new() };
            self.say(format!("refused {peer}: {text}{others}"));
        }
    }

    pub fn refusals(&self, reason: Reason) -> u64 {
        lock(&self.refusals).get(&reason).map_or(0, |(count, _)| *count)
    }

    pub fn flush(&self) {
        let (done, waiter) = mpsc::channel();
        let _ = self.entries.try_send(Entry::Flush(done));
        let _ = waiter.recv_timeout(FLUSHING);
    }
}
