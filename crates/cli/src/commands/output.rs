//! Where a report or a comparison is written.

use anyhow::{Context, anyhow};
use nonius_report::Style;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Output {
    /// Write to FILE instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

type Content<'a> = &'a dyn Fn(&Style, &mut Buffer) -> io::Result<()>;
/// A concrete type, so that a million small writes are inlined.
type Buffer<'a> = BufWriter<&'a mut dyn Write>;

impl Output {
    fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != Path::new("-"))
    }

    pub fn is_file(&self) -> bool {
        self.path().is_some()
    }

    pub fn write(&self, content: Content) -> anyhow::Result<()> {
        let written = match self.path() {
            Some(path) => File::create(path).and_then(|file| fill(file, content)),
            None => fill(io::stdout().lock(), content),
        };
        match written {
            // A reader such as `head` has seen all that it wants.
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
                let place =
                    self.path().map_or("standard output".to_owned(), |path| format!("{path:?}"));
                Err(anyhow!(
                    "cannot write the report to {place}: {cause}; name another file with -o"
                ))
            }
            _ => Ok(()),
        }
    }
}

fn fill(mut stream: impl Write + AsFd, content: Content) -> io::Result<()> {
    let style = Style::for_stream(stream.as_fd());
    let mut out = Buffer::with_capacity(1 << 16, &mut stream);
    content(&style, &mut out)?;
    out.flush()
}

/// Writes to standard output. A reader such as `head` may leave early, which is no failure.
pub fn print(text: &str) -> anyhow::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}
