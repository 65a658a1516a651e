//! The words for call sites and groups of files.

use crate::escape::{name, printable};
use crate::fields::file_kind;
use nonius_analysis::{FileGroup, SiteUse};
use nonius_profile::file_name;
use nonius_profile::{FileKind, Site, Text};

/// The address of a site, unless it was not recorded.
pub fn offset(site: &Site) -> Option<u64> {
    (site.module.is_some() || site.offset != 0).then_some(site.offset)
}

/// A site as precisely as it is known, such as `main.c:42`, and what may be said after that.
pub fn place(site: &Site) -> (String, String) {
    let last = |path: &Text| printable(file_name(path.as_bytes()));
    let (function, module) = (site.function.as_ref().map(name), site.module.as_ref().map(last));
    let (place, within) = match (site.file.as_ref().zip(site.line), function, module) {
        (Some((file, line)), function, _) => (format!("{}:{line}", last(file)), function),
        (None, Some(function), module) => (function, module),
        (None, None, Some(module)) => (format!("{module}+{:#x}", site.offset), None),
        _ => (offset(site).map_or("an unknown place".to_owned(), |at| format!("{at:#x}")), None),
    };
    let within = if site.in_runtime { Some("the runtime".to_owned()) } else { within };
    (place, within.map(|within| format!("in {within}")).unwrap_or_default())
}

/// A site's place after the operation that took most of its time: `fsync at log.c:31`.
pub fn slowest_call_at(used: &SiteUse, place: &str) -> String {
    let slowest = used.activity.operations().max_by_key(|(_, tally)| tally.ns);
    format!("{} at {place}", slowest.map_or("call", |it| it.0.name()))
}

/// What each member of a group is.
pub fn member_noun(group: &FileGroup) -> &'static str {
    match group.kind() {
        Some(FileKind::Other) => "descriptor",
        Some(FileKind::Directory | FileKind::Unknown) | None => "path",
        Some(kind) => file_kind(kind),
    }
}
