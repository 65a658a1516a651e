//! A module's instructions.

use crate::elf::{Elf, Stamp};
use object::{Architecture, Object, ObjectSegment};
use std::fs::File;
use std::os::unix::fs::FileExt;

/// Where they lie in one version of a file.
pub struct Code {
    stamp: Stamp,
    architecture: Architecture,
    /// Each segment's address, and its start and size in the file.
    segments: Vec<(u64, (u64, u64))>,
}

impl Code {
    pub fn read(file: &File, elf: &Elf) -> Option<Self> {
        let segments = elf.segments().map(|it| (it.address(), it.file_range())).collect();
        Some(Self { stamp: Stamp::of(file)?, architecture: elf.architecture(), segments })
    }

    /// Where the instruction that ends at `end` leads, if it looks like a call of a fixed address.
    pub fn call_target(&self, file: &File, end: u64) -> Option<u64> {
        let offset = self.segments.iter().find_map(|&(address, (start, size))| {
            start.checked_add(end.checked_sub(address).filter(|&within| within <= size)?)
        })?;
        let mut bytes = [0; 5];
        file.read_exact_at(&mut bytes, offset.checked_sub(5)?).ok()?;
        Stamp::of(file).filter(|&now| now == self.stamp)?;
        let [opcode, word @ ..] = bytes;
        let word = i32::from_le_bytes(word);
        let distance = match self.architecture {
            Architecture::X86_64 if opcode == 0xe8 => word,
            // `bl`, which counts words from its own start in 26 bits.
            Architecture::Aarch64 if word as u32 >> 26 == 0b10_0101 => (word << 6 >> 4) - 4,
            _ => return None,
        };
        end.checked_add_signed(distance.into())
    }
}
