//! The words for wrong uses of regions and calipers.

use crate::escape::name;
use crate::text::shorten;
use nonius_profile::{MisuseKind, Text};

const MOST_NAMED: usize = 3;
const NAME_WIDTH: usize = 24;

/// The note's id, its fact and its advice.
pub fn wording(kind: MisuseKind, subjects: &[Text]) -> (&'static str, String, &'static str) {
    let quoted = |subject| format!("\"{}\"", shorten(&name(subject), NAME_WIDTH));
    let mut list = subjects.iter().take(MOST_NAMED).map(quoted).collect::<Vec<_>>().join(", ");
    if subjects.len() > MOST_NAMED {
        list += &format!(" and {} more", subjects.len() - MOST_NAMED);
    }
    match kind {
        MisuseKind::EndWithoutBegin => (
            "region-not-begun",
            format!("ignored the end of a region that was not open: {list}"),
            "End a region in the thread that began it, with the same name.",
        ),
        MisuseKind::LeftOpen => (
            "region-left-open",
            format!("ended with the region around it: {list}"),
            "End the inner region first, also on early returns.",
        ),
        MisuseKind::NoName => (
            "region-no-name",
            "ignored a region whose name was a null pointer".to_owned(),
            "Give each region a name.",
        ),
        MisuseKind::NameCut => (
            "region-name-cut",
            format!("cut a long name: {list}"),
            "A region's name keeps 4,095 bytes, and a caliper's label 63.",
        ),
        MisuseKind::BadPoint => (
            "caliper-bad-point",
            format!("ignored a caliper point that does not exist: {list}"),
            "Use points from 1 to 32.",
        ),
        MisuseKind::StartedTwice => (
            "caliper-started-twice",
            format!("ignored the start of a caliper that was running: {list}"),
            "Stop it first, or use another point.",
        ),
        MisuseKind::NotStarted => (
            "caliper-not-started",
            format!("ignored the stop or accum of a caliper that was not running: {list}"),
            "Start it first, in the same thread.",
        ),
    }
}
