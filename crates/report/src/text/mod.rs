//! Reports for a terminal or a log.

mod analyses;
mod derived;
mod detail;
mod facts;
mod fit;
mod io;
mod rankings;
mod ranks;
mod regions;
mod saved;
mod style;
mod summary;
mod table;

pub use detail::write_text;
pub(crate) use fit::shorten;
pub use saved::saved_line;
pub use style::Style;
pub use summary::summary;
