//! Names the files, by a name that is not taken, and writes them.

use super::args::Args;
use anyhow::Context;
use nonius_profile::{Process, Profile};
use nonius_report::papiex::{Document, Layout, Settings, Writer};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Leaves room for the rest of a name of 255 bytes.
const LONGEST_PROGRAM_NAME: usize = 128;
/// A base name is taken if a file has it with one of these.
const SUFFIXES: [&str; 4] = ["", ".txt", ".report.txt", ".csv"];

pub struct Output<'a> {
    args: &'a Args,
    writes: bool,
    /// The first number that `-o` has not tried.
    next_number: u64,
}

impl<'a> Output<'a> {
    /// Fails now, and not after the run, if there is no place for the files.
    pub fn prepare(args: &'a Args, layout: Layout) -> anyhow::Result<Self> {
        let output =
            Self { args, writes: !args.no_files || layout != Layout::Classic, next_number: 0 };
        if let Some(directory) = args.directory.as_ref().filter(|it| !it.is_dir()) {
            // The ranks of a job all try this at once.
            fs::create_dir(directory)
                .or_else(|error| if directory.is_dir() { Ok(()) } else { Err(error) })
                .with_context(|| format!("cannot create {} for -f", directory.display()))?;
        }
        let sample = output.base(&Process::default(), 1);
        let parent = Path::new(&sample).parent().filter(|it| !it.as_os_str().is_empty());
        let parent = parent.unwrap_or(Path::new("."));
        if output.writes
            && let Err(cause) = rustix::fs::access(parent, rustix::fs::Access::WRITE_OK)
        {
            anyhow::bail!("cannot write in {}: {cause}; choose a place with -f", parent.display());
        }
        Ok(output)
    }

    /// Writes the files of every process, and returns the text for standard error.
    pub fn write(mut self, profile: &Profile, settings: &Settings) -> String {
        let writer = Writer::new(profile, settings);
        let mut text = String::new();
        for process in &profile.processes {
            let documents = writer.documents(process);
            let shown = documents.iter().filter(|it| it.is_shown && !self.args.write_only);
            text.extend(shown.map(|document| document.text.as_str()));
            match self.writes.then(|| self.save(process, &documents)) {
                Some(Ok(base)) if self.args.debug > 0 => {
                    text += &format!("papiex: wrote {}\n", base.display());
                }
                Some(Err(error)) => text += &format!("papiex: {error:#}\n"),
                _ => {}
            }
        }
        text
    }

    fn base(&self, process: &Process, number: u64) -> OsString {
        match &self.args.file {
            Some(file) if number == 0 => return file.clone(),
            Some(file) => return joined(file, &format!(".{number}")).into(),
            None => {}
        }
        let program = process.argv.first().map_or(&b"unknown"[..], |word| word.as_bytes());
        let program = program.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let host = process.host.split('.').next().unwrap_or_default();
        let mut name = self.args.prefix.clone().unwrap_or_default();
        name.push(OsStr::from_bytes(&program[..program.len().min(LONGEST_PROGRAM_NAME)]));
        name.push(format!(".papiex.{host}.{}.{number}", process.pid));
        self.args.directory.as_ref().map_or(name.clone(), |it| it.join(name).into())
    }

    fn save(&mut self, process: &Process, documents: &[Document]) -> anyhow::Result<OsString> {
        let is_threaded = documents.iter().any(|document| document.suffix.starts_with('/'));
        let mut number = if self.args.file.is_some() { self.next_number } else { 1 };
        let base = loop {
            let base = self.base(process, number);
            number += 1;
            match claim(&base, is_threaded) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                outcome => {
                    break outcome.map(|()| base.clone()).with_context(|| unwritten(&base))?;
                }
            }
        };
        self.next_number = number;
        let table = std::env::var_os("PAPIEX_CSV_OUTFILE").filter(|_| process.root);
        for Document { suffix, text, .. } in documents {
            let named = table.as_ref().filter(|_| suffix == ".csv");
            let path = named.map_or_else(|| joined(&base, suffix), PathBuf::from);
            File::create(&path)
                .and_then(|mut file| file.write_all(text.as_bytes()))
                .with_context(|| unwritten(path.as_os_str()))?;
        }
        Ok(base)
    }
}

/// Creates the first file exclusively, since another papiex may want the same name.
fn claim(base: &OsStr, is_threaded: bool) -> io::Result<()> {
    if SUFFIXES.iter().any(|suffix| joined(base, suffix).symlink_metadata().is_ok()) {
        return Err(ErrorKind::AlreadyExists.into());
    }
    if is_threaded {
        fs::create_dir(base)
    } else {
        File::create_new(joined(base, ".txt")).map(drop)
    }
}

fn joined(base: &OsStr, suffix: &str) -> PathBuf {
    [base, suffix.as_ref()].join(OsStr::new("")).into()
}

fn unwritten(path: &OsStr) -> String {
    format!("cannot write {}", path.display())
}
