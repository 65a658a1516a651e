//! The run directory, on a real file system.

use nonius_profile::store::{self, Changes, Error, JobId, PartWriter, RunDir};
use nonius_profile::{
    Balance, Calls, File, FileKey, FileKind, Io, Moment, Mount, Operation, Process, Profile, Run,
    Sampled, Site, SiteId, Socket, StackId, Stacks, Text, Timeline,
};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Barrier;
use tempfile::{TempDir, tempdir};

/// A job at its `step`th save: it has one more process and site, and all its files have grown.
fn job(step: u64, files: u64) -> Profile {
    let argv = vec![Text::from(&b"caf\xe9\n"[..])];
    let process = |id| Process { id, start_unix_ns: id, argv: argv.clone(), ..Process::default() };
    let file = |index| {
        let key = FileKey { path: format!("/data/{index}").as_str().into(), kind: FileKind::File };
        (key, Io { read_bytes: step * index, ..Io::default() }.into())
    };
    let site = |id| (SiteId(id), Site { offset: id, ..Site::default() });
    Profile {
        run: Run { start_unix_ns: 1, wall_ns: step, complete: true, ..Run::default() },
        processes: (1..=step).map(process).collect(),
        files: (0..files).map(file).collect(),
        sites: (1..=step).map(site).collect(),
        stacks: Stacks {
            threads: [(Sampled::default(), [(StackId::START, step)].into())].into(),
            ..Stacks::default()
        },
        timelines: vec![Timeline {
            moments: (1..=step).map(|at_ns| Moment { at_ns, ..Moment::default() }).collect(),
            ..Timeline::default()
        }],
    }
}

fn partial(mut profile: Profile) -> Profile {
    profile.run.complete = false;
    profile
}

/// Saves only the newest process and site, as a collector would.
fn append(writer: &mut PartWriter, profile: &Profile) -> Result<(), Error> {
    let changes = Changes {
        processes: Vec::from_iter(profile.processes.last().cloned()),
        files: profile.files.iter().collect(),
        sites: Vec::from_iter(profile.sites.last_key_value()),
        stacks: profile.stacks.clone(),
        timeline: profile.timelines.first().cloned(),
        ..Changes::default()
    };
    writer.append(&profile.run, &changes)
}

fn new_run() -> (TempDir, RunDir, PartWriter) {
    let scratch = tempdir().unwrap();
    let run = RunDir::create(scratch.path().join("new/run")).unwrap();
    let writer = run.writer("node/1");
    (scratch, run, writer)
}

fn log_of(run: &RunDir) -> PathBuf {
    let entries = fs::read_dir(run.path()).unwrap().map(|entry| entry.unwrap().path());
    let logs: Vec<_> = entries.filter(|path| !path.ends_with("nonius-run.json")).collect();
    assert_eq!(logs.len(), 1, "{logs:?}");
    logs[0].clone()
}

fn size(path: &Path) -> u64 {
    fs::metadata(path).unwrap().len()
}

fn load(run: &RunDir) -> Profile {
    RunDir::open(run.path()).unwrap().load().unwrap()
}

/// A log of three saves, with the length after each.
fn three_saves(run: &RunDir, writer: &mut PartWriter) -> (PathBuf, [usize; 3]) {
    let ends = [1, 2, 3].map(|step| {
        append(writer, &job(step, 2)).unwrap();
        size(&log_of(run)) as usize
    });
    (log_of(run), ends)
}

fn assert_has_saves(run: &RunDir, saves: usize, complete: bool) {
    let found = load(run);
    let expected = if saves == 0 { Profile::default() } else { job(saves as u64, 2) };
    assert_eq!((found.processes, found.files), (expected.processes, expected.files));
    assert_eq!(found.sites, expected.sites);
    assert_eq!((found.run.wall_ns, found.run.complete), (saves as u64, complete));
}

