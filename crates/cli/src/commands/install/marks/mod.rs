//! libnonius and libpapiex, and what programs need to build with them.

use super::{has_foreign, link, put};
use std::io::{self, Write};
use std::path::Path;

macro_rules! header {
    ($name:literal) => {
        (concat!("include/", $name), include_str!(concat!(env!("NONIUS_CAPI_INCLUDE"), "/", $name)))
    };
}

struct Library {
    name: &'static str,
    description: &'static str,
    content: &'static [u8],
    files: &'static [(&'static str, &'static str)],
}

const NONIUS: Library = Library {
    name: "nonius",
    description: "Named regions, and counters configured from outside",
    content: include_bytes!(concat!(env!("OUT_DIR"), "/libnonius.so")),
    files: &[header!("nonius.h"), header!("nonius.f90")],
};

const PAPIEX: Library = Library {
    name: "papiex",
    description: "The calipers of papiex, from Nonius",
    content: include_bytes!(concat!(env!("OUT_DIR"), "/libpapiex.so")),
    files: &[
        header!("papiex.h"),
        ("bin/papiex-config", include_str!("papiex-config.sh")),
        ("share/man/man1/papiex-config.1", include_str!("papiex-config.1")),
        ("share/man/man3/papiex_start.3", include_str!("papiex_start.3")),
        ("share/man/man3/papiex_stop.3", ".so man3/papiex_start.3\n"),
        ("share/man/man3/papiex_accum.3", ".so man3/papiex_start.3\n"),
    ],
};

/// Each finds the prefix from its own place, so the prefix can be moved.
const BUILD_FILES: [(&str, &str); 3] = [
    ("lib/pkgconfig/@NAME@.pc", include_str!("library.pc")),
    ("lib/cmake/@NAME@/@NAME@-config.cmake", include_str!("config.cmake")),
    ("lib/cmake/@NAME@/@NAME@-config-version.cmake", include_str!("config-version.cmake")),
];

pub fn install(prefix: &Path) -> anyhow::Result<()> {
    NONIUS.install(prefix)?;
    if has_foreign(prefix, "papiex.h") { Ok(()) } else { PAPIEX.install(prefix) }
}

pub fn print_next_steps(prefix: &Path, out: &mut impl Write) -> io::Result<()> {
    if has_foreign(prefix, "papiex.h") {
        writeln!(
            out,
            "The papiex that is already there was kept. For ours, choose another --prefix."
        )?;
    }
    Ok(())
}

impl Library {
    fn install(&self, prefix: &Path) -> anyhow::Result<()> {
        let soname = self.fill_in("lib@NAME@.so.1");
        put(&prefix.join("lib").join(&soname), self.content, 0o755)?;
        link(&prefix.join(self.fill_in("lib/lib@NAME@.so")), &soname)?;
        self.files.iter().chain(&BUILD_FILES).try_for_each(|(path, text)| {
            let mode = if path.starts_with("bin/") { 0o755 } else { 0o644 };
            put(&prefix.join(self.fill_in(path)), self.fill_in(text).as_bytes(), mode)
        })
    }

    fn fill_in(&self, text: &str) -> String {
        text.replace("@NAME@", self.name)
            .replace("@DESCRIPTION@", self.description)
            .replace("@VERSION@", env!("CARGO_PKG_VERSION"))
    }
}
