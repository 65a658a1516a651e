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
}
