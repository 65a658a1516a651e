//! `nonius diff`: on real programs where the truth is known, and on made-up runs for the noise.

use crate::page::browser;
use crate::support::document::{pick, row, rows};
use crate::support::mpi::{Mpi, turn, words};
use crate::support::{Finished, Job, NONIUS, Running, assert_contains, skip};
use nonius_profile::store::RunDir;
use nonius_profile::{Ending, Gap, Io, Machine, Process, Profile, Run, Thread};
use serde_json::{Value, json};
use std::fs;

const COUNTS: &str = "calls/old/mean calls/new/mean bytes/old/mean bytes/new/mean";

fn measure(job: &Job, name: &str, options: &[&str], command: &[&str]) {
    let run = [NONIUS, "run", "-q", "-o", &job.path(name)];
    job.bare(&[&run, options, &["--"], command].concat()).exited(0);
}

fn diff(job: &Job, old: &str, new: &str, options: &[&str]) -> Finished {
    let (old, new) = (format!("../{old}"), format!("../{new}"));
    job.bare(&[&[NONIUS, "diff", &old, &new], options].concat())
}

fn document(job: &Job, old: &str, new: &str) -> Value {
    serde_json::from_str(&diff(job, old, new, &["--format", "json"]).exited(0).stdout).unwrap()
}

fn warnings(job: &Job, old: &str, new: &str) -> Value {
    rows(&document(job, old, new)["warnings"]).map(|it| it["id"].clone()).collect()
}

/// `old` and `new`, in which a region and a function take 10 ms and 400 ms of CPU time.
fn small_and_large(options: &[&str], name: &[&str]) -> Job {
    let job = Job::new();
    let program = job.compile("changing.c");
    measure(&job, "old", options, &[&program, "1"]);
    measure(&job, "new", options, &[&[&program, "40"], name].concat());
    job
}

/// Made-up runs, one for each wall time.
fn make_up(job: &Job, name: &str, walls_ms: &[u64], change: impl Fn(&mut Profile)) {
    let first = RunDir::create(job.path(name)).unwrap();
    for (number, wall_ms) in (1..).zip(walls_ms) {
        let (command, wall_ns) = (vec!["app".into()], wall_ms * 1_000_000);
        let root = Process { root: true, ending: Ending::Exited(0), ..Process::default() };
        let mut profile = Profile {
            run: Run { command, wall_ns, complete: true, ..Run::default() },
            processes: vec![root],
            ..Profile::default()
        };
        change(&mut profile);
        let store = match number {
            1 => first.clone(),
            _ => RunDir::create(first.path_of_repeat(number)).unwrap(),
        };
        store.writer("host").rewrite(&profile).unwrap();
    }
}

#[test]
fn regions_and_files_are_exact_and_the_biggest_change_is_first() {
    let job = small_and_large(&[], &["extra"]);
    let found = document(&job, "old", "new");
    assert_eq!(found["regions"][0]["name"], "growing");
    for (topic, name, expected) in [
        ("regions", "growing", json!([1.0, 40.0, null, null])),
        ("regions", "constant", json!([1.0, 1.0, null, null])),
        ("regions", "extra", json!([0.0, 1.0, null, null])),
        // With the open and the close.
        ("files", "growing.dat", json!([102.0, 4002.0, 1000.0, 40_000.0])),
        ("files", "constant.dat", json!([5.0, 5.0, 30.0, 30.0])),
    ] {
        assert_eq!(pick(row(&found[topic], "name", name), COUNTS), expected, "{name}");
    }
    let written = row(&found["totals"], "name", "write_bytes");
    assert_eq!(pick(written, "change verdict"), json!([39_010.0, "noise unknown"]));
    assert_eq!((&found["functions"], &found["warnings"]), (&json!([]), &json!([])));

    let text = diff(&job, "old", "new", &[]).exited(0).stdout;
    let mut regions = text.lines().skip_while(|line| !line.starts_with("Region")).skip(1);
    assert!(regions.next().unwrap().starts_with("growing "), "{text}");
    let calls = Vec::from_iter(regions.next().unwrap().split_whitespace());
    assert_eq!(calls, ["calls", "1", "40", "+39", "40x"]);

    let same = document(&job, "new", "new");
    let all = ["totals", "regions", "files", "programs"].iter().flat_map(|key| rows(&same[key]));
    assert_eq!(Vec::from_iter(all.filter(|row| row["verdict"] != "same")), [&Value::Null; 0]);
}

