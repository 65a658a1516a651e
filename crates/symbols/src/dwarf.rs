//! A module's debug information.

use crate::elf::{self, Elf};
use gimli::{AttributeValue, Reader as _, RunTimeEndian, SectionId, UnitOffset};
use object::Object;
use std::fs::File;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

type Reader = gimli::EndianArcSlice<RunTimeEndian>;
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
    bytes: usize,
}

impl Dwarf {
    /// Reads the debug information that is in the file at `path` itself.
    pub fn read(file: &File, elf: &Elf, path: &Path) -> Option<Self> {
        elf.section_by_name(".debug_info")?;
        let mut bytes = 0;
        let mut sections = load(file, elf, &mut bytes)?;
        if let Some(file) = elf::supplement(elf, path)
            && let Some(shared) = elf::read(&file, &[], |elf| load(&file, elf, &mut bytes))
        {
            sections.set_sup(shared);
        }
        Some(Self { context: addr2line::Context::from_dwarf(sections).ok()?, bytes })
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The functions at an address, innermost first. All but the last were inlined.
    pub fn scopes(&self, address: u64) -> Vec<Scope> {
        let mut scopes = Vec::new();
        let Ok(mut frames) = self.context.find_frames(address).skip_all_loads() else {
            return scopes;
        };
        let unit = self.context.find_dwarf_and_unit(address).skip_all_loads();
        while let Ok(Some(frame)) = frames.next() {
            let mut name = frame.function.and_then(|function| bytes(&function.name));
            if name.as_deref() == Some(b"MAIN__") {
                name = unit.zip(frame.dw_die_offset).and_then(source_name).or(name);
            }
            let (file, line) = frame.location.map_or((None, None), |it| (it.file, it.line));
            let file = file.map(|file| whole_path(unit, file));
            scopes.push(Scope { name, file, line: line.filter(|&line| line != 0) });
        }
        scopes
    }
}

fn load(file: &File, elf: &Elf, bytes: &mut usize) -> Option<gimli::Dwarf<Reader>> {
    use SectionId::*;
    let endian = if elf.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let sections = gimli::Dwarf::load(|id| {
        let data = match id {
            DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugNames | DebugTypes => None,
            _ => elf::section(file, elf, id.name()),
        };
        let data = data.unwrap_or_default();
        *bytes += data.len();
        Ok::<_, ()>(Reader::new(data, endian))
    });
    sections.ok()
}

fn bytes(text: &Reader) -> Option<Vec<u8>> {
    Some(text.to_slice().ok()?.into_owned())
}

/// A function's name in its source, which `addr2line` passes over if there is a linker's name.
fn source_name((unit, mut offset): (Unit, UnitOffset)) -> Option<Vec<u8>> {
    for _ in 0..4 {
        let entry = unit.entry(offset).ok()?;
        if let Some(name) = entry.attr_value(gimli::DW_AT_name) {
            return bytes(&unit.attr_string(name).ok()?);
        }
        let AttributeValue::UnitRef(origin) = entry.attr_value(gimli::DW_AT_abstract_origin)?
        else {
            return None;
        };
        offset = origin;
    }
    None
}

/// Restores the bytes of a path that `addr2line` replaced as not UTF-8, and drops its `.` parts.
fn whole_path(unit: Option<Unit>, shown: &str) -> Vec<u8> {
    let original = || {
        let unit = unit?;
        let header = unit.line_program.as_ref()?.header();
        let text = |value| bytes(&unit.attr_string(value).ok()?);
        header.file_names().iter().find_map(|file| {
            let directory = file.directory(header).filter(|_| file.directory_index() != 0);
            let base = unit.comp_dir.as_ref().and_then(bytes);
            let parts = [base, directory.and_then(text), text(file.path_name())];
            let path: PathBuf = parts.iter().flatten().map(|part| elf::path(part)).collect();
            (path.to_string_lossy() == shown).then_some(path)
        })
    };
    let path = shown.contains(char::REPLACEMENT_CHARACTER).then(original).flatten();
    let parts = path.as_deref().unwrap_or(Path::new(shown)).components();
    parts.filter(|part| *part != Component::CurDir).collect::<PathBuf>().into_os_string().into_vec()
}
