//! The bytes in files agree with the kernel's totals, and with programs that count their own.

use crate::support::document::{pick, rows};
use crate::support::{Job, assert_contains};
use serde_json::{Value, json};

cases!(check: every_byte_is_attributed(0), raw_system_calls_are_the_remainder(3 << 20));

fn check(_: &str, raw: u64) {
    let job = Job::new();
    let summary = job.run(&[&job.compile("books.c"), &raw.to_string()]).exited(0).stderr;
    let books = |read: u64, written: u64, raw: u64| {
        json!({
            "kernel_read_bytes": read + raw / 2, "kernel_write_bytes": written + raw,
            "attributed_read_bytes": read, "attributed_write_bytes": written,
            "unattributed_read_bytes": raw / 2, "unattributed_write_bytes": raw,
        })
    };
    let report = job.document().exact;
    let found: Vec<_> =
        rows(&report["processes"]).map(|process| process["balance"].clone()).collect();
    assert_eq!(found, [books(400, 3005, raw), books(0, 500, 0), books(0, 34, 0)]);
    // These have `send` and `recv` too.
    assert_eq!(pick(&report["totals"], "read_bytes write_bytes"), json!([570, 3609]));
    match raw {
        0 => assert!(!summary.contains("Note"), "{summary}"),
        _ => assert_contains(&summary, "unattributed: 1.50 MiB read and 3.00 MiB written by books"),
    }
}

#[test]
fn a_mapped_file_is_noted() {
    let job = Job::new();
    job.write("work/job.0.0", vec![1; 2 << 20]);
    let fio = ["fio", "--name=job", "--rw=write", "--size=2m", "--ioengine=mmap", "--thread"];
    assert_contains(&job.run(&fio).exited(0).stderr, "mapped files not measured");
    let figures = pick(&job.document().file("job.0.0"), "write_bytes operations/map");
    assert_eq!(figures, json!([0, {"calls": 1, "bytes": 2 << 20}]));
}

#[test]
fn fio_agrees_with_its_own_counts() {
    let job = Job::new();
    let engines = ["sync", "psync", "vsync"];
    let mut jobs = "[global]\nsize=1m\nbs=4k\nrw=randrw\nnumjobs=2\n".to_owned();
    for engine in engines {
        jobs += &format!("[{engine}]\nioengine={engine}\n");
        // Otherwise fio lays the files out with writes that it does not count.
        (0..2).for_each(|copy| job.write(&format!("work/{engine}.{copy}.0"), vec![1; 1 << 20]));
    }
    job.write("work/jobs.fio", jobs);
    let run = job.run(&["fio", "--output-format=json", "jobs.fio"]).exited(0);
    let (own, report) = (serde_json::from_str::<Value>(&run.stdout).unwrap(), job.document());
    assert_eq!(rows(&own["jobs"]).len(), 6);
    for (index, own) in rows(&own["jobs"]).enumerate() {
        let file = report.file(&format!("{}.{}.0", engines[index / 2], index % 2));
        let expected = pick(own, "read/io_bytes write/io_bytes read/total_ios write/total_ios");
        assert_eq!(pick(&file, "read_bytes write_bytes read_calls write_calls"), expected);
    }
}
