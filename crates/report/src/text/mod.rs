//! Reports for a terminal or a log.

mod analyses;
mod derived;
mod detail;
mod diff;
mod facts;
mod findings;
mod fit;
mod hotspots;
mod io;
mod labels;
mod programs;
mod ranks;
mod regions;
mod saved;
mod style;
mod summary;
mod table;

pub use detail::write_text;
pub use diff::write_diff;
pub(crate) use fit::shorten;
pub use saved::saved_line;
pub use style::Style;
pub use summary::summary;

// The words that the HTML report shares.
pub(crate) use analyses::{
    account as event_account, clocks as clock_account, matching as wait_account,
};
pub(crate) use derived::marked as marked_metric;
pub(crate) use detail::{counter_status, counter_value};
pub(crate) use io::range as bucket_range;
pub(crate) use ranks::{
    balance as rank_balance, members as rank_members, places as rank_places, sentence as rank_stop,
};
pub(crate) use regions::legend as region_legend;
