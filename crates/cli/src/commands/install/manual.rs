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
    let text = tidied(&String::from_utf8(text)?, command);
    put(&prefix.join("share/man/man1").join(page.get_filename()), text.as_bytes(), 0o644)?;
    command
        .get_subcommands()
        .filter(|subcommand| !subcommand.is_hide_set())
        .try_for_each(|subcommand| put_manual_pages(prefix, subcommand))
}

/// The generator lists options without their values, and calls whatever follows them `EXTRA`.
fn tidied(page: &str, command: &clap::Command) -> String {
    let usage = command.clone().render_usage().to_string();
    let usage = usage.trim_start_matches("Usage: ").replace('-', "\\-");
    let usage = Vec::from_iter(usage.lines().map(str::trim)).join("\n.br\n");
    let sections = page.split("\n.SH ").map(|section| match section.split_once('\n') {
        Some(("SYNOPSIS", _)) => format!("SYNOPSIS\n{usage}"),
        Some(("EXTRA", text)) => match text.split_once(":\n").filter(|it| !it.0.contains(' ')) {
            Some((title, lines)) => format!("{}\n.nf\n{lines}\n.fi", title.to_uppercase()),
            None => format!("NOTES\n{text}"),
        },
        _ => section.to_owned(),
    });
    Vec::from_iter(sections).join("\n.SH ")
}
