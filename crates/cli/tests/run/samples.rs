//! `nonius run --sample`, against the times that the programs took themselves.

use crate::support::document::{pick, row, rows};
use crate::support::mpi::{Mpi, turn, words};
use crate::support::{
    Job, NONIUS, assert_contains, is_root, numbers, send, skip, source, wait_until,
};
use serde_json::{Value, json};

const POINTS: f64 = 0.03;

fn sampled(options: &[&str]) -> Job {
    let mut job = Job::new();
    job.options(options);
    job
}

fn json_of(job: &Job) -> Value {
    serde_json::from_str(&job.report_as("json")).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("not a number: {value}"))
}

fn line_of(program: &str, mark: &str) -> usize {
    let text = std::fs::read_to_string(source(&format!("samples/{program}"))).unwrap();
    text.lines().position(|line| line.ends_with(&format!(" line: {mark}"))).unwrap() + 1
}

fn share(report: &Value, function: &str, key: &str) -> f64 {
    number(&row(&report["hotspots"], "function", function)[key])
        / number(&report["sampling"]["samples"])
}

fn export(job: &Job, format: &str) -> String {
    job.bare(&[NONIUS, "export", &job.path("run"), "--format", format, "-o", &job.path(format)])
        .exited(0);
    job.path(format)
}

/// Each folded stack with its samples.
fn folded(job: &Job) -> Vec<(String, u64)> {
    let text = std::fs::read_to_string(export(job, "folded")).unwrap();
    let lines = text.lines().map(|line| line.rsplit_once(' ').unwrap());
    lines.map(|(stack, count)| (stack.to_owned(), count.parse().unwrap())).collect()
}

/// Every stack through `function` must come to it in this way, and there must be some.
#[track_caller]
fn assert_reached_by(stacks: &[(String, u64)], function: &str, ways: &[&str]) {
    let through = stacks.iter().filter_map(|(stack, _)| {
        Some(format!("{stack};").split_once(&format!(";{function};"))?.0.to_owned())
    });
    let found = std::collections::BTreeSet::from_iter(through);
    assert_eq!(Vec::from_iter(found), ways, "the ways to {function} in {stacks:#?}");
}

#[track_caller]
pub fn assert_three_to_one(report: &Value, printed: &str) {
    let times: Vec<[u64; 3]> = printed.lines().map(numbers).collect();
    let [heavy, light] = [1, 2].map(|at| times.iter().map(|it| it[at] as f64).sum::<f64>());
    assert!((heavy / (heavy + light) - 0.75).abs() < 0.01, "the program is at fault: {printed}");
    for (function, own) in [("heavy", 0.75), ("light", 0.25)] {
        let reported = share(report, function, "total_samples");
        assert!(
            (reported - own).abs() <= POINTS,
            "{function} has {reported}: {:#}",
            report["hotspots"]
        );
    }
}

#[test]
fn time_split_three_to_one_is_reported_so_with_lines_and_inlined_functions() {
    let job = sampled(&["--sample"]);
    // It ends at any signal.
    let finished = job.run(&[&job.compile("samples/split.c")]).exited(0);
    let report = json_of(&job);
    assert_three_to_one(&report, &finished.stdout);
    assert_eq!(pick(&report["sampling"], "lost truncated"), json!([0, 0]));
    assert_eq!(pick(&report["hotspots"], "0/function 1/function"), json!(["heavy", "inlined"]));
    for function in ["heavy", "inlined", "light", "work"] {
        let expected = json!([source("samples/split.c"), line_of("split.c", function)]);
        assert_eq!(pick(row(&report["hotspots"], "function", function), "file line"), expected);
    }
    assert!((share(&report, "heavy", "self_samples") - 0.75).abs() <= POINTS);
    assert_eq!(
        pick(&report["hot_lines"], "0/function 0/line"),
        json!(["heavy", line_of("split.c", "heavy")])
    );
    assert_reached_by(&folded(&job), "inlined", &["split;main;work;light"]);
    assert_contains(&finished.stderr, &format!("heavy (split.c:{})", line_of("split.c", "heavy")));
    assert_contains(&job.report_as("csv"), &format!(",heavy,{},", source("samples/split.c")));
}

