//! The three formats, on made-up jobs.

mod data;
mod jobs;
mod random;
mod service;
mod text;
