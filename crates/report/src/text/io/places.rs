//! I/O by site, directory, mount point and peer.

use super::{MOST_FILE_ROWS, MOST_ROWS, load_row, load_table};
use crate::escape::{name, printable};
use crate::places::{place, slowest_call_at};
use crate::text::style::Style;
use crate::text::table::{Row, with_legend};
use crate::units::counted;
use nonius_analysis::{self as analysis, Rollup, SiteUse, Sites};
use nonius_profile::Profile;

pub fn site_row(used: &SiteUse) -> Row {
    let (place, detail) = place(used.site);
    Row { detail, ..load_row(slowest_call_at(used, &place), &used.activity.load) }
}

pub fn sites(profile: &Profile, sites: &Sites, style: &Style) -> Vec<String> {
    let used = sites.over(&profile.files);
    let lines = load_table("Site", (&used, MOST_FILE_ROWS), |s| s.activity.load, site_row, style);
    match used.first().is_some_and(|busiest| busiest.site.line.is_none()) {
        true => with_legend(lines, "Source lines need debug information, as from -g.", style),
        false => lines,
    }
}

fn rollups<K>(
    title: &str,
    rollups: &[(K, Rollup)],
    row: impl Fn(&K, &Rollup, Row) -> Row,
    style: &Style,
) -> Vec<String> {
    let row = |(key, rollup): &(K, Rollup)| row(key, rollup, load_row("", &rollup.activity.load));
    load_table(title, (rollups, MOST_ROWS), |entry| entry.1.activity.load, row, style)
}

pub fn directories(profile: &Profile, style: &Style) -> Vec<String> {
    let mut busy = analysis::busy_directories(profile);
    busy.sort_by_key(|&(path, _)| path == b"/");
    let row = |&path: &&[u8], rollup: &Rollup, row| {
        let name = if path == b"/" && busy.len() > 1 { b"elsewhere" } else { path };
        let aside = if rollup.files > 0 { counted(rollup.files, "file") } else { String::new() };
        Row { name: printable(name), aside, ..row }
    };
    let legend = "A directory includes the subdirectories that have no row.";
    with_legend(rollups("Directory", &busy, row, style), legend, style)
}

pub fn mounts(profile: &Profile, style: &Style) -> Vec<String> {
    let row = |mount: &&nonius_profile::Mount, _: &Rollup, row| {
        let mut detail = name(&mount.filesystem);
        if mount.source != mount.filesystem {
            detail += &format!(" on {}", name(&mount.source));
        }
        Row { name: name(&mount.path), detail: format!("({detail})"), ..row }
    };
    rollups("Mount point", &analysis::mounts(profile), row, style)
}

pub fn peers(profile: &Profile, style: &Style) -> Vec<String> {
    let row = |&(protocol, peer): &analysis::Peer, rollup: &Rollup, row| {
        let protocol = printable(protocol.unwrap_or("other").as_bytes());
        let name = format!("{protocol} {}", peer.map_or("with no named peer".to_owned(), name));
        let aside = if rollup.files > 1 { counted(rollup.files, "socket") } else { String::new() };
        Row { name, aside, ..row }
    };
    rollups("Peer", &analysis::peers(profile), row, style)
}
