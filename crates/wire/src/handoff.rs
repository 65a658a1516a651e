//! What a program tells the probe in the next one, through the environment.

use crate::words::word_structs;

/// The variable that carries a [`Handoff`], with its `=`.
pub const HANDOFF_VARIABLE: &[u8] = b"NONIUS_PROBE=";

word_structs! {
    /// Written as hexadecimal words, each followed by a comma.
    Handoff {
        /// The System V id of the arena's first segment.
        segment: i32,
        /// The arena's secret, in case that id names other memory in this IPC namespace.
        secret: u64,
        /// The serial number of the process.
        process: u64,
        /// The process's pid if it was already measured before the `exec`, else 0.
        pid: u32,
        /// Its parent's PID namespace, as in [`Identity`](crate::record::Identity).
        namespace: u64,
        /// With `pid`, the serial under which the thread sent its counters.
        counters: u64,
        /// The job has installed a seccomp filter, which the new program inherits.
        is_filtered: bool,
    }
}

impl Handoff {
    /// Reads the variable's value.
    #[inline]
    pub fn parse(value: &[u8]) -> Option<Self> {
        let mut fields = value.split(|&byte| byte == b',');
        let mut valid = true;
        let handoff = crate::Words::take(&mut || {
            let word = fields.next().and_then(parse_hex);
            valid &= word.is_some();
            word.unwrap_or(0)
        });
        valid.then_some(handoff)
    }

    /// Gives the variable's value to `sink`, byte by byte.
    pub fn format(&self, mut sink: impl FnMut(u8)) {
        crate::Words::put(self, &mut |word| {
            for position in (0..=(word | 1).ilog2() / 4).rev() {
                sink(b"0123456789abcdef"[(word >> (4 * position)) as usize & 15]);
            }
            sink(b',');
        });
    }
}

fn parse_hex(digits: &[u8]) -> Option<u64> {
    digits.first()?;
    digits.iter().try_fold(0, |word: u64, &digit| {
        Some(word << 4 | u64::from(char::from(digit).to_digit(16)?))
    })
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;

    #[test]
    fn survives_the_environment() {
        let handoff = Handoff {
            segment: 0,
            secret: u64::MAX,
            process: 16,
            pid: 4711,
            namespace: 0,
            counters: 7,
            is_filtered: true,
        };
        let mut value = std::vec::Vec::new();
        handoff.format(|byte| value.push(byte));
        assert_eq!(value, b"0,ffffffffffffffff,10,1267,0,7,1,");
        assert_eq!(Handoff::parse(&value), Some(handoff));
    }

    #[test]
    fn refuses_a_value_that_is_cut_short_or_garbled() {
        assert_eq!(Handoff::parse(b"0,1,2,"), None);
        assert_eq!(Handoff::parse(b"0,1,2,x,4,5,0,"), None);
    }
}
