//! The PAPI library.

use crate::shim::{self, Shim};
use std::env;

const CRATES: [&str; 5] = ["papi", "counters", "perf", "kernel", "wire"];

/// Panics unwind, so that an entry point can turn one into an error code.
const SETTINGS: &str = r#"
crate-type = ["cdylib"]

[profile.release]
panic = "unwind"
incremental = true
strip = "debuginfo"
"#;

/// `nodelete`, because a signal handler and the threads' destructors outlive a `dlclose`.
const LINK: &str = "-Clink-arg=-Wl,-soname,libpapi.so.7.2,-z,nodelete";

pub fn build() {
    let include = shim::crate_directory("papi").join("include");
    println!("cargo::rustc-env=NONIUS_PAPI_INCLUDE={}", include.display());

    // Clippy makes no binary, so it need not wait for a library to put in one.
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    let library = if env::var_os("CLIPPY_ARGS").is_some() { Vec::new() } else { compile() };
    shim::write_if_changed(&shim::output("libpapi.so"), &library);
}

fn compile() -> Vec<u8> {
    let shim = Shim::write(&CRATES, SETTINGS, "extern crate nonius_papi;\n");
    let results =
        shim.build(&[LINK]).expect("the PAPI library did not build; cargo's messages are above");
    shim::read(&results.join("libnonius_papi_library.so"))
}
