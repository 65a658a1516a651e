//! Files, ranked by the work that they took, and grouped where they are alike.

use crate::Load;
use crate::likeness::Likeness;
use crate::load::{NOTABLE, leaders, ranked};
use crate::tree::{fold_upwards, parent};
use nonius_profile::{File, FileKey, FileKind, Profile};
use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Fewer like files are more likely an input and an output than a collection.
const LEAST_IN_A_DIRECTORY: usize = 4;
const LEAST_GROUPS_IN_A_TREE: usize = 8;
/// The job's leader in time, bytes or calls keeps its row if it has this many times the mean.
const TIMES_THE_MEAN: u128 = 100;

/// One file, or many like ones.
#[derive(Clone, Debug, PartialEq)]
pub struct FileGroup<'a> {
    /// The path, or a pattern such as `/data/*.bin`, `/data/**` or `pipe:[*]`.
    pub path: Cow<'a, [u8]>,
    /// The files.
    pub members: Vec<(&'a FileKey, &'a File)>,
    /// The I/O on them all.
    pub load: Load,
    /// No other group may take it in.
    is_culprit: bool,
}

impl<'a> FileGroup<'a> {
    fn alone((key, file): (&'a FileKey, &'a File)) -> Self {
        let (path, load) = (key.path.as_bytes().into(), Load::of_file(key.kind, file));
        Self { path, members: vec![(key, file)], load, is_culprit: false }
    }

    fn joined(path: impl Into<Cow<'a, [u8]>>, parts: Vec<Self>) -> Self {
        let load = parts.iter().map(|part| part.load).sum();
        let members = parts.into_iter().flat_map(|part| part.members).collect();
        Self { path: path.into(), members, load, is_culprit: false }
    }

    /// What lies behind the paths, if it is the same for all.
    pub fn kind(&self) -> Option<FileKind> {
        let first = self.members.first()?.0.kind;
        self.members.iter().all(|(key, _)| key.kind == first).then_some(first)
    }
}

/// Every file that moved data on its own, and the others grouped as in [`file_groups`].
pub fn ranked_files(profile: &Profile) -> Vec<FileGroup<'_>> {
    arrange(profile, |files, _| files)
}

/// Every file in exactly one group, the group that took most work first.
///
/// Anonymous pipes and sockets are always grouped. So are the files of one directory and extension,
/// the ports of one peer, and the small groups of a busy tree, if there are many. What moved no data
/// comes last, as one group, unless it took notable work.
pub fn file_groups(profile: &Profile) -> Vec<FileGroup<'_>> {
    arrange(profile, |files, whole| by_tree(by_likeness(files), whole, Load::stands_out_in))
}

/// The files and paths that have calls which neither move data nor wait, each with the load of those
/// calls alone, the heaviest first.
pub fn ranked_by_metadata(profile: &Profile) -> Vec<((&FileKey, &File), Load)> {
    let files = profile.files.iter().filter_map(|(key, file)| {
        let calls = file.calls().iter().filter(|calls| calls.io().metadata_calls > 0);
        let load: Load = calls.map(|calls| Load::of_calls(key.kind, calls)).sum();
        (load.calls() > 0).then_some(((key, file), load))
    });
    ranked(files.collect(), |entry| entry.1)
}

fn arrange<'a>(
    profile: &'a Profile,
    group_data: impl Fn(Vec<FileGroup<'a>>, &Load) -> Vec<FileGroup<'a>>,
) -> Vec<FileGroup<'a>> {
    let mut files: Vec<_> = profile.files.iter().map(FileGroup::alone).collect();
    let whole = files.iter().map(|file| file.load).sum();
    mark_culprits(&mut files, &whole);
    let quiet = files.extract_if(.., |file| !file.load.moves_data()).collect();
    let mut quiet = by_tree(by_likeness(quiet), &whole, Load::is_notable_in);

    let mut groups = group_data(files, &whole);
    groups.extend(quiet.extract_if(.., |FileGroup { load, is_culprit, .. }| {
        *is_culprit || load.is_notable_in(&whole, 20) || u128::from(load.io.wait_ns) >= NOTABLE
    }));
    match quiet.len() {
        ..2 => groups.extend(quiet),
        _ => groups.push(FileGroup::joined(&b"no data moved"[..], quiet)),
    }
    let matters = |load: &Load| load.moves_data() || load.weight() >= NOTABLE;
    groups.sort_by_cached_key(|group| Reverse((matters(&group.load), group.load.weight())));
    groups
}

