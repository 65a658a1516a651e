//! The `nonius` command.

mod atomic_file;
mod commands;
mod probe_file;

use clap::Parser;

fn main() -> std::process::ExitCode {
    commands::Cli::parse().execute().into()
}
