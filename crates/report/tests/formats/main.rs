//! The formats, on made-up jobs.

mod analyses;
mod data;
mod diff;
mod html;
mod jobs;
mod parallel;
mod random;
mod ranks;
mod regions;
mod service;
mod text;
