//! Files, ranked by the work that they took, and grouped where they are alike.

use crate::Load;
use crate::likeness::Likeness;
use crate::load::NOTABLE;
use crate::mpi::is_incidental;
use crate::ranking::{leaders, ranked};
use crate::tree::{fold_upwards, parent};
use nonius_profile::{File, FileKey, FileKind, Profile};
use std::borrow::Cow;
use std::cmp::Reverse;

/// Fewer like files are more likely an input and an output than a collection.
const LEAST_IN_A_DIRECTORY: usize = 4;
const LEAST_GROUPS_IN_A_TREE: usize = 8;
/// The job's leader in time, bytes or calls keeps its row if it has this many times the mean.
const TIMES_THE_MEAN: u128 = 100;

type Member<'a> = (&'a FileKey, &'a File);

/// One file, or many like ones.
#[derive(Clone, Debug, PartialEq)]
pub struct FileGroup<'a> {
    /// The path, or a pattern such as `/data/*.bin`, `/data/**` or `pipe:[*]`.
    pub path: Cow<'a, [u8]>,
    /// The files.
    pub members: Vec<Member<'a>>,
    /// The I/O on them all.
    pub load: Load,
}

impl<'a> FileGroup<'a> {
    fn alone((key, file): Member<'a>) -> Self {
        let (path, load) = (key.path.as_bytes().into(), Load::of_file(key.kind, file));
        Self { path, members: vec![(key, file)], load }
    }

    fn joined(path: impl Into<Cow<'a, [u8]>>, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self { path: path.into(), members: Vec::new(), load: Load::default() };
        for part in parts {
            all.members.extend(part.members);
            all.load += part.load;
        }
        all
    }

    /// What lies behind the paths, if it is the same for all.
    pub fn kind(&self) -> Option<FileKind> {
        let first = self.members.first()?.0.kind;
        self.members.iter().all(|(key, _)| key.kind == first).then_some(first)
    }
}

/// Every file that moved data on its own, and the others grouped as in [`file_groups`].
pub fn ranked_files(profile: &Profile) -> Vec<FileGroup<'_>> {
    arrange(profile.files.iter(), |files, _| files.into_iter().map(FileGroup::alone).collect())
}

/// Every file in exactly one group, the group that took most work first.
///
/// Anonymous pipes and sockets are always grouped. So are the files of one directory and extension,
/// the ports of one peer, and the small groups of a busy tree, if there are many. What moved no data
/// comes last, as one group, unless it took notable work.
pub fn file_groups(profile: &Profile) -> Vec<FileGroup<'_>> {
    arrange(profile.files.iter(), grouped)
}

/// Likewise for a job with this many MPI ranks, but only the program's own files that moved data or
/// took notable work. The second group has all the others.
pub fn own_file_groups(profile: &Profile, ranks: usize) -> (Vec<FileGroup<'_>>, FileGroup<'_>) {
    let (others, own): (Vec<_>, Vec<_>) =
        profile.files.iter().partition(|&file| is_incidental(file, ranks));
    let mut groups = arrange(own.into_iter(), grouped);
    let idle = groups.extract_if(.., |it| !it.load.moves_data() && it.load.weight() < NOTABLE);
    let others = others.into_iter().map(FileGroup::alone).chain(idle);
    let others = FileGroup::joined(&b"system and MPI"[..], others);
    (groups, others)
}

fn grouped<'a>(files: Vec<Member<'a>>, whole: &Load) -> Vec<FileGroup<'a>> {
    by_tree(by_likeness(files, true), whole, Load::stands_out_in)
}

/// The files and paths that have calls which neither move data nor wait, each with the load of those
/// calls alone, the heaviest first.
pub fn ranked_by_metadata(profile: &Profile) -> Vec<(Member<'_>, Load)> {
    let files = profile.files.iter().filter_map(|(key, file)| {
        let calls = file.calls().iter().filter(|calls| calls.io().metadata_calls > 0);
        let load: Load = calls.map(|calls| Load::of_calls(key.kind, calls)).sum();
        (load.calls() > 0).then_some(((key, file), load))
    });
    ranked(files.collect(), |entry| entry.1)
}

