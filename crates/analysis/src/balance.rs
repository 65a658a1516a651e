//! The bytes that the kernel counted and that no file has.

use nonius_profile::Balance;

/// The kernel's bytes less the attributed ones. It is negative if the kernel counted fewer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Unattributed {
    pub read_bytes: i64,
    pub write_bytes: i64,
}

impl Unattributed {
    /// Of one process.
    pub fn of(balance: &Balance) -> Self {
        let less = |kernel: u64, attributed: u64| {
            let beyond_range = if kernel > attributed { i64::MAX } else { i64::MIN };
            kernel.checked_signed_diff(attributed).unwrap_or(beyond_range)
        };
        Self {
            read_bytes: less(balance.kernel_read_bytes, balance.attributed_read_bytes),
            write_bytes: less(balance.kernel_write_bytes, balance.attributed_write_bytes),
        }
    }

    /// How far the books are out, in either direction.
    pub fn bytes(&self) -> u64 {
        self.read_bytes.unsigned_abs().saturating_add(self.write_bytes.unsigned_abs())
    }
}
