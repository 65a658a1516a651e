//! Starts the sampling of call stacks before the program, whose first mappings it must see.

use nonius_sampling::{Request, Sampler};
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

/// In the collector: starts sampling, and tells the front how that went.
pub fn start(request: Request, mut front: &UnixStream) -> Sampler {
    let sampler = Sampler::start(request);
    let reason = sampler.sampling().unavailable.as_deref().unwrap_or_default();
    let _ = front.write_all(&[reason.as_bytes(), &[0]].concat());
    sampler
}

/// In the front: waits for that, and returns the reason if there will be no samples.
pub fn await_start(collector: &UnixStream) -> Option<String> {
    #[expect(clippy::unbuffered_bytes, reason = "what follows is not ours to read")]
    let bytes = collector.bytes().map_while(Result::ok).take_while(|&byte| byte != 0);
    String::from_utf8(bytes.collect()).ok().filter(|reason| !reason.is_empty())
}
