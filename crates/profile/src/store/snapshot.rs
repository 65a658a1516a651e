//! A part's whole log in memory: how tallies travel to an analyzer.

use super::frame::payload_bytes;
use super::log::{self, Batch};
use crate::Profile;
use std::path::Path;

/// The most that a snapshot's frames hold together.
const MOST_PAYLOAD_BYTES: u64 = 512 << 20;

/// The log that holds just `profile`, unless that is too large.
pub fn encode(profile: &Profile) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut batch = Batch::begin(&mut bytes, &profile.run).ok()?;
    batch.whole(profile).ok()?;
    batch.finish(true).ok()?;
    (payload_bytes(&bytes)? <= MOST_PAYLOAD_BYTES).then_some(bytes)
}

/// `None` unless it is whole, sound and not too large.
pub fn decode(bytes: &[u8]) -> Option<Profile> {
    payload_bytes(bytes).filter(|&total| total <= MOST_PAYLOAD_BYTES)?;
    let (profile, is_whole) = log::replay_from(bytes, Path::new("")).ok()?;
    is_whole.then_some(profile)
}
