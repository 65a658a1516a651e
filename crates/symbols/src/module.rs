//! One executable or library, and what has been read from it.

use crate::code::Code;
use crate::dwarf::{Calls, Dwarf, Scope};
use crate::elf::{self, Elf, Stamp};
use crate::runtimes;
use crate::table::Table;
use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::MetadataExt;

pub struct Module {
    source: Source,
    is_runtime: bool,
    table: Option<Table>,
    /// A runtime's private functions, which only a sample can be in.
    private_table: Option<Table>,
    dwarf: Option<Option<Dwarf>>,
    code: Option<Option<Code>>,
    /// By the start of the function that makes them.
    calls: HashMap<u64, Option<Calls>>,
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
        self.held_or_reopened(from)?
    }

    fn full_table(&self, elf: &Elf) -> Option<Table> {
        Table::full(elf).or_else(|| {
            let (file, _) = elf::debug_file(elf, elf::path(&self.path))?;
            elf::read(&file, &[], Table::full)
        })
    }

    fn held_or_reopened<T>(&self, from: impl Fn(&File) -> Option<T>) -> Option<T> {
        if !self.is_readable {
            return None;
        }
        let held = self.held.as_ref().and_then(&from);
        held.or_else(|| from(&elf::open(elf::path(&self.path))?))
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
        let (table, private_table, dwarf, code, calls) = Default::default();
        Self { source, is_runtime, table, private_table, dwarf, code, calls }
    }

    pub fn holding(mut self, file: File) -> Self {
        (self.source.stamp, self.source.is_readable) = (Stamp::of(&file), true);
        self.source.held = Some(file);
        self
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
        let tables = self.table.iter().chain(&self.private_table);
        tables.map(Table::bytes).sum::<usize>() + dwarf.map_or(0, Dwarf::bytes)
    }

    /// Frees what has been read, to read it again when it is needed.
    pub fn unload(&mut self) {
        (self.table, self.private_table, self.dwarf, self.code, self.calls) = Default::default();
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

    pub fn private_symbol(&mut self, address: u64) -> Option<Vec<u8>> {
        let read = || self.source.read(|_, elf| self.source.full_table(elf)).unwrap_or_default();
        let table = self.is_runtime.then(|| self.private_table.get_or_insert_with(read))?;
        table.name(address).map(<[u8]>::to_vec)
    }

    pub fn function_named(&mut self, name: &[u8]) -> Option<u64> {
        self.table().function_named(name)
    }

    /// The function that the instruction whose last byte is at `address` calls by its address.
    pub fn direct_callee(&mut self, address: u64) -> Option<u64> {
        let code = self.code.get_or_insert_with(|| self.source.read(Code::read)).as_ref()?;
        let end = address.checked_add(1)?;
        let target = self.source.held_or_reopened(|file| code.call_target(file, end))?;
        self.table().start(target).filter(|&start| start == target)
    }

    /// The calls that the function at an address makes, if the debug information lists them.
    pub fn calls(&mut self, address: u64) -> Option<&Calls> {
        self.dwarf()?;
        let (start, dwarf) = (self.table().start(address)?, self.dwarf.as_ref()?.as_ref()?);
        self.calls.entry(start).or_insert_with(|| dwarf.calls_of_function_at(start)).as_ref()
    }

    pub fn scopes(&mut self, address: u64) -> Vec<Scope> {
        self.dwarf().map(|dwarf| dwarf.scopes(address)).unwrap_or_default()
    }

    fn table(&mut self) -> &mut Table {
        self.table.get_or_insert_with(|| {
            let table = self.source.read(|_, elf| {
                let full = (!self.is_runtime).then(|| self.source.full_table(elf));
                full.flatten().or_else(|| Table::exported(elf))
            });
            table.unwrap_or_default()
        })
    }

    /// A runtime's is never read: it is large and of no use.
    fn dwarf(&mut self) -> Option<&Dwarf> {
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
