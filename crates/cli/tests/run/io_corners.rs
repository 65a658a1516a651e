//! Calls whose file, peer, error or balance is easily got wrong.

use crate::support::document::{pick, row, rows};
use crate::support::{Job, skip};
use serde_json::{Value, json};

#[test]
fn each_call_goes_to_the_right_row() {
    let job = Job::new();
    let port = job.run(&[&job.compile("io_corners.c")]).exited(0).stdout;
    let document = job.document();
    assert_eq!(
        pick(&document.file("sequential"), "writes/sequential writes/random"),
        json!([11, 0])
    );
    for waited_on in ["anon_inode:[eventpoll]", "fifo"] {
        assert_eq!(document.file(waited_on)["operations"]["epoll"], 1, "{waited_on}");
    }
    let failed = rows(&document.exact["failed_opens"]).map(|open| pick(open, "path errno calls"));
    let mut failed: Vec<_> = failed.collect();
    failed.sort_by_key(Value::to_string);
    let expected = json!([
        ["(bad descriptor)", "EBADF", 1],
        ["(bad path)", "EFAULT", 1],
        ["(bad path)", "ENAMETOOLONG", 1],
    ]);
    assert_eq!(json!(failed), expected);
    if port.is_empty() {
        return skip("TCP Fast Open");
    }
    let peer = row(&document.exact["files"], "path", format!("tcp:127.0.0.1:{port}"));
    assert_eq!(peer["write_bytes"], 1007);
}

#[test]
fn a_thread_that_is_busy_at_exit_leaves_at_most_its_call_in_flight() {
    let job = Job::new();
    job.run(&[&job.compile("busy_at_exit.c")]).exited(0);
    let balance = &job.document().exact["processes"][0]["balance"];
    assert!(balance["unattributed_write_bytes"].as_i64().unwrap().abs() <= 1000, "{balance}");
}

#[test]
fn a_stream_in_memory_is_no_file_to_appio() {
    let mut job = Job::new();
    job.options(&["-e", "WRITE_BYTES,SEEK_CALLS"]);
    job.run(&[&job.compile("memory_stream.c")]).exited(0);
    let values: Vec<_> = job.report().events.iter().map(|event| event.value).collect();
    assert_eq!(values, [Some(300), Some(0)]);
}
