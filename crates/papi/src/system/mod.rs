//! What the machine is and how the process lies in memory. Nothing is read until it is asked for.

mod caches;
#[cfg(target_arch = "x86_64")]
mod cpuid;
pub mod devices;
mod hardware;
mod process;
mod topology;

pub use hardware::{hardware, highest_megahertz, stated_megahertz};
pub use process::{executable, libraries, memory};

use std::path::Path;
use std::str::FromStr;

const CPUS: &str = "/sys/devices/system/cpu";

/// Empty if the file cannot be read.
fn read(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).trim().to_owned()
}

/// The value in the first line of the form `key: value`.
fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = text.lines().filter_map(|line| line.split_once(':'));
    pairs.find(|(own, _)| own.trim() == key).map(|(_, value)| value.trim())
}

/// The number before any unit.
fn leading_number<T: FromStr>(text: &str) -> Option<T> {
    text.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}