#[test]
fn every_detail_of_io_comes_back() {
    let (_scratch, run, mut writer) = new_run();
    let (mut profile, odd) = (job(1, 0), Text::from(&b"/a\xff\n"[..]));
    let mut file = File::default();
    for (operation, errno, bytes) in [(Operation::Read, 0, u64::MAX), (Operation::Epoll, 4, 0)] {
        file.add(Calls { operation, errno, site: SiteId(u64::MAX), count: 2, bytes, ns: 3 });
    }
    let reads = file.reads.get_or_insert_default();
    (reads.short, reads.random) = (1, 2);
    reads.sizes.add(0, 2);
    reads.latencies.add(37, 2);
    let peer = Some(odd.clone());
    file.socket = Some(Box::new(Socket { protocol: "unix".into(), peer, port: Some(1) }));
    profile.files.insert(FileKey { path: odd.clone(), kind: FileKind::Socket }, file);
    let [file, function, module] = [(); 3].map(|()| Some(odd.clone()));
    let site = Site { file, line: Some(3), function, module, offset: 4, in_runtime: true };
    profile.sites.insert(SiteId(u64::MAX), site);
    profile.run.mounts.insert(Mount { path: odd.clone(), filesystem: "nfs".into(), source: odd });
    let process = &mut profile.processes[0];
    process.balance = Some(Balance { kernel_read_bytes: 5, ..Balance::default() });
    (process.mapped_bytes, process.uses_asynchronous_io) = (6, true);
    writer.rewrite(&profile).unwrap();
    assert_eq!(load(&run), profile);
}

#[test]
fn the_first_format_opens_and_has_totals_only() {
    let (_scratch, run, _) = new_run();
    let records = br#"{"run":{"command":["cat"],"start_unix_ns":1,"wall_ns":2,"complete":true}}
        {"process":{"id":1,"threads":[{"tid":7,"io":{"read_calls":3,"read_bytes":40}}]}}
        {"file":[{"path":"/in","kind":"file"},{"read_calls":3,"read_bytes":40,"read_ns":500}]}
        "up_to_date"
    "#;
    let stored = lz4_flex::block::compress(records);
    let lengths = [stored.len(), records.len()].map(|length| (length as u32).to_le_bytes());
    let body = [lengths.as_flattened(), &stored].concat();
    let frame = [&crc32fast::hash(&body).to_le_bytes()[..], &body].concat();
    fs::write(run.path().join("old.nonius-part"), frame).unwrap();
    fs::write(run.path().join("nonius-run.json"), r#"{"format":1,"start_unix_ns":1}"#).unwrap();

    let found = load(&run);
    assert!(found.run.complete && found.run.totals_only);
    assert!(found.processes[0].threads[0].totals_only);
    let file = &found.files[&FileKey { path: "/in".into(), kind: FileKind::File }];
    let io = Io { read_calls: 3, read_bytes: 40, read_ns: 500, ..Io::default() };
    assert_eq!((file.io(), &file.reads), (io, &None));
}

#[test]
fn an_append_can_remove_a_file() {
    let (_scratch, run, mut writer) = new_run();
    let mut profile = job(1, 3);
    append(&mut writer, &profile).unwrap();
    let (removed, _) = profile.files.pop_last().unwrap();
    writer
        .append(&profile.run, &Changes { removed_files: vec![removed], ..Changes::default() })
        .unwrap();
    assert_eq!(load(&run), profile);
}

#[test]
fn a_log_cut_at_any_byte_gives_the_saves_before_the_cut() {
    let (_scratch, run, mut writer) = new_run();
    let (log, ends) = three_saves(&run, &mut writer);
    let whole = fs::read(&log).unwrap();
    for cut in 0..=whole.len() {
        fs::write(&log, &whole[..cut]).unwrap();
        assert_has_saves(&run, ends.partition_point(|&end| end <= cut), ends.contains(&cut));
    }
}

#[test]
fn a_log_damaged_at_any_byte_gives_the_saves_before_the_damage() {
    let (_scratch, run, mut writer) = new_run();
    let (log, ends) = three_saves(&run, &mut writer);
    let whole = fs::read(&log).unwrap();
    for place in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[place] ^= 0x81;
        fs::write(&log, damaged).unwrap();
        assert_has_saves(&run, ends.partition_point(|&end| end <= place), false);
    }
}

