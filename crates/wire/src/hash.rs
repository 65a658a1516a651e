//! Hashes on which the probe and the collector agree.

/// Mixes two words. Every bit of the result depends on every bit of both.
pub fn combine(first: u64, second: u64) -> u64 {
    let mix = |word: u64| {
        let product = u128::from(word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    mix(mix(first) ^ second)
}

/// Continues the hash `start` with `bytes`.
pub fn of_bytes(start: u64, bytes: &[u8]) -> u64 {
    bytes.chunks(8).map(word).fold(combine(start, bytes.len() as u64), combine)
}

/// Up to eight bytes, the first lowest.
pub(crate) fn word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(&whole) => u64::from_le_bytes(whole),
        None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}
