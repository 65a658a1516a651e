//! What the front tells the collector. The collector answers once, with the text to print.

use nonius_counters::ReapedIo;
use nonius_wire::Words;
use nonius_wire::record::{Reaped, ThreadUsage};
use std::io::{self, Read, Write};

#[derive(Clone, Copy)]
#[expect(clippy::large_enum_variant, reason = "a run sends only a few")]
pub enum Message {
    /// The program has been executed.
    Started,
    /// The program has stopped, and the front is about to stop too.
    Stopped,
    /// The front got a signal that a kill of every process may follow.
    Warned,
    /// The program has ended.
    Ended(Ended),
}

/// What only the program's parent can know.
#[derive(Clone, Copy)]
pub struct Ended {
    pub at_ns: u64,
    pub reaped: Reaped,
    /// Read from the zombie. Its `tid` is 0 if that failed.
    pub main_thread: ThreadUsage,
    /// Only if an event needs it.
    pub io: Option<ReapedIo>,
}

const WORDS: usize = 3 + Reaped::COUNT + ThreadUsage::COUNT + size_of::<ReapedIo>() / 8;

impl Message {
    pub fn send(self, mut to: impl Write) -> io::Result<()> {
        let mut bytes = Vec::new();
        let mut put = |word: u64| bytes.extend(word.to_ne_bytes());
        match self {
            Self::Started => put(0),
            Self::Stopped => put(1),
            Self::Warned => put(3),
            Self::Ended(ended) => {
                put(2);
                put(ended.at_ns);
                ended.reaped.put(&mut put);
                ended.main_thread.put(&mut put);
                put(ended.io.is_some().into());
                ended.io.iter().flat_map(|io| io.0).for_each(put);
            }
        }
        bytes.resize(WORDS * 8, 0);
        to.write_all(&bytes)
    }

    /// `None` if the front is gone.
    pub fn receive(mut from: impl Read) -> Option<Self> {
        let mut words = [[0; 8]; WORDS];
        from.read_exact(words.as_flattened_mut()).ok()?;
        let mut words = words.into_iter().map(u64::from_ne_bytes);
        let mut take = || words.next().unwrap_or(0);
        Some(match take() {
            0 => Self::Started,
            1 => Self::Stopped,
            3 => Self::Warned,
            _ => Self::Ended(Ended {
                at_ns: take(),
                reaped: Words::take(&mut take),
                main_thread: Words::take(&mut take),
                io: (take() != 0).then(|| ReapedIo(std::array::from_fn(|_| take()))),
            }),
        })
    }
}