#[test]
fn a_snapshot_cut_between_its_frames_is_partial() {
    let (_scratch, run, mut writer) = new_run();
    writer.rewrite(&job(1, 20_000)).unwrap();
    assert_eq!(load(&run), job(1, 20_000));
    let whole = fs::read(log_of(&run)).unwrap();
    let first_frame = 12 + u32::from_le_bytes(whole[4..8].try_into().unwrap()) as usize;
    fs::write(log_of(&run), &whole[..first_frame]).unwrap();
    let found = load(&run);
    assert!(!found.run.complete && (1..20_000).contains(&found.files.len()));
}

#[test]
fn a_grown_log_asks_for_a_rewrite_which_shrinks_it() {
    let (_scratch, run, mut writer) = new_run();
    let steps = (1..200).find(|&step| {
        append(&mut writer, &job(step, 2000)).unwrap();
        writer.wants_rewrite()
    });
    let (steps, grown) = (steps.unwrap(), size(&log_of(&run)));
    assert!(steps > 4);
    writer.rewrite(&job(steps, 2000)).unwrap();
    assert!(size(&log_of(&run)) < grown / 4 && !writer.wants_rewrite());
    append(&mut writer, &job(steps + 1, 2000)).unwrap();
    assert_eq!(load(&run), job(steps + 1, 2000));
}

#[test]
fn a_deleted_directory_comes_back_and_is_partial_until_rewritten() {
    let scratch = tempdir().unwrap();
    let parent = scratch.path().join(".nonius");
    let run = RunDir::create_in(&parent, "git").unwrap();
    let mut writer = run.writer("host");
    append(&mut writer, &job(1, 2)).unwrap();
    fs::remove_dir_all(&parent).unwrap();
    assert!(writer.wants_rewrite());
    append(&mut writer, &job(2, 2)).unwrap();
    assert!(writer.wants_rewrite() && !load(&run).run.complete);

    fs::remove_dir_all(&parent).unwrap();
    writer.rewrite(&job(3, 2)).unwrap();
    assert_eq!(load(&run), job(3, 2));
    assert_eq!(fs::read_to_string(parent.join(".gitignore")).unwrap(), "*\n");
}

#[test]
fn a_log_that_missed_a_save_never_claims_to_be_complete() {
    let (scratch, run, mut writer) = new_run();
    append(&mut writer, &job(1, 2)).unwrap();
    let (log, aside) = (log_of(&run), scratch.path().join("aside"));
    fs::rename(&log, &aside).unwrap();
    fs::create_dir(&log).unwrap();
    assert!(matches!(append(&mut writer, &job(2, 2)), Err(Error::Write { .. })));
    assert!(matches!(writer.rewrite(&job(2, 2)), Err(Error::Write { .. })));
    assert_eq!(log_of(&run), log, "the copy is removed");
    fs::remove_dir(&log).unwrap();
    fs::rename(&aside, &log).unwrap();
    append(&mut writer, &job(3, 2)).unwrap();
    assert!(writer.wants_rewrite() && !load(&run).run.complete);
}

#[test]
fn when_no_copy_can_be_made_only_the_difference_is_appended() {
    let (_scratch, run, mut writer) = new_run();
    let mut profile = job(3, 2000);
    writer.rewrite(&partial(profile.clone())).unwrap();
    let (log, before) = (log_of(&run), size(&log_of(&run)));
    fs::create_dir(log.with_extension("nonius-copy")).unwrap();

    profile.processes.remove(0);
    profile.processes[0].wall_ns = 9;
    profile.files.pop_first();
    profile.files.last_entry().unwrap().insert(Io { write_bytes: 9, ..Io::default() }.into());
    profile.sites.last_entry().unwrap().get_mut().line = Some(9);
    writer.rewrite(&profile).unwrap();
    assert_eq!(load(&run), profile);
    assert!((before + 1..before + 1000).contains(&size(&log)));
}

