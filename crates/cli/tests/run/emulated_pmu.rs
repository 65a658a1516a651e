//! Hardware counters, and the hazards on aarch64, on an emulated machine that has a PMU.
//!
//! `guest.sh` makes the runs that are named here.

use crate::support::document::{pick, row};
use crate::support::{Job, NONIUS, Report, assert_contains, numbers, skip, source};
use crate::{hazards, samples, sites};
use nonius_profile::store::RunDir;
use std::fs;

const COMPILER: &str = "aarch64-linux-gnu-gcc";
const SITE_PROGRAMS: [&str; 3] = ["direct", "concurrent", "tail_calls"];

/// One test, because it is one boot.
#[test]
fn instruction_counts_and_hazards() {
    let Ok(nonius) = std::env::var("NONIUS_TEST_AARCH64") else {
        return skip("NONIUS_TEST_AARCH64, the aarch64 binary that scripts/test builds");
    };
    let job = Job::new();
    fs::copy(nonius, job.path("bin/nonius")).unwrap();
    fs::copy(source("guest.sh"), job.path("bin/guest.sh")).unwrap();
    job.compile_with(COMPILER, "known_loops.c");
    job.compile_with(COMPILER, "known_region.c");
    job.compile_with(COMPILER, "samples/split.c");
    let (loops, static_loops) = (source("known_loops.c"), job.path("bin/static_loops"));
    job.bare(&[COMPILER, "-O2", "-static", "-pthread", &loops, "-o", &static_loops]).exited(0);
    for program in SITE_PROGRAMS {
        job.compile_with(COMPILER, &format!("sites/{program}.c"));
    }
    let hazards: Vec<_> = hazards::all().into_iter().filter(|(_, f)| f.ends_with(".c")).collect();
    let mut script = "sh guest.sh".to_owned();
    for (name, file) in &hazards {
        job.compile_with(COMPILER, file);
        script += &format!(" {name}");
    }
    boot(&job, &script);

    let guest = Guest(job);
    guest.check_threads();
    (-1..=4).for_each(|level| guest.check_paranoid_level(level));
    guest.check_regions();
    guest.check_multiplexing();
    guest.check_static_program();
    guest.check_detached_counters();
    guest.check_rights();
    guest.check_samples();
    for program in SITE_PROGRAMS {
        sites::assert_marked_lines(&format!("{program}.c"), &guest.report(program));
    }
    for (name, file) in &hazards {
        let [measured, bare] = ["out", "bare"].map(|kind| guest.text(&format!("{name}.{kind}")));
        assert_eq!(measured, bare, "{name}, measured and bare");
        hazards::assert_expected_bytes(file, &guest.report(name));
    }
}

/// Runs `script` in a copy of `bin`, and unpacks the results that it prints into `work`.
fn boot(job: &Job, script: &str) {
    let console = job.on_emulated_machine(script);
    job.write("results", console.split_once("results:\n").unwrap().1);
    job.bare(&["sh", "-c", "base64 -d ../results | tar -xzm"]).exited(0);
}

/// The results of the guest's runs.
struct Guest(Job);

