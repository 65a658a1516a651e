//! Making the user's text harmless without losing any of it.

use nonius_profile::Text;
use std::fmt::Write;

/// Whether a terminal or an editor would obey this character instead of showing it.
pub fn is_unsafe(c: char) -> bool {
    let reorders = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2066}'..='\u{2069}');
    c.is_control() || reorders || ('\u{2028}'..='\u{202e}').contains(&c)
}

/// One printable line from which the bytes can be had back: backslashes are doubled, and unsafe
/// characters and invalid bytes become `\n`, `\r`, `\t` or `\xNN`.
pub fn printable(bytes: &[u8]) -> String {
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && *byte != b'\\';
    if bytes.iter().all(is_plain) {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    let mut line = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if c == '\\' || is_unsafe(c) {
                push_escaped(&mut line, c.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                line.push(c);
            }
        }
        push_escaped(&mut line, chunk.invalid());
    }
    line
}

fn push_escaped(line: &mut String, bytes: &[u8]) {
    let _ = write!(line, "{}", bytes.escape_ascii());
}

/// A path or a name as one printable line.
pub fn name(text: &Text) -> String {
    printable(text.as_bytes())
}

/// Arguments as one printable line, quoted where a shell would need it.
pub fn command(argv: &[Text]) -> String {
    argv.iter().map(|word| quoted(name(word))).collect::<Vec<_>>().join(" ")
}

fn quoted(word: String) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "%+,-./:=@_".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word
    } else if word.contains('\\') {
        // Only in this form does a shell undo the escapes.
        format!("$'{}'", word.replace('\'', r"\'"))
    } else if word.contains('\'') && !word.contains(['"', '$', '`', '!']) {
        format!("\"{word}\"")
    } else {
        format!("'{}'", word.replace('\'', r#"'"'"'"#))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_only_what_is_unsafe_or_ambiguous() {
        assert_eq!(printable("é 日本 '\"".as_bytes()), "é 日本 '\"");
        assert_eq!(printable(b"\\n\n\t\x1b[2J\x7f\xff"), r"\\n\n\t\x1b[2J\x7f\xff");
        assert_eq!(printable("\u{9b}\u{202e}".as_bytes()), r"\xc2\x9b\xe2\x80\xae");
    }

    #[test]
    fn quotes_only_the_arguments_that_need_it() {
        let argv = ["sh", "-c", "a | b", "", "it's", "'$x"].map(Text::from);
        assert_eq!(command(&argv), r#"sh -c 'a | b' '' "it's" ''"'"'$x'"#);
        assert_eq!(command(&["a\\b\n'".into()]), r"$'a\\b\n\''");
    }
}
