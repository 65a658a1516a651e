//! The subjects by which PAPI groups its presets.

/// What a preset is about. It may have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Category {
    Miscellaneous,
    Instructions,
    Idle,
    Branches,
    Conditional,
    Memory,
    Cache,
    Level1,
    Level2,
    Level3,
    Tlb,
    FloatingPoint,
}

impl Category {
    /// In PAPI's order.
    pub const ALL: [Self; 12] = [
        Self::Miscellaneous,
        Self::Instructions,
        Self::Idle,
        Self::Branches,
        Self::Conditional,
        Self::Memory,
        Self::Cache,
        Self::Level1,
        Self::Level2,
        Self::Level3,
        Self::Tlb,
        Self::FloatingPoint,
    ];

    /// PAPI's abbreviation, such as `CACH`.
    pub fn name(self) -> &'static str {
        ["MSC", "INS", "IDL", "BR", "CND", "MEM", "CACH", "L1", "L2", "L3", "TLB", "FP"]
            [self as usize]
    }
}
