//! Sampled call stacks, in the formats of other tools.

pub mod folded;
mod message;
pub mod pprof;
