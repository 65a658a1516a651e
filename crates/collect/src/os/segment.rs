//! Making a System V segment that no kill leaves behind for good.
//!
//! A segment can only be marked for removal once it is attached. Until then it bears a key, by which
//! the user's next run finds it if its maker was killed in between.

use super::{checked, from_kernel};
use nonius_kernel::shm;
use rustix::process::{Pid, geteuid, test_kill_process};
use std::io;
use std::ptr::{NonNull, null_mut};

const KEY: u32 = u32::from_be_bytes(*b"Noni");
/// The bit for execution, which nothing needs, tells ours from a stranger's with the same key.
const MODE: i32 = 0o700;

/// Returns its id and address. It goes away with its last user.
pub fn create(bytes: usize) -> io::Result<(i32, NonNull<u8>)> {
    let key = (KEY ^ geteuid().as_raw()) as libc::key_t;
    let flags = libc::IPC_CREAT | libc::IPC_EXCL | libc::SHM_NORESERVE | MODE;
    // SAFETY: the call takes no pointer.
    let get = |key| checked(unsafe { libc::shmget(key, bytes, flags) });
    let id = match get(key) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
            remove_if_orphaned(key);
            // Another run may be making one just now.
            get(key).or_else(|_| get(libc::IPC_PRIVATE))
        }
        outcome => outcome,
    }?;
    let attached = shm::attach(id);
    // Linux still lets others attach it, and the key is free again.
    remove(id);
    Ok((id, attached.map_err(from_kernel)?))
}

fn remove(id: i32) {
    // SAFETY: the command takes no buffer.
    unsafe { libc::shmctl(id, libc::IPC_RMID, null_mut()) };
}

fn remove_if_orphaned(key: libc::key_t) {
    // SAFETY: the structure is plain integers, and the kernel writes only within it.
    let (id, status) = unsafe {
        let (id, mut status) = (libc::shmget(key, 0, 0), std::mem::zeroed::<libc::shmid_ds>());
        libc::shmctl(id, libc::IPC_STAT, &mut status);
        (id, status)
    };
    let is_ours = status.shm_perm.cuid == geteuid().as_raw()
        && i64::from(status.shm_perm.mode) == i64::from(MODE);
    // A maker in another PID namespace shows as 0, and may be alive.
    let is_orphaned = Pid::from_raw(status.shm_cpid)
        .is_some_and(|maker| test_kill_process(maker) == Err(rustix::io::Errno::SRCH));
    if is_ours && is_orphaned && status.shm_nattch == 0 {
        remove(id);
    }
}
