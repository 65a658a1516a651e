//! One executable or library, and what has been read from it.

use crate::dwarf::{Dwarf, Scope};
use crate::elf::{self, Elf, Stamp};
use crate::runtimes;
use crate::table::Table;
use std::fs::File;
use std::os::unix::fs::MetadataExt;

pub struct Module {
    source: Source,
    is_runtime: bool,
    table: Option<Table>,
    dwarf: Option<Option<Dwarf>>,
}

/// Leads to the file that the program loaded, or to none.
struct Source {
    path: Vec<u8>,
    build_id: Vec<u8>,
    /// As the file was first seen, which has to do where there is no build id.
    stamp: Option<Stamp>,
    held: Option<File>,
    is_readable: bool,
}

impl Source {
    fn read<T>(&self, read: impl Fn(&File, &Elf) -> Option<T>) -> Option<T> {
        let from = |file: &File| {
            let is_known = !self.build_id.is_empty() || Stamp::of(file) == self.stamp;
            is_known.then(|| elf::read(file, &self.build_id, |elf| Some(read(file, elf))))?
        };
        if !self.is_readable {
            return None;
        }
        let held = self.held.as_ref().and_then(from);
        held.or_else(|| from(&elf::open(elf::path(&self.path))?))?
    }
}

impl Module {
    pub fn open(path: &[u8], build_id: &[u8]) -> Self {
        let is_runtime = runtimes::has_library(path);
        // The program's working directory is not ours, so a relative path may lead anywhere.
        let is_readable = path.starts_with(b"/") || !build_id.is_empty();
        let file = is_readable.then(|| elf::open(elf::path(path))).flatten();
        let source = Source {
            path: path.to_vec(),
            build_id: build_id.to_vec(),
            stamp: file.as_ref().and_then(Stamp::of),
            held: file.filter(|_| !is_runtime),
            is_readable,
        };
        Self { source, is_runtime, table: None, dwarf: None }
    }

    pub fn path(&self) -> &[u8] {
        &self.source.path
    }

    pub fn holds_file(&self) -> bool {
        self.source.held.is_some()
    }

    /// Whether the open file is all that is left of the module.
    pub fn is_deleted(&self) -> bool {
        self.source.held.as_ref().is_some_and(|it| it.metadata().is_ok_and(|it| it.nlink() == 0))
    }

    pub fn close_file(&mut self) {
        self.source.held = None;
    }

    /// The size of what has been read.
    pub fn bytes(&self) -> usize {
        let dwarf = self.dwarf.as_ref().and_then(Option::as_ref);
        self.table.as_ref().map_or(0, Table::bytes) + dwarf.map_or(0, Dwarf::bytes)
    }

    /// Frees what has been read, to read it again when it is needed.
    pub fn unload(&mut self) {
        (self.table, self.dwarf) = (None, None);
    }

    /// Never reads the file again.
    pub fn give_up(&mut self) {
        self.unload();
        self.source.is_readable = false;
    }

    pub fn is_user_code(&mut self, address: u64) -> bool {
        !self.is_runtime && !self.table().is_runtime(address)
    }

    pub fn symbol(&mut self, address: u64) -> Option<Vec<u8>> {
        self.table().name(address).map(<[u8]>::to_vec)
    }

    pub fn function_named(&mut self, name: &[u8]) -> Option<u64> {
        self.table().function_named(name)
    }

    /// The function that the instruction whose last byte is at `address` calls by its address.
    pub fn direct_callee(&mut self, address: u64) -> Option<u64> {
        let target = self.source.read(|_, elf| elf::call_target(elf, address.checked_add(1)?))?;
        self.table().has_function_at(target).then_some(target)
    }

    pub fn scopes(&mut self, address: u64) -> Vec<Scope> {
        self.dwarf().map(|dwarf| dwarf.scopes(address)).unwrap_or_default()
    }

    fn table(&mut self) -> &mut Table {
        self.table.get_or_insert_with(|| {
            let table = self.source.read(|_, elf| {
                let separate = || {
                    let (file, _) = elf::debug_file(elf, elf::path(&self.source.path))?;
                    elf::read(&file, &[], Table::full)
                };
                let full = (!self.is_runtime).then(|| Table::full(elf).or_else(separate));
                full.flatten().or_else(|| Table::exported(elf))
            });
            table.unwrap_or_default()
        })
    }

    /// A runtime's is never read: it is large and of no use.
    pub fn dwarf(&mut self) -> Option<&Dwarf> {
        let path = elf::path(&self.source.path);
        let read = |file: &File, elf: &Elf| {
            Dwarf::read(file, elf, path).or_else(|| {
                let (file, path) = elf::debug_file(elf, path)?;
                elf::read(&file, &[], |elf| Dwarf::read(&file, elf, &path))
            })
        };
        if self.is_runtime {
            return None;
        }
        self.dwarf.get_or_insert_with(|| self.source.read(read)).as_ref()
    }
}
