//! Runs the target that `NONIUS_FUZZ_TARGET` names under libFuzzer. `scripts/fuzz` builds it.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use nonius_fuzz::{Target, mutate};
use std::sync::LazyLock;

static TARGET: LazyLock<&Target> =
    LazyLock::new(|| Target::named(&std::env::var("NONIUS_FUZZ_TARGET").unwrap_or_default()));

fuzz_target!(|input: &[u8]| {
    (TARGET.run)(input);
});

// Most of libFuzzer's own changes break JSON, so it takes turns with one that knows words.
fuzz_mutator!(|room: &mut [u8], length: usize, most: usize, seed: u32| {
    if seed.is_multiple_of(3) {
        return fuzzer_mutate(room, length, most);
    }
    let changed = mutate(&room[..length], seed.into());
    let length = changed.len().min(most);
    room[..length].copy_from_slice(&changed[..length]);
    length
});
