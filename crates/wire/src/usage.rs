//! The kernel's accounting, as records carry it.

use crate::Words;
use crate::words::word_structs;

/// A figure that could not always be read.
pub type Maybe = Option<u64>;

impl Words for Maybe {
    const COUNT: usize = 1;
    fn put(&self, sink: &mut impl FnMut(u64)) {
        sink(self.unwrap_or(u64::MAX));
    }
    fn take(source: &mut impl FnMut() -> u64) -> Self {
        Some(source()).filter(|&word| word != u64::MAX)
    }
}

/// A thread's name, padded with zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Name(pub [u8; 16]);

impl Name {
    /// The first 15 bytes of `bytes`, which is all that the kernel keeps.
    pub fn new(bytes: &[u8]) -> Self {
        let mut name = Self::default();
        name.0.iter_mut().zip(bytes).take(15).for_each(|(to, from)| *to = *from);
        name
    }

    /// The name without its padding.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.split(|&byte| byte == 0).next().unwrap_or_default()
    }
}

impl Words for Name {
    const COUNT: usize = 2;
    fn put(&self, sink: &mut impl FnMut(u64)) {
        let whole = u128::from_le_bytes(self.0);
        sink(whole as u64);
        sink((whole >> 64) as u64);
    }
    fn take(source: &mut impl FnMut() -> u64) -> Self {
        let (low, high) = (source(), source());
        Self((u128::from(high) << 64 | u128::from(low)).to_le_bytes())
    }
}

word_structs! {
    /// What a thread, a process or its children used.
    #[allow(missing_docs)]
    Usage {
        user_ns: Maybe,
        system_ns: Maybe,
        /// Time ready to run but waiting for a CPU. Known for single threads only.
        cpu_wait_ns: Maybe,
        minor_faults: Maybe,
        major_faults: Maybe,
        voluntary_switches: Maybe,
        involuntary_switches: Maybe,
    }

    /// The totals of `/proc/PID/io`.
    #[allow(missing_docs)]
    KernelIo {
        read_bytes: u64,
        write_bytes: u64,
        read_calls: u64,
        write_calls: u64,
    }
}

impl Usage {
    /// Applies `combine` to each pair of like figures.
    pub fn zip(self, other: Self, combine: impl Fn(Maybe, Maybe) -> Maybe) -> Self {
        Self {
            user_ns: combine(self.user_ns, other.user_ns),
            system_ns: combine(self.system_ns, other.system_ns),
            cpu_wait_ns: combine(self.cpu_wait_ns, other.cpu_wait_ns),
            minor_faults: combine(self.minor_faults, other.minor_faults),
            major_faults: combine(self.major_faults, other.major_faults),
            voluntary_switches: combine(self.voluntary_switches, other.voluntary_switches),
            involuntary_switches: combine(self.involuntary_switches, other.involuntary_switches),
        }
    }
}

impl Words for Option<KernelIo> {
    const COUNT: usize = 1 + KernelIo::COUNT;
    fn put(&self, sink: &mut impl FnMut(u64)) {
        self.is_some().put(sink);
        self.unwrap_or_default().put(sink);
    }
    fn take(source: &mut impl FnMut() -> u64) -> Self {
        bool::take(source).then_some(KernelIo::take(source))
    }
}

impl KernelIo {
    /// What was added since `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            read_bytes: self.read_bytes.saturating_sub(earlier.read_bytes),
            write_bytes: self.write_bytes.saturating_sub(earlier.write_bytes),
            read_calls: self.read_calls.saturating_sub(earlier.read_calls),
            write_calls: self.write_calls.saturating_sub(earlier.write_calls),
        }
    }
}
