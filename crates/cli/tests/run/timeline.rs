//! The timeline, against the totals and the order of a program's phases.

use crate::support::Job;
use crate::support::document::rows;
use crate::support::mpi::{Mpi, turn, words};
use serde_json::Value;

fn column(report: &Value, key: &str) -> Vec<u64> {
    rows(&report["timeline"][key]).map(|value| value.as_u64().unwrap()).collect()
}

#[test]
fn its_steps_add_up_to_the_totals_and_follow_the_phases() {
    let job = Job::new();
    job.run(&["sh", "-c", &format!("{}; true", job.compile("phases.c"))]).exited(0);
    let report = job.document().timed;
    let [cpu, memory, written] =
        ["cpu_ns", "resident_bytes", "write_bytes"].map(|it| column(&report, it));
    assert_eq!(written.iter().sum::<u64>(), 3 << 20);
    let total_ns = report["totals"]["cpu_ns"].as_u64().unwrap();
    assert!(
        cpu.iter().sum::<u64>().abs_diff(total_ns) < total_ns / 50,
        "{cpu:?} against {total_ns}"
    );
    assert!(
        memory[0] < 16 << 20 && (64 << 20..80 << 20).contains(memory.iter().max().unwrap()),
        "{memory:?}"
    );
    let first = |values: &[u64], least| values.iter().position(|&value| value >= least).unwrap();
    assert!(first(&written, 1) >= first(&memory, 64 << 20), "{written:?} and {memory:?}");
    assert_eq!(report["timeline"]["mpi_ns"], Value::Null);
}

#[test]
fn time_in_mpi_adds_up_and_no_step_has_more_than_the_ranks_could() {
    let Some(job) = Mpi::Open.job() else { return };
    let command = Mpi::Open.launch(3, &[&Mpi::Open.compile(&job, "mpi/imbalance.c")]);
    let turn = turn();
    job.run(&words(&command)).exited(0);
    drop(turn);
    let report = job.document().timed;
    let in_calls: u64 =
        rows(&report["mpi"]["calls"]).map(|it| it["time_ns"].as_u64().unwrap()).sum();
    let (steps, step_ns) =
        (column(&report, "mpi_ns"), report["timeline"]["step_ns"].as_u64().unwrap());
    assert!(
        steps.iter().sum::<u64>().abs_diff(in_calls) < in_calls / 100,
        "{steps:?} against {in_calls}"
    );
    assert!(steps.iter().all(|&ns| ns < 4 * step_ns), "{steps:?} in steps of {step_ns}");
}
