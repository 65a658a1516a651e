//! Attaching the arena's System V segments.
//!
//! System V memory needs no descriptor, path or `/dev/shm`, cannot raise SIGBUS, and once marked
//! for removal goes away with its last user, however that ends.

use crate::{Errno, syscall};
use core::ptr::NonNull;
use nonius_wire::{BLOCK_BYTES, segment_blocks};

/// The size of the arena's segment number `index`.
pub const fn segment_bytes(index: usize) -> usize {
    segment_blocks(index) as usize * BLOCK_BYTES
}

/// Whether `id` names, for this user and namespace, memory that could be ours of this size.
pub fn is_reachable(id: i32, bytes: usize) -> bool {
    /// The mode bit of a segment that is marked for removal.
    const REMOVED: u32 = 0o1000;
    // SAFETY: the structure is plain integers, and the kernel writes only within it.
    unsafe {
        let mut status: libc::shmid_ds = core::mem::zeroed();
        syscall!(SYS_shmctl, id, libc::IPC_STAT, &raw mut status).is_ok()
            && status.shm_segsz == bytes
            && status.shm_perm.mode as u32 & REMOVED != 0
    }
}

/// Maps the whole of segment `id`.
pub fn attach(id: i32) -> Result<NonNull<u8>, Errno> {
    // SAFETY: the kernel picks an unused address.
    let address = unsafe { syscall!(SYS_shmat, id, 0, 0) }?;
    NonNull::new(address as *mut u8).ok_or(Errno(libc::EINVAL))
}

/// Unmaps a segment.
///
/// # Safety
/// `address` must come from [`attach`], and nothing may refer to the memory any more.
pub unsafe fn detach(address: NonNull<u8>) {
    // SAFETY: the caller's promise.
    let _ = unsafe { syscall!(SYS_shmdt, address.as_ptr()) };
}
