//! Wall-clock and CPU time.

pub fn real_cycles() -> i64 {
    nonius_kernel::clock::timestamp_counter() as i64
}
