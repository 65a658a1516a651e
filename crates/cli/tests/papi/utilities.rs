//! `papi_avail` and the other utilities, as installed.

use crate::support::{Finished, Job, assert_contains, installed, without_pmu};
use std::fs;

const PRESETS: &str = "CPU,perf\n\
    PRESET,PAPI_L1_DCM,NOT_DERIVED,perf::PAGE-FAULTS\n\
    PRESET,PAPI_BR_CN,DERIVED_ADD,perf::MINOR-FAULTS,perf::MAJOR-FAULTS,NOTE,\"a, b\"\n\
    EVENT,twice,DERIVED_INFIX,N0*2,perf::PAGE-FAULTS,LDESC,Twice the faults\n";

/// `command` is a line of words, which may begin with variables.
fn run(job: &Job, command: &str) -> Finished {
    let path = format!("PATH={}", installed("bin"));
    job.bare(&[vec!["env", &path], command.split(' ').collect()].concat())
}

fn output(job: &Job, command: &str) -> String {
    run(job, command).exited(0).stdout
}

fn rows<'a>(text: &'a str, start: &str) -> Vec<&'a str> {
    text.lines()
        .filter_map(|line| line.strip_prefix(start)?.split([' ', '\t', ',']).next())
        .collect()
}

/// A machine whose only presets are those of [`PRESETS`].
fn with_presets() -> Option<impl Fn(&str) -> String> {
    let job = without_pmu()?;
    job.write("work/events", PRESETS);
    Some(move |command: &str| output(&job, &format!("PAPI_USER_EVENTS_FILE=events {command}")))
}

#[test]
fn each_has_help_and_a_manual_page() {
    let job = Job::new();
    let names = "avail native_avail component_avail command_line event_chooser decode cost \
                 mem_info version error_codes clockres";
    for name in names.split(' ').map(|name| format!("papi_{name}")) {
        assert_contains(&output(&job, &format!("{name} -h")), &format!("Usage: {name}"));
        assert_contains(&run(&job, &format!("{name} --wrong")).exited(2).stderr, "--wrong");
        let page = fs::read_to_string(installed(&format!("share/man/man1/{name}.1"))).unwrap();
        assert_contains(&page, &format!("\n{name} \\- "));
    }
    assert_eq!(output(&job, "papi_version"), "PAPI Version: 7.2.0.0\n");
    assert_contains(&output(&job, "papi_error_codes"), "\nError code   -1: Invalid argument\n");
    assert_eq!(rows(&output(&job, "papi_clockres"), "PAPI_get_").len(), 8);
}

#[test]
fn with_no_pmu_avail_says_why_and_what_to_do() {
    let Some(job) = without_pmu() else { return };
    let shown = output(&job, "papi_avail");
    assert_eq!(rows(&shown, "PAPI_").len(), 108);
    for part in [
        "\nNumber Hardware Counters : 0\n",
        "\nPAPI_TOT_INS 0x80000032  No    No   ",
        "\nOf 108 possible events, 0 are available, of which 0 are derived.\n",
        "has no PMU",
        "NONIUS_ESTIMATE=1",
    ] {
        assert_contains(&shown, part);
    }
    assert_contains(&output(&job, "papi_avail -e PAPI_TOT_INS"), "is NOT available: cannot count");
    assert_contains(&output(&job, "papi_component_avail"), "Partially disabled: only software");
    let estimated = output(&job, "NONIUS_ESTIMATE=1 papi_avail -a");
    assert_eq!(rows(&estimated, "PAPI_"), ["TOT_CYC"]);
    assert_contains(&estimated, "0x8000003b  Yes  Estimated cycles");
}

#[test]
fn avail_and_decode_list_what_counts() {
    let Some(output) = with_presets() else { return };
    let shown = output("papi_avail -c");
    assert_eq!(rows(&shown, "PAPI_"), ["L1_DCM", "BR_CN"]);
    assert_contains(&shown, "\nOf 2 available events, 1 is derived.\n");
    assert_contains(&shown, "\ntwice        0xc0000000  Yes  Twice the faults\n");
    assert_eq!(rows(&output("papi_avail -a --br --tlb"), "PAPI_"), ["BR_CN"]);
    assert_eq!(
        rows(&output("papi_avail --tlb"), "PAPI_"),
        ["TLB_DM", "TLB_IM", "TLB_TL", "TLB_SD"]
    );
    assert_contains(&output("papi_avail -d"), "\nPAPI_BR_CN\t0x8000002b\t2\t|");
    let one = output("papi_avail -e PAPI_BR_CN");
    assert_contains(&one, "\nDerived Type:                |DERIVED_ADD|\n");
    assert_eq!(rows(&one, " Native Code"), ["[0]:", "[1]:"]);
    assert_contains(&output("papi_component_avail -d"), "Number of preset events:\t2\n");

    assert_eq!(rows(&output("papi_decode"), "PAPI_").len(), 108);
    let decoded = output("papi_decode -a");
    assert_eq!(rows(&decoded, "PAPI_"), ["L1_DCM", "BR_CN"]);
    assert!(decoded.ends_with(",\"a, b\",perf::MINOR-FAULTS,perf::MAJOR-FAULTS\n"), "{decoded}");
    assert_eq!(rows(&output("papi_event_chooser PRESET PAPI_L1_DCM"), "PAPI_"), ["BR_CN"]);
    assert_contains(&output("papi_cost -t 3"), "PAPI_read (1 derived_[add|sub] counter) over 3 ");
}

