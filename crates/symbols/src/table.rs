//! A module's functions, as its symbol table has them.

use crate::elf::{Elf, MAX_SECTION_BYTES};
use crate::runtimes::{self, Runtime};
use object::read::elf::{SectionHeader, Sym};
use object::{ReadRef, elf};
use std::collections::HashMap;
use std::ffi::CStr;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Global,
    Weak,
    Local,
}

struct Function {
    start: u64,
    size: u64,
    name: u32,
    binding: Binding,
    /// The object file that a local function came from, counted from 1, or 0 if that is not known.
    object: u32,
}

#[derive(Default)]
pub struct Table {
    /// By address.
    functions: Vec<Function>,
    names: Vec<u8>,
    /// Whether each object file that was asked about came from a runtime's static library.
    objects: HashMap<u32, bool>,
}

impl Table {
    /// Every function, unless the file is stripped.
    pub fn full(file: &Elf) -> Option<Self> {
        Self::read(file, file.elf_symbol_table())
    }

    /// The functions that other modules may call.
    pub fn exported(file: &Elf) -> Option<Self> {
        Self::read(file, file.elf_dynamic_symbol_table())
    }

    fn read<'a, R: ReadRef<'a>>(
        file: &Elf<'a>,
        table: &object::read::elf::SymbolTable<'a, elf::FileHeader64<object::Endianness>, R>,
    ) -> Option<Self> {
        let endian = file.endian();
        let strings = file.elf_section_table().section(table.string_section()).ok()?;
        if table.is_empty() || strings.sh_size(endian) > MAX_SECTION_BYTES {
            return None;
        }
        let names = strings.data(endian, file.data()).ok()?.to_vec();
        let (mut functions, mut objects, mut object) = (Vec::new(), 0, 0);
        for symbol in table.symbols() {
            let (name, size) = (symbol.st_name(endian), symbol.st_size(endian));
            if symbol.st_type() == elf::STT_FILE {
                objects += 1;
                // The linker lists the symbols that it made local under a file with no name.
                object = if name_at(&names, name).is_empty() { 0 } else { objects };
            } else if symbol.st_type() == elf::STT_FUNC && !symbol.is_undefined(endian) && size > 0
            {
                let (binding, object) = match symbol.st_bind() {
                    elf::STB_LOCAL if symbol.st_visibility() == elf::STV_DEFAULT => {
                        (Binding::Local, object)
                    }
                    elf::STB_LOCAL => (Binding::Local, 0),
                    elf::STB_WEAK => (Binding::Weak, 0),
                    _ => (Binding::Global, 0),
                };
                let start = symbol.st_value(endian);
                functions.push(Function { start, size, name, binding, object });
            }
        }
        functions.sort_unstable_by_key(|function| function.start);
        Some(Self { functions, names, objects: HashMap::new() })
    }

    pub fn bytes(&self) -> usize {
        self.names.len() + size_of_val(&self.functions[..])
    }

    /// The name of the function that covers an address. Of several, it is the most public one.
    pub fn name(&self, address: u64) -> Option<&[u8]> {
        let names = self.covering(address).map(|at| (self.name_of(at), self.functions[at].binding));
        let underscores = |name: &[u8]| name.iter().take_while(|&&byte| byte == b'_').count();
        let best = names.min_by_key(|&(name, binding)| (underscores(name), binding, name));
        best.map(|(name, _)| name).filter(|name| !name.is_empty())
    }

    /// The start of the function that covers an address.
    pub fn start(&self, address: u64) -> Option<u64> {
        self.covering(address).next().map(|at| self.functions[at].start)
    }

    /// The start of the public function with this name. A private one may be its namesake only.
    pub fn function_named(&self, name: &[u8]) -> Option<u64> {
        let mut public = self.functions.iter().filter(|it| it.binding != Binding::Local);
        let has_name = |function: &&Function| {
            let rest = self.names.get(function.name as usize..).unwrap_or_default();
            rest.strip_prefix(name).is_some_and(|rest| rest.first() == Some(&0))
        };
        public.find(has_name).map(|function| function.start)
    }

    /// Whether a runtime's function covers the address.
    pub fn is_runtime(&mut self, address: u64) -> bool {
        let is_named = |name| name == runtimes::ENTRY || runtimes::of_symbol(name).is_some();
        if self.covering(address).any(|at| is_named(self.name_of(at))) {
            return true;
        }
        let Some(at) = self.covering(address).next() else { return false };
        match self.functions[at] {
            Function { binding: Binding::Global | Binding::Weak, .. } => false,
            Function { object: 0, .. } => self.is_amid_runtime(at),
            Function { object, .. } => self.is_runtime_object(object),
        }
    }

    /// A static library's private functions, such as libgfortran's `raw_write`, could be anyone's
    /// by their names. But the linker keeps a library's objects together.
    fn is_runtime_object(&mut self, object: u32) -> bool {
        if let Some(&known) = self.objects.get(&object) {
            return known;
        }
        let is_own = |at: usize| self.functions.get(at).is_some_and(|it| it.object == object);
        // One function answers for each run of them.
        let mut runs = (0..self.functions.len()).filter(|&at| is_own(at) && !is_own(at + 1));
        let verdict = runs.any(|at| self.is_amid_runtime(at));
        self.objects.insert(object, verdict);
        verdict
    }

    fn is_amid_runtime(&self, at: usize) -> bool {
        let Some(before) = self.first_owner((0..at).rev()) else { return false };
        let after = self.first_owner(at + 1..self.functions.len());
        after.is_some_and(|after| std::ptr::eq(before, after))
    }

    /// The runtime of the first of these functions that shows whose object file it is in.
    fn first_owner(&self, indices: impl Iterator<Item = usize>) -> Option<&'static Runtime> {
        const MAX_DISTANCE: usize = 512;
        for at in indices.take(MAX_DISTANCE) {
            let (function, name) = (&self.functions[at], self.name_of(at));
            match (function.binding, runtimes::of_symbol(name)) {
                (_, Some(runtime)) if !runtime.has_plain_names => return None,
                (Binding::Global, runtime) => return runtime,
                // Templates are instantiated in the user's object files too.
                (_, Some(_)) if name.starts_with(b"_Z") => {}
                (_, Some(runtime)) => return Some(runtime),
                (Binding::Local, None) if name != runtimes::ENTRY => {}
                (_, None) => return None,
            }
        }
        None
    }

    /// The indices of the function at an address, one for each of its names.
    fn covering(&self, address: u64) -> impl Iterator<Item = usize> {
        let end = self.functions.partition_point(|function| function.start <= address);
        let start = move |at: usize| self.functions[at].start;
        let aliases = (0..end).rev().take_while(move |&at| start(at) == start(end - 1));
        aliases.filter(move |&at| address - start(at) < self.functions[at].size)
    }

    fn name_of(&self, at: usize) -> &[u8] {
        name_at(&self.names, self.functions[at].name)
    }
}

fn name_at(names: &[u8], at: u32) -> &[u8] {
    let name = names.get(at as usize..).and_then(|rest| CStr::from_bytes_until_nul(rest).ok());
    name.map_or(&[], CStr::to_bytes)
}
