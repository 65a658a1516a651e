//! A counter's value with the times that say whether it is exact.

/// What a counter held when it was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// The count.
    pub value: u64,
    /// How long the event was to be counted.
    pub enabled_ns: u64,
    /// How long it was counted: less than `enabled_ns` if it took turns with other events.
    pub running_ns: u64,
}

impl Reading {
    /// Extends the value to the whole enabled time. The times stay, to show that it is an
    /// estimate. An event that never ran keeps its value, which says nothing.
    #[must_use]
    pub fn scaled(self) -> Self {
        if self.running_ns == 0 || self.running_ns >= self.enabled_ns {
            return self;
        }
        let value =
            u128::from(self.value) * u128::from(self.enabled_ns) / u128::from(self.running_ns);
        Self { value: value.try_into().unwrap_or(u64::MAX), ..self }
    }
}
