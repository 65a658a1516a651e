//! Whether the program about to be executed can take the probe.
//!
//! A program that cannot must get its environment untouched: nothing in it would hide our
//! variables, and a foreign loader would complain about the library or die of it.

use crate::elf::{Elf, Loader};
use crate::file::{may_access, path_status};
use crate::syscall::{getegid, geteuid, getgid, getuid};
use crate::{Descriptor, Errno, TextBuffer};
use core::ffi::{CStr, c_int};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use nonius_wire::Verdict;

/// The scratch space that [`inspect`] needs.
pub const SCRATCH_BYTES: usize = START_BYTES + 1024;
/// The loader's variable that makes it list libraries, with its `=`.
pub const TRACE_VARIABLE: &[u8] = b"LD_TRACE_LOADED_OBJECTS=";
const START_BYTES: usize = 1024;
/// As deep as the kernel follows scripts whose interpreters are scripts.
const MAX_INTERPRETERS: usize = 5;
/// How the names of the sanitizers' libraries start.
const SANITIZERS: [&[u8]; 5] =
    [b"libasan.so", b"libhwasan.so", b"liblsan.so", b"libtsan.so", b"libclang_rt."];
/// The loader's options that take no value.
const LOADER_SWITCHES: [&[u8]; 3] = [b"--inhibit-cache\0", b"--list\0", b"--verify\0"];

/// What was learned about a program file.
#[derive(Clone, Copy, PartialEq)]
pub struct Program {
    /// Whether the probe can be preloaded.
    pub verdict: Verdict,
    /// A C string: the sanitizer that is its first library, or nothing.
    sanitizer: [u8; 48],
    is_loader: bool,
}

impl Program {
    /// A program known by its verdict alone.
    pub fn new(verdict: Verdict) -> Self {
        Self { verdict, sanitizer: [0; 48], is_loader: false }
    }

    /// Whether the loader will only print the program's libraries, as for `ldd`. The probe would
    /// be among them. `traces` says that the environment has [`TRACE_VARIABLE`]. Each argument
    /// ends with its zero.
    pub fn only_lists_libraries<'a>(
        &self,
        traces: bool,
        arguments: impl Iterator<Item = &'a [u8]>,
    ) -> bool {
        let mut options = arguments.skip(1).take_while(|argument| argument.starts_with(b"--"));
        traces || self.is_loader && options.any(|option| option == b"--list\0")
    }

    /// If this is the loader, takes on what matters of the program that `arguments` tell it to
    /// run from `directory`. Each argument ends with its zero.
    pub fn look_past_loader<'a>(
        &mut self,
        directory: c_int,
        arguments: impl Iterator<Item = &'a [u8]>,
        scratch: &mut [u8],
    ) {
        if self.is_loader
            && self.verdict == Verdict::Probed
            && let Some(path) = loader_operand(arguments)
            && let Some(loaded) = inspect(directory, path, scratch, &[])
        {
            self.sanitizer = loaded.sanitizer;
            // The loader hands such a program to the kernel, with the environment as it is.
            if loaded.verdict == Verdict::Static {
                self.verdict = Verdict::Static;
            }
        }
    }

    /// The library that must be loaded before the probe. Usually empty.
    pub fn sanitizer(&self) -> &[u8] {
        self.sanitizer.split(|&byte| byte == 0).next().unwrap_or_default()
    }
}

fn loader_operand<'a>(mut arguments: impl Iterator<Item = &'a [u8]>) -> Option<&'a CStr> {
    let mut argument = arguments.nth(1)?;
    while argument.starts_with(b"--") {
        argument = arguments.nth(usize::from(!LOADER_SWITCHES.contains(&argument)))?;
    }
    CStr::from_bytes_with_nul(argument).ok()
}