fn arrange<'a>(
    files: impl ExactSizeIterator<Item = Member<'a>> + Clone,
    group_data: impl Fn(Vec<Member<'a>>, &Load) -> Vec<FileGroup<'a>>,
) -> Vec<FileGroup<'a>> {
    let (mut whole, mut moves_data) = (Load::default(), Vec::new());
    let loads = files.clone().map(|(key, file)| Load::of_file(key.kind, file));
    let leaders = leaders(loads.inspect(|load| {
        whole += *load;
        moves_data.push(load.moves_data());
    }));
    let culprits = leaders.into_iter().zip(whole.measures()).filter(|&((value, _), all)| {
        value >= NOTABLE && value * files.len() as u128 >= all * TIMES_THE_MEAN
    });
    let culprits: Vec<_> = culprits.map(|((_, index), _)| index).collect();
    let (mut alone, mut data, mut quiet) = (Vec::new(), Vec::new(), Vec::new());
    for (index, file) in files.enumerate() {
        match (culprits.contains(&index), moves_data[index]) {
            (true, _) => alone.push(FileGroup::alone(file)),
            (false, true) => data.push(file),
            (false, false) => quiet.push(file),
        }
    }

    let mut quiet = by_tree(by_likeness(quiet, false), &whole, Load::is_notable_in);
    let mut groups = group_data(data, &whole);
    groups.extend(alone);
    groups.extend(quiet.extract_if(.., |FileGroup { load, .. }| {
        load.is_notable_in(&whole, 20) || u128::from(load.io.wait_ns) >= NOTABLE
    }));
    match quiet.len() {
        ..2 => groups.extend(quiet),
        _ => groups.push(FileGroup::joined(&b"no data moved"[..], quiet)),
    }
    let matters = |load: &Load| load.moves_data() || load.weight() >= NOTABLE;
    groups.sort_by_cached_key(|group| Reverse((matters(&group.load), group.load.weight())));
    groups
}

fn by_likeness(files: Vec<Member>, move_data: bool) -> Vec<FileGroup> {
    let mut files: Vec<_> = files.into_iter().map(|it| (Likeness::of(it, move_data), it)).collect();
    files.sort_by(|a, b| a.0.cmp(&b.0));
    let load = |(key, file): Member| Load::of_file(key.kind, file);
    let mut groups = Vec::new();
    for set in files.chunk_by(|a, b| a.0 == b.0) {
        let (likeness, mut members) = (&set[0].0, Vec::from_iter(set.iter().map(|entry| entry.1)));
        let sum = |members: &[Member]| members.iter().copied().map(load).sum();
        if !likeness.is_anonymous() && set.len() >= LEAST_IN_A_DIRECTORY {
            let all = sum(&members);
            let outliers = members.extract_if(.., |file| is_outlier(&load(*file), &all, set.len()));
            groups.extend(outliers.map(FileGroup::alone));
        }
        if members.len() < if likeness.is_anonymous() { 2 } else { LEAST_IN_A_DIRECTORY } {
            groups.extend(members.into_iter().map(FileGroup::alone));
        } else {
            groups.push(FileGroup {
                path: likeness.pattern().into(),
                load: sum(&members),
                members,
            });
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
    groups: Vec<FileGroup<'a>>,
    whole: &Load,
    stands_out: fn(&Load, &Load, u8) -> bool,
) -> Vec<FileGroup<'a>> {
    let small = groups.iter().enumerate().filter(|(_, group)| !stands_out(&group.load, whole, 10));
    let leaves = small.filter_map(|(index, group)| {
        Some((parent(group.members[0].0.path.as_bytes())?, (group.load, vec![index])))
    });
    let add = |tree: &mut (Load, Vec<usize>), (load, indices): (Load, Vec<usize>)| {
        tree.0 += load;
        tree.1.extend(indices);
    };
    let mut trees = Vec::new();
    fold_upwards(leaves, add, |directory, (load, parts)| {
        if directory == b"/" || parts.len() < LEAST_GROUPS_IN_A_TREE || !stands_out(&load, whole, 4)
        {
            return (load, parts);
        }
        trees.push((directory, parts));
        Default::default()
    });
    let mut groups: Vec<_> = groups.into_iter().map(Some).collect();
    let join = |(directory, parts): (&[u8], Vec<usize>)| {
        let parts = parts.into_iter().filter_map(|index| groups[index].take());
        FileGroup::joined([directory, b"**"].concat(), parts)
    };
    let trees: Vec<_> = trees.into_iter().map(join).collect();
    groups.into_iter().flatten().chain(trees).collect()
}