#[test]
fn parts_are_merged() {
    let (_scratch, run, mut writer) = new_run();
    writer.rewrite(&job(1, 2)).unwrap();
    run.writer("other").rewrite(&job(2, 2)).unwrap();
    let found = load(&run);
    assert_eq!((found.processes.len(), found.run.complete), (3, true));
    assert_eq!(found.files.values().map(|file| file.io().read_bytes).collect::<Vec<_>>(), [0, 3]);
}

#[test]
fn a_run_that_saved_nothing_is_empty_and_partial() {
    let (_scratch, run, _) = new_run();
    assert_has_saves(&run, 0, false);
    fs::write(run.path().join("nonius-run.json"), "").unwrap();
    assert_has_saves(&run, 0, false);
}

#[test]
fn of_many_claims_on_one_directory_one_wins() {
    let scratch = tempdir().unwrap();
    let claims: Vec<_> = std::thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(|| RunDir::create(scratch.path())));
        threads.map(|thread| thread.join().unwrap()).into()
    });
    assert_eq!(claims.iter().filter(|claim| claim.is_ok()).count(), 1);
    assert_eq!(claims.iter().filter(|c| matches!(c, Err(Error::Occupied { .. }))).count(), 7);
}

#[test]
fn runs_never_mix() {
    let (_scratch, run, mut writer) = new_run();
    writer.rewrite(&job(1, 2)).unwrap();
    fs::remove_file(run.path().join("nonius-run.json")).unwrap();
    assert!(matches!(RunDir::create(run.path()), Err(Error::Occupied { .. })));
    fs::remove_dir_all(run.path()).unwrap();
    RunDir::create(run.path()).unwrap();
    assert!(matches!(writer.rewrite(&job(1, 2)), Err(Error::Occupied { .. })));
}

#[test]
fn default_names_are_unique_and_plain_and_a_users_parent_is_left_alone() {
    let scratch = tempdir().unwrap();
    let create = |()| RunDir::create_in(scratch.path(), "/opt/my app\n").unwrap();
    let first = [(); 5].map(create)[0].path().file_name().unwrap().to_str().unwrap().to_owned();
    assert_eq!(first.replace(|c: char| c.is_ascii_digit(), "0"), "0000-00-00-000000-my_app_");
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 5);
}

#[test]
fn the_newest_run_is_found_wherever_it_is() {
    let scratch = tempdir().unwrap();
    let (here, parent) = (scratch.path(), scratch.path().join(".nonius"));
    assert!(matches!(store::newest(&parent, here), Err(Error::NoRun { .. })));
    for place in [parent.join("z"), here.join("out"), here.to_owned(), parent.join("a")] {
        RunDir::create(&place).unwrap();
        RunDir::create(here.join("too/deep").join(place.file_name().unwrap())).unwrap();
        assert_eq!(store::newest(&parent, here).unwrap().path(), place);
    }
    RunDir::create(RunDir::open(here).unwrap().path_of_repeat(2)).unwrap();
    assert_eq!(store::newest(&here.join("none"), here).unwrap().path(), here);
}

