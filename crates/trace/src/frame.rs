//! The unit of a stream: a frame as in a run's log, whose payload starts with a byte for its type.

use crate::{Descriptor, Pack};
use nonius_profile::store::frame;
use std::io::{self, Read};

/// The most bytes in a payload.
pub const MOST_BYTES: usize = 64 << 20;

/// The type of a [`Descriptor`].
pub const DESCRIPTOR: u8 = 1;
/// That of a [`Pack`]. Higher ones are the network's own.
pub const PACK: u8 = 2;

/// A frame of type `kind`, whose body `fill` appends. Too large a one is left to its reader to refuse.
pub fn encode(kind: u8, fill: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut payload = vec![kind];
    fill(&mut payload);
    frame::encode(&payload).unwrap_or_default()
}

/// The frame of a descriptor.
pub fn of_descriptor(descriptor: &Descriptor) -> Vec<u8> {
    encode(DESCRIPTOR, |out| descriptor.encode(out))
}

/// The frame of a pack.
pub fn of_pack(pack: &Pack) -> Vec<u8> {
    encode(PACK, |out| pack.encode(out))
}

/// The next payload, or `None` if what follows is not a whole and sound frame of up to `most_bytes`.
pub fn read(input: &mut impl Read, most_bytes: usize) -> io::Result<Option<Vec<u8>>> {
    frame::decode(input, most_bytes)
}
