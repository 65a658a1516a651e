//! The primitives of the encoding: numbers of seven bits to a byte, the lowest first.

use alloc::string::String;
use alloc::vec::Vec;

/// Bytes that are no pack or descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

impl core::fmt::Display for Malformed {
    fn fmt(&self, out: &mut core::fmt::Formatter) -> core::fmt::Result {
        out.write_str("it is cut short, or has a value out of range")
    }
}

impl core::error::Error for Malformed {}

/// Declares an enumeration that is stored by number, with a name for each value.
macro_rules! numbered {
    ($(#[$meta:meta])* $name:ident { $($(#[$each:meta])* $value:ident $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(missing_docs)]
        pub enum $name { $($(#[$each])* $value,)* }

        impl $name {
            /// Each, at the index that is its number.
            pub const ALL: &[Self] = &[$(Self::$value),*];

            /// Its name, for display.
            pub fn name(self) -> &'static str {
                [$($text),*][self as usize]
            }

            /// The one that has this number.
            #[inline]
            pub fn numbered(number: u64) -> Result<Self, super::Malformed> {
                let found = usize::try_from(number).ok().and_then(|index| Self::ALL.get(index));
                found.copied().ok_or(super::Malformed)
            }
        }
    };
}
pub(super) use numbered;

pub struct Writer<'a>(pub &'a mut Vec<u8>);

impl Writer<'_> {
    #[inline(always)]
    pub fn number(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    pub fn numbers<const N: usize>(&mut self, values: [u64; N]) {
        values.into_iter().for_each(|value| self.number(value));
    }

    /// The sign goes in the lowest bit.
    #[inline(always)]
    pub fn signed(&mut self, value: i64) {
        self.number((value << 1 ^ value >> 63) as u64);
    }

    /// 0 for none, else one more.
    #[inline(always)]
    pub fn optional(&mut self, value: Option<impl Into<u64>>) {
        self.number(value.map_or(0, |value| value.into().saturating_add(1)));
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }

    pub fn list<T>(&mut self, items: &[T], mut put: impl FnMut(&mut Self, &T)) {
        self.number(items.len() as u64);
        items.iter().for_each(|item| put(self, item));
    }
}

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// For one that mostly has a single byte. The next can be read before this one is known.
    #[inline(always)]
    pub fn number(&mut self) -> Result<u64, Malformed> {
        match *self.0 {
            [only @ ..0x80, ref rest @ ..] => {
                self.0 = rest;
                Ok(only.into())
            }
            _ => self.long_number(),
        }
    }

    /// The next numbers, if one test shows that each has a single byte.
    #[inline(always)]
    pub fn single_bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        const HIGH_BITS: u64 = u64::from_le_bytes([0x80; 8]);
        let bytes = self.0.first_chunk::<8>()?;
        (u64::from_le_bytes(*bytes) & HIGH_BITS >> (8 * (8 - N)) == 0).then(|| {
            self.0 = &self.0[N..];
            core::array::from_fn(|at| bytes[at])
        })
    }

    #[inline(always)]
    pub fn numbers<const N: usize>(&mut self) -> Result<[u64; N], Malformed> {
        let mut numbers = [0; N];
        for number in &mut numbers {
            *number = self.number()?;
        }
        Ok(numbers)
    }

    /// For times and sizes, which take one byte or two at random, as a branch would mispredict.
    #[inline(always)]
    pub fn amount(&mut self) -> Result<u64, Malformed> {
        match *self.0 {
            [low, high, ..] if low & high < 0x80 => {
                let is_long = low >> 7;
                self.0 = &self.0[1 + usize::from(is_long)..];
                Ok(u64::from(low & 0x7f) | u64::from(high * is_long) << 7)
            }
            _ => self.long_number(),
        }
    }

    #[inline(always)]
    fn long_number(&mut self) -> Result<u64, Malformed> {
        let (value, length) = long_number(self.0).ok_or(Malformed)?;
        self.0 = &self.0[length..];
        Ok(value)
    }

    #[inline(always)]
    pub fn small(&mut self) -> Result<u32, Malformed> {
        self.number()?.try_into().map_err(|_| Malformed)
    }

    #[inline(always)]
    pub fn signed(&mut self) -> Result<i64, Malformed> {
        self.number().map(with_sign)
    }

    #[inline(always)]
    pub fn optional<T: TryFrom<u64>>(&mut self) -> Result<Option<T>, Malformed> {
        self.number()?.checked_sub(1).map(T::try_from).transpose().map_err(|_| Malformed)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        let length = self.small()? as usize;
        self.0.split_off(..length).ok_or(Malformed)
    }

    pub fn text(&mut self) -> Result<String, Malformed> {
        str::from_utf8(self.bytes()?).map(String::from).map_err(|_| Malformed)
    }

    #[inline(always)]
    pub fn count(&mut self, most: usize) -> Result<usize, Malformed> {
        Some(self.small()? as usize).filter(|&count| count <= most).ok_or(Malformed)
    }

    /// Room is taken only as items are read, whatever the count claims.
    pub fn list<T>(
        &mut self,
        most: usize,
        mut take: impl FnMut(&mut Self) -> Result<T, Malformed>,
    ) -> Result<Vec<T>, Malformed> {
        (0..self.count(most)?).map(|_| take(self)).collect()
    }
}

/// With its length. It takes no reader, so that those can stay in registers.
#[inline(never)]
fn long_number(bytes: &[u8]) -> Option<(u64, usize)> {
    let mut value = 0;
    for (at, &byte) in bytes.iter().take(10).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * at);
        if byte < 0x80 {
            return Some((value, at + 1));
        }
    }
    None
}

/// A number whose lowest bit is its sign.
#[inline(always)]
pub fn with_sign(value: u64) -> i64 {
    (value >> 1) as i64 ^ -(value as i64 & 1)
}
