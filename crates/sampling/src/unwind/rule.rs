//! How to get from the registers at one instruction to those of its caller.

use super::registers::{FRAME_POINTER, RETURN_ADDRESS, Registers, STACK_POINTER};
use gimli::{
    CfaRule, Encoding, EvaluationResult, Expression, Location, RegisterRule, UnwindSection,
    UnwindTableRow, Value,
};
use std::borrow::Cow;

pub type Bytes = gimli::EndianArcSlice<gimli::LittleEndian>;

const ENCODING: Encoding = Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 4 };
const MOST_OPERATIONS: u32 = 256;

pub enum Failure {
    /// It needs a word of the stack that the sample does not hold.
    BeyondCopy,
    /// It needs a register that is lost, or makes no sense.
    Senseless,
}

/// Where a value comes from. The base is the caller's stack pointer, DWARF's CFA.
#[derive(Clone)]
enum Source {
    Nowhere,
    RegisterPlus(u16, i64),
    BasePlus(i64),
    SavedAt(i64),
    Computed(Expression<Bytes>),
    SavedAtComputed(Expression<Bytes>),
}

pub struct Rule {
    base: Source,
    return_address: Source,
    /// The other registers that the function has changed.
    saved: Cow<'static, [(u16, Source)]>,
    pub function_start: Option<u64>,
    /// The frame pointer leads to its caller's, and to the return address.
    pub keeps_frame_pointer: bool,
    /// It ends a signal handler, so its caller made no call.
    pub is_signal_return: bool,
}

pub static BY_FRAME_POINTER: Rule = Rule {
    base: Source::RegisterPlus(FRAME_POINTER, 16),
    return_address: Source::SavedAt(-8),
    saved: Cow::Borrowed(BELOW_RETURN_ADDRESS),
    function_start: None,
    keeps_frame_pointer: true,
    is_signal_return: false,
};
const BELOW_RETURN_ADDRESS: &[(u16, Source)] = &[(FRAME_POINTER, Source::SavedAt(-16))];

impl Rule {
    /// For a function that nothing calls.
    pub fn outermost(function_start: u64) -> Self {
        Self {
            base: Source::Nowhere,
            return_address: Source::Nowhere,
            saved: Cow::Borrowed(&[]),
            function_start: Some(function_start),
            keeps_frame_pointer: false,
            is_signal_return: false,
        }
    }

