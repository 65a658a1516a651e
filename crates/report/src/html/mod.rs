//! The HTML report, and the live page that shows the same views.
//!
//! [`sections`] turns a job into titled blocks of a few kinds, with every word and cut decided. The
//! scripts in `page/` only draw those blocks, so a new section needs no JavaScript.
//!
//! The live page asks for these routes, relative to its own address. If that address has the query
//! `?token=TOKEN`, each request carries `Authorization: Bearer TOKEN`; cookies are sent too. With
//! `?job=ID` it shows that job, and otherwise the list.
//!
//! | Route | Answer |
//! |---|---|
//! | `jobs` | `{"jobs": [ROW, ...], "omitted": N}`, each row a [`JobRow`], asked for each second |
//! | `jobs/ID/page` | What [`write_page_data`] writes, or 404. It is asked for each second while the job runs, and once more when its row changes |

mod bins;
mod cuts;
mod diff;
mod document;
mod jobs;
mod sections;
mod table;
mod view;

pub use jobs::{JobRow, JobState};

use nonius_plugins::Results;
use nonius_profile::Profile;
use std::io::{self, Write};

/// Writes the report: one document that holds its data, style and script, and makes no request.
pub fn write_html(
    profile: &Profile,
    analyses: Option<&Results>,
    mut out: impl Write,
) -> io::Result<()> {
    let data = serde_json::to_string(&sections::page(profile, analyses, JobState::Saved))?;
    out.write_all(document::report(&data).as_bytes())
}

/// Writes a comparison of runs likewise.
pub fn write_diff(diff: &crate::Diff, mut out: impl Write) -> io::Result<()> {
    out.write_all(document::report(&serde_json::to_string(&diff::page(diff))?).as_bytes())
}

/// The live page: one document that holds its style, script and content security policy.
pub fn live_page() -> String {
    document::live()
}

/// Writes what the page shows of one job, as JSON of a bounded size.
pub fn write_page_data(
    profile: &Profile,
    analyses: Option<&Results>,
    state: JobState,
    out: impl Write,
) -> io::Result<()> {
    Ok(serde_json::to_writer(out, &sections::page(profile, analyses, state))?)
}
