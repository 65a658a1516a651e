//! Descriptors and the files behind them.

use crate::{Errno, syscall};
use core::ffi::{CStr, c_int};
use core::mem::zeroed;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

static READ_LISTENER: AtomicPtr<()> = AtomicPtr::new(core::ptr::null_mut());

/// From now on `listener` is told the size of each read that a [`Descriptor`] makes.
pub fn report_reads_to(listener: fn(usize)) {
    READ_LISTENER.store(listener as *mut (), Relaxed);
}

/// An open descriptor of our own, closed when dropped and at `exec`.
pub struct Descriptor(c_int);

impl Descriptor {
    /// Takes the result of a system call that makes a descriptor.
    pub fn own(made: Result<usize, Errno>) -> Result<Self, Errno> {
        made.map(|fd| Self(fd as c_int))
    }

    /// Opens `path`, relative to `directory`, for reading. Never waits for a pipe's other end.
    pub fn open_at(directory: c_int, path: &CStr) -> Result<Self, Errno> {
        let flags = libc::O_RDONLY | libc::O_CLOEXEC | libc::O_NONBLOCK | libc::O_NOCTTY;
        // SAFETY: the path is a C string.
        Self::own(unsafe { syscall!(SYS_openat, directory, path.as_ptr(), flags) })
    }

    /// Opens `path` for reading.
    pub fn open(path: &CStr) -> Result<Self, Errno> {
        Self::open_at(libc::AT_FDCWD, path)
    }

    /// The descriptor's number.
    pub fn number(&self) -> c_int {
        self.0
    }

    /// The same under a number that few programs reach, yet that keeps the kernel's table small.
    pub fn move_high(self) -> Option<Self> {
        let least = descriptor_limit().min(1024) / 4 * 3;
        // SAFETY: this command takes a number.
        Self::own(unsafe { syscall!(SYS_fcntl, self.0, libc::F_DUPFD_CLOEXEC, least) }).ok()
    }

    /// Reads once at `offset`, and returns the part of `buffer` that was filled.
    pub fn read_at<'a>(&self, offset: u64, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
        let length = self.fill(offset, buffer);
        buffer.get(..length.ok()?)
    }

    /// Reads once at `offset`, and returns how many bytes came.
    pub fn fill(&self, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        // SAFETY: the kernel writes within the buffer.
        let bytes =
            unsafe { syscall!(SYS_pread64, self.0, buffer.as_mut_ptr(), buffer.len(), offset) }?;
        // SAFETY: the pointer is null or came from such a function.
        let listener: Option<fn(usize)> =
            unsafe { core::mem::transmute(READ_LISTENER.load(Relaxed)) };
        listener.inspect(|listener| listener(bytes));
        Ok(bytes)
    }

    /// Calls `visit` with the name of each entry of this directory.
    pub fn for_each_entry(&self, mut visit: impl FnMut(&[u8])) {
        const LENGTH_AT: usize = 16;
        const NAME_AT: usize = 19;
        let mut buffer = [0u8; 512];
        while let Ok(filled @ 1..) =
            // SAFETY: the kernel writes within the buffer.
            unsafe { syscall!(SYS_getdents64, self.0, buffer.as_mut_ptr(), buffer.len()) }
        {
            let mut rest = buffer.get(..filled).unwrap_or_default();
            while let Some(&length) = rest.get(LENGTH_AT..).and_then(<[u8]>::first_chunk)
                && let Some((entry, next)) =
                    rest.split_at_checked(u16::from_ne_bytes(length).into())
                && let Some(name) = entry.get(NAME_AT..)
            {
                visit(name.split(|&byte| byte == 0).next().unwrap_or_default());
                rest = next;
            }
        }
    }

    pub(crate) fn has_attribute(&self, name: &CStr) -> bool {
        // SAFETY: with no buffer the kernel only reads the name.
        unsafe { syscall!(SYS_fgetxattr, self.0, name.as_ptr(), 0, 0) }.is_ok()
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours.
        let _ = unsafe { syscall!(SYS_close, self.0) };
    }
}

/// The part of `stat` that names a file.
pub struct FileStatus {
    /// The file type bits of `st_mode`.
    pub kind: u32,
    /// The inode number.
    pub inode: u64,
    /// No directory lists the file.
    pub unlinked: bool,
}

