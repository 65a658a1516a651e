//! A module's debug information.

mod calls;
mod entries;

pub use calls::{Call, Calls};

use crate::elf::{self, Elf};
use crate::mangling;
use addr2line::{FunctionName, LookupContinuation, LookupResult, SplitDwarfLoad};
use entries::bytes;
use gimli::{RunTimeEndian, SectionId, UnitOffset};
use object::Object;
use std::cell::Cell;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

type Reader = gimli::EndianArcSlice<RunTimeEndian>;
type Entry = gimli::DebuggingInformationEntry<Reader>;
type Unit<'a> = gimli::UnitRef<'a, Reader>;

/// A function that is running at some address, perhaps inlined, and how far it has come.
#[derive(Default)]
pub struct Scope {
    /// Mangled, if the debug information has that name.
    pub name: Option<Vec<u8>>,
    pub file: Option<Vec<u8>>,
    pub line: Option<u32>,
}

pub struct Dwarf {
    context: addr2line::Context<Reader>,
    bytes: Cell<usize>,
}

impl Dwarf {
    /// Reads the debug information that is in the file at `path` itself.
    pub fn read(file: &File, elf: &Elf, path: &Path) -> Option<Self> {
        elf.section_by_name(".debug_info")?;
        let (bytes, name) = (Cell::new(0), |id: SectionId| Some(id.name()));
        let mut sections = load(file, elf, name, &bytes)?;
        if let Some(file) = elf::supplement(elf, path)
            && let Some(shared) = elf::read(&file, &[], |elf| load(&file, elf, name, &bytes))
        {
            sections.set_sup(shared);
        }
        Some(Self { context: addr2line::Context::from_dwarf(sections).ok()?, bytes })
    }

    pub fn bytes(&self) -> usize {
        self.bytes.get()
    }

    /// The functions at an address, innermost first. All but the last were inlined.
    pub fn scopes(&self, address: u64) -> Vec<Scope> {
        let unit = self.finish(self.context.find_dwarf_and_unit(address));
        let scopes = self.frames(address).map(|frame| {
            let entry = unit.zip(frame.dw_die_offset);
            let (file, line) = frame.location.map_or((None, None), |it| (it.file, it.line));
            Scope {
                name: frame.function.and_then(|function| full_name(&function, entry)),
                file: file.map(|file| entries::whole_path(unit, file)),
                line: line.filter(|&line| line != 0),
            }
        });
        scopes.collect()
    }

    pub fn calls_of_function_at(&self, address: u64) -> Option<Calls> {
        let unit = self.finish(self.context.find_dwarf_and_unit(address))?;
        calls::of_function(unit, self.frames(address).last()?.dw_die_offset?)
    }

    fn frames(&self, address: u64) -> impl Iterator<Item = addr2line::Frame<'_, Reader>> {
        let mut frames = self.finish(self.context.find_frames(address)).ok();
        std::iter::from_fn(move || frames.as_mut()?.next().ok()?)
    }

    fn finish<L: LookupContinuation<Buf = Reader>>(&self, mut step: LookupResult<L>) -> L::Output {
        loop {
            step = match step {
                LookupResult::Output(output) => return output,
                LookupResult::Load { load, continuation } => continuation.resume(self.split(&load)),
            };
        }
    }

    /// Reads the `.dwo` file in which `-gsplit-dwarf` left a unit, unless it was compiled again.
    fn split(&self, wanted: &SplitDwarfLoad<Reader>) -> Option<Arc<gimli::Dwarf<Reader>>> {
        let directory = wanted.comp_dir.as_ref().and_then(bytes).unwrap_or_default();
        let file = elf::open(&elf::path(&directory).join(elf::path(wanted.path.as_ref()?)))?;
        let mut split =
            elf::read(&file, &[], |elf| load(&file, elf, SectionId::dwo_name, &self.bytes))?;
        split.make_dwo(&wanted.parent);
        let id = split.unit(split.units().next().ok()??).ok()?.dwo_id?;
        (id == wanted.dwo_id).then(|| Arc::new(split))
    }
}

/// Adds the sections' sizes to `bytes`.
fn load(
    file: &File,
    elf: &Elf,
    name: fn(SectionId) -> Option<&'static str>,
    bytes: &Cell<usize>,
) -> Option<gimli::Dwarf<Reader>> {
    use SectionId::*;
    let endian = if elf.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let sections = gimli::Dwarf::load(|id| {
        let data = match id {
            DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugNames | DebugTypes => None,
            _ => name(id).and_then(|name| elf::section(file, elf, name)),
        };
        let data = data.unwrap_or_default();
        bytes.set(bytes.get() + data.len());
        Ok::<_, ()>(Reader::new(data, endian))
    });
    sections.ok()
}

fn full_name(
    function: &FunctionName<Reader>,
    entry: Option<(Unit, UnitOffset)>,
) -> Option<Vec<u8>> {
    use gimli::{DW_LANG_C_plus_plus, DW_LANG_C_plus_plus_11, DW_LANG_C_plus_plus_14};
    let name = bytes(&function.name)?;
    let cpp = [DW_LANG_C_plus_plus, DW_LANG_C_plus_plus_11, DW_LANG_C_plus_plus_14].map(Some);
    let better = entry.and_then(|(unit, offset)| {
        if name == b"MAIN__" {
            entries::name(unit, offset, &[gimli::DW_AT_name])
        } else if cpp.contains(&function.language) && !mangling::is_mangled(&name) {
            // GCC gives no mangled name to a function that is private to its file.
            Some([&entries::qualifiers(unit, offset)?[..], &name].concat())
        } else {
            None
        }
    });
    better.or(Some(name))
}
