//! The releases of PAPI that a caller may have been built against.

/// A `PAPI_VER_CURRENT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(i32);

impl Version {
    pub const V7_0: Self = Self::new(7, 0);
    /// The level of our own header.
    pub const V7_2: Self = Self::new(7, 2);
    pub const V7_3: Self = Self::new(7, 3);
    const ALL: [Self; 6] =
        [Self::new(5, 7), Self::new(6, 0), Self::V7_0, Self::new(7, 1), Self::V7_2, Self::V7_3];

    const fn new(major: i32, minor: i32) -> Self {
        Self(major << 24 | minor << 16)
    }

    pub fn from_number(number: i32) -> Option<Self> {
        Self::ALL.into_iter().find(|version| version.0 == number)
    }

    pub fn number(self) -> i32 {
        self.0
    }

    /// Releases of one family have the same layouts and enumeration values.
    pub fn family(self) -> usize {
        [Self::V7_0, Self::V7_2].iter().filter(|&&first| self >= first).count()
    }
}
