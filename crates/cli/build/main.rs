//! Builds the probe and the PAPI library, for the binary to carry.

mod archive;
mod papi;
mod probe;
mod shim;

fn main() {
    probe::build();
    papi::build();
}
