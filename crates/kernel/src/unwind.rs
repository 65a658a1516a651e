//! From a code address to the place of its caller, by the tables that exceptions use.
//!
//! Compilers write them whether or not a function keeps a frame pointer. Only the rules that
//! compiled code needs at a call are understood; any other gives `None`.

/// The DWARF numbers of the stack and frame pointers.
const STACK_POINTER: u64 = if cfg!(target_arch = "x86_64") { 7 } else { 31 };
const FRAME_POINTER: u64 = if cfg!(target_arch = "x86_64") { 6 } else { 29 };
/// The only layout of `.eh_frame_hdr` that linkers write: its version, then its three encodings.
const INDEX_START: [u8; 4] = [1, 0x1b, 0x03, 0x3b];
const MOST_REMEMBERED: usize = 4;

/// How to find the caller. Its stack pointer, DWARF's CFA, is the base of the other places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rule {
    /// `distance` is from the frame pointer, not from the stack pointer.
    pub uses_frame_pointer: bool,
    /// How far above that the caller's stack pointer lies.
    pub distance: i32,
    /// Where the return address is saved.
    pub return_at: i32,
    /// Where the caller's frame pointer is saved, or 0 if it is still in its register.
    pub frame_pointer_at: i32,
}

/// The rule at the instruction `target`. `image` holds both `.eh_frame` and, at `index`,
/// `.eh_frame_hdr`. `target` counts from the start of `image` too, and may lie outside it.
pub fn rule(image: &[u8], index: usize, target: i64) -> Option<Rule> {
    let (start, place) = search(image, index, target)?;
    let mut entry = Reader::entry(image, place)?;
    let to_common = entry.fixed(4)? as usize;
    let (mut machine, initial, address_bytes) =
        read_common(Reader::entry(image, (place + 4).checked_sub(to_common)?)?)?;
    entry.take(address_bytes)?;
    let offset = u64::try_from(target.checked_sub(start)?).ok()?;
    if offset >= entry.fixed(address_bytes)? {
        return None;
    }
    entry.block()?;
    machine.run(initial, 0)?;
    machine.initial = machine.row;
    machine.run(entry, offset)?;
    machine.row.rule()
}

/// The start of the last function that does not begin after `target`, and the place of its entry.
fn search(image: &[u8], index: usize, target: i64) -> Option<(i64, usize)> {
    let mut header = Reader(image.get(index..)?.strip_prefix(&INDEX_START)?);
    header.take(4)?;
    let count = header.fixed(4)? as usize;
    let rows = header.0.as_chunks::<8>().0.get(..count)?;
    let columns = |row: &[u8; 8]| {
        let both = u64::from_le_bytes(*row);
        [both as i32, (both >> 32) as i32].map(|distance| index as i64 + i64::from(distance))
    };
    let wanted = i32::try_from(target.wrapping_sub(index as i64)).ok()?;
    let after = rows.partition_point(|row| u64::from_le_bytes(*row) as i32 <= wanted);
    let [start, place] = columns(rows.get(after.checked_sub(1)?)?);
    Some((start, usize::try_from(place).ok()?))
}

/// Reads a CIE. Returns its first instructions too, and the size of an address in its entries.
fn read_common(mut common: Reader<'_>) -> Option<(Machine, Reader<'_>, usize)> {
    let size = |encoding: u8| match encoding & 7 {
        0 | 4 => Some(8),
        3 => Some(4),
        _ => None,
    };
    common.take(4)?;
    let version = common.byte()?;
    let letters = common.take(common.0.iter().position(|&byte| byte == 0)? + 1)?;
    let (code_unit, data_unit) = (common.unsigned()?, common.signed()?);
    let return_register = if version == 1 { common.byte()?.into() } else { common.unsigned()? };
    let (mut extra, mut address_bytes) = (Reader(common.block()?), 8);
    for letter in letters.strip_prefix(b"z")? {
        match letter {
            b'R' => address_bytes = size(extra.byte()?)?,
            b'P' => _ = size(extra.byte()?).and_then(|bytes| extra.take(bytes))?,
            b'L' => _ = extra.byte()?,
            // A signal's frame, whose saved address is not a return address.
            b'S' => return None,
            _ => {}
        }
    }
    let (row, initial) = Default::default();
    Some((Machine { code_unit, data_unit, return_register, row, initial }, common, address_bytes))
}

/// Where the caller's value of a register is.
#[derive(Clone, Copy, Default)]
enum Saved {
    #[default]
    InRegister,
    At(i64),
    Elsewhere,
}

#[derive(Clone, Copy, Default)]
struct Row {
    /// The register from which the caller's stack pointer is found.
    base: Option<u64>,
    distance: i64,
    /// The return address, then the frame pointer.
    saved: [Saved; 2],
}

impl Row {
    fn rule(self) -> Option<Rule> {
        let (return_at, frame_pointer_at) = match self.saved {
            [Saved::At(first), Saved::At(second @ ..0)] => (first, second),
            [Saved::At(first), Saved::InRegister] => (first, 0),
            _ => return None,
        };
        let base = self.base.filter(|&base| base == STACK_POINTER || base == FRAME_POINTER)?;
        Some(Rule {
            uses_frame_pointer: base == FRAME_POINTER,
            distance: self.distance.try_into().ok()?,
            return_at: return_at.try_into().ok()?,
            frame_pointer_at: frame_pointer_at.try_into().ok()?,
        })
    }
}

