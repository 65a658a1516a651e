//! A process's memory and use of disks as it exits.

use serde::{Deserialize, Serialize};

/// The kernel's figures. Those on memory include the probe's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Footprint {
    /// The most address space that its last program had.
    pub peak_virtual_bytes: Option<u64>,
    /// The program's code.
    pub text_bytes: Option<u64>,
    /// The code of its libraries.
    pub library_bytes: Option<u64>,
    /// Its private writable mappings, but for the main stack.
    pub heap_bytes: Option<u64>,
    /// The main thread's stack.
    pub stack_bytes: Option<u64>,
    /// Resident pages of files and of shared memory.
    pub shared_bytes: Option<u64>,
    /// Memory that is locked.
    pub locked_bytes: Option<u64>,
    /// What block devices have read for it.
    pub disk_read_bytes: Option<u64>,
    /// What it has given them to write.
    pub disk_write_bytes: Option<u64>,
}