#[test]
fn the_function_that_grew_is_first() {
    let job = small_and_large(&["--sample", "--sample-event", "cpu-clock"], &[]);
    let report = job.bare(&[NONIUS, "report", &job.path("new"), "--format", "json"]).exited(0);
    if serde_json::from_str::<Value>(&report.stdout).unwrap()["hotspots"] == json!([]) {
        return skip("perf_event_open");
    }
    assert_eq!(
        pick(&document(&job, "old", "new")["functions"][0], "name unit"),
        json!(["grow", "ns"])
    );
    diff(&job, "old", "new", &["--fail-above", "function:grow=50"]).exited(1);

    measure(&job, "plain", &[], &["changing", "1"]);
    assert_eq!(warnings(&job, "plain", "new"), json!(["sampling"]));
    let refusal = diff(&job, "plain", "new", &["--fail-above", "function:grow=50"]).exited(2);
    assert_contains(&refusal.stderr, "--sample");
}

#[test]
fn mpi_calls_are_summed_over_ranks_and_repeats_may_launch_them() {
    let Some(job) = Mpi::Open.job() else { return };
    let program = Mpi::Open.compile(&job, "mpi/rounds.c");
    let turn = turn();
    measure(&job, "old", &["--repeat", "2"], &words(&Mpi::Open.launch(2, &[&program, "5"])));
    let inside = [NONIUS, "run", "-q", "-o", &job.path("new"), "--", &program, "30"];
    job.bare(&words(&Mpi::Open.launch(2, &inside))).exited(0);
    drop(turn);
    let found = document(&job, "old", "new");
    let send = row(&found["mpi_calls"], "name", "MPI_Send");
    assert_eq!(pick(send, COUNTS), json!([5.0, 30.0, 40.0, 240.0]));
    assert_eq!(send["calls"]["verdict"], "changed");
    let barrier = row(&found["mpi_calls"], "name", "MPI_Barrier");
    assert_eq!(pick(barrier, "calls/new/mean calls/verdict"), json!([2.0, "same"]));
}

#[test]
fn what_one_side_did_not_measure_is_not_called_gone() {
    let job = Job::new();
    measure(&job, "old", &[], &[&job.compile("changing.c"), "1"]);
    measure(&job, "new", &[], &[&job.compile_static("show_state.c")]);
    let found = document(&job, "old", "new");
    assert_eq!(pick(&found, "regions files warnings/0/id"), json!([[], [], "unprobed"]));
}

#[test]
fn a_metric_has_several_spellings_and_an_unknown_one_is_trouble() {
    let job = small_and_large(&["-e", "page-faults"], &[]);
    let check = |limit: &str| diff(&job, "old", "new", &["--fail-above", limit]);
    for metric in ["cpu", "cpu_ns", "cpu-time", "CPU time", "write-calls", "program:changing"] {
        check(&format!("{metric}=50%")).exited(1);
    }
    let absolute = format!("file:{}", job.path("work/growing.dat"));
    let others = ["wall", "time", "memory", "max_rss", "Peak memory", "region:growing"];
    for metric in others.into_iter().chain(["file:growing.dat", "file:./growing.dat", &absolute]) {
        assert_contains(&check(&format!("{metric}=1e9")).exited(0).stdout, "Passed");
    }
    // From 1,030 bytes to 40,030 is 3,786.4% more.
    assert_contains(&check("write_bytes=3786").exited(1).stdout, "Failed");
    check("write_bytes=3787").exited(0);
    for (limit, step) in [
        ("speed=5", "wall_ns, cpu_ns"),
        ("region:grow=5", "give one of growing, constant"),
        ("mpi:MPI_Send=5", "nothing of that sort"),
        ("wall", "METRIC=PERCENT"),
        ("wall=-1", "0 or more"),
        ("wall=nan", "0 or more"),
        ("=5", "name a metric"),
    ] {
        let refusal = check(limit).exited(2);
        assert_eq!(refusal.stdout, "");
        assert_contains(&refusal.stderr, step);
    }
    assert_contains(&diff(&job, "old", "absent", &[]).exited(2).stderr, "does not exist");
}

