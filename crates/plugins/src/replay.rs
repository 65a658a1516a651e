//! Feeding a stored trace to the analyses.

use crate::{Analyses, Error};
use nonius_trace::{Pack, StoredStream};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::PathBuf;

/// The files of any further streams are open only while they are read.
const MOST_OPEN_FILES: usize = 64;

impl Analyses {
    /// Feeds it the streams in these files. The one that has come least far is always read next,
    /// so that few messages wait for their other end.
    pub fn replayed(mut self, paths: &[PathBuf]) -> Result<Self, Error> {
        let mut streams = Vec::new();
        for path in paths {
            match StoredStream::open(path)? {
                Some(stored) => streams.push((self.open(&stored.opening), stored)),
                None => self.unreadable_streams += 1,
            }
        }
        let mut queue: BinaryHeap<_> = (0..streams.len()).map(|at| Reverse((0, at))).collect();
        let mut pack = Pack::default();
        while let Some(Reverse((reached_ns, at))) = queue.pop() {
            let (id, stored) = &mut streams[at];
            let has_pack = stored.next_pack(&mut pack)?;
            if has_pack {
                self.feed(*id, &pack);
                let end_ns = pack.events.last().map_or(0, |last| self.unix_ns(*id, last.end_ns()));
                queue.push(Reverse((reached_ns.max(end_ns), at)));
            } else if let Some(closing) = &stored.closing {
                self.close(*id, closing);
            }
            if !has_pack || at >= MOST_OPEN_FILES {
                stored.park();
            }
        }
        Ok(self)
    }
}
