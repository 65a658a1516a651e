//! Setting the tallies against the kernel's totals.
//!
//! The kernel counts for each thread, through every `exec`. The probe reads its totals when an
//! image starts and when the thread leaves it, so the loading of a program falls between.

use nonius_profile::{Balance, Io};
use nonius_wire::record::KernelTotals;

/// Bytes read, then bytes written.
type Bytes = [u64; 2];

/// What a thread's tallies hold for one image.
#[derive(Default)]
pub struct ThreadIo {
    pub io: Io,
    pub mapped_bytes: u64,
    /// The part that the kernel counts too.
    compared: Bytes,
    /// The part of that which came after the kernel's totals were last read.
    late: Bytes,
}

impl ThreadIo {
    pub fn compare(&mut self, io: &Io, is_late: bool) {
        let bytes = [io.read_bytes, io.write_bytes];
        self.compared = sum(self.compared, bytes);
        if is_late {
            self.late = sum(self.late, bytes);
        }
    }
}

/// The kernel's totals for one thread, less the probe's own reads.
#[derive(Default)]
pub struct Readings {
    pub own_read_bytes: u64,
    /// For each image, the totals at its start and at its end.
    images: Vec<(Bytes, Option<Bytes>)>,
    /// Another thread read the last totals, a little after this one's calls began to count as late.
    pub are_by_sibling: bool,
}

impl Readings {
    /// Enters totals from the thread's image number `image`, counted from 0.
    pub fn enter(&mut self, image: usize, KernelTotals { io, is_start, .. }: KernelTotals) {
        let bytes = [io.read_bytes.saturating_sub(self.own_read_bytes), io.write_bytes];
        self.images.resize(image + 1, Default::default());
        let (start, end) = &mut self.images[image];
        if is_start { *start = bytes } else { *end = Some(bytes) }
    }
}

/// The balance of a process, given each thread's readings and its tallies in each image. `None` if
/// there is no reading for some tally, or none at all.
pub fn balance<'a>(
    threads: impl Iterator<Item = (&'a Readings, Vec<Option<&'a ThreadIo>>)>,
) -> Option<Balance> {
    let (mut kernel, mut attributed) = (None, Bytes::default());
    for (readings, tallies) in threads {
        for image in 0..tallies.len().max(readings.images.len()) {
            let tallied = tallies.get(image).copied().flatten();
            let (compared, late) = tallied.map(|it| (it.compared, it.late)).unwrap_or_default();
            match readings.images.get(image) {
                Some(&(start, Some(end))) => {
                    let grown = [0, 1].map(|side| end[side].saturating_sub(start[side]));
                    let mut total = sum(grown, late);
                    if readings.are_by_sibling {
                        // Some late bytes may be in the totals already, so only what is sure is left over.
                        total = [0, 1].map(|side| total[side].min(compared[side]).max(grown[side]));
                    }
                    kernel = Some(sum(kernel.unwrap_or_default(), total));
                    attributed = sum(attributed, compared);
                }
                _ if compared == Bytes::default() => {}
                _ => return None,
            }
        }
    }
    let ([kernel_read_bytes, kernel_write_bytes], [attributed_read_bytes, attributed_write_bytes]) =
        (kernel?, attributed);
    Some(Balance {
        kernel_read_bytes,
        kernel_write_bytes,
        attributed_read_bytes,
        attributed_write_bytes,
    })
}

fn sum(first: Bytes, second: Bytes) -> Bytes {
    [0, 1].map(|side| first[side].saturating_add(second[side]))
}
