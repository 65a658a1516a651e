//! The components, on written trees and on the real kernel.

mod real;
#[path = "../support/mod.rs"]
mod support;
mod written;
