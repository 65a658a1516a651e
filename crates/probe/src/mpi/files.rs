//! MPI-IO.

use super::call::Call;
use super::recording::{Envelope, Transfer};
use super::requests::{Request, Work};
use core::mem::MaybeUninit;
use nonius_mpi::Mode;
use nonius_wire::mpi::NOBODY;

impl Call {
    /// `count` is that argument's place.
    pub fn write_file(&mut self, count: usize) {
        if self.run() {
            self.count_transfer(Transfer::of_data(self.bytes(count)));
            // The start of a split collective ends with its datatype, and gives no request.
            if self.function.mode == Mode::Immediate && self.last() == count + 2 {
                self.hold_place();
            }
        }
    }

    /// Likewise, but the end of a split collective has no count.
    pub fn read_file(&mut self, count: Option<usize>) {
        let asked = |call: &Self| count.map_or(u64::MAX, |count| call.bytes(count));
        if self.function.mode != Mode::Blocking {
            if self.run() {
                self.track(Request {
                    bytes: asked(self),
                    ..self.request(Work::Read, NOBODY, Envelope::NONE)
                });
            }
            return;
        }
        let mut room = MaybeUninit::uninit();
        let status = self.status(&mut room);
        if self.run() {
            // SAFETY: the library has filled in the size, though not always the rest.
            let (bytes, _) = unsafe { self.library.size_in(status) };
            self.count_transfer(Transfer::of_data(bytes.min(asked(self))));
        }
    }
}