impl Guest {
    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.0.path(&format!("work/{name}"))).unwrap()
    }

    /// Reading the guest's run directories here also shows that they open on another machine.
    fn report(&self, run: &str) -> Report {
        Report::open(&self.0.path(&format!("work/{run}.run")), "/tmp/work")
    }

    /// The thread id and length of each of the first five loops of a run.
    fn loops(&self, run: &str) -> Vec<[u64; 2]> {
        let loops: Vec<_> = self.text(&format!("{run}.out")).lines().take(5).map(numbers).collect();
        assert_eq!(loops.len(), 5, "{run}");
        loops
    }

    fn statuses(&self, run: &str) -> Vec<String> {
        self.report(run).events.iter().map(|e| format!("{} {}", e.name, e.status)).collect()
    }

    fn assert_known_lengths(&self, run: &str, event: &str) {
        let report = self.report(run);
        for [tid, length] in self.loops(run) {
            assert_close(run, report.thread(tid).counters[event], length);
        }
        let total = report.events.iter().find(|counted| counted.name == event).unwrap().value;
        assert_close(run, total, self.loops(run).iter().map(|[_, length]| length).sum());
    }

    fn check_threads(&self) {
        self.assert_known_lengths("root", "instructions:u");
        self.assert_known_lengths("preset", "PAPI_TOT_INS:u");
        for run in ["nobody", "killed"] {
            self.assert_known_lengths(run, "instructions");
            assert_eq!(self.statuses(run), ["cycles measured", "instructions measured"]);
        }
        assert_eq!(self.report("killed").processes[0].signal, Some(libc::SIGKILL));
    }

    fn check_regions(&self) {
        for run in ["region_by_call", "region_by_register"] {
            let directory = RunDir::open(self.0.path(&format!("work/{run}.run"))).unwrap();
            let profile = directory.load().unwrap();
            let event = &profile.run.events[0].name;
            let cost = profile.run.region_cost.as_ref().unwrap().counters[event];
            let regions = &profile.processes[0].threads[0].regions;
            assert_eq!(regions.iter().map(|region| region.calls).collect::<Vec<_>>(), [5, 5]);
            for counted in regions.iter().map(|region| region.counters[event]) {
                println!("{run}: {counted} for 100000, at a stated cost of 5 x {cost}");
                assert!(
                    (100_000..=100_000 + 5 * cost).contains(&counted),
                    "{run}: {counted}, {cost}"
                );
            }
        }
    }

    fn check_multiplexing(&self) {
        let report = self.report("scaled");
        assert_eq!(report.events.len(), 9);
        assert!(report.events.iter().all(|event| event.status == "scaled"), "{report:#?}");
        for [tid, length] in self.loops("scaled") {
            // A scaled count assumes that the turns it missed were like the others.
            let counted = report.thread(tid).counters["instructions:u"].unwrap();
            println!("scaled: {counted} for {length}");
            assert!(counted.abs_diff(length) * 50 <= length, "{counted} for a loop of {length}");
        }
    }

    fn check_static_program(&self) {
        let (report, loops) = (self.report("static"), self.loops("static"));
        assert_eq!(self.statuses("static"), ["cycles measured", "instructions measured"]);
        assert_close("static", report.events[1].value, loops.iter().map(|[_, n]| n).sum());
        let main = &report.processes[0].threads[0];
        let [_, length] = loops.into_iter().find(|&[tid, _]| tid == main.tid).unwrap();
        assert_close("static", main.counters["instructions"], length);
    }

    fn check_detached_counters(&self) {
        for run in ["setuid_loops", "setuid_static_loops", "unreadable_loops", "setuid_exec"] {
            let report = self.report(run);
            let statuses = self.statuses(run);
            assert_eq!(statuses, ["cycles unavailable", "instructions unavailable"], "{report:#?}");
            assert_contains(report.events[1].reason.as_ref().unwrap(), "detaches");
            let threads = report.processes.iter().flat_map(|process| &process.threads);
            assert!(threads.flat_map(|t| t.counters.values()).all(Option::is_none), "{report:#?}");
        }
        // The rest of a job keeps its counts, and the sum says that it is short.
        let report = self.report("setuid_child");
        for [tid, length] in self.loops("setuid_child") {
            assert_close("setuid_child", report.thread(tid).counters["instructions"], length);
        }
        let setuid = report.processes.iter().find(|p| p.argv == ["setuid_loops"]).unwrap();
        assert_eq!(setuid.threads[0].counters["instructions"], None);
        assert!(report.events[1].threads_missed > 0, "{report:#?}");
        assert_contains(&self.text("setuid_child.out"), "detached the counters of 1 process");
    }

    fn check_samples(&self) {
        let json = self.0.bare(&[NONIUS, "report", "sampled.run", "--format", "json"]).exited(0);
        let report: serde_json::Value = serde_json::from_str(&json.stdout).unwrap();
        assert_eq!(
            pick(&report["sampling"], "event domain lost"),
            serde_json::json!(["cycles", "user", 0])
        );
        samples::assert_three_to_one(&report, &self.text("sampled.out"));
        let [main, work] =
            ["main", "work"].map(|it| &row(&report["hotspots"], "function", it)["total_samples"]);
        assert_eq!(main, work);
    }

    /// An unprivileged user counts in both modes and samples, as far as the level allows.
    fn check_paranoid_level(&self, level: i32) {
        let run = format!("paranoid{level}");
        let report = self.report(&run);
        assert!(report.complete, "{run}");
        hazards::assert_expected_bytes("hazards/stdio_variants.c", &report);
        assert_eq!(report.events.len(), 2, "{run}");
        for (event, highest) in report.events.iter().zip([2, 1]) {
            if level <= highest {
                assert!(event.status == "measured" && event.value > Some(0), "{run}: {event:?}");
            } else {
                assert_eq!((event.status.as_str(), event.value), ("unavailable", None), "{run}");
                assert_contains(event.reason.as_ref().unwrap(), "kernel.perf_event_paranoid=");
            }
        }
        let mut output = self.text(&format!("{run}.out"));
        let is_sampled = report.notes.iter().all(|note| note.id != "not-sampled");
        assert_eq!(is_sampled, level <= 2, "{run}: {:#?}", report.notes);
        if !is_sampled {
            let (warning, rest) = output.split_once('\n').unwrap();
            assert_contains(warning, "call stacks will not be sampled");
            assert_contains(warning, "kernel.perf_event_paranoid=2");
            output = rest.to_owned();
        }
        assert_eq!(output, self.text("stdio_variants.bare"), "{run}, measured and bare");
    }

    /// An unprivileged user, with `perf_event_paranoid` at 2 and then at 3.
    fn check_rights(&self) {
        let lists = |file, name| self.text(file).lines().any(|l| l.trim_start().starts_with(name));
        assert_eq!(
            self.statuses("kernel"),
            ["instructions:k unavailable", "instructions:u measured"]
        );
        assert_contains(self.report("kernel").events[0].reason.as_ref().unwrap(), "paranoid=1");
        assert!(lists("allowed.events", "instructions") && lists("allowed.events", "PAPI_TOT_INS"));
        // It opens there, and would always read 0.
        assert!(!lists("allowed.events", "cache-misses"));
        assert!(!self.text("allowed.doctor").contains("paranoid=2"));

        assert_eq!(self.statuses("forbidden"), ["cycles unavailable", "instructions unavailable"]);
        assert_contains(&self.text("forbidden.out"), "perf_event_paranoid");
        hazards::assert_expected_bytes("hazards/stdio_variants.c", &self.report("forbidden"));
        assert!(!lists("forbidden.events", "instructions"));
        assert_contains(&self.text("forbidden.doctor"), "kernel.perf_event_paranoid=2");
    }
}

/// Asserts that a count is within 0.1% of the truth. `--nocapture` shows each.
#[track_caller]
fn assert_close(run: &str, counted: Option<u64>, length: u64) {
    let counted = counted.unwrap_or_else(|| panic!("{run}: no count for a loop of {length}"));
    println!("{run}: {counted} for {length}");
    assert!(counted.abs_diff(length) * 1000 <= length, "{run}: {counted} for a loop of {length}");
}
