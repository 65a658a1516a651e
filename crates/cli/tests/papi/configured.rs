//! Counters configured from the environment, through libnonius.

use crate::support::{Finished, Job, assert_contains, build_with, installed, passed};

/// `@0` to `@2` stand for the watched words, which the scene `show` stores to 10, 20 and 30 times.
const WORDS: [(&str, &str); 3] =
    [("@0", "mem:0x20000000/8:w"), ("@1", "mem:0x20000008/8:w"), ("@2", "mem:0x20000010/8:w")];

struct Program(Job, String);

impl Program {
    /// `None` is a reported skip.
    fn build() -> Option<Self> {
        let (job, include, lib) = (Job::new(), installed("include"), installed("lib"));
        let rpath = format!("-Wl,-rpath,{lib}");
        let flags = ["-I", &include, "-L", &lib, &rpath, "-lnonius", "-lpapi"];
        let path = build_with(&job, "configured", &flags);
        passed(job.bare(&[&path, "none"]))?;
        Some(Self(job, path))
    }

    #[track_caller]
    fn run(&self, settings: &[&str], arguments: &[&str]) -> Finished {
        let spell = |text: &&str| WORDS.iter().fold(text.to_string(), |it, w| it.replace(w.0, w.1));
        let words: Vec<_> =
            [&["env"], settings, &[&self.1], arguments].concat().iter().map(spell).collect();
        let mut run = self.0.bare(&words.iter().map(String::as_str).collect::<Vec<_>>()).exited(0);
        for text in [&mut run.stdout, &mut run.stderr] {
            *text =
                WORDS.iter().fold(text.trim().to_owned(), |it, word| it.replace(word.1, word.0));
        }
        run
    }

    /// Requires this output, and one line on standard error for each of `warnings`.
    #[track_caller]
    fn shows(&self, settings: &[&str], output: &str, warnings: &[&str]) {
        let run = self.run(settings, &["show"]);
        assert_eq!(
            (&*run.stdout, run.stderr.lines().count()),
            (output, warnings.len()),
            "{run:#?}"
        );
        run.stderr.lines().zip(warnings).for_each(|(line, part)| assert_contains(line, part));
    }
}

/// The prefix of each family of variables.
const FAMILIES: [&str; 2] = ["NONIUS_", "TIMEMORY_PAPI_"];

#[test]
fn the_list_is_the_registered_events_then_the_variables() {
    let Some(program) = Program::build() else { return };
    program.shows(&[], "", &[]);
    program.shows(&["NONIUS_EVENTS=@1", "TIMEMORY_PAPI_EVENTS=@0"], "@1=20", &[]);
    program.shows(&["NONIUS_EVENTS= ", "TIMEMORY_PAPI_EVENTS=@0"], "@0=10", &[]);
    program.shows(&["NONIUS_EVENTS=\u{feff}\"@2\";\t'@0',,\r\n@1\r"], "@2=30 @0=10 @1=20", &[]);
    let run = program.run(&["NONIUS_EVENTS=@0 MEM:0x020000008/8:w @2"], &["show", "@2,@1"]);
    assert_eq!((&*run.stdout, &*run.stderr), ("@2=30 @1=20 @0=10", ""));
}

