//! The modulefile.

use super::put;
use std::path::Path;

pub const DIRECTORY: &str = "share/modulefiles";

/// Build systems look for PAPI under each of the last three names.
const SETTINGS: &str = "\
prepend-path PATH $prefix/bin
prepend-path MANPATH $prefix/share/man
prepend-path LD_LIBRARY_PATH $prefix/lib
prepend-path LIBRARY_PATH $prefix/lib
prepend-path CPATH $prefix/include
prepend-path PKG_CONFIG_PATH $prefix/lib/pkgconfig
prepend-path CMAKE_PREFIX_PATH $prefix
setenv PAPI_DIR $prefix
setenv PAPI_PREFIX $prefix
setenv PAPI_ROOT $prefix
";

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
         {SETTINGS}",
        env!("CARGO_PKG_DESCRIPTION")
    )
}
