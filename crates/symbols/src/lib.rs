//! Turns a measured program's stacks into functions and source lines.
//!
//! Nothing is read before it is needed, and every file is untrusted input.

#![forbid(unsafe_code)]

mod code;
mod dwarf;
pub mod elf;
mod functions;
mod mangling;
mod module;
mod modules;
mod runtimes;
mod site;
mod table;
mod tail_calls;

use module::Module;
use modules::Modules;
use nonius_profile::{InFunction, Site};
use std::collections::HashMap;
use std::fs::File;

/// Past this many, the verdicts are forgotten and worked out again.
const MAX_VERDICTS: usize = 1 << 18;

/// A call on a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// The id given to [`Symbols::add_module`], or 0 for code that is in no module.
    pub module: u64,
    /// An address inside the call instruction, as the module's own file numbers it.
    pub offset: u64,
}

/// The executables and libraries of a job. Stacks are given innermost frame first.
#[derive(Default)]
pub struct Symbols {
    modules: Modules,
    verdicts: HashMap<Frame, bool>,
}

impl Symbols {
    /// Takes hold of a module's file, unless the id is known. The build id may be empty.
    pub fn add_module(&mut self, id: u64, path: &[u8], build_id: &[u8]) {
        if id != 0 && !self.has_module(id) {
            self.modules.add(id, Module::open(path, build_id));
        }
    }

    /// Likewise, for a file that is open already, and to which its path may not lead from here.
    pub fn add_open_module(&mut self, id: u64, path: &[u8], build_id: &[u8], file: File) {
        if id != 0 && !self.has_module(id) {
            self.modules.add(id, Module::open(path, build_id).holding(file));
        }
    }

    /// Whether the id was added.
    pub fn has_module(&self, id: u64) -> bool {
        self.modules.get(id).is_some()
    }

    /// Whether the frames outside this one can be dropped, because its function is not part of a
    /// language's runtime. True when in doubt. It reads no debug information.
    pub fn is_user_code(&mut self, frame: Frame) -> bool {
        if let Some(&verdict) = self.verdicts.get(&frame) {
            return verdict;
        }
        let Some(verdict) = self.modules.with(frame.module, |it| it.is_user_code(frame.offset))
        else {
            return true;
        };
        if self.verdicts.len() >= MAX_VERDICTS {
            self.verdicts.clear();
        }
        self.verdicts.insert(frame, verdict);
        verdict
    }

    /// The module and offset of the last frame, which take no file access.
    pub fn outline(&self, frames: &[Frame]) -> Site {
        frames.last().map(|&frame| site::outline(&self.modules, frame)).unwrap_or_default()
    }

    /// The innermost call that the user's own code made, inlined code included. The stack ends with
    /// its first frame of [user code](Self::is_user_code), if it has one. This can be slow.
    pub fn site(&mut self, frames: &[Frame]) -> Site {
        site::find(&mut self.modules, frames)
    }

    /// The functions that run at an instruction, innermost first. All but the last were inlined.
    /// There is at least one, though perhaps nothing is known of it. This can be slow.
    pub fn functions(&mut self, frame: Frame) -> Vec<InFunction> {
        let found = self.modules.with(frame.module, |module| functions::at(module, frame.offset));
        found.unwrap_or_else(|| vec![InFunction::default()])
    }
}
