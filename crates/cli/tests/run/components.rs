//! Events that come from `/proc` and `/sys`.

use crate::support::{Job, NONIUS, Report, assert_contains, is_root, skip};
use std::os::unix::fs::FileExt;

const WRITE: &str = "dd if=/dev/zero of=/dev/null bs=1000 count=70 status=none";

/// Each event's value, and whether that is only a lower bound.
fn counts(report: &Report) -> Vec<(Option<u64>, bool)> {
    report.events.iter().map(|event| (event.value, event.at_least)).collect()
}

fn check_io(mut job: Job) {
    job.options(&["-e", "io:::wchar,syscw,rchar"]);
    let run = job.run(&["sh", "-c", &format!("{WRITE}; {WRITE} | {WRITE}")]).exited(0);
    assert_contains(&run.stderr, "205 KiB io:::wchar");
    let counts = counts(&job.report());
    assert_eq!(counts[..2], [(Some(210_000), false), (Some(210), false)]);
    // The loader and the probe read too.
    assert!((210_000..280_000).contains(&counts[2].0.unwrap()), "{counts:?}");
}

#[test]
fn io_covers_the_whole_job() {
    check_io(Job::new());
}

#[test]
fn io_needs_no_privilege() {
    let mut job = Job::new();
    if is_root() {
        job.wrap(&["setpriv", "--bounding-set=-all", "--inh-caps=-all"]);
    }
    check_io(job);
}

#[test]
fn io_is_a_lower_bound_if_a_process_is_not_waited_for() {
    let mut job = Job::new();
    job.options(&["-e", "wchar"]);
    let orphan = format!("until [ -e go ]; do :; done; {WRITE}; : >done");
    let script = format!("{WRITE}; ( ({orphan}) & ); : >go; until [ -e done ]; do :; done");
    let run = job.run(&["sh", "-c", &script]).exited(0);
    assert_contains(&run.stderr, "at least");
    assert_eq!(counts(&job.report()), [(Some(70_000), true)]);
}

#[test]
fn net_counts_the_loopback_of_the_jobs_namespace() {
    let mut job = Job::new();
    job.wrap(&["unshare", "-rn"]);
    if !job.bare(&["true"]).status.success() {
        return skip("a network namespace of its own");
    }
    job.options(&["-e", "net:::lo:rx:bytes,lo:tx:packets"]);
    let run = job.run(&[&job.compile("loopback.c")]).exited(0);
    assert_contains(&run.stderr, "25 lo:tx:packets (whole host)");
    assert_eq!(counts(&job.report()), [(Some(25 * 1028), false), (Some(25), false)]);
}

#[test]
fn energy_wraps_and_a_temperature_is_a_level() {
    let Some(job) = Job::with_mounts("mount --bind class /sys/class") else { return };
    let (zone, chip) = ("work/class/powercap/intel-rapl:0", "work/class/hwmon/hwmon0");
    for (directory, file, content) in [
        (zone, "name", "package-0"),
        (zone, "max_energy_range_uj", "9999999"),
        (zone, "energy_uj", "9000000"),
        (chip, "name", "coretemp"),
        (chip, "temp1_input", "40000"),
    ] {
        std::fs::create_dir_all(job.path(directory)).unwrap();
        job.write(&format!("{directory}/{file}"), format!("{content}\n"));
    }
    let set_first_digit = |directory, file, digit| {
        let file =
            std::fs::File::options().write(true).open(job.path(&format!("{directory}/{file}")));
        file.unwrap().write_at(&[digit], 0).unwrap();
    };
    assert_contains(&job.bare(&[NONIUS, "doctor"]).stdout, "such as powercap:::ENERGY_UJ:ZONE0");
    assert_contains(&job.bare(&[NONIUS, "events", "temp"]).stdout, "coretemp:::hwmon0:temp1_input");

    let options = ["-e", "ENERGY_UJ:ZONE0,hwmon0:temp1_input"];
    let mut nonius =
        job.start_with(&options, &["sh", "-c", "until [ -e stop ]; do sleep 0.01; done"]);
    job.wait_for_report("the job has started", |report| !report.events.is_empty());
    set_first_digit(chip, "temp1_input", b'7');
    set_first_digit(zone, "energy_uj", b'5');
    job.wait_for_report("the first wrap is seen", |report| {
        report.events[0].value == Some(6_000_000) && report.events[1].level.unwrap().max == 70_000
    });
    set_first_digit(chip, "temp1_input", b'3');
    set_first_digit(zone, "energy_uj", b'1');
    job.write("work/stop", "");
    let run = nonius.finish().exited(0);
    assert_contains(&run.stderr, "12 Joules ENERGY_UJ:ZONE0 (whole host)");
    assert_contains(&run.stderr, "hwmon0:temp1_input at 30 to 70 degrees C (mean ");
    let report = job.report();
    let level = report.events[1].level.unwrap();
    assert_eq!((report.events[0].value, level.min, level.max), (Some(12_000_000), 30_000, 70_000));
    assert!((30_000..70_000).contains(&report.events[1].value.unwrap()));
}

#[test]
fn steal_time_is_counted_and_an_absent_component_is_explained() {
    let setup = "mount -t tmpfs tmpfs /sys/class; echo 'cpu 0 0 0 0 0 0 0 11 0 0' >stat; \
                 mount --bind stat /proc/stat";
    let Some(mut job) = Job::with_mounts(setup) else { return };
    job.options(&["-e", "stealtime:::TOTAL,powercap:::ENERGY_UJ:ZONE0"]);
    let run = job.run(&["sh", "-c", "printf 'cpu 0 0 0 0 0 0 0 16' 1<>stat"]).exited(0);
    assert_contains(&run.stderr, "50.0 ms stealtime:::TOTAL");
    let report = job.report();
    assert_eq!(counts(&report), [(Some(50_000), false), (None, false)]);
    assert_contains(report.events[1].reason.as_ref().unwrap(), "modprobe intel_rapl_msr");
    assert_contains(&job.bare(&[NONIUS, "events", "powercap"]).stderr, "modprobe intel_rapl_msr");
    assert_contains(&job.bare(&[NONIUS, "doctor"]).stdout, "modprobe coretemp");
}
