//! Planted waits, against the times that the ranks took themselves.

use super::number;
use crate::support::document::{pick, row, rows};
use crate::support::mpi::{Mpi, turn, words};
use crate::support::{Job, NONIUS, assert_contains, numbers, source};
use serde_json::{Value, json};

under!([open_mpi, mpich]: late_sender, late_arrival);
under!([open_mpi]: late_root, late_receiver, balanced);

struct Scene {
    waits: Value,
    /// Each rank's own readings, just before its calls.
    starts: [Vec<u64>; 3],
}

/// Each rank has a collector of its own, so there are three streams to merge.
fn play(mpi: Mpi, job: &Job, scene: &str) -> Scene {
    let alone = u8::from(scene == "relay");
    let (program, run) = (mpi.compile(job, "mpi/late.c"), job.path("run"));
    let command = [NONIUS, "run", "-q", "--trace", "-o", &run, "--", &program, scene];
    let _turn = turn();
    let mut starts = [const { Vec::new() }; 3];
    for [rank, ns] in
        job.bare(&words(&mpi.launch(3, &command))).exited(0).stdout.lines().map(numbers)
    {
        starts[rank as usize].push(ns);
    }
    let mut report: Value = serde_json::from_str(&job.report_as("json")).unwrap();
    let keys = "lost streams unclosed_streams expected_streams clock_error_ns";
    assert_eq!(pick(&report["analyses"]["events"], keys), json!([0, 3, 0, 3, 0]));
    let waits = report["analyses"]["waits"].take();
    assert_eq!(
        waits["unmatched"],
        json!({"elsewhere": 0, "alone": alone, "overflowed": 0, "unnumbered": 0})
    );
    Scene { waits, starts }
}

fn line_of(mark: &str) -> usize {
    let text = std::fs::read_to_string(source("mpi/late.c")).unwrap();
    text.lines().position(|line| line.ends_with(&format!("// {mark}"))).unwrap() + 1
}

impl Scene {
    /// The only verdict must be on this call, and the others must have waited in the marked ones.
    #[track_caller]
    fn assert_blames(&self, kind: &str, (late, mark): (usize, &str), waiters: [(usize, &str); 2]) {
        assert_eq!(rows(&self.waits["verdicts"]).len(), 1, "{:#}", self.waits);
        let cause = &self.waits["causes"][number(&self.waits["verdicts"][0]["cause"]) as usize];
        let found = pick(cause, "kind rank line waiting_ranks within_error_ns");
        assert_eq!(found, json!([kind, late, line_of(mark), 2, 0]));
        for (rank, mark) in waiters {
            let waiter = row(&cause["waiters"], "rank", rank);
            let starts = self.starts[late].iter().zip(&self.starts[rank]);
            let own: u64 = starts.map(|(late, early)| late.saturating_sub(*early)).sum();
            assert_eq!(waiter["line"], line_of(mark));
            assert!(number(&waiter["time_ns"]).abs_diff(own) < own / 5, "{waiter} against {own}");
        }
    }
}

fn late_sender(mpi: Mpi, job: &Job) {
    let scene = play(mpi, job, "messages");
    scene.assert_blames("late_sender", (1, "send"), [(0, "probe"), (2, "wait")]);
    assert_eq!(pick(&scene.waits, "matched_messages verdicts/0/id"), json!([6, "late-sender"]));
    let words =
        format!("rank 1 sends late from MPI_Send at late.c:{}: ranks 0, 2", line_of("send"));
    assert_contains(&job.report_as("text"), &words);
}

/// The rank that only passes a delay on is not blamed for it.
fn late_receiver(mpi: Mpi, job: &Job) {
    let waits = play(mpi, job, "relay").waits;
    assert_eq!(rows(&waits["verdicts"]).len(), 1, "{waits:#}");
    let cause = &waits["causes"][number(&waits["verdicts"][0]["cause"]) as usize];
    let expected = json!(["late_receiver", 0, line_of("receive"), line_of("held")]);
    assert_eq!(pick(cause, "kind rank line waiters/0/line"), expected);
    assert_eq!(
        pick(row(&waits["waiters"], "rank", 2), "line waits"),
        json!([line_of("relayed"), 3])
    );
}

fn late_arrival(mpi: Mpi, job: &Job) {
    let scene = play(mpi, job, "collective");
    scene.assert_blames("late_arrival", (2, "allreduce"), [(0, "allreduce"), (1, "allreduce")]);
    let words = format!("rank 2 comes late to MPI_Allreduce at late.c:{}", line_of("allreduce"));
    assert_contains(&job.report_as("text"), &words);
}

fn late_root(mpi: Mpi, job: &Job) {
    let waiters = [(1, "broadcast"), (2, "broadcast")];
    play(mpi, job, "root").assert_blames("late_root", (0, "broadcast"), waiters);
}

fn balanced(mpi: Mpi, job: &Job) {
    let waits = play(mpi, job, "balanced").waits;
    assert_eq!(
        pick(&waits, "verdicts matched_messages matched_collectives"),
        json!([[], 9, 3]),
        "{waits:#}"
    );
    assert_contains(&job.report_as("text"), "no rank stands out as late");
}