#[test]
fn every_thread_and_process_has_its_samples_even_if_it_is_killed() {
    let job = sampled(&["--sample=500", "--sample-event", "cpu-clock"]);
    let program = job.compile("samples/split.c");
    let printed =
        job.run(&["sh", "-c", &format!("{program} 200 family; {program} 200 killed")]).stdout;
    let (report, stacks) = (json_of(&job), folded(&job));
    assert_eq!(
        pick(&report["sampling"], "event period unit"),
        json!(["cpu-clock", 2_000_000, "ns"])
    );
    assert_eq!(printed.lines().count(), 4);
    for [tid, ..] in printed.lines().map(numbers::<3>) {
        let own = rows(&report["sampling"]["threads"])
            .find(|it| it["tid"] == tid && it["program"] == "split");
        assert_eq!(
            pick(own.unwrap(), "hotspots/0/function hotspots/1/function"),
            json!(["heavy", "inlined"])
        );
    }
    assert_reached_by(&stacks, "heavy", &["split;main;work", "split;work"]);
    assert_eq!(report["sampling"]["samples"], stacks.iter().map(|it| it.1).sum::<u64>());
}

#[test]
fn a_static_program_is_sampled_too() {
    let job = sampled(&["--sample"]);
    let program = job.path("bin/split");
    let flags = ["-O2", "-static", "-pthread", "-fno-optimize-sibling-calls"];
    job.bare(&[&["cc", &source("samples/split.c"), "-o", &program], &flags[..]].concat()).exited(0);
    job.run(&[&program, "100"]).exited(0);
    assert_reached_by(&folded(&job), "heavy", &["split;main;work"]);
    assert_eq!(
        pick(&json_of(&job)["hotspots"][0], "function file line"),
        json!(["heavy", null, null])
    );
}

#[test]
fn stacks_pass_through_callbacks_and_signal_handlers_and_have_readable_names() {
    let job = sampled(&["--sample"]);
    job.run(&[&job.compile("samples/names.cpp")]).exited(0);
    let (report, stacks) = (json_of(&job), folded(&job));
    assert_eq!(report["sampling"]["truncated"], 0, "{stacks:#?}");
    for (inner, outer) in [
        (";compare;solver::Grid<double>::smooth", "names;main;qsort"),
        (";handle;", "names;main;raise;"),
    ] {
        let through: Vec<_> = stacks.iter().filter(|it| it.0.contains(inner)).collect();
        assert!(
            !through.is_empty() && through.iter().all(|it| it.0.starts_with(outer)),
            "{stacks:#?}"
        );
    }
    assert!(share(&report, "memcpy", "self_samples") > 0.2, "{stacks:#?}");
    assert!(!stacks.iter().any(|it| it.0.contains("std::transform")), "{stacks:#?}");
}

fn fortran(reals: u32, frame_pointers: &str) -> (Value, Vec<(String, u64)>) {
    let job = sampled(&["--sample"]);
    let (program, size) = (job.path("bin/frames"), format!("-DN={reals}"));
    job.bare(&[
        "gfortran",
        "-O2",
        "-g",
        "-fno-inline",
        frame_pointers,
        &size,
        &source("samples/frames.F90"),
        "-o",
        &program,
    ])
    .exited(0);
    job.run(&[&program]).exited(0);
    let report = json_of(&job);
    assert_eq!(
        pick(&report["hotspots"][0], "function line"),
        json!(["physics::relax", line_of("frames.F90", "relax")])
    );
    (report, folded(&job))
}

const FORTRAN_CALLERS: &str = "frames;main;frames;physics::advance";

#[test]
fn fortran_frames_of_24_kib_are_walked_without_frame_pointers() {
    assert_reached_by(
        &fortran(3000, "-fomit-frame-pointer").1,
        "physics::relax",
        &[FORTRAN_CALLERS],
    );
}

#[test]
fn fortran_frames_of_800_kib_are_walked_by_frame_pointers() {
    assert_reached_by(
        &fortran(100_000, "-fno-omit-frame-pointer").1,
        "physics::relax",
        &[FORTRAN_CALLERS],
    );
}

