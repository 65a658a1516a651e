//! The probe, as a shared library.

use crate::shim::{self, Shim};
use std::hash::{DefaultHasher, Hasher};

const CRATES: [&str; 7] = ["probe", "mpi", "perf", "appio", "intercept", "kernel", "wire"];

const SETTINGS: &str = r#"
crate-type = ["cdylib"]

[profile.release]
panic = "abort"
opt-level = "s"
lto = true
codegen-units = 1
strip = "debuginfo"

# A thread's own counts include its first reading of the unwinding tables.
[profile.release.package.nonius-kernel]
opt-level = 3
"#;

/// It names the linker script, so that cargo notices when that changes.
const SOURCE: &str =
    "#![no_std]\nnonius_probe::library!();\nconst _: &str = include_str!(\"layout.ld\");\n";

const RUSTC_FLAGS: [&str; 4] = [
    // Thread cancellation unwinds through the wrappers.
    "-Cforce-unwind-tables=yes",
    // The probe hides its variables before any other constructor can see them.
    "-Clink-arg=-Wl,-z,initfirst",
    // The C start files only add pages to touch and a destructor to run in each process.
    "-Clink-arg=-nostartfiles",
    // The wrappers keep their targets in writable memory anyway, and each mapping costs every exec.
    "-Crelro-level=off",
];
/// Two linkers' ways to put code and constants in one mapping. lld accepts both but needs the first.
const ONE_TEXT_SEGMENT: [&str; 2] = [
    "-Clink-arg=-Wl,--no-rosegment,-z,separate-loadable-segments",
    "-Clink-arg=-Wl,-z,noseparate-code",
];

pub fn build() {
    let shim = Shim::write(&CRATES, SETTINGS, SOURCE);
    shim.put("layout.ld", include_bytes!("probe.ld"));
    let build = |layout| {
        let flags = [&RUSTC_FLAGS[..], &[layout, "-Clink-arg=-Wl,-z,now,-T,layout.ld"]].concat();
        // A wrapper finds its return address by its frame pointer.
        shim.build(&flags, &["-Cforce-frame-pointers=yes"])
    };
    let results = (ONE_TEXT_SEGMENT.into_iter().find_map(build))
        .expect("the probe library did not build; cargo's messages are above");
    let library = shim::read(&results.join("libnonius_probe_library.so"));

    let mut hasher = DefaultHasher::new();
    hasher.write(&library);
    println!("cargo::rustc-env=NONIUS_PROBE_HASH={:016x}", hasher.finish());
    shim::write_if_changed(&shim::output("libnonius-probe.so"), &library);
}
