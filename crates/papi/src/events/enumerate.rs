//! Stepping from one event code to the next.

use super::{get, listed, masks, preset_codes, query, user};
use crate::abi::Version;
use crate::abi::numbers::{NATIVE_MASK, PRESET_MASK, UE_MASK};
use crate::code::{Code, Result};
use crate::components::Numbered;
use crate::library;
use nonius_counters::Category;

/// What the caller's enumeration value asks for.
#[derive(Clone, Copy, PartialEq)]
enum Modifier {
    Next,
    First,
    NextAvailable,
    Category(Category),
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
            3..=14 => Self::Category(Category::ALL[old as usize - 3]),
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
        PRESET_MASK => step_among(preset_codes(), code, modifier),
        NATIVE_MASK if modifier == Modifier::UnitMasks => masks::next(get(code)?, component),
        NATIVE_MASK => step_native(code, modifier, listed(component)),
        UE_MASK => step_among(user::codes(), code, modifier),
        _ => return Err(Code::EINVAL),
    };
    found.ok_or(Code::ENOEVNT)
}

fn step_among(mut codes: impl Iterator<Item = i32>, code: i32, modifier: Modifier) -> Option<i32> {
    codes.find(|&own| match modifier {
        Modifier::First => true,
        _ if own <= code => false,
        Modifier::Next => true,
        Modifier::NextAvailable => query(own).is_ok(),
        Modifier::Category(it) => get(own).is_ok_and(|known| known.categories().contains(&it)),
        Modifier::UnitMasks | Modifier::Obsolete => false,
    })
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

/// The bit of `category` in an event's type: that of its enumeration value in the caller's release.
pub(super) fn category_bit(category: Category) -> u32 {
    let selects = |&number: &i32| Modifier::decode(number) == Ok(Modifier::Category(category));
    (0..u32::BITS as i32).find(selects).map_or(0, |number| 1 << number)
}

pub fn is_first(modifier: i32) -> bool {
    Modifier::decode(modifier) == Ok(Modifier::First)
}
