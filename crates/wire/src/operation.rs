//! The kinds of wrapped I/O call.

use crate::Words;

macro_rules! operations {
    ($($(#[$meta:meta])* $name:ident,)*) => {
        /// A kind of call, whichever function makes it.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum Operation {
            $($(#[$meta])* $name,)*
        }

        impl Operation {
            /// Each, at the index that is its number.
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

operations! {
    /// `read` and all else that the kernel counts as reading, such as one side of `sendfile`.
    #[default]
    Read,
    Write,
    /// `recv` and its kin.
    Receive,
    Send,
    /// The source of `splice`, `tee` or `vmsplice`.
    SpliceFrom,
    SpliceTo,
    Open,
    Close,
    Stat,
    Seek,
    Sync,
    Rename,
    Unlink,
    Map,
    Connect,
    Accept,
    Select,
    Poll,
    Epoll,
}

impl Operation {
    /// It moves data through a descriptor.
    #[inline(always)]
    pub fn is_transfer(self) -> bool {
        self.is_input() || matches!(self, Self::Write | Self::Send | Self::SpliceTo)
    }

    /// It takes data from a descriptor.
    #[inline(always)]
    pub fn is_input(self) -> bool {
        matches!(self, Self::Read | Self::Receive | Self::SpliceFrom)
    }
}

impl Words for Operation {
    const COUNT: usize = 1;
    fn put(&self, sink: &mut impl FnMut(u64)) {
        sink(*self as u64);
    }
    fn take(source: &mut impl FnMut() -> u64) -> Self {
        Self::ALL.get(source() as usize).copied().unwrap_or_default()
    }
}
