//! A socket with a deadline, which a peer cannot put off by trickling bytes.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

/// It may have been this process that was stopped, so what is ready is taken even when late.
const LAST_CHANCE: Duration = Duration::from_millis(10);

pub struct Timed<'a> {
    socket: &'a TcpStream,
    due: Instant,
    late_tries: u32,
}

impl<'a> Timed<'a> {
    pub fn new(socket: &'a TcpStream, allowed: Duration) -> Self {
        Self { socket, due: Instant::now() + allowed, late_tries: 100 }
    }

    fn time_left(&mut self) -> io::Result<Option<Duration>> {
        let left = self.due.saturating_duration_since(Instant::now());
        if left.is_zero() {
            self.late_tries = self.late_tries.checked_sub(1).ok_or(io::ErrorKind::WouldBlock)?;
        }
        Ok(Some(left.max(LAST_CHANCE)))
    }
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.socket.set_read_timeout(self.time_left()?)?;
        self.socket.read(buffer)
    }
}

impl Write for Timed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.set_write_timeout(self.time_left()?)?;
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
