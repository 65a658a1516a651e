//! The functions of `include/nonius.h`, which has their contracts.

mod boundary;
mod counters;
mod regions;