/// What lies behind `fd`.
pub fn file_status(fd: c_int) -> Result<FileStatus, Errno> {
    // Unlike `fstat`, this never asks a network file system's server or flushes its writes.
    let flags = libc::AT_EMPTY_PATH | libc::AT_STATX_DONT_SYNC;
    let wanted = libc::STATX_TYPE | libc::STATX_INO | libc::STATX_NLINK;
    // SAFETY: both structures are plain integers, and the kernel writes only within them.
    unsafe {
        let mut new: libc::statx = zeroed();
        if syscall!(SYS_statx, fd, c"".as_ptr(), flags, wanted, &raw mut new).is_ok() {
            let kind = u32::from(new.stx_mode) & libc::S_IFMT;
            return Ok(FileStatus { kind, inode: new.stx_ino, unlinked: new.stx_nlink == 0 });
        }
        let mut old: libc::stat = zeroed();
        syscall!(SYS_fstat, fd, &raw mut old)?;
        Ok(FileStatus {
            kind: old.st_mode & libc::S_IFMT,
            inode: old.st_ino,
            unlinked: old.st_nlink == 0,
        })
    }
}

/// How many descriptors the process may have.
pub fn descriptor_limit() -> u64 {
    let mut limits = [0u64; 2];
    // SAFETY: the kernel writes the two limits.
    let _ = unsafe { syscall!(SYS_prlimit64, 0, libc::RLIMIT_NOFILE, 0, limits.as_mut_ptr()) };
    limits[0]
}

/// Whether `fd` is open.
pub fn is_open(fd: c_int) -> bool {
    // SAFETY: this command takes no argument.
    unsafe { syscall!(SYS_fcntl, fd, libc::F_GETFD) != Err(Errno(libc::EBADF)) }
}

/// Whether `fd`, which is a pipe, has no path.
pub fn is_anonymous_pipe(fd: c_int) -> bool {
    const PIPEFS_MAGIC: i64 = 0x5049_5045;
    // SAFETY: the structure is plain integers, and the kernel writes only within it.
    unsafe {
        let mut system: libc::statfs = zeroed();
        syscall!(SYS_fstatfs, fd, &raw mut system).is_ok() && system.f_type == PIPEFS_MAGIC
    }
}

/// The absolute path of the working directory.
pub fn working_directory(buffer: &mut [u8]) -> Option<&[u8]> {
    // SAFETY: the kernel writes within the buffer.
    let with_zero = unsafe { syscall!(SYS_getcwd, buffer.as_mut_ptr(), buffer.len()) }.ok()?;
    buffer.get(..with_zero.checked_sub(1)?).filter(|path| path.starts_with(b"/"))
}

/// Whether `fd` is open for reading alone.
pub fn is_read_only(fd: c_int) -> bool {
    // SAFETY: this command takes no argument.
    let flags = unsafe { syscall!(SYS_fcntl, fd, libc::F_GETFL) };
    flags.is_ok_and(|flags| flags as c_int & libc::O_ACCMODE == libc::O_RDONLY)
}

/// The status of `path`, relative to `directory`.
pub(crate) fn path_status(directory: c_int, path: &CStr) -> Result<libc::stat, Errno> {
    // SAFETY: the structure is plain integers, and the kernel writes only within it.
    unsafe {
        let mut status: libc::stat = zeroed();
        syscall!(SYS_newfstatat, directory, path.as_ptr(), &raw mut status, 0).map(|_| status)
    }
}

/// Whether the real user, without capabilities, has the rights `mode` to `path`.
pub fn may_access(path: &CStr, mode: c_int) -> bool {
    // SAFETY: the path is a C string.
    unsafe { syscall!(SYS_faccessat, libc::AT_FDCWD, path.as_ptr(), mode) }.is_ok()
}

/// The target of the symbolic link `path`.
pub fn read_link<'a>(path: &CStr, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    // SAFETY: the path is a C string, and the kernel writes within the buffer.
    let length = unsafe {
        syscall!(SYS_readlinkat, libc::AT_FDCWD, path.as_ptr(), buffer.as_mut_ptr(), buffer.len())
    };
    buffer.get(..length.ok()?)
}
