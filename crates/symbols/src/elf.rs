//! Opens ELF files that may change at any time. They are read and never mapped, since a mapping of
//! a truncated file kills its reader.

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ReadCache};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Where distributions install separate debug files.
const DEBUG_ROOT: &str = "/usr/lib/debug";
/// Larger sections are taken as missing.
pub(crate) const MAX_SECTION_BYTES: u64 = 1 << 30;

/// A file that has been found to be ELF.
pub type Elf<'a> = ElfFile64<'a, Endianness, &'a ReadCache<&'a File>>;

/// Differs once a file is replaced or written to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stamp([u64; 5]);

impl Stamp {
    pub fn of(file: &File) -> Option<Self> {
        let it = file.metadata().ok()?;
        Some(Self([it.dev(), it.ino(), it.size(), it.mtime() as u64, it.mtime_nsec() as u64]))
    }
}

/// The path that these bytes spell.
pub fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// Opens a regular file. To open anything else may block, or act on a device.
pub fn open(path: &Path) -> Option<File> {
    fs::metadata(path).ok().filter(|it| it.is_file())?;
    let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
    let file = File::options().read(true).custom_flags(flags).open(path).ok()?;
    file.metadata().ok()?.is_file().then_some(file)
}

/// Gives what `read` takes from the file, if it has this build id and does not change meanwhile.
/// An empty build id matches any file.
pub fn read<T>(file: &File, build_id: &[u8], read: impl FnOnce(&Elf) -> Option<T>) -> Option<T> {
    let stamp = Stamp::of(file)?;
    let cache = ReadCache::new(file);
    let elf = Elf::parse(&cache).ok()?;
    if !build_id.is_empty() && elf.build_id().ok()?? != build_id {
        return None;
    }
    read(&elf).filter(|_| Stamp::of(file) == Some(stamp))
}

/// A section's bytes, decompressed.
pub fn section(file: &File, elf: &Elf, name: &str) -> Option<Arc<[u8]>> {
    let range = elf.section_by_name(name)?.compressed_file_range().ok()?;
    if range.uncompressed_size.max(range.compressed_size) > MAX_SECTION_BYTES {
        return None;
    }
    // A cache of its own, so that only one section at a time is in memory twice.
    let cache = ReadCache::new(file);
    Some(range.data(&cache).ok()?.decompress().ok()?.into())
}

/// The separate debug file of the module at `path`, and where it is.
pub fn debug_file(elf: &Elf, path: &Path) -> Option<(File, PathBuf)> {
    let build_id = elf.build_id().ok()?.unwrap_or_default();
    if let Some(found) = with_build_id(installed_path(build_id), build_id) {
        return Some(found);
    }
    let (name, checksum) = elf.gnu_debuglink().ok()??;
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let directories = [real.parent()?, path.parent()?].into_iter().flat_map(|directory| {
        let installed =
            Path::new(DEBUG_ROOT).join(directory.strip_prefix("/").unwrap_or(directory));
        [directory.to_owned(), directory.join(".debug"), installed]
    });
    // The link may have the module's own name.
    let candidates = directories.map(|it| it.join(self::path(name)));
    let mut candidates = candidates.filter(|it| *it != real && it != path);
    if build_id.is_empty() {
        candidates.find_map(|it| Some((open(&it).filter(|it| crc(it) == Some(checksum))?, it)))
    } else {
        with_build_id(candidates, build_id)
    }
}

/// The file into which `dwz` moved what the debug file at `path` shares with others.
pub(crate) fn supplement(elf: &Elf, path: &Path) -> Option<File> {
    let (name, build_id) = elf.gnu_debugaltlink().ok()??;
    let beside = fs::canonicalize(path).ok()?.parent()?.join(self::path(name));
    let candidates = [beside].into_iter().chain(installed_path(build_id));
    with_build_id(candidates, build_id).map(|(file, _)| file)
}

fn installed_path(build_id: &[u8]) -> Option<PathBuf> {
    let (first, rest) = build_id.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(format!("{DEBUG_ROOT}/.build-id/{first:02x}/{rest}.debug").into())
}

fn with_build_id(
    candidates: impl IntoIterator<Item = PathBuf>,
    build_id: &[u8],
) -> Option<(File, PathBuf)> {
    candidates.into_iter().find_map(|path| {
        let file = open(&path)?;
        read(&file, build_id, |_| Some(()))?;
        Some((file, path))
    })
}

fn crc(mut file: &File) -> Option<u32> {
    file.rewind().ok()?;
    let mut rest = file.take(file.metadata().ok()?.len().min(4 * MAX_SECTION_BYTES));
    let (mut hasher, mut buffer) = (crc32fast::Hasher::new(), vec![0; 1 << 16]);
    loop {
        match rest.read(&mut buffer).ok()? {
            0 => return Some(hasher.finalize()),
            count => hasher.update(&buffer[..count]),
        }
    }
}