struct Machine {
    code_unit: u64,
    data_unit: i64,
    return_register: u64,
    row: Row,
    initial: Row,
}

impl Machine {
    /// Follows `code` until it describes what lies more than `offset` bytes into the function.
    fn run(&mut self, mut code: Reader, mut offset: u64) -> Option<()> {
        let (mut remembered, mut depth) = ([self.row; MOST_REMEMBERED], 0);
        while let Some(instruction) = code.byte() {
            let register = u64::from(instruction & 0x3f);
            let is_wanted = register == self.return_register || register == FRAME_POINTER;
            let mut advance = 0;
            // The commonest come first, since a thread's first call reads hundreds.
            match instruction {
                0x40..=0x7f => advance = register,
                0x0e => self.row.distance = code.unsigned()? as i64,
                0x80..=0xbf if !is_wanted => _ = code.unsigned()?,
                0xc0.. if !is_wanted => {}
                0x02..=0x04 => advance = code.fixed(1 << (instruction - 2))?,
                0x0a => (*remembered.get_mut(depth)?, depth) = (self.row, depth + 1),
                0x0b => {
                    depth = depth.checked_sub(1)?;
                    self.row = *remembered.get(depth)?;
                }
                0x00 => {}
                _ => code.0 = self.change_row(instruction, Reader(code.0))?,
            }
            match offset.checked_sub(advance.wrapping_mul(self.code_unit)) {
                Some(left) => offset = left,
                None => break,
            }
        }
        Some(())
    }

    /// The cases are DWARF's `DW_CFA_` numbers. Returns the code after the instruction.
    #[inline(never)]
    fn change_row<'a>(&mut self, instruction: u8, mut code: Reader<'a>) -> Option<&'a [u8]> {
        let unit = self.data_unit;
        let register = match instruction {
            0x80.. => (instruction & 0x3f).into(),
            0x05..=0x09 | 0x0c | 0x0d | 0x10..=0x12 | 0x14..=0x16 => code.unsigned()?,
            _ => u64::MAX,
        };
        let column = [self.return_register, FRAME_POINTER].iter().position(|&it| it == register);
        let mut saved = None;
        match instruction {
            0x05 | 0x80..=0xbf => {
                saved = Some(Saved::At((code.unsigned()? as i64).wrapping_mul(unit)))
            }
            0x11 => saved = Some(Saved::At(code.signed()?.wrapping_mul(unit))),
            0x06 | 0xc0.. => saved = column.and_then(|at| self.initial.saved.get(at).copied()),
            0x08 => saved = Some(Saved::InRegister),
            0x07 => saved = Some(Saved::Elsewhere),
            0x09 | 0x14 | 0x15 => saved = code.unsigned().and(Some(Saved::Elsewhere)),
            0x10 | 0x16 => saved = code.block().and(Some(Saved::Elsewhere)),
            0x0c => self.row.distance = code.unsigned()? as i64,
            0x12 | 0x13 => self.row.distance = code.signed()?.wrapping_mul(unit),
            0x0f => self.row.base = code.block().and(None),
            0x2e => _ = code.unsigned()?,
            // The last two say whether Arm's return address is signed, which is undone anyway.
            0x0d | 0x2c | 0x2d => {}
            _ => return None,
        }
        if matches!(instruction, 0x0c | 0x0d | 0x12) {
            self.row.base = Some(register);
        }
        if let Some((place, saved)) = column.and_then(|at| self.row.saved.get_mut(at)).zip(saved) {
            *place = saved;
        }
        Some(code.0)
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// The body of the CIE or FDE at `place`.
    fn entry(image: &'a [u8], place: usize) -> Option<Self> {
        let mut rest = Self(image.get(place..)?);
        let length = rest.fixed(4)?;
        rest.take(length as usize).map(Self)
    }

    fn take(&mut self, bytes: usize) -> Option<&'a [u8]> {
        self.0.split_off(..bytes)
    }

    #[inline(always)]
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline(always)]
    fn fixed(&mut self, bytes: usize) -> Option<u64> {
        Some(match *self.take(bytes)? {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref other => other.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        })
    }

    /// Bytes that follow their length.
    fn block(&mut self) -> Option<&'a [u8]> {
        self.unsigned().and_then(|length| self.take(length as usize))
    }

    /// A LEB128 number, and how many bits it had.
    #[inline(always)]
    fn variable(&mut self) -> Option<(u64, u32)> {
        let (mut value, mut bits) = (0, 0);
        while bits < 63 {
            let byte = self.byte()?;
            (value, bits) = (value | u64::from(byte & 0x7f) << bits, bits + 7);
            if byte < 0x80 {
                return Some((value, bits));
            }
        }
        None
    }

    #[inline(always)]
    fn unsigned(&mut self) -> Option<u64> {
        self.variable().map(|(value, _)| value)
    }

    fn signed(&mut self) -> Option<i64> {
        self.variable().map(|(value, bits)| (value << (64 - bits)) as i64 >> (64 - bits))
    }
}
