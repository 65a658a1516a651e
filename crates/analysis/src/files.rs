//! Files, ranked by the work that they took, and grouped where they are alike.

use nonius_profile::{FileKey, FileKind, Io, Profile, Text};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A byte takes about a nanosecond to copy, and a call about a microsecond.
const WEIGHT_OF_A_CALL: u128 = 1000;
/// Fewer like files are more likely an input and an output than a collection.
const LEAST_IN_A_DIRECTORY: usize = 4;

type File<'a> = (&'a FileKey, Io);

/// One file, or many like ones.
#[derive(Clone, Debug, PartialEq)]
pub struct FileGroup {
    /// The path, or a pattern such as `/data/*.bin` or `pipe:[*]`.
    pub path: Text,
    /// What lies behind the paths.
    pub kind: FileKind,
    /// How many there are.
    pub files: usize,
    /// The I/O on them all.
    pub io: Io,
}

/// Roughly the nanoseconds of work. Time counts only on regular files: on a terminal, pipe or
/// socket it is mostly a wait for the other end.
fn weight(kind: FileKind, io: &Io) -> u128 {
    let both = |read: u64, write: u64| u128::from(read) + u128::from(write);
    let time = if kind == FileKind::File { both(io.read_ns, io.write_ns) } else { 0 };
    both(io.read_bytes, io.write_bytes)
        + both(io.read_calls, io.write_calls) * WEIGHT_OF_A_CALL
        + time
}

/// Every file on its own, the one that took most work first.
pub fn ranked_files(profile: &Profile) -> Vec<FileGroup> {
    ranked(profile.files.iter().map(|(key, file)| alone((key, file.io()))).collect())
}

fn alone((key, io): File) -> FileGroup {
    FileGroup { path: key.path.clone(), kind: key.kind, files: 1, io }
}

fn ranked(mut groups: Vec<FileGroup>) -> Vec<FileGroup> {
    groups.sort_by_cached_key(|group| Reverse(weight(group.kind, &group.io)));
    groups
}

/// Every file in exactly one group, the group that took most work first. Anonymous pipes and
/// sockets are always grouped; files of one directory and extension are, if there are many.
pub fn file_groups(profile: &Profile) -> Vec<FileGroup> {
    let mut by_likeness: BTreeMap<Likeness, Vec<File>> = BTreeMap::new();
    for (key, file) in &profile.files {
        by_likeness.entry(Likeness::of(key)).or_default().push((key, file.io()));
    }
    let mut groups = Vec::new();
    for (likeness, files) in by_likeness {
        let least = if likeness.is_anonymous() { 2 } else { LEAST_IN_A_DIRECTORY };
        let (mut single, alike) = split_off_outliers(files);
        if alike.len() < least {
            single.extend(alike);
        } else {
            let io = alike.iter().map(|file| file.1).sum();
            let (path, kind) = (likeness.pattern(), likeness.kind);
            groups.push(FileGroup { path, kind, files: alike.len(), io });
        }
        groups.extend(single.into_iter().map(alone));
    }
    ranked(groups)
}

/// A named file with a quarter of its group's work, and thrice its share, must not hide in it.
/// Time is left out here, since one interrupted call would single out any file.
fn split_off_outliers(files: Vec<File>) -> (Vec<File>, Vec<File>) {
    let volume = |file: &File| weight(FileKind::Other, &file.1);
    let total: u128 = files.iter().map(volume).sum();
    let limit = (total / 4).max(3 * total / files.len() as u128);
    files
        .into_iter()
        .partition(|file| volume(file) > limit && file.0.path.as_bytes().starts_with(b"/"))
}

/// What like files share: the text before and after the part that differs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness<'a> {
    prefix: &'a [u8],
    suffix: &'a [u8],
    kind: FileKind,
}

impl<'a> Likeness<'a> {
    fn of(key: &'a FileKey) -> Self {
        let path = key.path.as_bytes();
        let after = |wanted: u8| path.iter().rposition(|&byte| byte == wanted).map(|at| at + 1);
        let (prefix, suffix): (_, &[u8]) = match (key.kind, after(b'/'), after(b'[')) {
            (FileKind::Pipe | FileKind::Socket, None, Some(number)) => (&path[..number], b"]"),
            // Each device is a thing of its own, however many share `/dev`.
            (FileKind::Device, ..) | (_, None, _) => (path, b""),
            (_, Some(name), _) => (&path[..name], extension(&path[name..])),
        };
        Self { prefix, suffix, kind: key.kind }
    }

    fn is_anonymous(&self) -> bool {
        self.suffix == b"]"
    }

    fn pattern(&self) -> Text {
        [self.prefix, self.suffix].join(&b'*').as_slice().into()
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
