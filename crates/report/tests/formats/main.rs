//! The three formats, on made-up jobs.

mod data;
mod jobs;
mod random;
mod regions;
mod service;
mod text;
