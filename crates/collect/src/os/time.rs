//! What the kernel knows of its clock's accuracy.

/// The most by which the time of day may be off, unless nothing synchronises it.
pub fn clock_error_ns() -> Option<u64> {
    // SAFETY: the structure is plain integers, and with no mode set the call only fills it in.
    let (state, clock) = unsafe {
        let mut clock: libc::timex = std::mem::zeroed();
        (libc::adjtimex(&mut clock), clock)
    };
    let is_synchronised = (0..libc::TIME_ERROR).contains(&state);
    u64::try_from(clock.maxerror).ok().filter(|_| is_synchronised).map(|micros| micros * 1000)
}
