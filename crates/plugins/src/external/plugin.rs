//! How the user names a plug-in.

use nonius_trace::Kind;
use std::str::FromStr;

/// The words for the kinds, on the command line and in a plug-in's input.
const WORDS: [&str; Kind::ALL.len()] = ["none", "metadata", "mpi", "posix", "region", "map"];

/// `NAME=COMMAND`, or `NAME:KIND,KIND=COMMAND`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plugin {
    /// The key of its results.
    pub name: String,
    /// The events that it subscribes to.
    pub kinds: Vec<Kind>,
    /// For `sh -c`.
    pub command: String,
}

impl FromStr for Plugin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((head, command)) = text.split_once('=').filter(|it| !it.1.trim().is_empty())
        else {
            return Err("write NAME=COMMAND, as in 'sizes=python3 sizes.py'".to_owned());
        };
        let (name, words) = head.split_once(':').map_or((head, None), |it| (it.0, Some(it.1)));
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
            return Err(format!("{name:?} is no name; use letters, digits, '_' and '-'"));
        }
        let kind = |word: &str| {
            let index = WORDS.iter().position(|it| *it == word);
            let known = WORDS[1..].join(", ");
            index
                .map(|it| Kind::ALL[it])
                .ok_or(format!("{word:?} is no kind of event; use {known}"))
        };
        let kinds = words.map_or(Ok(Kind::ALL.to_vec()), |it| it.split(',').map(kind).collect())?;
        Ok(Self { name: name.to_owned(), kinds, command: command.to_owned() })
    }
}

pub(super) fn word(kind: Kind) -> &'static str {
    WORDS[kind as usize]
}
