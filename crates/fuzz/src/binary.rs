//! Packs, descriptors and frames, byte by byte.

use nonius_profile::store::{frame, snapshot};
use nonius_trace::net::{self, Frame, Reply, Request};
use nonius_trace::{Descriptor, Pack};

/// What decodes must come back the same from its own encoding.
pub fn pack(input: &[u8]) -> bool {
    let descriptor = Descriptor::decode(input).inspect(|descriptor| {
        let mut bytes = Vec::new();
        descriptor.encode(&mut bytes);
        assert_eq!(Descriptor::decode(&bytes).as_ref(), Ok(descriptor));
    });
    let (mut pack, mut again, mut bytes) = (Pack::default(), Pack::default(), Vec::new());
    if pack.decode(input).is_err() {
        return descriptor.is_ok();
    }
    let of_events = pack.events.iter().map(|event| event.subject);
    let mut indices = of_events.chain(pack.transfers.iter().map(|it| it.subject));
    assert!(indices.all(|index| (index as usize) < pack.subjects.len()));
    pack.encode(&mut bytes);
    assert_eq!((again.decode(&bytes), &again), (Ok(()), &pack));
    true
}

/// A frame without its checksum, which is added so that changes reach what lies behind it.
pub fn frame(input: &[u8]) -> bool {
    let sealed = [&crc32fast::hash(input).to_le_bytes()[..], input].concat();
    snapshot::decode(&sealed);
    let _ = Frame::<Request>::read(&mut &sealed[..], net::MOST_FRAME_BYTES, &mut Vec::new());
    let _ = Frame::<Reply>::read(&mut &sealed[..], net::MOST_FRAME_BYTES, &mut Vec::new());
    let decode = |mut bytes: &[u8]| frame::decode(&mut bytes, frame::MAX_PAYLOAD_BYTES).unwrap();
    assert_eq!(decode(&frame::encode(input).unwrap()).as_deref(), Some(input));
    decode(&sealed).is_some()
}
