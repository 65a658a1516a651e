//! Which files are of one collection.

use nonius_profile::{File, FileKey, FileKind};

/// What like files share: the text before and after the part that differs. Those of one directory
/// are neighbours in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Likeness<'a> {
    prefix: &'a [u8],
    suffix: &'a [u8],
    kind: Option<FileKind>,
}

impl<'a> Likeness<'a> {
    /// Of the paths that moved no data, only the directory matters.
    pub fn of((key, file): (&'a FileKey, &File), moves_data: bool) -> Self {
        let path = key.path.as_bytes();
        let after = |wanted: u8| path.iter().rposition(|&byte| byte == wanted).map(|at| at + 1);
        let name = after(b'/').filter(|_| path[0] == b'/');
        let has_port =
            file.socket.as_ref().is_some_and(|it| it.peer.is_some() && it.port.is_some());
        let (prefix, suffix): (_, &[u8]) = match (key.kind, name, after(b'['), after(b':')) {
            (_, Some(name), ..) if !moves_data => {
                return Self { prefix: &path[..name], suffix: b"", kind: None };
            }
            (FileKind::Socket, None, _, Some(port)) if has_port => (&path[..port], b""),
            (FileKind::Pipe | FileKind::Socket, None, Some(number), _) if path.ends_with(b"]") => {
                (&path[..number], b"]")
            }
            // Each device is a thing of its own, however many share `/dev`.
            (FileKind::Device, ..) | (_, None, ..) => (path, b""),
            (_, Some(name), ..) => (&path[..name], extension(&path[name..])),
        };
        Self { prefix, suffix, kind: Some(key.kind) }
    }

    pub fn is_anonymous(&self) -> bool {
        self.suffix == b"]"
    }

    pub fn pattern(&self) -> Vec<u8> {
        [self.prefix, self.suffix].join(&b'*')
    }
}

/// The extension with its dot. Serial numbers and random endings are not extensions.
fn extension(name: &[u8]) -> &[u8] {
    let ending = name.iter().rposition(|&byte| byte == b'.').map_or(&[][..], |dot| &name[dot..]);
    let is_plain = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    match ending {
        [_, first, rest @ ..] if first.is_ascii_lowercase() && rest.iter().all(is_plain) => ending,
        [_, rest @ ..] if rest.iter().all(u8::is_ascii_uppercase) => ending,
        _ => b"",
    }
}