fn mark_culprits(files: &mut [FileGroup], whole: &Load) {
    let count = files.len() as u128;
    let leaders = leaders(files.iter().map(|file| file.load));
    for ((value, index), all) in leaders.into_iter().zip(whole.measures()) {
        if value >= NOTABLE && value * count >= all * TIMES_THE_MEAN {
            files[index].is_culprit = true;
        }
    }
}

fn by_likeness(files: Vec<FileGroup>) -> Vec<FileGroup> {
    let mut sets: BTreeMap<Likeness, Vec<FileGroup>> = BTreeMap::new();
    for file in files {
        sets.entry(Likeness::of(file.members[0], file.load.moves_data())).or_default().push(file);
    }
    let mut groups = Vec::new();
    for (likeness, mut alike) in sets {
        let (all, count) = (alike.iter().map(|file| file.load).sum(), alike.len());
        let has_own_row = |file: &mut FileGroup| {
            file.is_culprit || (!likeness.is_anonymous() && is_outlier(&file.load, &all, count))
        };
        groups.extend(alike.extract_if(.., has_own_row));
        if alike.len() < if likeness.is_anonymous() { 2 } else { LEAST_IN_A_DIRECTORY } {
            groups.extend(alike);
        } else {
            groups.push(FileGroup::joined(likeness.pattern(), alike));
        }
    }
    groups
}

/// A file with a quarter of its group's work, and thrice its share, must not hide in it. Time
/// counts only if it is notable, since one interrupted call would single out any file.
fn is_outlier(file: &Load, group: &Load, files: usize) -> bool {
    let exceeds = |part: u128, all: u128| part > (all / 4).max(3 * all / files as u128);
    let mut measures = file.measures().into_iter().zip(group.measures());
    exceeds(file.volume(), group.volume())
        || measures.any(|(part, all)| part >= NOTABLE && exceeds(part, all))
}

/// Joins many small groups under the deepest directory in which they add up to a quarter of the job.
fn by_tree<'a>(
    mut groups: Vec<FileGroup<'a>>,
    whole: &Load,
    stands_out: fn(&Load, &Load, u8) -> bool,
) -> Vec<FileGroup<'a>> {
    let directory = |group: &FileGroup<'a>| parent(group.members[0].0.path.as_bytes());
    let is_small = |group: &mut FileGroup| !group.is_culprit && !stands_out(&group.load, whole, 10);
    let small = groups.extract_if(.., |group| directory(group).is_some() && is_small(group));
    let small: Vec<_> = small.filter_map(|group| Some((directory(&group)?, group))).collect();
    let add = |tree: &mut (Load, Vec<_>), (load, mut more): (Load, Vec<_>)| {
        if more.len() > tree.1.len() {
            std::mem::swap(&mut more, &mut tree.1);
        }
        tree.0 += load;
        tree.1.append(&mut more);
    };
    let leaves = small.into_iter().map(|(directory, group)| (directory, (group.load, vec![group])));
    let (_, left) = fold_upwards(leaves, add, |directory, (load, parts)| {
        if directory == b"/" || parts.len() < LEAST_GROUPS_IN_A_TREE || !stands_out(&load, whole, 4)
        {
            return (load, parts);
        }
        groups.push(FileGroup::joined([directory, b"**"].concat(), parts));
        Default::default()
    });
    groups.extend(left);
    groups
}
