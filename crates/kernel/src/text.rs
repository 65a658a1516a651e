//! Short strings built without an allocator.

use core::ffi::CStr;

/// Builds a C string in a borrowed buffer.
pub struct TextBuffer<'a> {
    buffer: &'a mut [u8],
    /// May pass the buffer's end, which `finish` then reports.
    length: usize,
}

impl<'a> TextBuffer<'a> {
    /// Starts an empty string.
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, length: 0 }
    }

    /// Appends one byte.
    pub fn push(&mut self, byte: u8) {
        if let Some(place) = self.buffer.get_mut(self.length) {
            *place = byte;
        }
        self.length += 1;
    }

    /// Appends `bytes`.
    pub fn text(mut self, bytes: &[u8]) -> Self {
        bytes.iter().for_each(|&byte| self.push(byte));
        self
    }

    /// Appends `number` in decimal.
    pub fn number(self, number: u64) -> Self {
        self.digits::<10>(number)
    }

    /// Appends `number` in lower-case hexadecimal.
    pub fn hexadecimal(self, number: u64) -> Self {
        self.digits::<16>(number)
    }

    fn digits<const BASE: u64>(mut self, number: u64) -> Self {
        let mut power = BASE.pow(number.checked_ilog(BASE).unwrap_or(0));
        while let Some(leading) = number.checked_div(power) {
            self.push(b"0123456789abcdef"[(leading % BASE) as usize]);
            power /= BASE;
        }
        self
    }

    /// The string, or `None` if it did not fit.
    pub fn finish(self) -> Option<&'a CStr> {
        self.finish_and_split().map(|(text, _)| text)
    }

    /// The string and the rest of the buffer.
    pub fn finish_and_split(mut self) -> Option<(&'a CStr, &'a mut [u8])> {
        self.push(0);
        let (text, rest) = self.buffer.split_at_mut_checked(self.length)?;
        // SAFETY: the text starts at a valid byte and holds the zero pushed above.
        Some((unsafe { CStr::from_ptr(text.as_ptr().cast()) }, rest))
    }
}

/// The number that `digits` spell in decimal.
pub(crate) fn decimal(digits: &[u8]) -> Option<u64> {
    digits.first()?;
    digits.iter().try_fold(0u64, |number, &digit| {
        number.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into())
    })
}

/// The runs of `text` between white space.
pub(crate) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn builds_text_and_numbers() {
        let mut buffer = [0xff; 32];
        let text = TextBuffer::new(&mut buffer).number(0).text(b"/").number(u64::MAX).finish();
        assert_eq!(text, Some(c"0/18446744073709551615"));
        assert_eq!(TextBuffer::new(&mut buffer).hexadecimal(0x7f0a).finish(), Some(c"7f0a"));
    }

    #[test]
    fn says_when_the_zero_does_not_fit() {
        assert_eq!(TextBuffer::new(&mut [0; 3]).number(100).finish(), None);
    }
}
