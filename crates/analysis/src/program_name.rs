//! What to call a process, so that like ones can be grouped.

use nonius_profile::{Process, Text, file_name};

/// A program whose name says little without that of its script.
struct Interpreter {
    /// Its names, without a version.
    names: &'static [&'static str],
    /// The letters of options after which the program is on the command line, not in a file.
    inline: &'static str,
    /// Options whose value is the next argument.
    valued: &'static [&'static str],
}

#[rustfmt::skip]
const INTERPRETERS: [Interpreter; 7] = [
    Interpreter { names: &["python", "pypy"], inline: "c", valued: &["-W", "-X"] },
    Interpreter { names: &["sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "fish"], inline: "cs", valued: &["+o", "+O"] },
    Interpreter { names: &["perl", "ruby"], inline: "eE", valued: &["-I", "-r"] },
    Interpreter { names: &["node", "nodejs"], inline: "ep", valued: &["-r", "--require"] },
    Interpreter { names: &["julia", "lua", "luajit", "Rscript", "tclsh"], inline: "e", valued: &["-t", "-p", "-l"] },
    Interpreter { names: &["php"], inline: "r", valued: &["-d", "-c"] },
    Interpreter { names: &["java"], inline: "", valued: &["-cp", "-classpath", "--class-path", "-p"] },
];

/// The program's file name, followed by its script's if it is an interpreter: `python3 train.py`.
pub fn program_name(process: &Process) -> Text {
    let mut arguments = process.argv.iter().map(Text::as_bytes);
    let Some(program) = arguments.next().map(file_name).filter(|name| !name.is_empty()) else {
        let main_thread = process.threads.first().map(|thread| &thread.name);
        let name = main_thread.filter(|name| !name.as_bytes().is_empty());
        return name.cloned().unwrap_or_else(|| "(unknown)".into());
    };
    let is_named = |name: &&str| {
        let version = program.strip_prefix(name.as_bytes());
        version.is_some_and(|rest| rest.iter().all(|byte| b"0123456789.".contains(byte)))
    };
    let interpreter = INTERPRETERS.iter().find(|known| known.names.iter().any(is_named));
    match interpreter.and_then(|interpreter| interpreter.script(arguments)) {
        Some(script) => [program, file_name(script)].join(&b' ').as_slice().into(),
        None => program.into(),
    }
}

impl Interpreter {
    fn is_shell(&self) -> bool {
        self.names[0] == "sh"
    }

    fn script<'a>(&self, mut arguments: impl Iterator<Item = &'a [u8]>) -> Option<&'a [u8]> {
        loop {
            match arguments.next()? {
                b"-" | b"--eval" => return None,
                option if self.valued.iter().any(|known| known.as_bytes() == option) => {
                    arguments.next();
                }
                [b'-', b'-', ..] => {}
                [b'-', letters @ ..] if self.is_shell() => {
                    if letters.iter().any(|letter| self.inline.as_bytes().contains(letter)) {
                        return None;
                    }
                    // As in `-euo pipefail`.
                    if matches!(letters.last(), Some(b'o' | b'O')) {
                        arguments.next();
                    }
                }
                // In a cluster such as `-ne`, the letter that takes the program comes last.
                [b'-', .., last] if self.inline.as_bytes().contains(last) => return None,
                [b'-', ..] => {}
                script => return Some(script),
            }
        }
    }
}
