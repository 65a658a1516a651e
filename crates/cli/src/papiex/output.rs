//! Names the files, by a name that is not taken, and writes them.

use super::args::Args;
use anyhow::Context;
use nonius_profile::Process;
use nonius_profile::file_name;
use nonius_report::papiex::{Bundle, Document, Layout};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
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
    /// A file could not be written.
    pub has_failed: bool,
}

impl<'a> Output<'a> {
    /// Fails now, and not after the run, if there is no place for the files.
    pub fn prepare(args: &'a Args, layout: Layout) -> anyhow::Result<Self> {
        let output = Self {
            args,
            writes: !args.no_files || layout != Layout::Classic,
            next_number: 0,
            has_failed: false,
        };
        if let Some(directory) = args.directory.as_ref().filter(|it| !it.is_dir()) {
            // The ranks of a job all try this at once.
            fs::create_dir(directory)
                .or_else(|error| if directory.is_dir() { Ok(()) } else { Err(error) })
                .with_context(|| format!("cannot create {} for -f", directory.display()))?;
        }
        let sample = output.base(args.file.as_ref(), &Process::default(), 1);
        let parent = Path::new(&sample).parent().filter(|it| !it.as_os_str().is_empty());
        let parent = parent.unwrap_or(Path::new("."));
        if output.writes
            && let Err(cause) = rustix::fs::access(parent, rustix::fs::Access::WRITE_OK)
        {
            anyhow::bail!("cannot write in {}: {cause}; choose a place with -f", parent.display());
        }
        Ok(output)
    }

    /// Writes the files, and returns the text for standard error.
    pub fn write<'p>(&mut self, bundles: impl Iterator<Item = Bundle<'p>>) -> String {
        let mut text = String::new();
        for bundle in bundles {
            let shown = bundle.documents.iter().filter(|it| it.is_shown && !self.args.write_only);
            text.extend(shown.map(|document| document.text.as_str()));
            match self.writes.then(|| self.save(&bundle)) {
                Some(Ok(base)) if self.args.file.is_some() && is_job(&bundle) => {
                    text += &format!("papiex: MPI jobs ignore -o; wrote {}\n", base.display());
                }
                Some(Ok(base)) if self.args.debug > 0 => {
                    text += &format!("papiex: wrote {}\n", base.display());
                }
                Some(Err(error)) => {
                    text += &format!("papiex: {error:#}\n");
                    self.has_failed = true;
                }
                _ => {}
            }
        }
        text
    }

    /// Writes only the files of tasks, in a `directory` that stands in for the job's base name.
    pub fn draft(&self, directory: &Path, bundle: &Bundle) -> anyhow::Result<()> {
        let mut tasks = bundle.documents.iter().filter(|it| self.writes && is_of_task(it));
        tasks.try_for_each(|it| write_file(&joined(directory.as_os_str(), &it.suffix), &it.text))
    }

    /// `name`, with the prefix or in the directory that was asked for.
    pub fn placed(&self, name: &OsStr) -> OsString {
        let mut path = self.args.prefix.clone().unwrap_or_default();
        path.push(name);
        self.args.directory.as_ref().map_or(path.clone(), |it| it.join(path).into())
    }

    fn base(&self, file: Option<&OsString>, process: &Process, number: u64) -> OsString {
        match file {
            Some(file) if number == 0 => return file.clone(),
            Some(file) => return joined(file, &format!(".{number}")).into(),
            None => {}
        }
        let program = process.argv.first().map_or(&b"unknown"[..], |word| word.as_bytes());
        let program = file_name(program);
        let program = OsStr::from_bytes(&program[..program.len().min(LONGEST_PROGRAM_NAME)]);
        let host = process.host.split('.').next().unwrap_or_default();
        self.placed(joined(program, &format!(".papiex.{host}.{}.{number}", process.pid)).as_ref())
    }

    fn save(&mut self, bundle: &Bundle) -> anyhow::Result<OsString> {
        let Bundle { process, documents } = bundle;
        let is_threaded = documents.iter().any(|document| document.suffix.starts_with('/'));
        let file = self.args.file.as_ref().filter(|_| !is_job(bundle));
        let mut number = if file.is_some() { self.next_number } else { 1 };
        let base = loop {
            let base = self.base(file, process, number);
            number += 1;
            match claim(&base, is_threaded) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                outcome => {
                    break outcome.map(|()| base.clone()).with_context(|| unwritten(&base))?;
                }
            }
        };
        if file.is_some() {
            self.next_number = number;
        }
        let table =
            std::env::var_os("PAPIEX_CSV_OUTFILE").filter(|_| process.root || is_job(bundle));
        for Document { suffix, text, .. } in documents {
            let named = table.as_ref().filter(|_| suffix == ".csv");
            write_file(&named.map_or_else(|| joined(&base, suffix), PathBuf::from), text)?;
        }
        Ok(base)
    }
}

fn is_of_task(document: &Document) -> bool {
    document.suffix.starts_with("/task_")
}

fn is_job(bundle: &Bundle) -> bool {
    bundle.documents.iter().any(is_of_task)
}

/// A task with threads has a directory of its own.
fn write_file(path: &Path, text: &str) -> anyhow::Result<()> {
    let written = match (fs::write(path, text), path.parent()) {
        (Err(cause), Some(parent)) if cause.kind() == ErrorKind::NotFound => {
            fs::create_dir(parent).and_then(|()| fs::write(path, text))
        }
        (outcome, _) => outcome,
    };
    written.with_context(|| unwritten(path.as_os_str()))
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
