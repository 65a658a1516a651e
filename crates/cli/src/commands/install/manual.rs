//! Manual pages and shell completions, from the definition of the command line.

use super::put;
use crate::commands::Cli;
use clap::CommandFactory;
use clap_complete::Shell;
use std::path::Path;

const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "share/bash-completion/completions/nonius"),
    (Shell::Zsh, "share/zsh/site-functions/_nonius"),
    (Shell::Fish, "share/fish/vendor_completions.d/nonius.fish"),
];

pub fn install(prefix: &Path) -> anyhow::Result<()> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    put_manual_pages(prefix, &command)?;
    for (shell, path) in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "nonius", &mut script);
        put(&prefix.join(path), &script, 0o644)?;
    }
    Ok(())
}

pub fn put_manual_pages(prefix: &Path, command: &clap::Command) -> anyhow::Result<()> {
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
