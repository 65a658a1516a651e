//! Attributes, names and paths that `addr2line` does not give.

use super::{Entry, Reader, Unit};
use crate::elf;
use gimli::{AttributeValue, DwAt, Reader as _, UnitOffset};
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

/// How an entry refers to the one that it elaborates.
const ORIGINS: [DwAt; 2] = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification];
/// How many such references in a row are followed.
const MAX_ORIGINS: usize = 4;

pub fn bytes(text: &Reader) -> Option<Vec<u8>> {
    Some(text.to_slice().ok()?.into_owned())
}

/// The first of these attributes that an entry has, or else the entry that it elaborates.
pub fn name(unit: Unit, mut offset: UnitOffset, attributes: &[DwAt]) -> Option<Vec<u8>> {
    for _ in 0..MAX_ORIGINS {
        let entry = unit.entry(offset).ok()?;
        if let Some(name) = any_of(&entry, attributes) {
            return bytes(&unit.attr_string(name).ok()?);
        }
        offset = reference(&entry, &ORIGINS)?;
    }
    None
}

pub fn any_of(entry: &Entry, attributes: &[DwAt]) -> Option<AttributeValue<Reader>> {
    attributes.iter().find_map(|&attribute| entry.attr_value(attribute))
}

pub fn reference(entry: &Entry, attributes: &[DwAt]) -> Option<UnitOffset> {
    match any_of(entry, attributes)? {
        AttributeValue::UnitRef(offset) => Some(offset),
        _ => None,
    }
}

/// The namespaces, classes and functions around a C++ function, each followed by `::`.
pub fn qualifiers(unit: Unit, function: UnitOffset) -> Option<Vec<u8>> {
    let origins = std::iter::successors(Some(function), |&offset| {
        reference(&unit.entry(offset).ok()?, &ORIGINS)
    });
    let declaration = origins.take(MAX_ORIGINS).last()?;
    let (mut parent, mut qualifiers) = (unit.header.root_offset(), Vec::new());
    loop {
        let mut children = unit.entries_at_offset(parent).ok()?;
        children.next_dfs().ok()??;
        let mut child = children.next_dfs().ok()??.offset();
        while let Some(next) = children.next_sibling().ok()?.filter(|it| it.offset() <= declaration)
        {
            child = next.offset();
        }
        if child >= declaration {
            return (child == declaration).then_some(qualifiers);
        }
        parent = child;
        let unnamed: &[u8] = match unit.entry(parent).ok()?.tag() {
            gimli::DW_TAG_lexical_block => continue,
            gimli::DW_TAG_namespace => b"(anonymous namespace)",
            // Nearly every class that has functions but no name is one.
            _ => b"{lambda}",
        };
        qualifiers.extend(name(unit, parent, &[gimli::DW_AT_name]).as_deref().unwrap_or(unnamed));
        qualifiers.extend(b"::");
    }
}

/// Restores the bytes of a path that `addr2line` replaced as not UTF-8, and drops its `.` parts.
pub fn whole_path(unit: Option<Unit>, shown: &str) -> Vec<u8> {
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
