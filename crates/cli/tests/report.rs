//! `nonius report`, on run directories that the tests write.

use nonius_profile::store::RunDir;
use nonius_profile::{Ending, FileKey, FileKind, Io, Process, Profile, Run};
use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use tempfile::tempdir;

fn save(directory: &Path, program: &str, files: u64) {
    let command = vec![program.into()];
    let root = Process { root: true, ending: Ending::Exited(3), ..Process::default() };
    let file = |number| {
        let key = FileKey { path: format!("/data/{number}").as_str().into(), kind: FileKind::File };
        (key, Io { read_calls: 1, read_bytes: 4096, ..Io::default() }.into())
    };
    let profile = Profile {
        run: Run { command, wall_ns: 1_500_000_000, complete: true, ..Run::default() },
        processes: vec![root],
        files: (0..files).map(file).collect(),
        ..Profile::default()
    };
    RunDir::create(directory).unwrap().writer("host").rewrite(&profile).unwrap();
}

fn report(here: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nonius"));
    command.arg("report").args(arguments).current_dir(here).env_clear();
    command
}

fn printed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert_eq!((status.code(), &*String::from_utf8_lossy(&stderr)), (Some(0), ""));
    String::from_utf8(stdout).unwrap()
}

fn complaint(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert_eq!((status.code(), stdout.len()), (Some(1), 0));
    String::from_utf8(stderr).unwrap()
}

#[test]
fn shows_the_named_run_or_else_the_newest() {
    let scratch = tempdir().unwrap();
    let here = scratch.path();
    for (directory, program) in [("out", "first"), (".nonius/a", "second"), ("far/b", "third")] {
        save(&here.join(directory), program, 1);
    }
    for (command, program) in [
        (&mut report(here, &["out"]), "first"),
        (&mut report(here, &[]), "second"),
        (report(here, &[]).env("NONIUS_DIR", "far"), "third"),
    ] {
        let title = format!("nonius: {program} exited with code 3 after 1.50 s");
        assert_eq!(printed(command).lines().next(), Some(&*title));
    }
}

#[test]
fn writes_each_format_to_standard_output_or_a_file() {
    let scratch = tempdir().unwrap();
    let here = scratch.path();
    save(here, "app", 2);
    for (format, start) in
        [("text", "nonius: app"), ("json", "{\n\"format\":1,"), ("csv", "record,")]
    {
        let text = printed(&mut report(here, &["--format", format]));
        assert!(
            text.starts_with(start) && text.contains("/data/1") && !text.contains('\x1b'),
            "{text}"
        );
        assert_eq!(printed(&mut report(here, &["--format", format, "-o", "saved"])), "");
        assert_eq!(fs::read_to_string(here.join("saved")).unwrap(), text);
    }
}

#[test]
fn honours_columns() {
    let scratch = tempdir().unwrap();
    save(scratch.path(), &"long".repeat(40), 1);
    let text = printed(report(scratch.path(), &[]).env("COLUMNS", "50"));
    assert_eq!(text.lines().map(str::len).max(), Some(50));
}

#[test]
fn is_quiet_when_the_reader_leaves() {
    let scratch = tempdir().unwrap();
    // More than a pipe holds, so that the write fails however the two processes are scheduled.
    save(scratch.path(), "app", 5000);
    for format in ["json", "csv"] {
        let mut command = report(scratch.path(), &["--format", format]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn each_failure_names_its_subject_and_the_next_step() {
    let scratch = tempdir().unwrap();
    let here = scratch.path();
    save(&here.join("far/run"), "app", 1);
    for (arguments, subject, step) in [
        (&[][..], "no run found", "nonius run -- COMMAND"),
        (&["absent"], "\"absent\" does not exist", "give the directory"),
        (&["far"], "\"far\" is not a run directory", "give the directory"),
        (&["far/run", "-o", "/dev/full"], "\"/dev/full\": No space left", "another file with -o"),
    ] {
        let message = complaint(&mut report(here, arguments));
        assert!(message.contains(subject) && message.contains(step), "{message}");
    }
}
