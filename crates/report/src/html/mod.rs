//! The HTML report, and the live page that shows the same views.
//!
//! The live page asks for these routes, relative to its own address. If that address has the query
//! `?token=TOKEN`, each request carries `Authorization: Bearer TOKEN`; cookies are sent too.
//!
//! | Route | Answer |
//! |---|---|
//! | `jobs` | `{"jobs": [ROW, ...]}`, each a [`JobRow`], asked for each second |
//! | `jobs/ID/page` | What [`write_page_data`] writes, or 404. It is asked for each second while the job runs, and once more when its row changes |

mod jobs;

pub use jobs::{JobRow, JobState};

use nonius_profile::Profile;
use serde_json::Value;
use std::io::{self, Write};

/// The live page: one document that holds its style, script and content security policy.
pub fn live_page() -> String {
    "<!doctype html><title>Nonius</title>\n".to_owned()
}

/// Writes what the page shows of one job, as JSON of a bounded size. `analyses` is the object of
/// that name in the JSON report.
pub fn write_page_data(
    profile: &Profile,
    analyses: Option<&Value>,
    state: JobState,
    out: impl Write,
) -> io::Result<()> {
    let _ = (profile, analyses, state);
    Ok(serde_json::to_writer(out, &serde_json::json!({ "sections": [] }))?)
}
