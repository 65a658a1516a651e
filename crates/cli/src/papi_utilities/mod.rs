//! PAPI's utilities: this binary, started under one of their names.
//!
//! Scripts parse their output, so labels and columns are PAPI's.

mod avail;
mod clockres;
mod command_line;
mod component_avail;
mod cost;
mod decode;
mod error_codes;
mod event_chooser;
mod listing;
mod machine;
mod mem_info;
mod native_avail;
mod samples;
mod version;

use clap::{Parser, Subcommand};
use std::env;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

type Out<'a> = &'a mut dyn Write;

#[derive(Parser)]
#[command(multicall = true, max_term_width = 100, disable_help_subcommand = true)]
#[command(rename_all = "snake_case")]
#[allow(clippy::enum_variant_names, reason = "they are the commands' names")]
pub enum Utility {
    PapiAvail(avail::Args),
    PapiNativeAvail(native_avail::Args),
    PapiComponentAvail(component_avail::Args),
    PapiCommandLine(command_line::Args),
    PapiEventChooser(event_chooser::Args),
    PapiDecode(decode::Args),
    PapiCost(cost::Args),
    /// Describe the processor's TLBs and caches
    PapiMemInfo,
    /// Print the release of PAPI whose interface this library has
    PapiVersion,
    /// List PAPI's error codes with their texts
    PapiErrorCodes,
    /// Measure the cost and the resolution of PAPI's timers
    PapiClockres,
}

/// Runs the utility and returns its exit status, if the binary was started as one.
pub fn execute_if_named() -> Option<u8> {
    let program = env::args_os().next()?;
    let name = Path::new(&program).file_name()?.to_str()?;
    // The test of the prefix keeps `nonius` itself from building their definitions.
    if !name.starts_with("papi_") || !Utility::has_subcommand(name) {
        return None;
    }
    // PAPI spells this one long option with a single dash.
    let words = env::args_os().map(|word| if word == "-sde" { "--sde".into() } else { word });
    let utility = Utility::parse_from(words);
    nonius_papi::tools::init();
    let Err(error) = utility.execute(&mut io::stdout().lock()) else { return Some(0) };
    if error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == ErrorKind::BrokenPipe) {
        return Some(0);
    }
    let _ = writeln!(io::stderr(), "{name}: {error:#}");
    Some(1)
}

/// Prints what the utility's command line `words` would.
pub fn print(words: &[&str]) -> anyhow::Result<()> {
    nonius_papi::tools::init();
    Utility::try_parse_from(words)?.execute(&mut io::stdout().lock())
}

/// Prints the description that begins each listing.
pub fn print_machine() -> io::Result<()> {
    nonius_papi::tools::init();
    machine::print(&mut io::stdout().lock(), "Hardware information.")
}

impl Utility {
    fn execute(self, out: Out) -> anyhow::Result<()> {
        match self {
            Self::PapiAvail(args) => args.execute(out),
            Self::PapiNativeAvail(args) => args.execute(out),
            Self::PapiComponentAvail(args) => args.execute(out),
            Self::PapiCommandLine(args) => args.execute(out),
            Self::PapiEventChooser(args) => args.execute(out),
            Self::PapiDecode(args) => args.execute(out),
            Self::PapiCost(args) => args.execute(out),
            Self::PapiMemInfo => mem_info::execute(out),
            Self::PapiVersion => version::execute(out),
            Self::PapiErrorCodes => error_codes::execute(out),
            Self::PapiClockres => clockres::execute(out),
        }
    }
}

fn rule(out: Out, mark: &str, width: usize) -> io::Result<()> {
    writeln!(out, "{}", mark.repeat(width))
}
