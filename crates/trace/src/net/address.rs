//! Where an analyzer listens.

use std::net::{Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::{fmt, io};

/// That of an address that names none.
pub const DEFAULT_PORT: u16 = 7664;

/// A host and a port. A name is looked up at each use, since it may not be known yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    host: String,
    port: u16,
}

/// Text that is no address.
#[derive(Debug, thiserror::Error)]
#[error("give HOST:PORT, HOST or PORT, such as login1:{DEFAULT_PORT} or [::1]:{DEFAULT_PORT}")]
pub struct BadAddress;

impl std::str::FromStr for Address {
    type Err = BadAddress;

    fn from_str(text: &str) -> Result<Self, BadAddress> {
        let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let (host, port) = match text.rsplit_once(':') {
            None if is_number(text) => ("", Some(text)),
            Some((host, port)) if !text.ends_with(']') => (host, Some(port)),
            _ => (text, None),
        };
        let port = port.map_or(Ok(DEFAULT_PORT), str::parse).map_err(|_| BadAddress)?;
        let is_name = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        let host = match host.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            Some(inside) if inside.parse::<Ipv6Addr>().is_ok() => inside,
            None if host.is_empty() => "127.0.0.1",
            None if host.chars().all(is_name) => host,
            _ => return Err(BadAddress),
        };
        Ok(Self { host: host.to_owned(), port })
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        Self { host: address.ip().to_string(), port: address.port() }
    }
}

impl ToSocketAddrs for Address {
    type Iter = std::vec::IntoIter<SocketAddr>;

    fn to_socket_addrs(&self) -> io::Result<Self::Iter> {
        (self.host.as_str(), self.port).to_socket_addrs()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(out, "[{}]:{}", self.host, self.port),
            false => write!(out, "{}:{}", self.host, self.port),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_out_is_loopback_or_the_default_port() {
        let shown = |text: &str| text.parse::<Address>().ok().map(|it| it.to_string());
        for (text, whole) in [
            ("node-1.site:80", "node-1.site:80"),
            ("node1", "node1:7664"),
            ("9000", "127.0.0.1:9000"),
            (":9000", "127.0.0.1:9000"),
            ("[::1]", "[::1]:7664"),
            ("[::1]:1", "[::1]:1"),
        ] {
            assert_eq!(shown(text).as_deref(), Some(whole));
        }
        for text in ["", "a:", "a:65536", "::1", "[a]:1", "http://a:1", "a b", "./app"] {
            assert_eq!(shown(text), None, "{text}");
        }
    }
}