#[test]
fn native_events_are_listed_in_boxes() {
    let job = Job::new();
    let shown = output(&job, "papi_native_avail -c -i perf:: -x FAULTS");
    assert!(
        shown.lines().filter(|line| line.starts_with('|')).all(|line| line.len() == 80),
        "{shown}"
    );
    let names = rows(&shown, "| perf::");
    assert!(names.contains(&"TASK-CLOCK") && !names.contains(&"PAGE-FAULTS"), "{shown}");
    assert_contains(&shown, &format!("\nTotal events reported: {}\n", names.len()));
    assert_contains(&shown, "\n|     :u=0 ");
    assert!(!output(&job, "papi_native_avail --noqual -i perf::").contains(":u=0"));
    assert_contains(&output(&job, "papi_native_avail --dear"), "Total events reported: 0");
    assert_contains(
        &output(&job, "papi_native_avail -e perf::TASK-CLOCK"),
        "Event name:     perf::TASK-CLOCK\n",
    );
    assert_contains(&run(&job, "papi_native_avail -e task-clok").exited(1).stderr, "task-clock");
    assert_contains(&run(&job, "papi_native_avail -sde x.so").exited(1).stderr, "software-defined");
}

#[test]
fn the_chooser_leaves_out_what_the_set_has() {
    let job = Job::new();
    let shown = output(&job, "papi_event_chooser NATIVE perf::TASK-CLOCK");
    let names = rows(&shown, "perf::");
    assert!(names.contains(&"PAGE-FAULTS") && !names.contains(&"TASK-CLOCK"), "{shown}");
    assert_contains(
        &run(&job, "papi_event_chooser NATIVE nonsense").exited(1).stderr,
        "`nonsense`",
    );
}

#[test]
fn command_line_counts_what_it_can_add() {
    let job = Job::new();
    job.write("work/events", PRESETS);
    let shown = output(
        &job,
        "PAPI_USER_EVENTS_FILE=events papi_command_line perf::PAGE-FAULTS nonsense twice",
    );
    assert_eq!(rows(&shown, "Successfully added: "), ["perf::PAGE-FAULTS", "twice"]);
    assert_contains(&shown, "\nFailed adding: nonsense\nbecause: ");
    let value = |name| rows(&shown, &format!("{name} : \t"))[0].parse::<u64>().unwrap();
    assert!(value("perf::PAGE-FAULTS") > 0);
    assert_eq!(value("twice"), 2 * value("perf::PAGE-FAULTS"));
    assert_contains(
        &output(&job, "papi_command_line -x alignment-faults"),
        "\nalignment-faults : \t0X0\n",
    );
    assert_contains(
        &output(&job, "papi_command_line -u alignment-faults"),
        "\nalignment-faults : \t0(u)\n",
    );
    assert_contains(
        &run(&job, "papi_command_line nonsense").exited(1).stderr,
        "no event was added",
    );
}

#[test]
fn cost_times_each_call_with_software_events_alone() {
    let Some(job) = without_pmu() else { return };
    let shown = output(&job, "papi_cost -t 50 -p -s -d -b 4");
    let calls =
        ["loop", "PAPI_start/stop", "PAPI_read", "PAPI_read_ts", "PAPI_accum", "PAPI_reset"];
    assert_eq!(rows(&shown, "Total cost for "), calls);
    assert_eq!(rows(&shown, "99% cycles   : ").len(), calls.len());
    let bars = shown.lines().filter(|line| line.ends_with('*'));
    assert_eq!(bars.map(|line| line.matches('*').count()).sum::<usize>(), 50 * calls.len());
    run(&job, "papi_cost -t 0").exited(2);

    // A software event is read by a system call, so these show that the calls are made.
    let reads = |times| {
        let cost = installed("bin/papi_cost");
        let trace =
            job.bare(&["strace", "-y", "-e", "trace=read", &cost, "-t", times]).exited(0).stderr;
        trace.matches("[perf_event]").count()
    };
    assert_eq!(reads("20") - reads("10"), 10 * 6);
}

#[test]
fn variables_from_a_windows_file_are_read_like_clean_ones() {
    let job = Job::new();
    job.write("work/events", PRESETS);
    for (name, clean, untidy, command, effect) in [
        ("PAPI_USER_EVENTS_FILE", "events", "\u{feff}\"events\"\r", "nonius events twice", "twice"),
        (
            "PAPI_DISABLE_COMPONENTS",
            "net:io",
            "\u{feff}NET,\tIo\r",
            "papi_component_avail",
            "switched off",
        ),
        ("PAPIEX_DEFAULT_ARGS", "-x", "\u{feff}-x\r", "papiex -s", "='-x'"),
    ] {
        let [clean, untidy] =
            [clean, untidy].map(|value| run(&job, &format!("{name}={value} {command}")).exited(0));
        assert_eq!(untidy.stderr, clean.stderr);
        let shown = [&clean, &untidy].map(|it| it.stdout.matches(effect).count());
        assert!(shown[0] > 0 && shown[0] == shown[1], "{name}: {untidy:#?}");
    }
}