cases!(judge:
    single_runs(&[100], &[110], "noise unknown", 1),
    single_runs_at_the_limit(&[100], &[105], "noise unknown", 0),
    equal_means(&[90, 110], &[95, 105], "same", 0),
    steady_growth(&[99, 100, 101], &[109, 110, 111], "changed", 1),
    steady_fall(&[109, 110, 111], &[99, 100, 101], "changed", 0),
    growth_within_the_spread(&[90, 100, 110], &[100, 110, 120], "within noise", 0),
    // The margin is 37.6 ms.
    just_inside_the_margin(&[90, 100, 110], &[127, 137, 147], "within noise", 0),
    just_outside_the_margin(&[90, 100, 110], &[128, 138, 148], "changed", 1),
    steady_but_under_one_percent(&[1000, 1000], &[1009, 1009], "within noise", 0),
    one_side_repeated(&[99, 100, 101, 100], &[120], "changed", 1),
);

/// `status` is that for a limit of 5%.
fn judge(_: &str, old_ms: &[u64], new_ms: &[u64], verdict: &str, status: i32) {
    let job = Job::new();
    make_up(&job, "old", old_ms, |_| ());
    make_up(&job, "new", new_ms, |_| ());
    let run = diff(&job, "old", "new", &["--fail-above", "wall=5", "--format", "json"]);
    let run = run.exited(status);
    assert_eq!(run.stderr.contains("above the limit of 5%"), status == 1);
    let found: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(
        pick(&found, "totals/0/verdict checks/0/passed old/runs new/runs"),
        json!([verdict, status == 0, old_ms.len(), new_ms.len()])
    );
    let text = diff(&job, "old", "new", &[]).exited(0).stdout;
    assert_eq!(text.lines().next().unwrap().contains("within noise"), verdict == "within noise");
}

#[test]
fn a_run_that_was_cut_short_cannot_pass() {
    let job = Job::new();
    make_up(&job, "old", &[100], |_| ());
    make_up(&job, "partial", &[1], |it| it.run.complete = false);
    make_up(&job, "failed", &[1], |it| it.processes[0].ending = Ending::Exited(3));
    for (name, warning, cause) in
        [("partial", "partial", "partial"), ("failed", "endings", "code 3")]
    {
        assert_eq!(warnings(&job, "old", name), json!([warning]));
        assert_contains(
            &diff(&job, "old", name, &["--fail-above", "wall=5"]).exited(2).stderr,
            cause,
        );
    }
}

