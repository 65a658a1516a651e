//! Every figure of a file, its failures, and the roll-ups.

use crate::support::document::{pick, row, rows};
use crate::support::{Job, assert_contains};
use serde_json::{Value, json};

cases!(check: at_low_descriptors(&[]), at_high_descriptors(&["high"]));

fn check(_: &str, arguments: &[&str]) {
    let job = Job::new();
    job.run_like_bare(&[&[&*job.compile("file_calls.c")], arguments].concat());
    let report = job.document();
    let direct = json!({
        "kind": "file", "read_bytes": 1084, "read_calls": 4, "write_bytes": 41_061, "write_calls": 13,
        "operations": {
            "open": 2, "close": 2, "stat": 1, "fsync": 2, "rename": 1,
            "seek": {"calls": 3, "failed": 1}, "map": {"calls": 1, "bytes": 8192},
        },
        "errors": {"EBADF": 1, "EINVAL": 1},
        "reads": {
            "short": 1, "interrupted": 0, "sequential": 2, "random": 2,
            "sizes": [[0, 0, 1], [32, 63, 1], [512, 1023, 2]],
        },
        "writes": {
            "short": 0, "interrupted": 0, "sequential": 11, "random": 1,
            "sizes": [[1, 1, 1], [64, 127, 1], [4096, 8191, 10]],
        },
    });
    assert_eq!(report.file("top/sub/direct.tmp"), direct);
    assert_eq!(report.file("top/sub/renamed")["operations"], json!({"stat": 2, "unlink": 1}));
    let stream = json!({
        "kind": "file", "read_bytes": 3000, "read_calls": 2, "write_bytes": 3000, "write_calls": 3,
        "operations": {"open": 2, "close": 2},
        "reads": {
            "short": 1, "interrupted": 0, "sequential": 2, "random": 0,
            "sizes": [[0, 0, 1], [2048, 4095, 1]],
        },
        "writes": {
            "short": 0, "interrupted": 0, "sequential": 3, "random": 0, "sizes": [[512, 1023, 3]],
        },
    });
    assert_eq!(report.file("top/stream"), stream);
    check_failures(&report.exact);

    let totals = "files read_bytes write_bytes operations/open";
    let directory = |path| pick(row(&report.exact["directories"], "path", path), totals);
    assert_eq!(directory("top/sub"), json!([2, 1084, 41_061, 2]));
    assert_eq!(directory("top"), json!([3, 4084, 44_061, {"calls": 9, "failed": 5}]));
    assert_eq!(directory("/"), directory("top"));

    let process = &report.exact["processes"][0];
    let figures = "metadata_calls failed_calls mapped_bytes asynchronous_io";
    assert_eq!(pick(process, figures), json!([28, 11, 8192, false]));
    assert_contains(job.report().note("mapped"), "8.00 KiB in file_calls");
}

fn check_failures(report: &Value) {
    let listed = |key| {
        let failures = rows(&report[key]).map(|it| pick(it, "path operation errno calls"));
        Value::from_iter(failures)
    };
    let opens =
        json!([["top/missing", "open", "ENOENT", 4], ["top/stream/inside", "open", "ENOTDIR", 1]]);
    assert_eq!(listed("failed_opens"), opens);
    let others = json!([
        ["(bad descriptor)", "close", "EBADF", 1],
        ["top/missing", "stat", "ENOENT", 1],
        ["top/missing", "rename", "ENOENT", 1],
        ["top/missing", "unlink", "ENOENT", 1],
    ]);
    assert_eq!(listed("failed_calls"), others);
    let sites = rows(&report["failed_opens"][0]["sites"]).map(|it| &it["errors"]["ENOENT"]);
    assert_eq!(sites.map(|calls| calls.as_u64().unwrap()).sum::<u64>(), 4);
    assert!(rows(&report["files"]).all(|file| file["path"] != "top/missing"));
    let errors = json!([
        {"errno": "ENOENT", "calls": 7, "operations": {"open": 4, "stat": 1, "rename": 1, "unlink": 1}},
        {"errno": "EBADF", "calls": 2, "operations": {"write": 1, "close": 1}},
        {"errno": "ENOTDIR", "calls": 1, "operations": {"open": 1}},
        {"errno": "EINVAL", "calls": 1, "operations": {"seek": 1}},
    ]);
    assert_eq!(report["errors"], errors);
}