#[test]
fn without_those_their_stacks_are_counted_as_truncated() {
    let (report, stacks) = fortran(100_000, "-fomit-frame-pointer");
    let cut = stacks.iter().filter(|it| it.0.starts_with("frames;(callers not known);"));
    assert_reached_by(&stacks, "physics::relax", &["frames;(callers not known)"]);
    assert_eq!(report["sampling"]["truncated"], cut.map(|it| it.1).sum::<u64>());
    let notes = rows(&report["notes"]).filter(|it| it["id"] == "stacks-truncated");
    assert_contains(&Value::from_iter(notes.cloned()).to_string(), "-fno-omit-frame-pointer");
}

#[test]
fn any_event_takes_samples_at_its_period() {
    let job = sampled(&["--sample-event", "page-faults:u", "--sample-period", "100"]);
    // The kernel counts towards the period on each CPU apart.
    let cpu = rustix::thread::sched_getcpu().to_string();
    job.run(&["taskset", "-c", &cpu, &job.compile("samples/faults.c")]).exited(0);
    let report = json_of(&job);
    assert_eq!(
        pick(&report["hotspots"][0], "function line self_samples"),
        json!(["touch", line_of("faults.c", "touch"), 100])
    );
    assert_eq!(pick(&report["sampling"], "period unit lost"), json!([100, "", 0]));
}

#[test]
fn samples_that_find_no_room_are_counted() {
    let job = sampled(&[
        "--sample-event",
        "page-faults:u",
        "--sample-period",
        "1",
        "-e",
        "page-faults:u",
    ]);
    let program = job.compile("samples/faults.c");
    let script =
        format!("touch started; while [ ! -e go ]; do sleep 0.01; done; {program}; touch done");
    let mut running = job.start(&["sh", "-c", &script]);
    wait_until("the program", || job.has("work/started"));
    let collector = running.descendant("nonius-collect");
    send(collector, libc::SIGSTOP);
    job.write("work/go", "");
    wait_until("its faults", || job.has("work/done"));
    send(collector, libc::SIGCONT);
    let summary = running.finish().exited(0).stderr;
    let report = json_of(&job);
    let [samples, lost] = ["samples", "lost"].map(|key| number(&report["sampling"][key]));
    assert!(lost >= 9000.0, "{lost} lost");
    // The kernel counts the records of mappings and processes that it drops, too.
    assert!(
        samples + lost >= number(&report["events"][0]["value"]),
        "{samples} and {lost}: {}",
        report["events"]
    );
    assert_contains(&summary, "samples lost");
}

#[test]
fn an_ordinary_user_gets_samples_of_user_mode() {
    let mut job = Job::new();
    let program = job.compile("samples/split.c");
    let (copy, run) = (job.path("bin/nonius"), job.path("run"));
    job.bare(&["install", NONIUS, &copy]).exited(0);
    if is_root() {
        job.bare(&["chown", "-R", "65534:65534", &job.path("")]).exited(0);
        job.wrap(&[
            "setpriv",
            "--reuid=65534",
            "--regid=65534",
            "--clear-groups",
            "--inh-caps=-all",
        ]);
    }
    // Only what the kernel gives every user.
    job.wrap_in_shell("ulimit -l 0");
    let level = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap();
    if level.trim().parse::<i32>().unwrap() > 2 {
        return skip("kernel.perf_event_paranoid at 2 or less");
    }
    // That holds only 16 samples, so the collector needs a low rate to keep up on a crowded machine.
    let command = [&copy, "run", "--sample=100", "-o", &run, &program, "2000"];
    let printed = job.bare(&command).exited(0).stdout;
    let report = json_of(&job);
    assert_three_to_one(&report, &printed);
    assert_eq!(report["sampling"]["domain"] == "user", level.trim() == "2");
    assert_reached_by(&folded(&job), "inlined", &["split;main;work;light"]);
}

