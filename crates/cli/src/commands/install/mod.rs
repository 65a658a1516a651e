//! `nonius install`: writes a conventional prefix.

mod manual;
mod marks;
mod modulefile;
mod papi;

use crate::{atomic_file, probe_file};
use anyhow::Context;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Install Nonius with its libraries, headers, manual pages, shell completions and a modulefile
///
/// It is safe to repeat, and to upgrade a prefix while jobs run from it. On a cluster, choose a
/// directory that every node can see.
#[derive(clap::Args)]
pub struct Args {
    /// The directory that gets bin, include, lib and share, such as ~/.local or /usr/local
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    prefix: PathBuf,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<u8> {
        let prefix = std::path::absolute(&self.prefix).context("cannot resolve --prefix")?;
        // This name still reads the running binary after its file has been replaced.
        let binary = fs::read("/proc/self/exe")
            .context("cannot read the running binary to copy it; check that /proc is mounted")?;

        // The library goes first, so that the new binary never runs without it.
        put(&probe_file::installed_in(&prefix), probe_file::LIBRARY, 0o644)?;
        put(&prefix.join("bin/nonius"), &binary, 0o755)?;
        manual::install(&prefix)?;
        papi::install(&prefix)?;
        marks::install(&prefix)?;
        if !has_foreign(&prefix, "papiex.h") {
            install_papiex_command(&prefix)?;
        }
        modulefile::install(&prefix)?;

        // The work is done, whether or not anyone reads this.
        let _ = print_next_steps(&prefix);
        Ok(0)
    }
}

fn install_papiex_command(prefix: &Path) -> anyhow::Result<()> {
    let library = prefix.join(crate::papiex::LIBRARY_DIRECTORY).join("libpapiex.so.1");
    link(&library, "../../libpapiex.so.1")?;
    link(&prefix.join("bin/papiex"), "nonius")?;
    manual::put_manual_pages(prefix, &<crate::papiex::Args as clap::CommandFactory>::command())
}

fn put(path: &Path, content: &[u8], mode: u32) -> anyhow::Result<()> {
    create(path, || atomic_file::replace(path, content, mode))
}

fn link(path: &Path, target: &str) -> anyhow::Result<()> {
    create(path, || atomic_file::replace_with_link(path, target))
}

fn create(path: &Path, write: impl FnOnce() -> io::Result<()>) -> anyhow::Result<()> {
    let directory = path.parent().context("an installed file lies in a directory")?;
    fs::create_dir_all(directory).and_then(|()| write()).map_err(|cause| {
        anyhow::anyhow!(
            "cannot write {}: {cause}. Choose a --prefix that you can write to and that has \
             room, such as ~/.local",
            path.display()
        )
    })
}

/// Whether `header` is there and is not ours. Its library must then be left alone.
fn has_foreign(prefix: &Path, header: &str) -> bool {
    fs::read(prefix.join("include").join(header))
        .is_ok_and(|text| !String::from_utf8_lossy(&text).contains("Nonius"))
}

fn print_next_steps(prefix: &Path) -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "Installed Nonius {} in {}", env!("CARGO_PKG_VERSION"), prefix.display())?;
    if let Err(cause) = probe_file::check_loadable_from(prefix) {
        writeln!(out, "Nothing can be preloaded from there ({cause}): users get a cached copy.")?;
    }
    let bin = prefix.join("bin");
    if !env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|entry| entry == bin) {
        writeln!(out, "Put it on your path:  export PATH={}:\"$PATH\"", shell_word(&bin))?;
        let modules = shell_word(&prefix.join(modulefile::DIRECTORY));
        writeln!(out, "or, with modules:     module use {modules} && module load nonius")?;
    }
    writeln!(out, "Measure a program:    nonius run -- COMMAND")?;
    marks::print_next_steps(prefix, &mut out)?;
    papi::print_next_steps(prefix, &mut out)
}

fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), Into::into)
}
