//! The reader of unwind tables against gimli, at every row of the system's runtime libraries.

use gimli::{CfaRule, CieOrFde, EhFrame, Register, RegisterRule, UnwindSection, UnwindTableRow};
use nonius_kernel::unwind::{Rule, rule};
use object::{Object, ObjectSection};
use std::process::Command;

const STACK_POINTER: Register =
    if cfg!(target_arch = "x86_64") { gimli::X86_64::RSP } else { gimli::AArch64::SP };
const FRAME_POINTER: Register =
    if cfg!(target_arch = "x86_64") { gimli::X86_64::RBP } else { gimli::AArch64::X29 };

/// The rule that says what the row says, if one can.
fn expected(row: &UnwindTableRow<usize>, return_register: Register) -> Option<Rule> {
    let &CfaRule::RegisterAndOffset { register, offset } = row.cfa() else { return None };
    let RegisterRule::Offset(return_at) = row.register(return_register)? else { return None };
    let frame_pointer_at = match row.register(FRAME_POINTER) {
        None | Some(RegisterRule::SameValue) => 0,
        Some(RegisterRule::Offset(at @ ..0)) => at,
        _ => return None,
    };
    [STACK_POINTER, FRAME_POINTER].contains(&register).then_some(Rule {
        uses_frame_pointer: register == FRAME_POINTER,
        distance: offset as i32,
        return_at: return_at as i32,
        frame_pointer_at: frame_pointer_at as i32,
    })
}

fn check(compiler: &str, library: &str) {
    let found = Command::new(compiler).arg(format!("-print-file-name={library}")).output().unwrap();
    let bytes = std::fs::read(str::from_utf8(&found.stdout).unwrap().trim()).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let [tables, index] =
        [".eh_frame", ".eh_frame_hdr"].map(|it| file.section_by_name(it).unwrap());
    // The file serves as the image, since both sections lie in one segment.
    let index_at = index.file_range().unwrap().0;
    let shift = index.address().wrapping_sub(index_at);
    let found = |address: u64| rule(&bytes, index_at as usize, address.wrapping_sub(shift) as i64);

    let bases = gimli::BaseAddresses::default().set_eh_frame(tables.address());
    let mut tables = EhFrame::new(tables.data().unwrap(), gimli::LittleEndian);
    if cfg!(target_arch = "aarch64") {
        tables.set_vendor(gimli::Vendor::AArch64);
    }
    let (mut entries, mut context) = (tables.entries(&bases), gimli::UnwindContext::new());
    let (mut functions, mut rules) = (Vec::new(), 0);
    while let Some(entry) = entries.next().unwrap() {
        let CieOrFde::Fde(entry) = entry else { continue };
        let entry = entry.parse(EhFrame::cie_from_offset).unwrap();
        functions.push((entry.initial_address(), entry.end_address()));
        let mut rows = entry.rows(&tables, &bases, &mut context).unwrap();
        while let Some(row) = rows.next_row().unwrap() {
            let expected = expected(row, entry.cie().return_address_register());
            let expected = expected.filter(|_| !entry.is_signal_trampoline());
            let range = row.start_address()..row.end_address().min(entry.end_address());
            for address in range.clone().take(1).chain(range.rev().take(1)) {
                assert_eq!(found(address), expected, "{library} at {address:#x}");
                rules += usize::from(expected.is_some());
            }
        }
    }
    assert!(rules > 5000, "only {rules} rules in {library}");

    functions.sort_unstable();
    for gap in functions.windows(2).filter(|pair| pair[0].1 < pair[1].0) {
        assert_eq!(found(gap[0].1), None, "{library} between functions, at {:#x}", gap[0].1);
    }
}

#[test]
fn libc() {
    check("cc", "libc.so.6");
}

#[test]
fn libstdcxx() {
    check("g++", "libstdc++.so.6");
}

#[test]
fn libgfortran() {
    check("gfortran", "libgfortran.so");
}
