//! All the modules of a job, within a budget of descriptors and memory.

use crate::module::Module;
use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The others are opened again by their paths.
const MAX_OPEN_FILES: usize = 128;
/// Of symbol tables and debug sections, beside those of the module in use.
const MAX_LOADED_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Modules {
    all: HashMap<u64, Module>,
    /// Those that hold their files open, oldest first.
    open: VecDeque<u64>,
    loaded_bytes: usize,
}

impl Modules {
    pub fn add(&mut self, id: u64, module: Module) {
        if module.holds_file() {
            self.open.push_back(id);
        }
        self.all.insert(id, module);
        if self.open.len() > MAX_OPEN_FILES {
            let spare = self.open.iter().position(|id| !self.all[id].is_deleted());
            let id = self.open.remove(spare.unwrap_or(0));
            id.and_then(|id| self.all.get_mut(&id)).map(Module::close_file);
        }
    }

    pub fn get(&self, id: u64) -> Option<&Module> {
        self.all.get(&id)
    }

    /// Asks a module something. Gives `None` if it is unknown, or if its file makes a parser panic.
    pub fn with<T>(&mut self, id: u64, ask: impl FnOnce(&mut Module) -> T) -> Option<T> {
        let module = self.all.get_mut(&id)?;
        let others = self.loaded_bytes - module.bytes();
        let answer = catch_unwind(AssertUnwindSafe(|| ask(module))).ok();
        if answer.is_none() {
            module.give_up();
        }
        let has_grown = others + module.bytes() > self.loaded_bytes;
        self.loaded_bytes = others + module.bytes();
        if has_grown && others > MAX_LOADED_BYTES {
            self.unload_all_but(id);
        }
        answer
    }

    /// Spares the largest too. It would cost the most to read again, and may be on every stack.
    fn unload_all_but(&mut self, kept: u64) {
        let mut others: Vec<_> = self.all.iter_mut().filter(|(id, _)| **id != kept).collect();
        others.sort_unstable_by_key(|(_, module)| module.bytes());
        others.pop();
        for (_, module) in others {
            self.loaded_bytes -= module.bytes();
            module.unload();
        }
    }
}
