//! The command line: one module per subcommand.

use clap::{Parser, Subcommand};

/// Tells where an unmodified Linux program spent its time and what it counted
#[derive(Parser)]
#[command(name = "nonius", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {}

impl Cli {
    /// Runs the subcommand and returns the exit status.
    pub fn execute(self) -> u8 {
        match self.command {}
    }
}
