//! Which files took the I/O, and from which lines.

use super::places::site_row;
use super::{load_columns, load_row, more};
use crate::escape::printable;
use crate::places::member_noun;
use crate::text::style::Style;
use crate::text::table::{Row, table};
use crate::units::{counted, size};
use nonius_analysis::{
    Activity, FileGroup, Load, Ranks, SiteUse, Sites, cut, file_groups, own_file_groups,
    ranked_files,
};
use nonius_profile::{FileKey, FileKind, Profile};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

/// A file with a smaller part of the job's I/O is not worth rows for its sites.
const PARTS_OF_THE_JOB: u8 = 10;
const PARTS_OF_THE_FILE: u64 = 5;
const LEAST_NS_OF_AN_ADDRESS: u64 = 10_000_000;
/// A longer list is read faster with its like files grouped, even where it would fit.
const MOST_UNGROUPED: usize = 8;
const MOST_SITES_OF_A_FILE: usize = 3;

/// A job's files, grouped once for all the tables.
pub struct Files<'a> {
    profile: &'a Profile,
    pub sites: Sites<'a>,
    groups: Vec<FileGroup<'a>>,
    /// In an MPI job, what `groups` leaves out because it is not the program's own.
    incidental: Option<FileGroup<'a>>,
    whole: Load,
    /// By a group's first member and size. Each try at a layout would visit all its files again.
    main_sites: RefCell<HashMap<(&'a FileKey, usize), Vec<SiteUse<'a>>>>,
}

impl<'a> Files<'a> {
    pub fn of(profile: &'a Profile, ranks: &Ranks) -> Self {
        let (groups, incidental) = match ranks.with_mpi() {
            0 => (file_groups(profile), None),
            ranks => {
                let (own, others) = own_file_groups(profile, ranks);
                (own, Some(others))
            }
        };
        let whole = groups.iter().map(|group| group.load).sum();
        Self {
            profile,
            sites: Sites::of(profile),
            groups,
            incidental,
            whole,
            main_sites: RefCell::default(),
        }
    }

