//! The call sites that an optimising compiler describes.

use super::entries::{any_of, name, reference};
use super::{Entry, Unit};
use gimli::UnitOffset;

/// The calls that a function makes, those of the code inlined in it included.
pub struct Calls {
    pub all: Vec<Call>,
    /// The compiler promises that no tail call is left out.
    pub has_every_jump: bool,
}

#[derive(Clone)]
pub struct Call {
    /// Inside the instruction.
    pub address: u64,
    /// Its name in a symbol table.
    pub callee: Option<Vec<u8>>,
    /// It is a tail call.
    pub is_jump: bool,
}

pub fn of_function(unit: Unit, function: UnitOffset) -> Option<Calls> {
    let mut entries = unit.entries_at_offset(function).ok()?;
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
            gimli::DW_TAG_call_site | gimli::DW_TAG_GNU_call_site => all.push(call(unit, entry)?),
            _ => {}
        }
    }
    Some(Calls { all, has_every_jump })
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