#[test]
fn a_run_of_the_first_format_is_compared_by_what_it_has() {
    let job = Job::new();
    make_up(&job, "old", &[100], |it| {
        it.processes[0].threads.push(Thread { io: Some(Io::default()), ..Thread::default() })
    });
    job.write("old/nonius-run.json", r#"{"format":1,"start_unix_ns":1}"#);
    measure(&job, "new", &[], &[&job.compile("changing.c"), "1"]);
    let found = document(&job, "old", "new");
    assert_contains(
        row(&found["warnings"], "id", "formats")["text"].as_str().unwrap(),
        "the old run",
    );
    assert_eq!(found["regions"], json!([]));
    assert_eq!(row(&found["totals"], "name", "write_bytes")["change"], 1030.0);
    assert!(rows(&found["totals"]).all(|total| total["name"] != "metadata_calls"));
}

#[test]
fn other_machines_get_a_warning_that_names_the_difference() {
    let job = Job::new();
    let on = |name, host: &str, cpus, mib: u64| {
        make_up(&job, name, &[100], |it| {
            it.processes[0].host = host.into();
            it.run.machines.insert(Machine { cpus, memory_bytes: mib << 20, ..Machine::default() });
        });
    };
    on("old", "a", 4, 8192);
    on("rebooted", "a", 4, 8190);
    on("smaller", "b", 2, 8192);
    on("twin", "b", 4, 8192);
    assert_eq!(warnings(&job, "old", "rebooted"), json!([]));
    assert_eq!(warnings(&job, "old", "twin"), json!(["hosts"]));
    let text = diff(&job, "old", "smaller", &[]).exited(0).stdout;
    assert_contains(&text, "the machines differ (old: 4 CPUs; new: 2 CPUs)");
}

#[test]
fn other_events_get_a_warning_and_common_ones_are_compared() {
    let job = Job::new();
    measure(&job, "old", &["-e", "appio:::READ_BYTES,appio:::WRITE_BYTES"], &["printf", "12"]);
    measure(&job, "new", &["-e", "appio:::WRITE_BYTES"], &["printf", "123"]);
    let found = document(&job, "old", "new");
    let warning = "the events differ (only in old: appio:::READ_BYTES; only in new: none)";
    assert_eq!(found["warnings"], json!([{"id": "events", "text": warning}]));
    for (limit, status) in [("WRITE_BYTES=49", 1), ("WRITE_BYTES=50", 0), ("READ_BYTES=1", 2)] {
        diff(&job, "old", "new", &["--fail-above", &format!("appio:::{limit}")]).exited(status);
    }
}

#[test]
fn the_page_answers_clicks_and_markup_stays_text() {
    const MARKUP: &str = "<img src=x onerror=alert(1)><!--<script>";
    let Some(mut browser) = browser("diff.cjs") else { return };
    let (job, page) = (small_and_large(&[], &[MARKUP]), "diff.html");
    let options = ["--format", "html", "-o", page, "--fail-above", "write_calls=5"];
    diff(&job, "old", "new", &options).exited(1);
    Running::start(browser.args([&job.path(&format!("work/{page}")), MARKUP])).finish().exited(0);
}

#[test]
fn the_tutorial_leads_from_a_finding_to_a_diff() {
    const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let job = Job::new();
    std::os::unix::fs::symlink(NONIUS, job.path("bin/nonius")).unwrap();
    std::os::unix::fs::symlink(format!("{ROOT}/examples"), job.path("work/examples")).unwrap();
    let tutorial = fs::read_to_string(format!("{ROOT}/docs/tutorial.md")).unwrap();
    let commands = tutorial.lines().filter_map(|line| line.strip_prefix("$ "));
    let mut printed = String::new();
    for command in commands {
        let (command, status) = command.split_once("  # exits with ").unwrap_or((command, "0"));
        // Five runs would only take longer.
        let run = job.bare(&["sh", "-c", &command.replace("--repeat 5", "--repeat 2")]);
        let run = run.exited(status.parse().unwrap());
        printed += &(run.stdout + &run.stderr);
    }
    for part in [
        "Finding   small-io",
        "heat.c:18 in save",
        "93.0 degrees",
        "gone: small-io",
        "Failed    write_calls went from ",
    ] {
        assert_contains(&tutorial, part);
        assert_contains(&printed, part);
    }
    let found = document(&job, "work/before", "work/after");
    let counts = "calls/old/mean bytes/old/mean bytes/verdict";
    assert_eq!(
        pick(row(&found["files"], "name", "heat.dat"), counts),
        json!([300_002.0, 2_400_000.0, "same"])
    );
}

#[test]
fn io_that_went_unseen_is_not_taken_for_a_saving() {
    let job = Job::new();
    make_up(&job, "old", &[100], |_| {});
    make_up(&job, "new", &[100], |profile| profile.run.gaps = [(Gap::AsynchronousIo, 1)].into());
    assert_eq!(warnings(&job, "old", "new"), json!(["unseen-io"]));
    assert_contains(&diff(&job, "old", "new", &[]).exited(0).stdout, "not measured in the new run");
}
