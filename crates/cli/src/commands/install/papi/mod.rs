//! The PAPI library, its utilities, and what programs need to build with it.

mod fortran;
mod headers;
mod libraries;

use super::{has_foreign, link, manual, put};
use crate::papi_utilities::Utility;
use clap::CommandFactory;
use std::io::{self, Write};
use std::path::Path;

/// Each finds the prefix from its own place, so the prefix can be moved.
const BUILD_FILES: [(&str, &str); 4] = [
    ("lib/pkgconfig/papi.pc", include_str!("papi.pc")),
    ("lib/pkgconfig/papi-7.2.pc", include_str!("papi.pc")),
    ("lib/cmake/papi/papi-config.cmake", include_str!("papi-config.cmake")),
    ("lib/cmake/papi/papi-config-version.cmake", include_str!("papi-config-version.cmake")),
];

pub fn install(prefix: &Path) -> anyhow::Result<()> {
    if has_foreign(prefix, "papi.h") {
        return Ok(());
    }
    libraries::install(&prefix.join("lib"))?;
    for (name, text) in headers::all().into_iter().chain(fortran::headers()) {
        put(&prefix.join("include").join(name), text.as_bytes(), 0o644)?;
    }
    let mut utilities = Utility::command();
    utilities.build();
    for utility in utilities.get_subcommands() {
        link(&prefix.join("bin").join(utility.get_name()), "nonius")?;
        manual::put_manual_pages(prefix, utility)?;
    }
    BUILD_FILES.iter().try_for_each(|(path, text)| put(&prefix.join(path), text.as_bytes(), 0o644))
}

pub fn print_next_steps(prefix: &Path, out: &mut impl Write) -> io::Result<()> {
    if has_foreign(prefix, "papi.h") {
        return writeln!(
            out,
            "The PAPI that is already there was kept. For that of Nonius, choose another --prefix."
        );
    }
    if libraries::STATIC.is_empty() {
        writeln!(out, "There is no libpapi.a. For one, build Nonius where GNU binutils are.")?;
    }
    let lib = super::shell_word(&prefix.join("lib"));
    writeln!(out, "Run a PAPI program:   LD_LIBRARY_PATH={lib} COMMAND")
}
