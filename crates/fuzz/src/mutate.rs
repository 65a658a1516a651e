//! Small random changes, most of which leave a text well formed and its figures absurd.

use fastrand::Rng;
use std::ops::Range;

const SIGNS: &[&str] = &[
    "(", ")", "{", "}", "[", "]", ",", ";", ":", "::", ":::", "/", "|", "=", "-", "*", "#", "\"",
    "'", " ", "\r", "\n", "\0", "\u{feff}", "\u{a0}", "İ", "日", "\\u001b", "1e308", "null",
];

/// The same `seed` makes the same changes.
pub fn mutate(input: &[u8], seed: u64) -> Vec<u8> {
    let (mut bytes, rng) = (input.to_vec(), &mut Rng::with_seed(seed));
    let is_rough = rng.u8(..4) == 0;
    for _ in 0..1 << rng.u8(..4) {
        let change = if is_rough { rough_change(&bytes, rng) } else { neat_change(&bytes, rng) };
        if let Some((range, new)) = change {
            bytes.splice(range, new);
        }
    }
    bytes
}

type Change = Option<(Range<usize>, Vec<u8>)>;

fn neat_change(bytes: &[u8], rng: &mut Rng) -> Change {
    let is_digit = |byte: u8| byte.is_ascii_digit();
    let is_in_line = |byte: u8| byte != b'\n';
    match rng.u8(..12) {
        0 => Some((any_run(bytes, rng, is_in_line)?, Vec::new())),
        1 => {
            let line = &bytes[any_run(bytes, rng, is_in_line)?];
            let at = any_run(bytes, rng, is_in_line)?.start;
            Some((at..at, [line, b"\n"].concat()))
        }
        2 => {
            let word = any_run(bytes, rng, |byte| byte.is_ascii_lowercase())?;
            let other: &[u8] = match &bytes[word.clone()] {
                b"true" => b"false",
                b"false" => b"true",
                _ => &bytes[any_run(bytes, rng, |byte| byte.is_ascii_lowercase())?],
            };
            Some((word, other.to_vec()))
        }
        3 | 4 => {
            let other = &bytes[any_run(bytes, rng, is_digit)?];
            Some((any_run(bytes, rng, is_digit)?, other.to_vec()))
        }
        _ => Some((any_run(bytes, rng, is_digit)?, edge(rng).to_string().into_bytes())),
    }
}

fn rough_change(bytes: &[u8], rng: &mut Rng) -> Change {
    let start = rng.usize(..=bytes.len());
    let end = bytes.len().min(start + rng.usize(..12));
    Some(match rng.u8(..6) {
        0 => (start..end, Vec::new()),
        1 => (start..end, (start..end).map(|_| rng.u8(..)).collect()),
        2 => (start..end, vec![0xff; end - start]),
        3 => (start..start, bytes[start..end].repeat(1 << rng.u8(..8))),
        4 => (start..bytes.len().min(start + 1), vec![rng.u8(..)]),
        _ => (start..start, rng.choice(SIGNS)?.as_bytes().to_vec()),
    })
}

/// A number that is small, or at the end of some type's range.
fn edge(rng: &mut Rng) -> u64 {
    let bits = [2, 2, 2, 8, 16, 24, 31, 32, 32, 63, 64, 64][rng.usize(..12)];
    (u64::MAX >> (64 - bits)) - rng.u64(..4) * u64::from(bits == 2 || rng.bool())
}

fn any_run(bytes: &[u8], rng: &mut Rng, belongs: impl Fn(u8) -> bool) -> Option<Range<usize>> {
    let begins = |&at: &usize| belongs(bytes[at]) && (at == 0 || !belongs(bytes[at - 1]));
    let start = rng.choice(Vec::from_iter((0..bytes.len()).filter(begins)))?;
    Some(start..start + bytes[start..].iter().take_while(|&&byte| belongs(byte)).count())
}
