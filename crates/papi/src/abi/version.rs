//! The releases of PAPI that a caller may have been built against.

/// A `PAPI_VER_CURRENT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(i32);

impl Version {
    pub const V6_0: Self = Self::new(6, 0);
    pub const V7_0: Self = Self::new(7, 0);
    /// The level of our own header.
    pub const V7_2: Self = Self::new(7, 2);
    pub const V7_3: Self = Self::new(7, 3);
    const ALL: [Self; 6] =
        [Self::new(5, 7), Self::V6_0, Self::V7_0, Self::new(7, 1), Self::V7_2, Self::V7_3];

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

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [major, minor, revision, increment] = self.0.to_be_bytes();
        write!(f, "{major}.{minor}.{revision}.{increment}")
    }
}
