//! The files that samples fall in: found, checked, and kept within a budget of memory.

use crate::ring::own_vdso;
use crate::spaces::{MappedFile, VDSO};
use crate::unwind::Tables;
use nonius_symbols::elf;
use rustc_hash::{FxHashMap, FxHashSet};
use rustix::fs::{MemfdFlags, memfd_create};
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Past this, all tables are dropped, to be read again when they are needed.
const MOST_BYTES: usize = 256 << 20;
const MOST_VDSO_BYTES: usize = 256 << 10;

/// A module that is news to the book.
pub struct Found {
    pub id: u64,
    pub path: Vec<u8>,
    pub build_id: Vec<u8>,
    /// The very file that was mapped.
    pub file: Option<File>,
}

#[derive(Default)]
pub struct Images {
    /// `None` for a file that is gone, or is no 64-bit ELF.
    tables: FxHashMap<u64, Option<Tables>>,
    bytes: usize,
    announced: FxHashSet<u64>,
    /// Those that could be read, since the last time that this was emptied.
    pub found: Vec<Found>,
}

impl Images {
    /// The tables of a file that `pid` has mapped.
    pub fn tables(&mut self, mapped: &MappedFile, pid: u32) -> Option<&mut Tables> {
        if !self.tables.contains_key(&mapped.id) {
            let tables = self.read(mapped, pid);
            let bytes = tables.as_ref().map_or(0, Tables::bytes);
            if self.bytes + bytes > MOST_BYTES {
                (self.tables, self.bytes) = Default::default();
            }
            self.bytes += bytes;
            self.tables.insert(mapped.id, tables);
        }
        self.tables.get_mut(&mapped.id)?.as_mut()
    }

    fn read(&mut self, mapped: &MappedFile, pid: u32) -> Option<Tables> {
        let read = |file: File| {
            // Stacked file systems change the upper half.
            let has_inode =
                || file.metadata().is_ok_and(|it| it.ino() as u32 == mapped.inode as u32);
            if mapped.build_id.is_empty() && mapped.path != VDSO && !has_inode() {
                return None;
            }
            let path = elf::path(&mapped.path);
            let parse = || elf::read(&file, &mapped.build_id, |it| Tables::read(&file, it, path));
            Some((catch_unwind(AssertUnwindSafe(parse)).ok()??, file))
        };
        let (tables, file) = if mapped.path == VDSO {
            read(copy_of_vdso()?)?
        } else {
            // The process may be in a container, or its program deleted.
            let in_its_root = [format!("/proc/{pid}/root").as_bytes(), &mapped.path].concat();
            let paths = [&mapped.path, &in_its_root, &format!("/proc/{pid}/exe").into_bytes()];
            paths.into_iter().find_map(|path| read(elf::open(elf::path(path))?))?
        };
        if self.announced.insert(mapped.id) {
            let (path, build_id) = (mapped.path.clone(), mapped.build_id.clone());
            self.found.push(Found { id: mapped.id, path, build_id, file: Some(file) });
        }
        Some(tables)
    }
}

/// The kernel gives every 64-bit process the same one.
fn copy_of_vdso() -> Option<File> {
    let mut bytes = vec![0; MOST_VDSO_BYTES];
    // The read stops where the memory does.
    let length = File::open("/proc/self/mem").ok()?.read_at(&mut bytes, own_vdso()).ok()?;
    let mut copy = File::from(memfd_create("vdso", MemfdFlags::CLOEXEC).ok()?);
    copy.write_all(&bytes[..length]).ok()?;
    Some(copy)
}
