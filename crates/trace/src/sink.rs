//! Where a collector's stream goes.

use crate::Descriptor;
use nonius_profile::{Gap, Profile};

/// It is made before the collector's process exists, so it starts no thread until it is opened.
/// Only [`close`](Self::close) may wait.
pub trait Sink {
    /// The stream begins.
    fn open(&mut self, descriptor: &Descriptor);

    /// Whether a pack would be kept now. A run that is to lose nothing waits until it would.
    fn has_room(&self) -> bool {
        true
    }

    /// The frame of the next pack, which has this many `events`.
    fn pack(&mut self, frame: &[u8], events: u64);

    /// Whether it wants to be given the tallies, about each second.
    fn wants_tallies(&self) -> bool {
        false
    }

    /// Whether it shows those in the run's directory instead, which are then saved as often.
    fn shows_saved_tallies(&self) -> bool {
        false
    }

    /// The whole profile so far.
    fn tallies(&mut self, _profile: &Profile) {}

    /// No pack follows. Afterwards [`dropped`](Self::dropped) is final.
    fn flush(&mut self) {}

    /// How many events it has dropped, and the name for that.
    fn dropped(&self) -> (Gap, u64);

    /// The stream ends, with the final profile. Returns what the user should be told, if anything.
    fn close(&mut self, descriptor: &Descriptor, profile: &Profile) -> Option<String>;
}
