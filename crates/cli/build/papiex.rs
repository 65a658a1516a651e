//! libpapiex, whose functions do nothing. Under the tool, the probe's are called in their place.

use crate::shim;
use std::env;
use std::process::Command;

const CALLS: [&str; 3] = ["papiex_start", "papiex_stop", "papiex_accum"];

pub fn build() {
    let mut source = String::from(
        "#![no_std]\n#[panic_handler]\nfn panic(_: &core::panic::PanicInfo) -> ! { loop {} }\n",
    );
    for name in CALLS.into_iter().flat_map(in_c_and_fortran) {
        source += &format!("#[unsafe(no_mangle)]\nextern \"C\" fn {name}() {{}}\n");
    }
    let file = shim::output("papiex.rs");
    shim::write_if_changed(&file, source.as_bytes());

    let mut rustc = Command::new(shim::variable("RUSTC"));
    rustc
        .args(["--edition=2024", "--crate-type=cdylib", "--target", &shim::variable("TARGET")])
        .args(["-O", "-Cpanic=abort", "-Cstrip=symbols", "-Clink-arg=-Wl,-soname,libpapiex.so.1"])
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .arg(file)
        .arg("-o")
        .arg(shim::output("libpapiex.so"));
    let status = rustc.status().expect("rustc can be started");
    assert!(status.success(), "libpapiex did not build; rustc's messages are above");
}

fn in_c_and_fortran(name: &str) -> [String; 5] {
    let upper = name.to_uppercase();
    [
        name.into(),
        format!("{name}_"),
        format!("{name}__"),
        format!("{upper}_"),
        format!("{upper}__"),
    ]
}
