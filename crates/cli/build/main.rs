//! Builds the probe and the libraries that programs link to, for the binary to carry.

mod archive;
mod libnonius;
mod papi;
mod papiex;
mod probe;
mod shim;

fn main() {
    probe::build();
    papi::build();
    libnonius::build();
    papiex::build();
    link_unwinder_statically();
}

/// Loading `libgcc_s` would add to every run.
fn link_unwinder_statically() {
    let linker = std::env::var("RUSTC_LINKER").unwrap_or_else(|_| "cc".into());
    let asked = std::process::Command::new(linker).arg("-print-file-name=libgcc_eh.a").output();
    if asked.is_ok_and(|answer| answer.stdout.starts_with(b"/")) {
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}
