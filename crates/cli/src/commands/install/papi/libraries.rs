//! The shared library under each of PAPI's names, and the static one.

use crate::commands::install::{link, put};
use anyhow::Context;
use std::path::Path;

const SHARED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libpapi.so"));
/// Empty if the build had no tools for it.
pub const STATIC: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libpapi.a"));

/// The SONAME in [`SHARED`], which new programs link against. No other is longer.
const CURRENT: &str = "libpapi.so.7.2";
const RELEASES: [&str; 6] = ["5", "6.0", "7.0", "7.1", "7.2", "7.3"];

pub fn install(lib: &Path) -> anyhow::Result<()> {
    // Copies rather than links, because LD_PRELOAD and ldconfig go by the name inside the file.
    for release in RELEASES {
        let name = format!("libpapi.so.{release}");
        put(&lib.join(&name), &with_soname(&name)?, 0o755)?;
    }
    link(&lib.join("libpapi.so"), CURRENT)?;
    if STATIC.is_empty() { Ok(()) } else { put(&lib.join("libpapi.a"), STATIC, 0o644) }
}

/// Linkers put the loader's strings before the library's own, so the first match is the SONAME.
fn with_soname(name: &str) -> anyhow::Result<Vec<u8>> {
    let start = (SHARED.windows(CURRENT.len()).position(|text| text == CURRENT.as_bytes()))
        .context("this build has no PAPI library")?;
    let mut library = SHARED.to_vec();
    library[start..][..CURRENT.len()].fill(0);
    library[start..][..name.len()].copy_from_slice(name.as_bytes());
    Ok(library)
}