    /// The files to describe singly, the busiest first: in an MPI job, only the program's own.
    pub(super) fn ranked(&self) -> Vec<FileGroup<'a>> {
        let mut ranked = ranked_files(self.profile);
        if let Some(incidental) = &self.incidental {
            let others: HashSet<_> = incidental.members.iter().map(|member| member.0).collect();
            ranked.retain(|group| !others.contains(group.members[0].0));
        }
        ranked
    }

    /// How many rows it could use.
    pub fn rows_wanted(&self) -> usize {
        let sites = self.groups.iter().take(2).map(|group| self.main_sites(group).len());
        self.rows_ungrouped().min(self.groups.len().max(MOST_UNGROUPED)) + sites.sum::<usize>()
    }

    fn rows_ungrouped(&self) -> usize {
        let rows =
            |group: &FileGroup| if group.load.moves_data() { group.members.len() } else { 1 };
        self.groups.iter().map(rows).sum()
    }

    /// Like files are grouped only if they are many.
    pub fn lines(&self, most_rows: usize, style: &Style) -> Vec<String> {
        let alone = (self.rows_ungrouped() <= most_rows.min(MOST_UNGROUPED)
            && self.incidental.is_none())
        .then(|| ranked_files(self.profile));
        let groups = alone.as_ref().unwrap_or(&self.groups);
        // Sites take up to half of the rows from the tail of the files.
        let attempt = |site_rows: usize| {
            let rows = self.rows(groups, most_rows - site_rows, most_rows);
            let used = rows.iter().filter(|row| row.indented).count();
            (used >= site_rows).then_some(rows)
        };
        let rows = (0..=most_rows.saturating_sub(1) / 2).rev().find_map(attempt);
        table("File", &load_columns(), &rows.unwrap_or_default(), style)
    }

    /// The groups, if they say something new, and then the single files.
    pub(super) fn in_full(
        &self,
        ranked: &[FileGroup<'a>],
        most_files: usize,
        style: &Style,
    ) -> Vec<Vec<String>> {
        if let Some(incidental) = &self.incidental {
            let mut rows = self.rows(&self.groups, most_files, usize::MAX);
            rows.extend((!incidental.members.is_empty()).then(|| file_row(incidental, &[])));
            return vec![table("File", &load_columns(), &rows, style)];
        }
        let are_many = ranked.len() > most_files && self.groups.len() < ranked.len();
        let groups = if are_many { &self.groups[..] } else { &[] };
        let lines = |(title, groups)| {
            table(title, &load_columns(), &self.rows(groups, most_files, usize::MAX), style)
        };
        [("Like files", groups), ("File", ranked)].map(lines).into()
    }

    /// Sites get the rows that the files leave, each file's first before any file's second.
    fn rows(&self, groups: &[FileGroup<'a>], file_rows: usize, most_rows: usize) -> Vec<Row> {
        let (shown, rest) = cut(groups, file_rows, |group| group.load);
        let sites: Vec<_> = shown.iter().map(|group| self.main_sites(group)).collect();
        let mut spare = most_rows.saturating_sub(file_rows.min(groups.len()));
        let mut rows: Vec<_> = shown.iter().map(|group| vec![file_row(group, &shown)]).collect();
        for place in 0..MOST_SITES_OF_A_FILE {
            let next = rows.iter_mut().zip(&sites).filter_map(|(r, s)| Some((r, s.get(place)?)));
            for (rows, site) in next.take(spare) {
                rows.push(Row { indented: true, ..site_row(site) });
                spare -= 1;
            }
        }
        if !rest.is_empty() {
            let files = rest.iter().map(|group| group.members.len()).sum();
            rows.push(vec![load_row(more(files), &rest.iter().map(|group| group.load).sum())]);
        }
        rows.into_iter().flatten().collect()
    }

    fn main_sites(&self, group: &FileGroup<'a>) -> Vec<SiteUse<'a>> {
        let mut known = self.main_sites.borrow_mut();
        let entry = known.entry((group.members[0].0, group.members.len()));
        entry.or_insert_with(|| self.find_main_sites(group)).clone()
    }

    /// The slowest first. A bare address means little to a reader, so it must have taken long.
    fn find_main_sites(
        &self,
        FileGroup { members, load: file, .. }: &FileGroup<'a>,
    ) -> Vec<SiteUse<'a>> {
        if !file.stands_out_in(&self.whole, PARTS_OF_THE_JOB) {
            return Vec::new();
        }
        let is_much = |part: u64, all: u64| part > all / PARTS_OF_THE_FILE;
        let mut sites = self.sites.over(members.iter().copied());
        sites.retain(|SiteUse { site, activity: Activity { load, .. }, .. }| {
            let is_named = site.line.is_some() || site.function.is_some();
            let is_slow = site.module.is_some() && load.held_up_ns() >= LEAST_NS_OF_AN_ADDRESS;
            (is_named || is_slow)
                && (is_much(load.held_up_ns(), file.held_up_ns())
                    || is_much(load.bytes(), file.bytes()))
        });
        sites.sort_by_key(|site| std::cmp::Reverse(site.activity.load.held_up_ns()));
        sites
    }
}

fn file_row(group: &FileGroup, shown: &[&FileGroup]) -> Row {
    let is_inside =
        |tree| shown.iter().any(|it| it.path != group.path && it.path.starts_with(tree));
    let other = if group.path.strip_suffix(b"**").is_some_and(is_inside) { "other " } else { "" };
    let noun = member_noun(group);
    let aside = match (group.members.len(), group.load.mapped_bytes) {
        (1, _) if group.kind() == Some(FileKind::Unknown) => "failed".to_owned(),
        (1, 0) => String::new(),
        (1, mapped) => format!("{} mapped", size(mapped)),
        (files, _) => counted(files, &format!("{other}{noun}")),
    };
    Row { aside, ..load_row(printable(&group.path), &group.load) }
}
