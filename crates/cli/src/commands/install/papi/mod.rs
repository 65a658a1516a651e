//! The PAPI library and its headers.

mod headers;

use super::put;
use std::path::Path;

const SHARED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libpapi.so"));

pub fn install(prefix: &Path) -> anyhow::Result<()> {
    for name in ["lib/libpapi.so.7.2", "lib/libpapi.so"] {
        put(&prefix.join(name), SHARED, 0o755)?;
    }
    for (name, text) in headers::all() {
        put(&prefix.join("include").join(name), text.as_bytes(), 0o644)?;
    }
    Ok(())
}