#[test]
fn what_is_not_a_readable_run_is_named() {
    let scratch = tempdir().unwrap();
    let manifest = scratch.path().join("nonius-run.json");
    assert!(matches!(RunDir::open(scratch.path().join("no")), Err(Error::Missing { .. })));
    assert!(matches!(RunDir::open(scratch.path()), Err(Error::Foreign { .. })));
    fs::write(&manifest, "<html>").unwrap();
    assert!(matches!(RunDir::open(scratch.path()), Err(Error::Malformed { .. })));
    fs::write(&manifest, r#"{"format": 4, "more": []}"#).unwrap();
    assert!(matches!(RunDir::open(scratch.path()), Err(Error::Newer { format: 4, .. })));
}

fn ranks(size: u32) -> JobId {
    JobId { key: Some(7), size: Some(size) }
}

#[test]
fn of_ranks_that_start_and_end_at_once_exactly_one_is_last() {
    for size in [2, 3, 5, 8, 13, 64] {
        let scratch = tempdir().unwrap();
        let (parent, start) = (&scratch.path().join("runs"), &Barrier::new(size as usize));
        let live = move |rank| {
            start.wait();
            let run = RunDir::join_in(parent, "job", ranks(size), rank).unwrap();
            run.writer("host").rewrite(&job(1, 0)).unwrap();
            run.is_last_to_leave(size).unwrap().then(|| run.load().unwrap())
        };
        let last: Vec<_> = std::thread::scope(|scope| {
            let all: Vec<_> = (0..size).map(|rank| scope.spawn(move || live(rank))).collect();
            all.into_iter().filter_map(|rank| rank.join().unwrap()).collect()
        });
        let seen: Vec<_> = last.iter().map(|it| (it.run.complete, it.processes.len())).collect();
        assert_eq!(seen, [(true, size as usize)]);
        // The manifest and the logs: no mark or draft is left.
        assert_eq!(fs::read_dir(parent.join("job")).unwrap().count(), 1 + size as usize);
    }
}

#[test]
fn a_job_is_partial_until_its_last_rank_and_ignores_the_hosts_clocks() {
    let scratch = tempdir().unwrap();
    for (rank, host, start_unix_ns) in [(2, "late", 9000), (0, "early", 100), (1, "early", 110)] {
        let run = RunDir::join(scratch.path(), ranks(3), rank).unwrap();
        let mut part = job(1, 0);
        (part.run.start_unix_ns, part.run.wall_ns) = (start_unix_ns, 50);
        part.processes[0].host = host.to_owned();
        run.writer(host).rewrite(&part).unwrap();
        assert_eq!(run.is_last_to_leave(3).unwrap(), rank == 1);
        assert_eq!(run.load().unwrap().run.complete, rank == 1);
    }
    assert_eq!(RunDir::open(scratch.path()).unwrap().load().unwrap().run.wall_ns, 60);
}

#[test]
fn a_rank_joins_no_other_run() {
    let scratch = tempdir().unwrap();
    let (shared, single) = (scratch.path().join("shared"), scratch.path().join("single"));
    RunDir::join(&shared, ranks(3), 0).unwrap();
    RunDir::create(&single).unwrap();
    for outcome in [
        RunDir::join(&shared, ranks(3), 0),
        RunDir::join(&shared, ranks(4), 1),
        RunDir::join(&shared, JobId { key: Some(8), ..ranks(3) }, 1),
        RunDir::join(&single, ranks(3), 1),
        RunDir::create(&shared),
    ] {
        assert!(matches!(outcome, Err(Error::Occupied { .. })), "{outcome:?}");
    }
}

#[test]
fn a_manifest_past_its_limit_and_a_record_nested_without_end_are_refused() {
    let (_scratch, run, _) = new_run();
    let opens = |bytes: usize| {
        fs::write(run.path().join("nonius-run.json"), " ".repeat(bytes - 12) + r#"{"format":3}"#)
            .unwrap();
        RunDir::open(run.path())
    };
    assert!(matches!(opens((1 << 16) + 1), Err(Error::Malformed { .. })));
    let run = opens(1 << 16).unwrap();
    for field in ["command", "not_known"] {
        let record = format!(r#"{{"run":{{"{field}":{}"#, "[".repeat(1 << 20));
        let frame = store::frame::encode(record.as_bytes()).unwrap();
        fs::write(run.path().join("deep.nonius-part"), frame).unwrap();
        assert!(matches!(run.load(), Err(Error::Malformed { .. })));
    }
}
