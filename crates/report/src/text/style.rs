//! How wide and how colourful text may be.

use std::env;
use std::io::IsTerminal;
use std::os::fd::BorrowedFd;

const DEFAULT_WIDTH: usize = 80;
const LEAST_WIDTH: usize = 40;

/// How text is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    /// No line is wider than this many columns, or than 40 if it is less.
    pub width: usize,
    /// Whether to use colour and bars. Without them, all but the user's own text is ASCII.
    pub color: bool,
}

/// The parameters of an ANSI escape sequence.
#[derive(Clone, Copy)]
pub(super) enum Ink {
    Bold = 1,
    Dim = 2,
    Bad = 31,
    Good = 32,
    Warning = 33,
    Accent = 36,
}

impl Style {
    /// The style for a stream, from its terminal and from `COLUMNS`, `NO_COLOR` and `TERM`.
    pub fn for_stream(fd: BorrowedFd) -> Self {
        let window = terminal_size::terminal_size_of(fd).map(|(width, _)| width.0.into());
        Self::choose(fd.is_terminal(), window, |name| {
            env::var_os(name).map(|value| value.to_string_lossy().into_owned())
        })
    }

    fn choose(
        is_terminal: bool,
        window: Option<usize>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Self {
        let columns = variable("COLUMNS").and_then(|text| text.trim().parse().ok());
        let width = columns.filter(|&columns| columns > 0).or(window).unwrap_or(DEFAULT_WIDTH);
        let color = is_terminal
            && variable("NO_COLOR").is_none_or(|value| value.is_empty())
            && variable("TERM").is_none_or(|term| term != "dumb");
        Self { width, color }
    }

    pub(super) fn columns(&self) -> usize {
        self.width.max(LEAST_WIDTH)
    }

    pub(super) fn paint(&self, ink: Ink, text: &str) -> String {
        if self.color && !text.trim().is_empty() {
            format!("\x1b[{}m{text}\x1b[0m", ink as u8)
        } else {
            text.to_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_terminal_and_the_environment() {
        let choose = |window: Option<usize>, name: &str, value: &str| {
            let style =
                Style::choose(window.is_some(), window, |n| (n == name).then(|| value.into()));
            (style.width, style.color)
        };
        assert_eq!(choose(Some(132), "TERM", "xterm"), (132, true));
        assert_eq!(choose(Some(132), "TERM", "dumb"), (132, false));
        assert_eq!(choose(Some(132), "NO_COLOR", "1"), (132, false));
        assert_eq!(choose(Some(132), "NO_COLOR", ""), (132, true));
        assert_eq!(choose(Some(132), "COLUMNS", "50"), (50, true));
        assert_eq!(choose(Some(132), "COLUMNS", "0"), (132, true));
        assert_eq!(choose(None, "COLUMNS", "wide"), (80, false));
    }
}
