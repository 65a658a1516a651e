//! Builds the probe as a shared library, for the binary to carry.
//!
//! Cargo cannot make one package depend on another's `cdylib`, so this script writes a small
//! crate around the probe and builds that. It works from a checkout, from `cargo install --git`
//! and from packaged crates alike.

use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The probe and the workspace crates under it. Each publishes its directory through `links`.
const CRATES: [&str; 4] = ["probe", "intercept", "kernel", "wire"];

const MANIFEST: &str = r#"
[package]
name = "nonius-probe-library"
version = "0.0.0"
edition = "2024"

[lib]
path = "lib.rs"
crate-type = ["cdylib"]

[workspace]

[profile.release]
panic = "abort"
opt-level = "s"
lto = true
codegen-units = 1
strip = "debuginfo"
"#;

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
const ONE_TEXT_SEGMENT: [&str; 2] =
    ["-Clink-arg=-Wl,--no-rosegment", "-Clink-arg=-Wl,-z,noseparate-code"];

/// The page-aligned state that is wiped at a fork goes last. Each page touched costs every exec.
const LINKER_SCRIPT: &str = "SECTIONS { .sbss : { *(.sbss) } } INSERT AFTER .bss;\n";

fn main() {
    let out = PathBuf::from(variable("OUT_DIR"));
    let package = out.join("probe");
    write_package(&package);
    let library = (ONE_TEXT_SEGMENT.iter().find_map(|flag| build(&package, flag)))
        .expect("the probe library did not build; cargo's messages are above");

    let mut hasher = DefaultHasher::new();
    hasher.write(&library);
    println!("cargo::rustc-env=NONIUS_PROBE_HASH={:016x}", hasher.finish());
    write_if_changed(&out.join("libnonius-probe.so"), &library);
}

fn write_package(package: &Path) {
    let directory = |name: &str| variable(&format!("DEP_NONIUS_{}_DIR", name.to_uppercase()));
    let mut manifest = MANIFEST.to_owned();
    for (index, name) in CRATES.iter().enumerate() {
        println!("cargo::rerun-if-changed={}", directory(name));
        let table = if index == 0 { "dependencies" } else { "patch.crates-io" };
        writeln!(manifest, "[{table}.nonius-{name}]\npath = {:?}", directory(name)).unwrap();
    }
    fs::create_dir_all(package).expect("the build directory is writable");
    write_if_changed(&package.join("Cargo.toml"), manifest.as_bytes());
    write_if_changed(&package.join("layout.ld"), LINKER_SCRIPT.as_bytes());
    write_if_changed(&package.join("lib.rs"), b"#![no_std]\nnonius_probe::library!();\n");
}

fn build(package: &Path, layout_flag: &str) -> Option<Vec<u8>> {
    let target = variable("TARGET");
    let mut cargo = Command::new(variable("CARGO"));
    cargo
        .current_dir(package)
        .args(["rustc", "--release", "--offline", "--target", &target])
        .args(["--target-dir", "target", "--"])
        .args(RUSTC_FLAGS)
        .args([layout_flag, "-Clink-arg=-Wl,-z,now,-T,layout.ld"])
        // Clippy, coverage and sanitizer settings of the outer build must not reach the probe.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env("CARGO_ENCODED_RUSTFLAGS", "-Cforce-unwind-tables=yes")
        // The outer build holds the lock on its own build directory.
        .env("CARGO_BUILD_BUILD_DIR", package.join("target"));
    for (name, _) in env::vars_os() {
        if name.to_string_lossy().starts_with("CARGO_PROFILE_") {
            cargo.env_remove(name);
        }
    }
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        cargo.arg(format!("-Clinker={linker}"));
    }
    let status = cargo.status().expect("cargo can be started");
    let built = package.join("target").join(target).join("release/libnonius_probe_library.so");
    status.success().then(|| fs::read(built).expect("cargo leaves the library in its directory"))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name} for build scripts"))
}

/// Leaves the modification time alone when it can, so that cargo rebuilds nothing needlessly.
fn write_if_changed(path: &Path, content: &[u8]) {
    if fs::read(path).ok().as_deref() != Some(content) {
        fs::write(path, content).expect("the build directory is writable");
    }
}
