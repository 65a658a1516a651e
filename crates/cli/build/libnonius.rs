//! libnonius, as a shared library.

use crate::{papi, shim};

/// `nodelete`, for the same reasons as in the PAPI library.
const LINK: &str = "-Clink-arg=-Wl,-soname,libnonius.so.1,-z,nodelete";

pub fn build() {
    let include = shim::crate_directory("capi").join("include");
    println!("cargo::rustc-env=NONIUS_CAPI_INCLUDE={}", include.display());
    let library = if shim::is_lint() { vec![] } else { compile() };
    shim::write_if_changed(&shim::output("libnonius.so"), &library);
}

fn compile() -> Vec<u8> {
    let shim = papi::shim_over_counters("capi", &["cdylib"], "use nonius_capi as _;\n");
    let results =
        shim.build(&[LINK], &[]).expect("libnonius did not build; cargo's messages are above");
    shim::read(&results.join("libnonius_capi_library.so"))
}
