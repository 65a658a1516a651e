//! The I/O that comes with starting MPI, and is none of the program's.

use crate::Load;
use crate::load::NOTABLE;
use nonius_profile::{File, FileKey, FileKind};

const SYSTEM_DIRECTORIES: [&str; 9] =
    ["/sys/", "/proc/", "/dev/", "/run/", "/etc/", "/usr/lib", "/lib/", "/lib32/", "/lib64/"];
/// Parts of the paths of settings, plug-ins and session directories, wherever those lie.
const MARKS: [&str; 9] = [
    "/etc/openmpi",
    "/etc/pmix",
    "/etc/prte",
    "/lib/openmpi/",
    "/share/openmpi/",
    "/share/pmix/",
    "/ompi.",
    "/prte.",
    "/prterun.",
];

/// Whether a file of an MPI job is a channel or one of the system's, and no rank's share of its bytes
/// is worth a look.
pub(crate) fn is_incidental((key, file): (&FileKey, &File), ranks: usize) -> bool {
    let path = key.path.as_bytes();
    let has = |mark: &&str| path.windows(mark.len()).any(|part| part == mark.as_bytes());
    let is_own = matches!(key.kind, FileKind::File | FileKind::Directory | FileKind::Unknown)
        && path != b"(bad descriptor)"
        && !SYSTEM_DIRECTORIES.iter().any(|directory| path.starts_with(directory.as_bytes()))
        && !MARKS.iter().any(has);
    !is_own && u128::from(Load::of_file(key.kind, file).bytes()) < NOTABLE * ranks as u128
}
