//! Text in an array of fixed size.

/// `char[N]`, always ended by a zero.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Text<const N: usize>([u8; N]);

impl<const N: usize> Text<N> {
    pub const EMPTY: Self = Self([0; N]);

    /// With its zero.
    pub fn bytes(&self) -> &[u8] {
        self.0.split_inclusive(|&byte| byte == 0).next().unwrap_or_default()
    }
}

impl<const N: usize> Default for Text<N> {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// What does not fit is cut off, between characters.
impl<const N: usize> From<&str> for Text<N> {
    fn from(text: &str) -> Self {
        let (mut array, length) = ([0; N], text.floor_char_boundary(N - 1));
        array[..length].copy_from_slice(&text.as_bytes()[..length]);
        Self(array)
    }
}

impl<const N: usize> std::fmt::Display for Text<N> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(String::from_utf8_lossy(self.bytes()).trim_end_matches('\0'))
    }
}
