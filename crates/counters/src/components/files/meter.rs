//! Numbers in open files, as a set's meter.

use super::own_reads::{Cost, Watch};
use super::{Nature, Quantity, scan};
use crate::CountError;
use crate::components::{Meter, Phase};
use nonius_kernel::Descriptor;
use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;

/// How many numbers one pass over a file takes, since they lie on the stack.
const MOST_PER_PASS: usize = 32;
const UNREAD: i64 = i64::MIN;

/// The request at fault, and what went wrong.
type Failure = (usize, CountError);

pub(super) struct FileMeter {
    /// Each with the requests that it serves.
    files: Vec<(Descriptor, Vec<usize>)>,
    /// One for each request.
    cells: Vec<Cell>,
    watch: Option<Watch>,
}

struct Cell {
    quantity: Quantity,
    /// With every wrap added and the library's own reads taken off.
    latest: AtomicI64,
}

impl FileMeter {
    pub fn open(quantities: Vec<Quantity>) -> Result<Self, Failure> {
        let mut files = Vec::<(Descriptor, Vec<usize>)>::new();
        for (index, Quantity { path, .. }) in quantities.iter().enumerate() {
            match files.iter_mut().find(|(_, served)| quantities[served[0]].path == *path) {
                Some((_, served)) => served.push(index),
                None => {
                    let path = CString::new(path.as_os_str().as_bytes()).unwrap_or_default();
                    let file = Descriptor::open(&path).map_err(|it| (index, scan::failure(it)))?;
                    files.push((file, vec![index]));
                }
            }
        }
        let is_own = |it: &Quantity| matches!(it.nature, Nature::OwnCalls | Nature::OwnBytes);
        let watch = quantities.iter().any(is_own).then(Watch::new);
        let cells = quantities.into_iter().map(|quantity| Cell { quantity, latest: UNREAD.into() });
        Ok(Self { files, cells: cells.collect(), watch })
    }

    pub fn read(&self) -> Result<(), Failure> {
        self.files.iter().try_for_each(|(file, served)| {
            served.chunks(MOST_PER_PASS).try_for_each(|requests| self.pass(file, requests))
        })
    }

    fn pass(&self, file: &Descriptor, requests: &[usize]) -> Result<(), Failure> {
        let cells = || requests.iter().map(|&request| &self.cells[request]);
        // Taken before the file is read, so that an overtaken reading is not mistaken for a wrap.
        let mut earlier = [UNREAD; MOST_PER_PASS];
        earlier.iter_mut().zip(cells()).for_each(|(place, cell)| *place = cell.latest.load(SeqCst));

        let mut numbers = [None; MOST_PER_PASS];
        let numbers = &mut numbers[..requests.len()];
        let mut search = || {
            numbers.fill(None);
            scan::lines(file, |line| {
                for (number, cell) in numbers.iter_mut().zip(cells()) {
                    *number = number.or_else(|| cell.quantity.position.find_in(line));
                }
                numbers.iter().all(Option::is_some)
            })
        };
        let (outcome, cost) = match &self.watch {
            Some(watch) => watch.around(search),
            None => (search(), Cost::default()),
        };
        outcome.map_err(|error| (requests[0], error))?;
        for ((&request, number), earlier) in requests.iter().zip(numbers).zip(earlier) {
            let taken = number.and_then(|number| self.cells[request].take(number, earlier, cost));
            taken.ok_or((request, CountError::Vanished))?;
        }
        Ok(())
    }
}

impl Cell {
    /// `None` if `number` cannot follow `earlier`.
    fn take(&self, number: i64, earlier: i64, own: Cost) -> Option<()> {
        let count = match self.quantity.nature {
            Nature::Level => {
                self.latest.store(number, SeqCst);
                return Some(());
            }
            Nature::OwnCalls => number.wrapping_sub(own.calls),
            Nature::OwnBytes => number.wrapping_sub(own.bytes),
            Nature::Wrapping(range) if earlier != UNREAD => {
                earlier.checked_add(number.checked_sub(earlier)?.rem_euclid(range))?
            }
            Nature::Count | Nature::Wrapping(_) => (number >= earlier).then_some(number)?,
        };
        self.latest.fetch_max(count, SeqCst);
        Some(())
    }
}

impl Meter for FileMeter {
    fn enable(&self, phase: Phase) -> Result<(), CountError> {
        if phase == Phase::Outer {
            // An interface that was replaced while the set was stopped counts from 0 again.
            self.cells.iter().for_each(|cell| cell.latest.store(UNREAD, SeqCst));
        }
        Ok(())
    }

    fn refresh(&self) -> Result<(), CountError> {
        self.read().map_err(|(_, error)| error)
    }

    fn value(&self, request: usize) -> i64 {
        let Cell { quantity, latest } = &self.cells[request];
        latest.load(SeqCst).wrapping_mul(quantity.factor)
    }
}
