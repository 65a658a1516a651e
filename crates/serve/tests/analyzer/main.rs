//! An analyzer in this process, and callers that no real collector would be.

mod pages;
mod refusals;
mod streams;
mod support;
