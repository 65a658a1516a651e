//! `nonius attach`, on a program that waits to be told to work.

use crate::support::document::{pick, row, rows};
use crate::support::{Job, NONIUS, Running, assert_contains, is_root, send, skip, wait_until};
use serde_json::json;

/// The running program, and the address of the variable that it stores to.
fn waiting(job: &Job) -> (Running, String) {
    let program = Running::start(&mut job.command(&[&job.compile("attached.c")]));
    let address = program.line(1);
    (program, address)
}

fn attach(job: &Job, id: i32, options: &[&str]) -> Running {
    let mut command = job.command(&[NONIUS, "attach", &id.to_string(), "-o", &job.path("run")]);
    Running::start(command.args(options))
}

#[test]
fn figures_are_the_growth_since_attaching() {
    let Some(job) = crate::counters::counting("") else { return };
    let (mut program, address) = waiting(&job);
    let stores = format!("mem:{address}/8:w:u");
    let mut nonius = attach(&job, program.pid(), &["-e", &format!("{stores},rchar")]);
    job.wait_for_report("it has attached", |report| !report.processes.is_empty());
    send(program.pid(), libc::SIGUSR1);
    wait_until("the new thread is saved", || job.report_as("json").contains("\"late\""));
    assert_eq!(job.document().timed["complete"], false);
    send(program.pid(), libc::SIGUSR1);
    wait_until("the work is done", || job.has("work/done"));
    send(nonius.pid(), libc::SIGINT);
    assert_contains(&nonius.finish().exited(0).stderr, "was still running");

    let report = job.document().timed;
    let events = [0, 1].map(|index| pick(&report["events"][index], "status value at_least"));
    assert_eq!(events, [json!(["measured", 1234, false]), json!(["unavailable", null, false])]);
    let process = &report["processes"][0];
    let io = pick(process, "kernel_io/write_bytes kernel_io/write_calls write_bytes ending");
    assert_eq!(io, json!([4126, 4, null, "running"]));
    assert_eq!(process["threads"][0]["kernel_io"]["write_bytes"], 4096);
    assert_eq!(process["threads"][0]["counters"][&stores], 1000);
    for (name, count) in [("early", 200), ("late", 30)] {
        assert_eq!(row(&process["threads"], "name", name)["counters"][&stores], count, "{name}");
    }
    assert!(rows(&report["notes"]).any(|note| note["id"] == "counters-late"));
    send(program.pid(), libc::SIGUSR1);
    program.finish().exited(7);
}

#[test]
fn it_ends_with_the_process() {
    let job = Job::new();
    let (program, _) = waiting(&job);
    let mut nonius = attach(&job, program.pid(), &[]);
    job.wait_for_report("it has attached", |report| !report.processes.is_empty());
    send(program.pid(), libc::SIGTERM);
    assert_contains(&nonius.finish().exited(0).stderr, "was killed by SIGTERM");
    assert_eq!(pick(&job.document().timed, "complete signal"), json!([true, libc::SIGTERM]));
}

#[test]
fn it_ends_at_the_duration() {
    let job = Job::new();
    let (program, _) = waiting(&job);
    attach(&job, program.pid(), &["--duration", "0.05"]).finish().exited(0);
    let report = job.document().timed;
    assert!(report["wall_ns"].as_u64().unwrap() >= 50_000_000);
    let figures = "complete ending totals/threads processes/0/kernel_io/write_bytes";
    assert_eq!(pick(&report, figures), json!([true, "running", 2, 0]));
}

#[test]
fn what_cannot_be_measured_is_refused_with_a_remedy() {
    let mut job = Job::new();
    let (program, _) = waiting(&job);
    let refusal = |job: &Job, id| attach(job, id, &[]).finish().exited(1).stderr;
    assert_contains(&refusal(&job, i32::MAX), "there is no process");
    let tasks = std::fs::read_dir(format!("/proc/{}/task", program.pid())).unwrap();
    let mut ids = tasks.map(|task| task.unwrap().file_name().to_str().unwrap().parse().unwrap());
    let thread = ids.find(|&id| id != program.pid()).unwrap();
    assert_contains(&refusal(&job, thread), &format!("use `nonius attach {}`", program.pid()));
    assert!(!job.has("run"));
    if !is_root() {
        return skip("root, to become another user");
    }
    // The build directory may be closed to that user.
    job.bare(&["install", NONIUS, &job.path("bin")]).exited(0);
    job.wrap(&["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]);
    let other = job.bare(&["nonius", "attach", &program.pid().to_string()]).exited(1);
    assert_contains(&other.stderr, "as its user or as root");
}
