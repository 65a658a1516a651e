//! A module's debug information.

use crate::elf::{self, Elf};
use gimli::{AttributeValue, DwAt, Reader as _, RunTimeEndian, SectionId, UnitOffset};
use object::Object;
use std::fs::File;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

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

/// The calls that a function makes, those of the code inlined in it included.
pub struct Calls {
    pub all: Vec<Call>,
    /// The compiler promises that no tail call is left out.
    pub has_every_jump: bool,
}

pub struct Call {
    /// Inside the instruction.
    pub address: u64,
    /// Its name in a symbol table.
    pub callee: Option<Vec<u8>>,
    /// It is a tail call.
    pub is_jump: bool,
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
                let entry = unit.zip(frame.dw_die_offset);
                name = entry
                    .and_then(|(unit, at)| self::name(unit, at, &[gimli::DW_AT_name]))
                    .or(name);
            }
            let (file, line) = frame.location.map_or((None, None), |it| (it.file, it.line));
            let file = file.map(|file| whole_path(unit, file));
            scopes.push(Scope { name, file, line: line.filter(|&line| line != 0) });
        }
        scopes
    }

    pub fn calls_of_function_at(&self, address: u64) -> Option<Calls> {
        let unit = self.context.find_dwarf_and_unit(address).skip_all_loads()?;
        let mut frames = self.context.find_frames(address).skip_all_loads().ok()?;
        let outermost = std::iter::from_fn(|| frames.next().ok()?).last()?;
        let mut entries = unit.entries_at_offset(outermost.dw_die_offset?).ok()?;
        let function = entries.next_dfs().ok()??;
        let promises = [
            gimli::DW_AT_call_all_calls,
            gimli::DW_AT_call_all_tail_calls,
            gimli::DW_AT_GNU_all_call_sites,
            gimli::DW_AT_GNU_all_tail_call_sites,
        ];
        let (top, has_every_jump) = (function.depth(), any_of(function, &promises).is_some());
        let (mut all, mut nested_function) = (Vec::new(), None);
        while let Some(entry) = entries.next_dfs().ok()?.filter(|entry| entry.depth() > top) {
            nested_function = nested_function.filter(|&depth| entry.depth() > depth);
            match entry.tag() {
                _ if nested_function.is_some() => {}
                gimli::DW_TAG_subprogram => nested_function = Some(entry.depth()),
                gimli::DW_TAG_call_site | gimli::DW_TAG_GNU_call_site => {
                    all.push(call(unit, entry)?)
                }
                _ => {}
            }
        }
        Some(Calls { all, has_every_jump })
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

/// The first of these attributes that an entry has, or else the entry that it elaborates.
fn name(unit: Unit, mut offset: UnitOffset, attributes: &[DwAt]) -> Option<Vec<u8>> {
    for _ in 0..4 {
        let entry = unit.entry(offset).ok()?;
        if let Some(name) = any_of(&entry, attributes) {
            return bytes(&unit.attr_string(name).ok()?);
        }
        offset = reference(&entry, &[gimli::DW_AT_abstract_origin, gimli::DW_AT_specification])?;
    }
    None
}

fn any_of(entry: &Entry, attributes: &[DwAt]) -> Option<AttributeValue<Reader>> {
    attributes.iter().find_map(|&attribute| entry.attr_value(attribute))
}

fn reference(entry: &Entry, attributes: &[DwAt]) -> Option<UnitOffset> {
    match any_of(entry, attributes)? {
        AttributeValue::UnitRef(offset) => Some(offset),
        _ => None,
    }
}

/// Reads a call site of DWARF 5, or of the GNU extension that came before it.
fn call(unit: Unit, entry: &Entry) -> Option<Call> {
    let address = |attributes| unit.attr_address(any_of(entry, attributes)?).ok()?;
    let end = address(&[gimli::DW_AT_call_return_pc, gimli::DW_AT_low_pc]);
    let origin = reference(entry, &[gimli::DW_AT_call_origin, gimli::DW_AT_abstract_origin]);
    let names = [gimli::DW_AT_linkage_name, gimli::DW_AT_MIPS_linkage_name, gimli::DW_AT_name];
    Some(Call {
        address: address(&[gimli::DW_AT_call_pc]).or_else(|| end?.checked_sub(1))?,
        callee: origin.and_then(|origin| name(unit, origin, &names)),
        is_jump: any_of(entry, &[gimli::DW_AT_call_tail_call, gimli::DW_AT_GNU_tail_call])
            .is_some(),
    })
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
