//! Finding numbers in a file, with no allocation.

use super::{Position, own_reads};
use crate::CountError;
use nonius_kernel::{Descriptor, Errno, TextBuffer};

/// Several times the longest line that is wanted, and small enough for a signal's stack.
const CHUNK_BYTES: usize = 1024;

/// Shows each line to `visit` until that returns true, perhaps starting again from the first.
pub(super) fn lines(
    file: &Descriptor,
    mut visit: impl FnMut(&[u8]) -> bool,
) -> Result<(), CountError> {
    let mut chunk = [0; CHUNK_BYTES];
    let length = read(file, 0, &mut chunk)?;
    if whole_lines(&chunk[..length]).any(&mut visit) {
        return Ok(());
    }
    // The kernel writes the text anew whenever a reader goes back, so a second read of a shared
    // descriptor could land in the middle of a number.
    let file = reopen(file)?;
    let (mut offset, mut kept, mut is_overlong) = (0, 0, false);
    loop {
        let length = read(&file, offset, &mut chunk[kept..])?;
        let text = &chunk[..kept + length];
        if length == 0 || whole_lines(text).skip(is_overlong.into()).any(&mut visit) {
            return Ok(());
        }
        offset += length as u64;
        let used = text.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        kept = text.len() - used;
        chunk.copy_within(used..used + kept, 0);
        is_overlong = kept == CHUNK_BYTES || is_overlong && used == 0;
        kept %= CHUNK_BYTES;
    }
}

fn whole_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"))
}

fn read(file: &Descriptor, offset: u64, buffer: &mut [u8]) -> Result<usize, CountError> {
    let most = buffer.len();
    own_reads::account(most, || file.fill(offset, buffer), |it| it.unwrap_or(0)).map_err(failure)
}

/// By its path it might be another file, as in a thread of another network namespace.
fn reopen(file: &Descriptor) -> Result<Descriptor, CountError> {
    let mut buffer = [0; 40];
    let path = TextBuffer::new(&mut buffer).text(b"/proc/thread-self/fd/");
    let path = path.number(file.number() as u64).finish().unwrap_or_default();
    Descriptor::open(path).map_err(failure)
}

pub(super) fn failure(Errno(errno): Errno) -> CountError {
    match errno {
        libc::ENOENT | libc::ENODEV | libc::ESRCH => CountError::Vanished,
        errno => CountError::System(errno),
    }
}

impl Position {
    /// The number, if it is on this line.
    pub(super) fn find_in(&self, line: &[u8]) -> Option<i64> {
        let words = line.split(|&byte| byte == b':' || byte.is_ascii_whitespace());
        let mut words = words.filter(|word| !word.is_empty());
        let word = match self {
            Self::Nowhere => return Some(0),
            Self::Alone => words.next()?,
            Self::Row { label, column } if words.next()? == label.as_bytes() => {
                words.nth(*column)?
            }
            Self::Row { .. } => return None,
        };
        str::from_utf8(word).ok()?.parse().ok()
    }
}
