//! The user's programs, good and bad.

use crate::support::{add, call, feed, transfer};
use nonius_plugins::{Analyses, Output, Pace, Plugin};
use nonius_profile::{Profile, Site, SiteId};
use nonius_trace::{Pack, Role, Subject};
use serde_json::{Value, json};
use std::time::{Duration, Instant};

/// More than a plug-in's queue and pipe hold, with few events to make into text.
const PACKS: u64 = 40;

fn heavy_pack() -> Pack {
    let mut pack = call(0, "MPI_Send", [1, 2], &[transfer(Role::Send, 1, 0)]);
    pack.subjects.extend(vec![Subject::None; (1 << 19) / size_of::<Subject>()]);
    pack
}

fn start(plugin: &str, pace: Pace) -> Analyses {
    Analyses::new(&[plugin.parse().unwrap()], pace)
}

fn flood(command: &str, pace: Pace) -> Output {
    let mut analyses = start(&format!("it={command}"), pace);
    feed(&mut analyses, [&heavy_pack(); PACKS as usize]);
    let results = analyses.finish(&Profile::default());
    assert_eq!((results.events.arrived(), results.profile.len()), (PACKS, 1));
    results.plugins["it"].clone()
}

#[test]
fn a_program_reads_the_documented_lines_of_its_kinds() {
    let mut analyses = start("it:mpi,map=printf [; paste -sd,; printf ]", Pace::Wait);
    let mut pack = call(3, "MPI_Send", [10, 15], &[transfer(Role::Send, 1, 7)]);
    add(&mut pack, Subject::Leave { name: b"a\xff".into(), site: 0 }, [0, 20], &[]);
    let only_a_region = Pack { events: pack.events[1..].into(), transfers: vec![], ..pack.clone() };
    let stream = analyses.open(&crate::support::descriptor(26));
    [&pack, &only_a_region].iter().for_each(|pack| analyses.feed(stream, pack));
    let mut profile = Profile::default();
    profile.sites.insert(SiteId(103), Site { line: Some(9), ..Site::default() });
    let output = &analyses.finish(&profile).plugins["it"];
    assert_eq!((output.dropped, &output.errors[..]), (0, &[][..]));
    let expected = json!([
        {"type": "open", "version": 1, "source": "unknown", "job": "0", "stream": "1a",
         "streams": null, "rank": 26, "host": "", "clock": "0", "command": [], "start_ns": 0,
         "events": 0, "kinds": ["mpi", "map"]},
        {"type": "pack", "stream": "1a", "first_event": 0, "process": "0", "thread": "0", "pid": 0,
         "tid": 0, "world": 0, "rank": 3, "offset_ns": 0, "error_ns": null,
         "subjects": [{"type": "mpi", "name": "MPI_Send", "site": "67"},
                      {"type": "leave", "name": "a\u{fffd}", "site": null}],
         "events": [{"subject": 0, "time_ns": 10, "duration_ns": 5, "calls": 1, "bytes": 0,
                     "transfers": [{"role": "send", "subject": 0, "peer": 1, "tag": 0, "size": 3,
                                    "communicator": "1", "sequence": 7, "bytes": 8, "time_ns": 0}]}]},
        {"type": "sites",
         "sites": {"67": {"function": null, "file": null, "line": 9, "module": null}}},
    ]);
    assert_eq!(serde_json::from_str::<Value>(&output.results[0]).unwrap(), expected);
}

#[test]
fn a_slow_program_is_waited_for_offline() {
    let expected = Output { results: vec![PACKS.to_string()], ..Output::default() };
    assert_eq!(flood("sleep 0.3; grep -c first_event", Pace::Wait), expected);
}

#[test]
fn a_slow_program_loses_packs_online_and_they_are_counted() {
    let directory = tempfile::tempdir().unwrap();
    let gate = directory.path().join("gate");
    let command = format!("it=until [ -e {gate:?} ]; do sleep 0.02; done; grep -c first_event");
    let mut analyses = start(&command, Pace::Drop);
    feed(&mut analyses, [&heavy_pack(); PACKS as usize]);
    std::fs::write(gate, "").unwrap();
    let output = &analyses.finish(&Profile::default()).plugins["it"];
    assert!(output.dropped > 0 && output.errors.is_empty(), "{output:?}");
    assert_eq!(output.results, [(PACKS - output.dropped).to_string()]);
}

#[test]
fn a_program_that_hangs_is_killed_with_its_children_and_its_last_value_kept() {
    let output = flood("echo 1; sleep 600 & echo $!; yes complaint >&2", Pace::Drop);
    assert!(output.errors[0].starts_with("it was killed, having not ended 5 s after its job; its"));
    assert!(output.errors[0].len() < 1100 && output.dropped >= PACKS - 1, "{output:?}");
    let state = std::fs::read_to_string(format!("/proc/{}/cmdline", output.results[0]));
    assert_eq!(state.unwrap_or_default(), "");
}

#[test]
fn a_program_that_fails_or_babbles_is_reported() {
    for pace in [Pace::Drop, Pace::Wait] {
        for (command, error) in [
            ("exit 3", "it exited with code 3"),
            ("kill -KILL $$", "it was killed by signal 9"),
            ("true", "it printed nothing"),
            ("yes", "what it printed is not JSON"),
            ("yes [", "what it printed is not JSON: recursion limit"),
            ("echo '{'", "what it printed is not JSON: EOF"),
            ("printf '\"'; yes abc | tr -d '\\n'", "it printed a value of over 4 MiB"),
        ] {
            let output = flood(command, pace);
            assert!(output.errors[0].starts_with(error), "{command}: {output:?}");
            assert_eq!((output.dropped, output.results.len()), (PACKS, 0), "{command}");
        }
    }
    let errors = flood("echo oops >&2; exit 1", Pace::Drop).errors;
    assert_eq!(errors, ["it exited with code 1; its standard error ends: oops"]);
}

#[test]
fn a_running_program_shows_its_latest_value() {
    let mut analyses = start("it=n=0; while read -r _; do echo $((n += 1)); done", Pace::Drop);
    feed(&mut analyses, &[call(0, "MPI_Wtime", [1, 2], &[])]);
    let deadline = Instant::now() + Duration::from_secs(60);
    while analyses.snapshot().plugins["it"].results != ["2"] {
        assert!(Instant::now() < deadline, "{:?}", analyses.snapshot().plugins);
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn a_wrong_description_is_refused_with_the_remedy() {
    for (text, remedy) in [
        ("sizes.py", "NAME=COMMAND"),
        ("a= ", "NAME=COMMAND"),
        ("=true", "use letters"),
        ("./a.py --top=3", "use letters"),
        ("a:io=true", "use metadata, mpi, posix, region, map"),
    ] {
        assert!(text.parse::<Plugin>().unwrap_err().contains(remedy), "{text}");
    }
}