/// Looks at the file `path` under `directory`, following scripts to their interpreter. `None` if
/// there is no such regular file, so that executing it will fail. `ordinary` remembers programs that
/// simply take the probe, and may be empty.
pub fn inspect(
    directory: c_int,
    path: &CStr,
    scratch: &mut [u8],
    ordinary: &[AtomicU64],
) -> Option<Program> {
    let (start, spare) = scratch.split_at_mut_checked(START_BYTES)?;
    let mut interpreter = [0; 256];
    let (mut directory, mut path) = (directory, path);
    for _ in 0..=MAX_INTERPRETERS {
        // Opening a pipe or a device could disturb it, so look first.
        let status = path_status(directory, path).ok().filter(is_regular)?;
        let print = fingerprint(&status);
        let memory = (print as usize).checked_rem(ordinary.len()).and_then(|at| ordinary.get(at));
        if memory.is_some_and(|known| known.load(Relaxed) == print) && !changes_ids(&status) {
            return Some(Program::new(Verdict::Probed));
        }
        let file = match Descriptor::open_at(directory, path) {
            Ok(file) => file,
            Err(_) if changes_ids(&status) => return Some(Program::new(Verdict::Privileged)),
            Err(Errno(libc::EACCES)) => return Some(Program::new(Verdict::Unreadable)),
            Err(_) => return Some(Program::new(Verdict::Unreachable)),
        };
        let start = file.read_at(0, start)?;
        if start.starts_with(b"\x7fELF") {
            let program = inspect_elf(&file, &status, start, spare);
            if program == Program::new(Verdict::Probed) {
                memory.inspect(|known| known.store(print, Relaxed));
            }
            return Some(program);
        }
        let named = start.strip_prefix(b"#!").and_then(|line| crate::text::words(line).next());
        // With no interpreter named, the C library or the calling shell hands the file to `sh`.
        path = TextBuffer::new(&mut interpreter).text(named.unwrap_or(b"/bin/sh")).finish()?;
        directory = libc::AT_FDCWD;
    }
    None
}

fn inspect_elf(file: &Descriptor, status: &libc::stat, start: &[u8], spare: &mut [u8]) -> Program {
    let Some(elf) = Elf::new(file, start) else { return Program::new(Verdict::Foreign) };
    let gains_capabilities = || file.has_attribute(c"security.capability") && getuid() != 0;
    let loader = elf.loader(spare);
    let mut program = Program::new(match loader {
        // This comes first because it also costs the program its counters.
        _ if changes_ids(status) || gains_capabilities() => Verdict::Privileged,
        Loader::None => Verdict::Static,
        Loader::Other => Verdict::Foreign,
        Loader::Glibc | Loader::Itself => Verdict::Probed,
    });
    program.is_loader = matches!(loader, Loader::Itself);
    // Behind the probe, AddressSanitizer aborts, and the others miss calls and blame the probe.
    if let Some(library) = elf.first_library(spare)
        && SANITIZERS.iter().any(|name| library.starts_with(name))
    {
        TextBuffer::new(&mut program.sanitizer).text(library);
    }
    program
}

/// Changes with the file's content, mode and capabilities, and with who asks. Never 0.
fn fingerprint(status: &libc::stat) -> u64 {
    let times = [status.st_ctime, status.st_ctime_nsec, status.st_size].map(|it| it as u64);
    let facts = [status.st_dev, status.st_ino, getuid().into()].into_iter().chain(times);
    facts.fold(0, |hash: u64, fact| {
        (hash ^ fact).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    }) | 1 << 63
}

fn is_regular(status: &libc::stat) -> bool {
    status.st_mode & libc::S_IFMT == libc::S_IFREG
}

/// Whether the program will run with effective ids other than the real ones.
fn changes_ids(status: &libc::stat) -> bool {
    let has = |bits| status.st_mode & bits == bits;
    let user = if has(libc::S_ISUID) { status.st_uid } else { geteuid() };
    let group = if has(libc::S_ISGID | libc::S_IXGRP) { status.st_gid } else { getegid() };
    user != getuid() || group != getgid()
}

/// The file that `execvp` would run for `name`, given the value of `PATH`.
pub fn search<'a>(
    name: &'a CStr,
    directories: Option<&[u8]>,
    buffer: &'a mut [u8],
) -> Option<&'a CStr> {
    if name.to_bytes().contains(&b'/') {
        return Some(name);
    }
    fn join<'a>(directory: &[u8], name: &CStr, buffer: &'a mut [u8]) -> Option<&'a CStr> {
        let directory = if directory.is_empty() { b"." } else { directory };
        TextBuffer::new(buffer).text(directory).text(b"/").text(name.to_bytes()).finish()
    }
    let runnable = |path: &CStr| {
        may_access(path, libc::X_OK)
            && path_status(libc::AT_FDCWD, path).is_ok_and(|status| is_regular(&status))
    };
    let mut directories = directories.unwrap_or(b"/bin:/usr/bin").split(|&byte| byte == b':');
    let found =
        directories.find(|directory| join(directory, name, buffer).is_some_and(runnable))?;
    join(found, name, buffer)
}