#[test]
fn where_it_is_forbidden_the_program_runs_and_the_user_is_told_why() {
    let mut job = sampled(&["--sample"]);
    job.wrap(&[&job.compile("deny_perf.c")]);
    let finished = job.run(&["sh", "-c", "exit 3"]).exited(3);
    assert_contains(&finished.stderr, "call stacks will not be sampled");
    assert_contains(job.report().note("not-sampled"), "seccomp");
    assert_eq!(pick(&json_of(&job), "sampling hotspots"), json!([null, []]));
    let export = job.bare(&[NONIUS, "export", &job.path("run"), "--format", "pprof", "-o", "out"]);
    assert_contains(&export.exited(1).stderr, "has no call stacks");
}

#[test]
fn bad_options_are_refused_before_the_program_starts() {
    for (options, words) in [
        (&["--sample=0"][..], "from 1 to"),
        (&["--sample=cycles"], "--sample-event"),
        (&["--sample-event", "page-fault"], "page-faults"),
        (&["--sample=100", "--sample-event", "page-faults"], "give a period"),
        (&["--sample=100", "--sample-period", "5"], "only one"),
        (&["--sample-event", "cpu-clock", "--sample-period", "5"], "nanoseconds"),
    ] {
        let job = sampled(options);
        assert_contains(&job.run(&["touch", "ran"]).exited(125).stderr, words);
        assert!(!job.has("work/ran") && !job.has("run"), "{options:?}");
    }
}

#[test]
fn each_rank_has_its_samples_under_one_collector_or_its_own() {
    let Some(job) = Mpi::Open.job() else { return };
    let (program, run) = (Mpi::Open.compile(&job, "samples/ranks.c"), job.path("run"));
    let nonius = [NONIUS, "run", "--sample", "-o", &run, "--"];
    let inside = Mpi::Open.launch(2, &[&nonius[..], &[&program]].concat());
    let outside = [nonius.map(String::from).to_vec(), Mpi::Open.launch(2, &[&program])].concat();
    for command in [inside, outside] {
        let turn = turn();
        job.bare(&words(&command)).exited(0);
        drop(turn);
        let report = json_of(&job);
        for (rank, function) in [(0, "even"), (1, "odd")] {
            let has =
                |thread: &&Value| rows(&thread["hotspots"]).any(|it| it["function"] == function);
            let ranks =
                rows(&report["sampling"]["threads"]).filter(has).map(|it| it["rank"].clone());
            assert_eq!(Value::from_iter(ranks), json!([rank]));
        }
        std::fs::remove_dir_all(&run).unwrap();
    }
}

#[test]
fn pprof_has_the_same_samples_with_lines_and_labels() {
    let job = sampled(&["--sample=1000", "--sample-event", "cpu-clock"]);
    let [tid, ..] =
        numbers::<3>(&job.run(&[&job.compile("samples/split.c"), "100"]).exited(0).stdout);
    let read = job.bare(&["python3", &source("export/pprof.py"), &export(&job, "pprof")]).exited(0);
    let lines: Vec<Value> =
        read.stdout.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let types = [["samples", "count"], ["cpu", "nanoseconds"]];
    assert_eq!(lines[0], json!({"first": "", "types": types, "period": 1_000_000}));
    let (report, at) = (json_of(&job), |it| format!("{it}:{}", line_of("split.c", it)));
    let sum = |is_wanted: &dyn Fn(&Value) -> bool, index: usize| {
        lines[1..]
            .iter()
            .filter(|it| is_wanted(it))
            .map(|it| number(&it["values"][index]))
            .sum::<f64>()
    };
    assert_eq!(
        sum(&|it| it["labels"]["tid"] == tid, 1),
        1e6 * number(&report["sampling"]["samples"])
    );
    let inlined = json!([at("inlined"), at("light")]);
    let own = number(&row(&report["hotspots"], "function", "inlined")["total_samples"]);
    let is_inside =
        |it: &Value| rows(&it["stack"]).any(|place| rows(place).any(|line| *line == inlined[0]));
    assert_eq!(sum(&is_inside, 0), own);
    assert!(lines[1..].iter().any(|it| it["stack"][0] == inlined), "{lines:#?}");
}
