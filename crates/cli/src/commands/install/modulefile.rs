//! The modulefile.

use super::put;
use std::path::Path;

pub const DIRECTORY: &str = "share/modulefiles";

pub fn install(prefix: &Path) -> anyhow::Result<()> {
    let path = prefix.join(DIRECTORY).join(concat!("nonius/", env!("CARGO_PKG_VERSION")));
    put(&path, modulefile(prefix).as_bytes(), 0o644)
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