#[test]
fn what_cannot_be_counted_is_one_warning_or_an_error() {
    let Some(program) = Program::build() else { return };
    let (events, counted) = ("NONIUS_EVENTS=@0 cylces @1 cylces", "@0=10 @1=20 no cylces");
    program.shows(&[events], counted, &["cylces is left out: unknown event"]);
    for family in FAMILIES {
        program.shows(&[events, &format!("{family}QUIET=Yes\r")], counted, &[]);
        program.shows(&[events, &format!("{family}FAIL_ON_ERROR=F")], counted, &["cylces"]);
        let run = program.run(&[events, &format!("{family}FAIL_ON_ERROR='2'")], &["show"]);
        assert_contains(&run.stdout, "error: unknown event `cylces`; did you mean cycles");
        let unclear = format!("{family}MULTIPLEXING=maybe");
        program.shows(&["NONIUS_EVENTS=@0", &unclear], "@0=10", &["MULTIPLEXING is \"maybe\""]);
        program.shows(&["NONIUS_EVENTS=@0", &format!("{family}MULTIPLEXING=on")], "@0=10", &[]);
    }
    let run = program.run(&[events, "NONIUS_FAIL_ON_ERROR=1", "NONIUS_OVERFLOW=-1"], &["show"]);
    assert_contains(&run.stdout, "error: NONIUS_OVERFLOW is \"-1\"");

    for target in ["NONIUS_TARGET_PID=2147483647", "NONIUS_TARGET_PID=me"] {
        let settings = ["NONIUS_EVENTS=@0 @1", "NONIUS_ATTACH=1", target];
        program.shows(&settings, "no @0 no @1", &["@0 is left out", "@1 is left out"]);
    }
    for verbose in ["NONIUS_VERBOSE=2", "TIMEMORY_VERBOSE=3", "TIMEMORY_DEBUG=t"] {
        let lines = ["set 0 is asked for @0", "set 0 counts @0", "set 1 is asked", "set 1 counts"];
        program.shows(&["NONIUS_EVENTS=@0", verbose], "@0=10", &lines);
    }
}

#[test]
fn without_a_pmu_each_hardware_event_is_named_and_the_rest_count() {
    let (Some(program), Some(job)) = (Program::build(), crate::support::without_pmu()) else {
        return;
    };
    let Program(_directory, path) = program;
    let events = "NONIUS_EVENTS=PAPI_TOT_CYC @0 PAPI_TOT_INS";
    let output = "@0=10 no PAPI_TOT_CYC no PAPI_TOT_INS";
    Program(job, path).shows(&[events], output, &["PAPI_TOT_CYC is left", "PAPI_TOT_INS is left"]);
}

#[test]
fn the_cpp_class_counts_io_calls() {
    let (job, lib) = (Job::new(), installed("lib"));
    let flags = ["-I", &installed("include"), "-L", &lib, &format!("-Wl,-rpath,{lib}"), "-lnonius"];
    passed(job.bare(&[&build_with(&job, "counter_class", &flags)]));
}

#[test]
fn lists_and_threads_are_independent_and_can_start_again() {
    let Some(program) = Program::build() else { return };
    let run = program.run(&[], &["life"]);
    assert_eq!((&*run.stdout, &*run.stderr), ("6 at exit", ""));
}

#[test]
fn overflows_are_printed_and_another_process_can_be_counted() {
    let Some(program) = Program::build() else { return };
    for (family, target) in FAMILIES.into_iter().zip(["NONIUS_TARGET_PID", "TIMEMORY_TARGET_PID"]) {
        let (threshold, attach) = (format!("{family}OVERFLOW=10"), format!("{family}ATTACH=on"));
        let lines = ["nonius: overflow in set 1 at 0x", ", vector 0x2", ", vector 0x2"];
        program.shows(&["NONIUS_EVENTS=@0 @1", &threshold], "@0=10 @1=20", &lines);
        program.shows(&["NONIUS_EVENTS=@0", &threshold, &attach], "@0=10", &["will not overflow"]);
        assert_eq!(program.run(&["NONIUS_EVENTS=@0", &attach], &["attach", target]).stdout, "17");
    }
    let run = program.run(&["NONIUS_EVENTS=@0", "NONIUS_OVERFLOW=5"], &["beside_papi"]);
    assert_eq!((&*run.stdout, run.stderr.lines().count()), ("10 4", 2));
}

#[test]
fn a_list_past_the_limit_counts_nothing() {
    let Some(program) = Program::build() else { return };
    let list = |names| format!("NONIUS_EVENTS={}", "@0,".repeat(names));
    program.shows(&[&list(1024)], "@0=10", &[]);
    program.shows(&[&list(1025)], "", &["nothing is counted: the list has 1025 events"]);
}
