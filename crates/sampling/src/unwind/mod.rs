//! Walks a copy of a stack, and says truly whether it came to the end.

mod registers;
mod rule;
mod tables;

pub use registers::{Registers, SAMPLED_REGISTERS};
pub use tables::Tables;

use crate::images::Images;
use crate::spaces::{MappedFile, Space};
use nonius_profile::StackId;
use registers::{FRAME_POINTER, INSTRUCTION_POINTER, STACK_POINTER, without_signature};
use rule::{Failure, Rule};
use std::rc::Rc;

/// A copy holds fewer, so only tables that lead in a circle come this far.
const MOST_FRAMES: usize = 4096;

/// A thread at the moment of a sample.
#[derive(Default)]
pub struct Snapshot {
    pub registers: Registers,
    /// It runs a 64-bit program.
    pub is_native: bool,
    /// From the stack pointer up.
    pub stack: Vec<u8>,
    /// The instruction pointer, and the return addresses that the kernel found by taking the frame
    /// pointer at its word. It holds only as far as each function keeps one.
    pub chain: Vec<u64>,
}

/// One function that is running.
#[derive(Default)]
pub struct Frame {
    /// `None` for code that is in no file.
    pub file: Option<Rc<MappedFile>>,
    /// An address inside the instruction, as the file numbers it.
    pub offset: u64,
    pub function_offset: Option<u64>,
}

/// Where a walk stands.
enum Position {
    InCopy(Box<Registers>),
    /// Past the copy, at this entry of the chain.
    InChain(usize),
}

impl Snapshot {
    pub fn instruction(&self) -> Option<u64> {
        self.registers.get(INSTRUCTION_POINTER)
    }

    fn word(&self, address: u64) -> Option<u64> {
        let start = address.checked_sub(self.registers.get(STACK_POINTER)?)?;
        let bytes = self.stack.get(usize::try_from(start).ok()?..)?.first_chunk()?;
        Some(u64::from_ne_bytes(*bytes))
    }

    /// The entry of the chain that the kernel read beside the frame pointer `wanted`.
    fn entry_beside(&self, wanted: u64) -> Option<usize> {
        let links = std::iter::successors(self.registers.get(FRAME_POINTER), |&it| self.word(it));
        Some(links.take(self.chain.len()).position(|link| link == wanted)? + 1)
    }

    /// Fills `frames`, innermost first, and returns what lies beyond them.
    pub fn walk(
        &self,
        (pid, space): (u32, &Space),
        images: &mut Images,
        frames: &mut Vec<Frame>,
    ) -> StackId {
        frames.clear();
        let mut position = Position::InCopy(Box::new(self.registers));
        let Some(mut address) = self.instruction() else { return StackId::START };
        while frames.len() < MOST_FRAMES {
            let Some(mapping) = space.find(address) else { return StackId::UNDESCRIBED };
            let mut frame = Frame { file: mapping.file.clone(), ..Frame::default() };
            let rule = match &mapping.file {
                // Compilers that run in the program write no tables, and most keep frame pointers.
                None => Some(&rule::BY_FRAME_POINTER),
                Some(file) => {
                    frame.offset = (address - mapping.start).wrapping_add(mapping.offset);
                    images.tables(file, pid).and_then(|tables| {
                        frame.offset = tables.address_of(frame.offset)?;
                        tables.rule(frame.offset)
                    })
                }
            };
            frame.function_offset = rule.and_then(|rule| rule.function_start);
            let is_generated = frame.file.is_none();
            frames.push(frame);
            let Some(rule) = rule.filter(|_| self.is_native) else { return StackId::UNDESCRIBED };
            let returns_to = match self.step(rule, &mut position) {
                Ok(0) if !is_generated => return StackId::START,
                Ok(returns_to) => without_signature(returns_to),
                Err(Failure::BeyondCopy) if !is_generated => return StackId::TOO_DEEP,
                Err(_) => return StackId::UNDESCRIBED,
            };
            // A return address may be the first of the next line, or of the next function.
            address = returns_to.wrapping_sub(u64::from(!rule.is_signal_return));
        }
        StackId::TOO_DEEP
    }

    /// Moves to the caller, and returns its address, or 0 if there is none.
    fn step(&self, rule: &Rule, position: &mut Position) -> Result<u64, Failure> {
        let entry = match position {
            _ if rule.is_outermost() => return Ok(0),
            Position::InChain(entry) => Some(*entry + 1),
            Position::InCopy(registers) => match rule.apply(registers, |it| self.word(it)) {
                Err(Failure::BeyondCopy) => {
                    registers.get(FRAME_POINTER).and_then(|pointer| self.entry_beside(pointer))
                }
                outcome => return outcome,
            },
        };
        // Large arrays push a frame's end out of the copy, but not out of the chain.
        let entry = entry.filter(|_| rule.keeps_frame_pointer).ok_or(Failure::BeyondCopy)?;
        *position = Position::InChain(entry);
        self.chain.get(entry).copied().filter(|&address| address != 0).ok_or(Failure::BeyondCopy)
    }
}
