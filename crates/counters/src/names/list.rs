//! Lists of event names, as people write them in options, variables and files.

use crate::Error;

const BYTE_ORDER_MARK: char = '\u{feff}';
/// Each is compared with all the others, and an unknown one with every name that there is.
const MOST_NAMES: usize = 1024;

/// Splits a list of event names at commas, semicolons, quotes and white space. Colons belong to
/// the names, and so do the commas inside `pmu/term,term/`.
///
/// ```
/// let names = nonius_counters::parse_list("'cycles:u'; cpu/event=0xc0,umask=1/,mem:0x10/8:w");
/// assert_eq!(names, ["cycles:u", "cpu/event=0xc0,umask=1/", "mem:0x10/8:w"]);
/// ```
pub fn parse_list(list: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut rest = list.trim_start_matches(is_separator);
    while !rest.is_empty() {
        let (name, after) = rest.split_at(name_length(rest));
        names.push(name.split_whitespace().collect());
        rest = after.trim_start_matches(is_separator);
    }
    names
}

/// Refuses a list of more than 1,024 names, before any is looked up.
pub fn check_list(names: &[String]) -> Result<(), Error> {
    match names.len() {
        ..=MOST_NAMES => Ok(()),
        names => Err(Error::LongList { names, limit: MOST_NAMES }),
    }
}

/// Without what container env files and CRLF job scripts leave around a variable's value.
pub(crate) fn unwrapped(value: &str) -> &str {
    value.trim_matches(|it: char| it.is_whitespace() || matches!(it, '"' | '\'' | BYTE_ORDER_MARK))
}

fn name_length(text: &str) -> usize {
    let end_after = |start| text[start..].find(is_separator).map_or(text.len(), |at| start + at);
    let plain = end_after(0);
    end_after(closing_slash(text, &text[..plain]).unwrap_or(0))
}

/// Where the terms end, if `text` begins with `word` and that opens a list of terms.
pub(super) fn closing_slash(text: &str, word: &str) -> Option<usize> {
    let (pmu, first_term) = word.split_once('/')?;
    // The slash before a breakpoint's length or a modifier has no partner.
    if pmu.to_ascii_lowercase().contains("mem:") || super::modifiers::is_modifier(first_term) {
        return None;
    }
    let start = pmu.len() + 1;
    let end = start + text[start..].find(['/', ';', '"', '\'', '\n'])?;
    text[end..].starts_with('/').then_some(end)
}

fn is_separator(character: char) -> bool {
    matches!(character, ',' | ';' | '"' | '\'' | BYTE_ORDER_MARK) || character.is_whitespace()
}