    pub fn from_row(
        row: &UnwindTableRow<usize>,
        entry: &gimli::FrameDescriptionEntry<Bytes>,
        section: &impl UnwindSection<Bytes>,
    ) -> Option<Self> {
        let source = |register: u16, rule: &RegisterRule<usize>| {
            Some(match rule {
                RegisterRule::Undefined => Source::Nowhere,
                RegisterRule::SameValue => Source::RegisterPlus(register, 0),
                RegisterRule::Register(other) => Source::RegisterPlus(other.0, 0),
                RegisterRule::Offset(offset) => Source::SavedAt(*offset),
                RegisterRule::ValOffset(offset) => Source::BasePlus(*offset),
                RegisterRule::Expression(it) => Source::SavedAtComputed(it.get(section).ok()?),
                RegisterRule::ValExpression(it) => Source::Computed(it.get(section).ok()?),
                _ => return None,
            })
        };
        let base = match row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                Source::RegisterPlus(register.0, *offset)
            }
            CfaRule::Expression(expression) => Source::Computed(expression.get(section).ok()?),
        };
        let link = entry.cie().return_address_register();
        let return_address =
            source(link.0, &row.register(link).unwrap_or(RegisterRule::SameValue))?;
        let others = row.registers().filter(|(it, _)| *it != link && Registers::is_tracked(it.0));
        let others = others.map(|(register, rule)| Some((register.0, source(register.0, rule)?)));
        let saved: Vec<_> = others.collect::<Option<_>>()?;

        let frame_pointer = saved.iter().find(|(register, _)| *register == FRAME_POINTER);
        let is_signal_return = entry.is_signal_trampoline();
        let keeps_frame_pointer = match (&base, frame_pointer.map(|it| &it.1), &return_address) {
            (_, Some(Source::SavedAt(pointer)), Source::SavedAt(address)) => {
                // On Arm the pair lies below the arrays, and the frame pointer is always set to it.
                let is_set = matches!(base, Source::RegisterPlus(FRAME_POINTER, _));
                pointer.wrapping_add(8) == *address && (is_set || cfg!(target_arch = "aarch64"))
            }
            // A frame that was aligned for vector registers, with a copy of the return address.
            (Source::Computed(_), Some(Source::SavedAtComputed(_)), _) => !is_signal_return,
            _ => false,
        };
        let function_start = Some(entry.initial_address());
        let saved = saved.into();
        Some(Self {
            base,
            return_address,
            saved,
            function_start,
            keeps_frame_pointer,
            is_signal_return,
        })
    }

    pub fn is_outermost(&self) -> bool {
        matches!(self.return_address, Source::Nowhere)
    }

    /// Makes `registers` the caller's, and returns the return address. A failure changes nothing.
    pub fn apply(
        &self,
        registers: &mut Registers,
        word: impl Fn(u64) -> Option<u64>,
    ) -> Result<u64, Failure> {
        let (own, word) = (*registers, &word);
        let base = self.base.value(None, &own, word)?;
        let returns_to = self.return_address.value(Some(base), &own, word)?;
        // A signal handler may run on a stack of its own.
        if Some(base) < own.get(STACK_POINTER) && !self.is_signal_return {
            return Err(Failure::Senseless);
        }
        registers.set(STACK_POINTER, Some(base));
        registers.set(RETURN_ADDRESS, None);
        for (register, source) in self.saved.iter() {
            // An epilogue has restored what lies below the stack pointer, and the rule may not say so.
            let is_restored = matches!(source, Source::SavedAt(offset)
                if Some(base.wrapping_add_signed(*offset)) < own.get(STACK_POINTER));
            if !is_restored {
                registers.set(*register, source.value(Some(base), &own, word).ok());
            }
        }
        Ok(returns_to)
    }
}

impl Source {
    fn value(
        &self,
        base: Option<u64>,
        registers: &Registers,
        word: &impl Fn(u64) -> Option<u64>,
    ) -> Result<u64, Failure> {
        let plus = |value: Option<u64>, offset: &i64| {
            value.map(|value| value.wrapping_add_signed(*offset)).ok_or(Failure::Senseless)
        };
        let load = |address| word(address).ok_or(Failure::BeyondCopy);
        match self {
            Self::Nowhere => Err(Failure::Senseless),
            Self::RegisterPlus(register, offset) => plus(registers.get(*register), offset),
            Self::BasePlus(offset) => plus(base, offset),
            Self::SavedAt(offset) => load(plus(base, offset)?),
            Self::Computed(expression) => compute(expression, base, registers, load),
            Self::SavedAtComputed(expression) => load(compute(expression, base, registers, load)?),
        }
    }
}

fn compute(
    expression: &Expression<Bytes>,
    base: Option<u64>,
    registers: &Registers,
    load: impl Fn(u64) -> Result<u64, Failure>,
) -> Result<u64, Failure> {
    let mut evaluation = expression.clone().evaluation(ENCODING);
    evaluation.set_max_iterations(MOST_OPERATIONS);
    base.into_iter().for_each(|base| evaluation.set_initial_value(base));
    let mut step = evaluation.evaluate();
    loop {
        step = match step.map_err(|_| Failure::Senseless)? {
            EvaluationResult::Complete => break,
            EvaluationResult::RequiresMemory { address, size: 8, .. } => {
                evaluation.resume_with_memory(Value::Generic(load(address)?))
            }
            EvaluationResult::RequiresRegister { register, .. } => {
                // The stubs that lead into libraries compute their base from the instruction pointer.
                let is_pointer = cfg!(target_arch = "x86_64") && register.0 == RETURN_ADDRESS;
                let number = if is_pointer { super::INSTRUCTION_POINTER } else { register.0 };
                let value = registers.get(number).ok_or(Failure::Senseless)?;
                evaluation.resume_with_register(Value::Generic(value))
            }
            _ => return Err(Failure::Senseless),
        };
    }
    match evaluation.as_result() {
        [gimli::Piece { location: Location::Address { address }, .. }] => Ok(*address),
        _ => Err(Failure::Senseless),
    }
}
