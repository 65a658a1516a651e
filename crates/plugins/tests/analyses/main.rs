//! The analyses, on packs whose truth is known.

mod external;
mod support;
mod totals;
mod waits;
