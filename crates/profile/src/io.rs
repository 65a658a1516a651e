//! Totals of I/O: ours, the kernel's, and the two compared.

use serde::{Deserialize, Serialize};

macro_rules! totals {
    ($($(#[$doc:meta])* $field:ident,)*) => {
        /// Calls that reached the kernel, the bytes that they moved and the time spent in them.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default)]
        #[allow(missing_docs)]
        pub struct Io {
            $($(#[$doc])* pub $field: u64,)*
        }

        impl std::ops::AddAssign for Io {
            fn add_assign(&mut self, other: Self) {
                $(self.$field = self.$field.saturating_add(other.$field);)*
            }
        }
    };
}

totals! {
    read_calls,
    read_bytes,
    read_ns,
    write_calls,
    write_bytes,
    write_ns,
    /// Calls that neither move data nor wait, such as `open`, `stat` and `fsync`.
    metadata_calls,
    metadata_ns,
    /// Calls for which [`Operation::is_wait`](crate::Operation::is_wait) holds.
    wait_calls,
    wait_ns,
    /// How many of all those calls failed.
    failed_calls,
}

impl std::iter::Sum for Io {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}

/// The kernel's own totals for a process. They include the loader's reads and the children that
/// the process waited for, and leave out `send` and `recv`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct KernelIo {
    pub read_calls: u64,
    pub read_bytes: u64,
    pub write_calls: u64,
    pub write_bytes: u64,
}

/// A process's bytes as the kernel counted them, beside those that have a file and a site. Both
/// cover the same calls: all but `send`, `recv`, `splice` and their kin, which the kernel does not
/// count. Children, the probe's own reads and the loading of the program are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct Balance {
    pub kernel_read_bytes: u64,
    pub kernel_write_bytes: u64,
    pub attributed_read_bytes: u64,
    pub attributed_write_bytes: u64,
}

impl std::iter::Sum for Balance {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            kernel_read_bytes: a.kernel_read_bytes.saturating_add(b.kernel_read_bytes),
            kernel_write_bytes: a.kernel_write_bytes.saturating_add(b.kernel_write_bytes),
            attributed_read_bytes: a.attributed_read_bytes.saturating_add(b.attributed_read_bytes),
            attributed_write_bytes: a
                .attributed_write_bytes
                .saturating_add(b.attributed_write_bytes),
        })
    }
}
