//! The packs that a collector holds for its analyzer, and the count of those that it lost.

use super::Progress;
use std::collections::VecDeque;
use std::sync::Arc;

/// How much is held. One more pack is taken as long as it is less.
const MOST_BYTES: usize = 8 << 20;
/// How much may be on its way. The rest of a backlog stays here, where it can still be dropped.
const WINDOW_BYTES: usize = 1 << 20;

struct Held {
    frame: Arc<[u8]>,
    events: u64,
    /// How many events the analyzer had once it had taken this.
    taken: u64,
}

#[derive(Default)]
struct Queue {
    packs: VecDeque<Held>,
    bytes: usize,
    events: u64,
}

impl Queue {
    fn push(&mut self, pack: Held) {
        self.bytes += pack.frame.len();
        self.events += pack.events;
        self.packs.push_back(pack);
    }

    fn pop(&mut self) -> Option<Held> {
        let pack = self.packs.pop_front()?;
        self.bytes -= pack.frame.len();
        self.events -= pack.events;
        Some(pack)
    }
}

/// A pack goes through the three queues in turn.
#[derive(Default)]
pub struct Outbox {
    waiting: Queue,
    sent: Queue,
    /// Kept while there is room, for an analyzer that is killed and started again.
    unsaved: Queue,
    offered: u64,
    progress: Progress,
}

impl Outbox {
    pub fn has_room(&self) -> bool {
        self.waiting.bytes + self.sent.bytes < MOST_BYTES
    }

    /// Counts the events, and holds their frame if there is one.
    pub fn offer(&mut self, frame: Option<&[u8]>, events: u64) {
        self.offered += events;
        let Some(frame) = frame else { return };
        self.waiting.push(Held { frame: frame.into(), events, taken: 0 });
        while self.waiting.bytes + self.sent.bytes + self.unsaved.bytes > MOST_BYTES
            && self.unsaved.pop().is_some()
        {}
    }

    /// The next frame that the window allows, which counts as sent from now on.
    pub fn next(&mut self) -> Option<Arc<[u8]>> {
        let pack = (self.sent.bytes < WINDOW_BYTES).then(|| self.waiting.pop()).flatten()?;
        let frame = pack.frame.clone();
        self.sent.push(pack);
        Some(frame)
    }

    /// The analyzer has answered the oldest pack that was sent.
    pub fn taken(&mut self, progress: Progress) {
        if let Some(pack) = self.sent.pop() {
            self.unsaved.push(Held { taken: progress.taken, ..pack });
        }
        self.heard(progress);
    }

    pub fn heard(&mut self, progress: Progress) {
        self.progress = progress;
        while self.unsaved.packs.front().is_some_and(|pack| pack.taken <= progress.saved) {
            self.unsaved.pop();
        }
    }

    /// For a new connection. The analyzer knows by their numbers which of the packs it has.
    pub fn rewind(&mut self, progress: Progress) {
        let queues = [&mut self.unsaved, &mut self.sent, &mut self.waiting].map(std::mem::take);
        queues.into_iter().flat_map(|queue| queue.packs).for_each(|pack| self.waiting.push(pack));
        self.progress = progress;
    }

    pub fn drop_waiting(&mut self) {
        self.waiting = Queue::default();
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.packs.is_empty()
    }

    /// Whether the analyzer has saved all that it will ever get.
    pub fn is_settled(&self) -> bool {
        !self.has_waiting()
            && self.sent.packs.is_empty()
            && self.progress.saved >= self.progress.taken
    }

    pub fn offered(&self) -> u64 {
        self.offered
    }

    /// The events that the analyzer neither has nor can still get.
    pub fn lost(&self) -> u64 {
        self.offered
            .saturating_sub(self.progress.taken)
            .saturating_sub(self.waiting.events + self.sent.events)
    }

    /// Those that it has not said to be on its disk.
    pub fn unconfirmed(&self) -> u64 {
        self.offered.saturating_sub(self.progress.saved)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restarted_analyzer_gets_what_it_had_not_saved_as_far_as_there_was_room() {
        let mut outbox = Outbox::default();
        for number in 1..=12 {
            assert!(outbox.has_room());
            outbox.offer(Some(&vec![number; 1 << 20]), 100);
            assert_eq!(outbox.next().unwrap()[0], number);
            outbox.taken(Progress { taken: 100 * u64::from(number), saved: 100 });
        }
        assert_eq!((outbox.lost(), outbox.unconfirmed()), (0, 1100));
        outbox.rewind(Progress { taken: 100, saved: 100 });
        assert_eq!((outbox.lost(), outbox.has_room()), (300, false));
        assert_eq!(outbox.next().unwrap()[0], 5);
        assert!(outbox.next().is_none(), "the window is full");
    }
}
