//! Stepping from one event code to the next.

use super::{listed, preset_codes, query};
use crate::abi::Version;
use crate::abi::numbers::{NATIVE_MASK, PRESET_MASK, UE_MASK};
use crate::code::{Code, Result};
use crate::components::Numbered;
use crate::library;

/// What the caller's enumeration value asks for.
#[derive(Clone, Copy, PartialEq)]
enum Modifier {
    Next,
    First,
    NextAvailable,
    /// One of PAPI's twelve categories, from `MSC`.
    Category(i32),
    UnitMasks,
    /// Properties of processors that are long gone.
    Obsolete,
}

impl Modifier {
    /// 7.2 put new values among the old ones.
    fn decode(number: i32) -> Result<Self> {
        let old = match (library::version() >= Version::V7_2, number) {
            (false, _) | (true, ..=1) => number,
            // `PAPI_PRESET_ENUM_FIRST_COMP`: only the processor has presets here.
            (true, 2) => return Ok(Self::Obsolete),
            (true, 3..=15) => number - 1,
            (true, 16) => return Ok(Self::Next),
            (true, 17) => return Ok(Self::NextAvailable),
            (true, _) => number - 3,
        };
        Ok(match old {
            0 => Self::Next,
            1 => Self::First,
            2 => Self::NextAvailable,
            3..=14 => Self::Category(old - 3),
            15 => Self::UnitMasks,
            16..=22 => Self::Obsolete,
            _ => return Err(Code::EINVAL),
        })
    }
}

/// The code that follows `code` under `modifier`. Native events are those of `component`.
pub fn step(code: i32, modifier: i32, component: &Numbered) -> Result<i32> {
    let modifier = Modifier::decode(modifier)?;
    let found = match code & UE_MASK {
        PRESET_MASK => step_preset(code, modifier),
        NATIVE_MASK => step_native(code, modifier, listed(component)),
        UE_MASK => None,
        _ => return Err(Code::EINVAL),
    };
    found.ok_or(Code::ENOEVNT)
}

fn step_preset(code: i32, modifier: Modifier) -> Option<i32> {
    let mut later = preset_codes().filter(|&own| own > code);
    match modifier {
        Modifier::First => preset_codes().next(),
        Modifier::Next | Modifier::Category(_) => later.next(),
        Modifier::NextAvailable => later.find(|&code| query(code).is_ok()),
        Modifier::UnitMasks | Modifier::Obsolete => None,
    }
}

fn step_native(code: i32, modifier: Modifier, listed: &[i32]) -> Option<i32> {
    match modifier {
        Modifier::First => listed.first().copied(),
        Modifier::Next | Modifier::NextAvailable => {
            listed.iter().skip_while(|&&own| own != code).nth(1).copied()
        }
        _ => None,
    }
}

pub fn is_first(modifier: i32) -> bool {
    Modifier::decode(modifier) == Ok(Modifier::First)
}
