//! What callers have compiled in: structure layouts and numbers, some of which vary by release.

pub mod component_info;
pub mod event_info;
pub mod numbers;
pub mod option;
pub mod system_info;
mod text;
mod version;

pub use text::Text;
pub use version::Version;
