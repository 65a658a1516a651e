//! The user's own analyses: programs that read JSON lines and print JSON.

mod plugin;

pub use plugin::Plugin;

/// What to do when a plug-in's program reads more slowly than events come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Drop its packs, and count them. For running jobs.
    Drop,
    /// Wait for it. For a stored trace.
    Wait,
}
