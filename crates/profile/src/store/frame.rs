//! The unit of a log: a compressed payload behind its checksum and lengths.

use std::io::{self, ErrorKind, Read};

/// The CRC-32 of all that follows it, the stored length and the payload's length.
type Header = [[u8; 4]; 3];

/// The most that any frame holds.
pub const MAX_PAYLOAD_BYTES: usize = 1 << 30;
const USUAL_BYTES: usize = 256 << 10;
/// LZ4 spends at least one byte on each 255 that it restores.
const MAX_EXPANSION: usize = 255;

/// The frame of `payload`.
pub fn encode(payload: &[u8]) -> io::Result<Vec<u8>> {
    if payload.len() > MAX_PAYLOAD_BYTES {
        return Err(io::Error::other("the record of one process is larger than 1 GiB"));
    }
    Ok(seal(&lz4_flex::block::compress(payload), payload.len() as u32))
}

fn seal(stored: &[u8], payload_length: u32) -> Vec<u8> {
    let lengths = [stored.len() as u32, payload_length].map(u32::to_le_bytes);
    [&checksum(&lengths, stored), lengths.as_flattened(), stored].concat()
}

/// The next payload, or `None` if what follows is not a whole and sound frame of up to `most_bytes`.
pub fn decode(log: &mut impl Read, most_bytes: usize) -> io::Result<Option<Vec<u8>>> {
    let mut header = Header::default();
    match log.read_exact(header.as_flattened_mut()) {
        Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => return Ok(None),
        outcome => outcome?,
    }
    let [sum, lengths @ ..] = header;
    let [stored_length, payload_length] = lengths.map(|bytes| u32::from_le_bytes(bytes) as usize);
    if payload_length > most_bytes.min(stored_length.saturating_mul(MAX_EXPANSION))
        || stored_length > lz4_flex::block::get_maximum_output_size(payload_length)
    {
        return Ok(None);
    }
    // Past a usual size, the buffer grows with what is really there, whatever the header claims.
    let mut stored = Vec::with_capacity(stored_length.min(USUAL_BYTES));
    log.take(stored_length as u64).read_to_end(&mut stored)?;
    if stored.len() != stored_length || sum != checksum(&lengths, &stored) {
        return Ok(None);
    }
    let payload = lz4_flex::block::decompress(&stored, payload_length).ok();
    Ok(payload.filter(|payload| payload.len() == payload_length))
}

/// What these frames hold together, as their headers claim.
pub(super) fn payload_bytes(mut frames: &[u8]) -> Option<u64> {
    let mut total = 0;
    while let Some((header, rest)) = frames.split_first_chunk::<{ size_of::<Header>() }>() {
        let [stored, payload] = [1, 2].map(|word| u32::from_le_bytes(header.as_chunks().0[word]));
        (frames, total) = (rest.get(stored as usize..)?, total + u64::from(payload));
    }
    Some(total)
}

fn checksum(lengths: &[[u8; 4]; 2], stored: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(lengths.as_flattened());
    hasher.update(stored);
    hasher.finalize().to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_compressible_payload_is_within_the_limits() {
        let payload = vec![b'a'; 1 << 20];
        assert_eq!(decode(&mut &encode(&payload).unwrap()[..], 1 << 20).unwrap(), Some(payload));
    }

    #[test]
    fn an_impossible_length_is_refused_before_the_body_is_read() {
        for claimed in [u32::MAX, 1 << 29] {
            let frame = seal(b"\x10a", claimed);
            let mut rest = &frame[..];
            assert_eq!(decode(&mut rest, MAX_PAYLOAD_BYTES).unwrap(), None);
            assert_eq!(rest, b"\x10a");
        }
    }
}
