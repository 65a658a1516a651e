//! The PAPI library, shared and static.

use crate::archive;
use crate::shim::{self, Shim};

const CRATES_BELOW: [&str; 6] = ["counters", "appio", "intercept", "perf", "kernel", "wire"];

/// Panics unwind, so that an entry point can turn one into an error code. There is no
/// link-time optimisation, because it would redo all of `std` after each edit.
const PROFILE: &str = r#"
[profile.release]
panic = "unwind"
incremental = true
strip = "debuginfo"
"#;

const SOURCE: &str = "use nonius_papi::hooks;\nnonius_papi::export_hooks!(hooks);\n";

/// `nodelete`, because a signal handler and the threads' destructors outlive a `dlclose`.
const LINK: &str = "-Clink-arg=-Wl,-soname,libpapi.so.7.2,-z,nodelete";

pub fn build() {
    let include = shim::crate_directory("papi").join("include");
    println!("cargo::rustc-env=NONIUS_PAPI_INCLUDE={}", include.display());

    let libraries = if shim::is_lint() { [vec![], vec![]] } else { compile() };
    for (name, content) in ["libpapi.so", "libpapi.a"].into_iter().zip(libraries) {
        shim::write_if_changed(&shim::output(name), &content);
    }
}

/// All such shims have one profile and one target directory, so what lies below is compiled once.
pub fn shim_over_counters(name: &str, crate_types: &[&str], source: &str) -> Shim {
    let settings = format!("crate-type = {crate_types:?}\n{PROFILE}");
    let shim = Shim::write(&[&[name], &CRATES_BELOW[..]].concat(), &settings, source);
    Shim { target_directory: shim::output("papi/target"), ..shim }
}

/// The static library is empty if this machine lacks the tools to make it.
fn compile() -> [Vec<u8>; 2] {
    let shim = shim_over_counters("papi", &["cdylib", "staticlib"], SOURCE);
    let results = shim
        .build(&[LINK], &[])
        .expect("the PAPI library did not build; cargo's messages are above");
    let shared = "libnonius_papi_library.so";
    let archive = archive::reduce(&results, "libnonius_papi_library.a", shared);
    let archive = archive.inspect_err(|cause| {
        println!("cargo::warning=there will be no libpapi.a, which needs GNU binutils: {cause}");
    });
    [shim::read(&results.join(shared)), archive.unwrap_or_default()]
}
