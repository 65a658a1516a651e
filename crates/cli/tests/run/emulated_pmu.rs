//! Hardware counters, and the hazards on aarch64, on an emulated machine that has a PMU.

use crate::hazards;
use crate::support::{Job, Report, numbers, skip, source};
use std::fs;
use std::process::Command;

const COMPILER: &str = "aarch64-linux-gnu-gcc";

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
    let hazards: Vec<_> = hazards::all().into_iter().filter(|(_, f)| f.ends_with(".c")).collect();
    let mut script = "sh guest.sh".to_owned();
    for (name, file) in &hazards {
        job.compile_with(COMPILER, file);
        script += &format!(" {name}");
    }
    boot(&job, &script);

    // Reading the guest's run directories here also shows that they open on another machine.
    let output = |name: &str| fs::read_to_string(job.path(&format!("work/{name}"))).unwrap();
    let report = |name: &str| Report::open(&job.path(&format!("work/{name}.run")), "/tmp/work");
    for (run, event) in
        [("root", "instructions:u"), ("preset", "PAPI_TOT_INS:u"), ("nobody", "instructions")]
    {
        assert_known_lengths(&output(&format!("{run}.out")), &report(run), event);
    }
    let defaults: Vec<_> =
        report("nobody").events.into_iter().map(|e| (e.name, e.status)).collect();
    assert_eq!(defaults, ["cycles", "instructions"].map(|name| (name.into(), "measured".into())));

    let forbidden = report("forbidden");
    assert!(forbidden.events.iter().all(|event| event.status == "unavailable"), "{forbidden:#?}");
    crate::support::assert_contains(&output("forbidden.out"), "perf_event_paranoid");
    hazards::assert_expected_bytes("hazards/stdio_variants.c", &forbidden);

    for (name, file) in &hazards {
        let (measured, bare) = (output(&format!("{name}.out")), output(&format!("{name}.bare")));
        assert_eq!(measured, bare, "{name}, measured and bare");
        hazards::assert_expected_bytes(file, &report(name));
    }
}

/// Runs `script` in a copy of `bin`, and unpacks the results that it prints into `work`.
fn boot(job: &Job, script: &str) {
    // The machine keeps its own deadline, which allows for a first download of the guest system.
    let machine = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/pmu-vm"))
        .args([&job.path("bin"), script])
        .envs([("PMU_VM_CPU", "max,pauth=off"), ("PMU_VM_SHIFT", "1"), ("PMU_VM_TIMEOUT", "600")])
        .output()
        .unwrap();
    let console = String::from_utf8_lossy(&machine.stdout);
    assert!(machine.status.success(), "{console}{}", String::from_utf8_lossy(&machine.stderr));
    job.write("results", console.split_once("results:\n").unwrap().1);
    job.bare(&["sh", "-c", "base64 -d ../results | tar -xzm"]).exited(0);
}

fn assert_known_lengths(output: &str, report: &Report, event: &str) {
    assert_eq!(output.lines().count(), 5, "{output}");
    for line in output.lines() {
        let [tid, length] = numbers(line);
        let counted = report.thread(tid).counters.get(event).copied().flatten();
        assert!(
            counted.is_some_and(|counted| counted.abs_diff(length) * 1000 <= length),
            "{event} is {counted:?} for a loop of {length}: {:#?}",
            report.events
        );
    }
}
