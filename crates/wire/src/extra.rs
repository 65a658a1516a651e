//! The flags in the header that ask for figures which most runs do without.

/// Each process writes a [`Footprint`](crate::record::Footprint) as it exits.
pub const FOOTPRINT: u32 = 1;
/// Each thread keeps a [`SyncTally`](crate::record::SyncTally).
pub const SYNC_TIME: u32 = 2;
