//! `nonius install`: writes a conventional prefix.

use crate::{atomic_file, probe_file};
use anyhow::Context;
use clap::CommandFactory;
use clap_complete::Shell;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "share/bash-completion/completions/nonius"),
    (Shell::Zsh, "share/zsh/site-functions/_nonius"),
    (Shell::Fish, "share/fish/vendor_completions.d/nonius.fish"),
];
const MODULEFILES: &str = "share/modulefiles";

/// Install Nonius with its manual pages, shell completions and a modulefile
///
/// It is safe to repeat, and to upgrade a prefix while jobs run from it. On a cluster, choose a
/// directory that every node can see.
#[derive(clap::Args)]
pub struct Args {
    /// The directory that gets bin, lib and share, such as ~/.local or /usr/local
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
        let mut command = super::Cli::command().disable_help_subcommand(true);
        command.build();
        put_manual_pages(&prefix, &command)?;
        for (shell, path) in COMPLETIONS {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut super::Cli::command(), "nonius", &mut script);
            put(&prefix.join(path), &script, 0o644)?;
        }
        let module = prefix.join(MODULEFILES).join(concat!("nonius/", env!("CARGO_PKG_VERSION")));
        put(&module, modulefile(&prefix).as_bytes(), 0o644)?;

        // The work is done, whether or not anyone reads this.
        let _ = print_next_steps(&prefix);
        Ok(0)
    }
}

fn put(path: &Path, content: &[u8], mode: u32) -> anyhow::Result<()> {
    let directory = path.parent().context("an installed file lies in a directory")?;
    fs::create_dir_all(directory).and_then(|()| atomic_file::replace(path, content, mode)).map_err(
        |cause| {
            anyhow::anyhow!(
                "cannot write {}: {cause}. Choose a --prefix that you can write to and that has \
                 room, such as ~/.local",
                path.display()
            )
        },
    )
}

fn put_manual_pages(prefix: &Path, command: &clap::Command) -> anyhow::Result<()> {
    let page = clap_mangen::Man::new(command.clone())
        .source(concat!("Nonius ", env!("CARGO_PKG_VERSION")));
    let mut text = Vec::new();
    page.render(&mut text)?;
    put(&prefix.join("share/man/man1").join(page.get_filename()), &text, 0o644)?;
    command
        .get_subcommands()
        .filter(|subcommand| !subcommand.is_hide_set())
        .try_for_each(|subcommand| put_manual_pages(prefix, subcommand))
}

/// A Tcl modulefile, which both Environment Modules and Lmod read.
fn modulefile(prefix: &Path) -> String {
    let mut quoted = String::new();
    for character in prefix.to_string_lossy().chars() {
        if "\\\"$[]".contains(character) {
            quoted.push('\\');
        }
        quoted.push(character);
    }
    format!(
        "#%Module1.0\n\
         module-whatis \"{}\"\n\
         set prefix \"{quoted}\"\n\
         prepend-path PATH $prefix/bin\n\
         prepend-path MANPATH $prefix/share/man\n",
        env!("CARGO_PKG_DESCRIPTION")
    )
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
        let modules = shell_word(&prefix.join(MODULEFILES));
        writeln!(out, "or, with modules:     module use {modules} && module load nonius")?;
    }
    writeln!(out, "Measure a program:    nonius run -- COMMAND")
}

fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), Into::into)
}
