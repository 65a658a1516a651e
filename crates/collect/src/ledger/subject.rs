//! From the name in a record to a row of the file table.

use nonius_profile::{FileKey, FileKind, Socket, Text};
use nonius_wire::SocketName;
use nonius_wire::record::{Calls, Named};
use std::net::{IpAddr, SocketAddr};

/// What some calls were made on.
#[derive(PartialEq)]
pub struct Subject {
    pub key: FileKey,
    /// The call did not tell the kind, so any row of that path will do.
    pub is_kind_assumed: bool,
    pub socket: Option<Box<Socket>>,
}

impl Subject {
    pub fn of(calls: &Calls, name: &[u8]) -> Self {
        match calls.named {
            Named::Socket => SocketName::split(name).map_or_else(Self::other, of_socket),
            Named::Path if calls.errno != 0 => Self::new(name, FileKind::Unknown),
            Named::Path if calls.kind == 0 => {
                Self { is_kind_assumed: true, ..Self::new(name, FileKind::File) }
            }
            Named::Path | Named::File => Self::new(name, kind_of(calls.kind, name)),
            Named::BadDescriptor => Self::new(b"(bad descriptor)", FileKind::Unknown),
            Named::BadPath => Self::new(b"(bad path)", FileKind::Unknown),
            Named::Nothing => Self::new(b"(nothing ready)", FileKind::Other),
        }
    }

    /// For calls that got no name.
    pub fn other() -> Self {
        Self::new(b"(other)", FileKind::Other)
    }

    pub fn new(path: &[u8], kind: FileKind) -> Self {
        Self { key: FileKey { path: path.into(), kind }, is_kind_assumed: false, socket: None }
    }
}

fn kind_of(mode: u32, name: &[u8]) -> FileKind {
    match mode {
        // Some kernels call an eventfd and its like regular files.
        libc::S_IFREG if name.starts_with(b"/") => FileKind::File,
        libc::S_IFDIR => FileKind::Directory,
        libc::S_IFIFO => FileKind::Pipe,
        libc::S_IFSOCK => FileKind::Socket,
        libc::S_IFCHR | libc::S_IFBLK => FileKind::Device,
        _ => FileKind::Other,
    }
}

fn of_socket((socket, address): (SocketName, &[u8])) -> Subject {
    let (protocol, end) = (protocol(socket), End::parse(address));
    let path = match &end {
        Some(end) => {
            let side: &[u8] = if socket.is_local { b" (local)" } else { b"" };
            [protocol.as_bytes(), b":", &end.text(), side].concat()
        }
        None => format!("socket:[{}]", socket.inode).into_bytes(),
    };
    let (peer, port) = match end.filter(|_| !socket.is_local) {
        Some(End::Internet(end)) => (Some(end.ip().to_string().as_str().into()), Some(end.port())),
        Some(End::Unix(path)) => (Some(Text::from(path.as_slice())), None),
        None => (None, None),
    };
    let socket = Some(Box::new(Socket { protocol, peer, port }));
    Subject { socket, ..Subject::new(&path, FileKind::Socket) }
}

fn protocol(SocketName { family, kind, protocol, .. }: SocketName) -> String {
    let name = match (family.into(), i32::from(kind), protocol.into()) {
        (libc::AF_UNIX, ..) => "unix",
        (libc::AF_NETLINK, ..) => "netlink",
        (libc::AF_PACKET, ..) => "packet",
        (libc::AF_VSOCK, ..) => "vsock",
        (libc::AF_INET | libc::AF_INET6, kind, protocol) => match protocol {
            libc::IPPROTO_ICMP | libc::IPPROTO_ICMPV6 => "icmp",
            _ if kind == libc::SOCK_RAW => "raw",
            libc::IPPROTO_TCP => "tcp",
            libc::IPPROTO_UDP => "udp",
            libc::IPPROTO_UDPLITE => "udplite",
            libc::IPPROTO_SCTP => "sctp",
            libc::IPPROTO_MPTCP => "mptcp",
            other => return format!("ip-{other}"),
        },
        (family, ..) => return format!("family-{family}"),
    };
    name.into()
}

enum End {
    Internet(SocketAddr),
    /// An abstract name starts with `@`.
    Unix(Vec<u8>),
}

impl End {
    /// `None` for an address that names nothing, or of another family.
    fn parse(address: &[u8]) -> Option<Self> {
        let (&family, rest) = address.split_first_chunk()?;
        let internet = |ip: IpAddr| {
            let end = SocketAddr::new(ip.to_canonical(), u16::from_be_bytes(*rest.first_chunk()?));
            (end.port() != 0 || !ip.is_unspecified()).then_some(Self::Internet(end))
        };
        match (u16::from_ne_bytes(family).into(), rest) {
            (libc::AF_INET, _) => internet((*rest.get(2..)?.first_chunk::<4>()?).into()),
            (libc::AF_INET6, _) => internet((*rest.get(6..)?.first_chunk::<16>()?).into()),
            (libc::AF_UNIX, [0, name @ ..]) => {
                // Many programs pass the whole structure, padded with zeros.
                let end = name.iter().rposition(|&byte| byte != 0)? + 1;
                Some(Self::Unix([b"@", &name[..end]].concat()))
            }
            (libc::AF_UNIX, [_, ..]) => {
                Some(Self::Unix(rest.split(|&byte| byte == 0).next()?.into()))
            }
            _ => None,
        }
    }

    fn text(&self) -> Vec<u8> {
        match self {
            Self::Internet(address) => address.to_string().into_bytes(),
            Self::Unix(path) => path.clone(),
        }
    }
}
