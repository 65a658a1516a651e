//! How a socket is named in the tail of a record.

/// The most bytes in a socket address.
pub const MAX_ADDRESS_BYTES: usize = 128;

/// The start of the name. A socket address may follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SocketName {
    /// The socket's inode.
    pub inode: u64,
    /// Its `SO_DOMAIN`.
    pub family: u16,
    /// Its `SO_TYPE`.
    pub kind: u16,
    /// Its `SO_PROTOCOL`.
    pub protocol: u16,
    /// The address is the socket's own, for want of a peer's.
    pub is_local: bool,
}

impl SocketName {
    /// Its size in a tail.
    pub const BYTES: usize = 16;

    /// The bytes that [`split`](Self::split) reads.
    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let fields = [self.family, self.kind, self.protocol, self.is_local.into()];
        let high = fields.into_iter().rfold(0, |word, field| word << 16 | u128::from(field));
        (high << 64 | u128::from(self.inode)).to_le_bytes()
    }

    /// The start of `name`, and the address.
    pub fn split(name: &[u8]) -> Option<(Self, &[u8])> {
        let (&start, address) = name.split_first_chunk()?;
        let all = u128::from_le_bytes(start);
        let [family, kind, protocol, local] = [64, 80, 96, 112].map(|shift| (all >> shift) as u16);
        Some((Self { inode: all as u64, family, kind, protocol, is_local: local != 0 }, address))
    }
}
