//! Fitting text into a number of terminal columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const ELLIPSIS: &str = "...";

pub fn width(text: &str) -> usize {
    text.width()
}

/// Takes out the middle. More of the end is kept, since that is where a path has its file's name.
pub fn shorten(text: &str, room: usize) -> String {
    if width(text) <= room {
        return text.to_owned();
    }
    let room = room.saturating_sub(ELLIPSIS.len());
    // A path reads best when whole directories are left out.
    let is_path = text.starts_with('/');
    let head = head(text, room / 3);
    let head = head.rfind('/').filter(|_| is_path).map_or(head, |slash| &head[..=slash]);
    let tail_bytes = bytes_within(text.chars().rev(), room - width(head).min(room));
    let tail = &text[text.len() - tail_bytes..];
    let slash = tail.find('/').filter(|&slash| is_path && slash < tail.len() / 2);
    format!("{head}{ELLIPSIS}{}", &tail[slash.unwrap_or(0)..])
}

/// Takes off the end.
pub fn clip(text: &str, room: usize) -> String {
    if width(text) <= room {
        return text.to_owned();
    }
    format!("{}{ELLIPSIS}", head(text, room.saturating_sub(ELLIPSIS.len())))
}

/// Fills lines with pieces, which it breaks at spaces only if they are wider than a line.
pub fn fill<'a>(pieces: impl IntoIterator<Item = &'a str>, room: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for piece in pieces {
        match lines.last_mut() {
            Some(line) if width(line) + 1 + width(piece) <= room => *line += &format!(" {piece}"),
            _ if width(piece) > room && piece.contains(' ') => lines.extend(wrap(piece, room)),
            _ => lines.push(shorten(piece, room)),
        }
    }
    lines
}

pub fn wrap(text: &str, room: usize) -> Vec<String> {
    fill(text.split(' '), room)
}

fn head(text: &str, room: usize) -> &str {
    &text[..bytes_within(text.chars(), room)]
}

fn bytes_within(chars: impl Iterator<Item = char>, room: usize) -> usize {
    // The emoji selector has no width of its own, but widens the character before it.
    let columns = |c: char| if c == '\u{fe0f}' { 1 } else { c.width().unwrap_or(1) };
    let mut used = 0;
    let fits = |&c: &char| {
        used += columns(c);
        used <= room
    };
    chars.take_while(fits).map(char::len_utf8).sum()
}