#[test]
fn files_are_summed_by_mount_point() {
    let setup = "mkdir -p 'a disk' idle; mount -t tmpfs one 'a disk'; mount -t tmpfs two idle
                 mkdir 'a disk/in'; mount -t tmpfs three 'a disk/in'";
    let Some(job) = Job::with_mounts(setup) else { return };
    job.run(&["sh", "-c", "cd 'a disk'; echo 1 > a; echo 22 > inside; echo 333 > in/c"]).exited(0);
    let mounts = &job.document().exact["mounts"];
    let mount = |source| pick(row(mounts, "source", source), "path filesystem write_bytes");
    assert_eq!(mount("one"), json!(["a disk", "tmpfs", 5]));
    assert_eq!(mount("three"), json!(["a disk/in", "tmpfs", 4]));
    assert!(rows(mounts).all(|mount| mount["source"] != "two"));
}

#[test]
fn one_culprit_among_thousands_of_files_is_in_the_summary_and_has_its_line() {
    let mut job = Job::new();
    job.wrap(&["env", "COLUMNS=160"]);
    let summary = job.run(&[&job.compile("crowd.c")]).exited(0).stderr;
    let mut lines = summary.lines().skip_while(|line| !line.contains("crowd/17/3217.dat "));
    assert_contains(lines.next().unwrap_or(&summary), " 20,003 ");
    assert_contains(&job.report_as("text"), "write at crowd.c:14 in main");

    let report = job.document().exact;
    let directory = |path| pick(row(&report["directories"], "path", path), "files write_calls");
    assert_eq!(
        [directory("crowd"), directory("crowd/17")],
        [json!([5000, 25_000]), json!([100, 20_100])]
    );
    let site = row(&report["sites"], "write_calls", 20_000);
    assert_eq!(pick(site, "line files busiest/path"), json!([14, 1, "crowd/17/3217.dat"]));
}

#[test]
fn awkward_names_come_out_whole_and_harmless_in_every_format() {
    const SHOWN: &str = r#"=a b,"\n\x1b[2J\\\xff"#;
    const HEX: &str = "3d6120622c220a1b5b324a5cff";
    let job = Job::new();
    let summary = job.run(&[&job.compile("awkward_names.c")]).exited(0).stderr;
    let [text, csv, json] = ["text", "csv", "json"].map(|format| job.report_as(format));
    for output in [&summary, &text, &csv, &json] {
        let harmful = |c: char| c != '\n' && (c.is_control() || c == char::REPLACEMENT_CHARACTER);
        assert!(!output.contains(harmful), "{output:?}");
    }
    for name in ["/file", "/missing", "/door", ".c"].map(|ending| format!("{SHOWN}{ending}")) {
        assert_contains(&text, &name);
        assert_contains(&csv, &format!("{}\",", name.replace('"', "\"\"")));
    }
    let report = job.document().exact;
    for (list, key, before, after) in [
        ("files", "path", "", "/file"),
        ("files", "path", "unix:", "/door"),
        ("failed_opens", "path", "", "/missing"),
        ("directories", "path", "", ""),
        ("sockets", "peer", "", "/door"),
    ] {
        let found = row(&report[list], key, format!("{before}{SHOWN}{after}"));
        assert_contains(found[format!("{key}_hex")].as_str().unwrap(), HEX);
    }
    let site = row(&report["sites"], "write_bytes", 5000);
    assert_eq!(
        pick(site, "file file_hex line"),
        json!([format!("/{SHOWN}.c"), format!("2f{HEX}2e63"), 3])
    );
}
