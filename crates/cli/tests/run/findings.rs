//! Each finding on a program with that fault, and its silence on the same work done well.

use crate::support::document::{row, rows};
use crate::support::mpi::{Mpi, turn, words};
use crate::support::{Finished, Job, assert_contains, skip, skip_for_hardware, source};
use serde_json::Value;
use std::fs;

/// A run that succeeded, with its report.
struct Outcome {
    finished: Finished,
    report: Value,
}

impl Outcome {
    /// Replaces the job's last run. A program that says it was disturbed gets two more tries.
    #[track_caller]
    fn of(job: &Job, command: &[&str]) -> Self {
        // These tests load the CPUs, so they take turns with each other and with MPI jobs.
        let _turn = turn();
        let mut tries = 1..3;
        let finished = loop {
            let _ = fs::remove_dir_all(job.path("run"));
            job.empty_work();
            let finished = job.run(command).exited(0);
            if !finished.stderr.contains("the work was disturbed") || tries.next().is_none() {
                break finished;
            }
        };
        Self { finished, report: serde_json::from_str(&job.report_as("json")).unwrap() }
    }

    #[track_caller]
    fn of_line(job: &Job, line: &str) -> Self {
        Self::of(job, &Vec::from_iter(line.split(' ')))
    }

    #[track_caller]
    fn of_ranks(job: &Job, arguments: &str) -> Self {
        let command = Vec::from_iter(["ranks"].into_iter().chain(arguments.split(' ')));
        Self::of(job, &words(&Mpi::Open.launch(2, &command)))
    }

    /// Asserts the finding, and that its evidence and place have these parts.
    #[track_caller]
    fn finds(&self, id: &str, evidence: &str, place: &str) -> &Value {
        let finding = row(&self.report["findings"], "id", id);
        for (key, part) in [("evidence", evidence), ("place", place)] {
            assert_contains(finding[key].as_str().unwrap(), part);
            assert_contains(finding["text"].as_str().unwrap(), part);
        }
        let stake_ns = finding["stake_ns"].as_u64().unwrap();
        assert!((1..=self.report["wall_ns"].as_u64().unwrap()).contains(&stake_ns), "{finding}");
        finding
    }

    #[track_caller]
    fn lacks(&self, id: &str) {
        let findings = &self.report["findings"];
        assert!(rows(findings).all(|it| it["id"] != id), "{findings:#}");
    }

    fn first_process(&self, key: &str) -> u64 {
        self.report["processes"][0][key].as_u64().unwrap()
    }
}

fn job_with(program: &str) -> Job {
    let job = Job::new();
    job.compile(&format!("findings/{program}"));
    job
}

fn mpi_job() -> Option<Job> {
    Mpi::Open.job().inspect(|job| _ = Mpi::Open.compile(job, "findings/ranks.c"))
}

/// `files.c:8`, for the line that has the comment `place: MARK`.
fn marked(program: &str, mark: &str) -> String {
    let text = fs::read_to_string(source(&format!("findings/{program}"))).unwrap();
    let index = text.lines().position(|line| line.ends_with(&format!("// place: {mark}")));
    format!("{program}:{}", index.unwrap() + 1)
}

/// Reports a skip if syncs and evictions do nothing in the job's directory.
fn is_on_a_disk(job: &Job) -> bool {
    let kind = job.bare(&["stat", "-f", "-c", "%T", "."]).exited(0).stdout;
    let is_memory = matches!(kind.trim(), "tmpfs" | "ramfs");
    if is_memory {
        skip_for_hardware("a temporary directory on a disk");
    }
    !is_memory
}

fn with_commas(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", with_commas(thousands), number % 1000),
    }
}

#[test]
fn small_io() {
    let job = job_with("files.c");
    let place = format!("write at {} in records, on data", marked("files.c", "write"));
    let planted = Outcome::of_line(&job, "files write 64000 16 1000000");
    planted.finds("small-io", "64,000 calls moved 16 B each", &place);
    assert_contains(&planted.finished.stderr, "small-io: up to");
    assert_contains(&job.report_as("csv"), "small-io");
    Outcome::of_line(&job, "files write 2000 8192 1000000").lacks("small-io");
}

#[test]
fn metadata_heavy() {
    let job = job_with("files.c");
    let place = format!("stat at {} in look_up, on data", marked("files.c", "stat"));
    let evidence = "30,001 calls such as open and stat, on 1 path";
    Outcome::of_line(&job, "files stat 30000").finds("metadata-heavy", evidence, &place);
    Outcome::of_line(&job, "files stat 1").lacks("metadata-heavy");
}

#[test]
fn fsync_heavy() {
    let job = job_with("files.c");
    if is_on_a_disk(&job) {
        let place = format!("fsync at {} in records, on data", marked("files.c", "fsync"));
        Outcome::of_line(&job, "files write 400 4096 1").finds("fsync-heavy", "400 syncs", &place);
        Outcome::of_line(&job, "files write 400 4096 400").lacks("fsync-heavy");
    }
}

cases!(thread_imbalance:
    thread_imbalance_in_pthreads("compute", "computed for"),
    thread_imbalance_in_openmp("openmp", "computed for"),
    thread_imbalance_in_sleep("sleep", "lasted"),
);

fn thread_imbalance(_: &str, mode: &str, verb: &str) {
    let mut job = job_with("team.c");
    job.wrap(&["env", "OMP_WAIT_POLICY=passive"]);
    let planted = Outcome::of_line(&job, &format!("team {mode} 400 40 40"));
    let place = format!("thread {} of team", planted.finished.stdout.trim());
    let finding = planted.finds("thread-imbalance", &format!("of 3 threads, one {verb}"), &place);
    // It is 240 ms, less what the main thread might have done outside the team's time.
    assert!(finding["stake_ns"].as_u64() > Some(150_000_000), "{finding}");
    Outcome::of_line(&job, &format!("team {mode} 160 160 160")).lacks("thread-imbalance");
}

#[test]
fn oversubscribed() {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let cpus = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:\t")).unwrap();
    let mut job = job_with("team.c");
    job.wrap(&["taskset", "-c", cpus.split(['-', ',']).next().unwrap()]);
    let planted = Outcome::of_line(&job, "team compute 80 80 80 80");
    let place = format!("team (pid {})", planted.first_process("pid"));
    planted.finds("oversubscribed", "4 busy threads shared 1 CPU", &place);
    Outcome::of_line(&job, "team compute 320").lacks("oversubscribed");
}

#[test]
fn paging_by_minor_faults() {
    let job = job_with("pages.c");
    let planted = Outcome::of_line(&job, "pages fresh");
    let faults = with_commas(planted.first_process("minor_faults"));
    planted.finds("paging", &format!("{faults} faults on memory freed and retaken"), "pages (pid");
    Outcome::of_line(&job, "pages same").lacks("paging");
}

#[test]
fn paging_by_major_faults() {
    let job = job_with("pages.c");
    if is_on_a_disk(&job) {
        let planted = Outcome::of_line(&job, "pages evicted");
        let faults = with_commas(planted.first_process("major_faults"));
        planted.finds("paging", &format!("{faults} faults on pages from disk"), "pages (pid");
        Outcome::of_line(&job, "pages cached").lacks("paging");
    }
}

#[test]
fn short_processes() {
    let job = Job::new();
    let script = "i=0; while [ $i -lt 600 ]; do /bin/echo $i; i=$((i + 1)); done";
    let planted = Outcome::of(&job, &["sh", "-c", script]);
    // On a loaded machine a few take too long to count as short.
    planted.finds("short-processes", "processes ran for", "echo, started ");
    planted.finds("short-processes", "each", "times by sh");
    Outcome::of(&job, &["sh", "-c", "seq 600 | xargs /bin/echo"]).lacks("short-processes");
}

#[test]
fn rank_imbalance() {
    let Some(job) = mpi_job() else { return };
    let place = format!("wait for rank 1 in MPI_Allreduce at {}", marked("ranks.c", "reduce"));
    Outcome::of_ranks(&job, "reduce 100 10").finds("rank-imbalance", "rank 1 worked for", &place);
    Outcome::of_ranks(&job, "reduce 80 80").lacks("rank-imbalance");
}

#[test]
fn late_sender_by_tallies() {
    let Some(job) = mpi_job() else { return };
    let [send, receive] = ["send", "receive"].map(|mark| marked("ranks.c", mark));
    let place = format!("MPI_Send at {send}, awaited in MPI_Recv at {receive}");
    let planted = Outcome::of_ranks(&job, "pass 100 0");
    planted.finds("late-sender", "for 5 messages from rank 1", &place);
    Outcome::of_ranks(&job, "pass 80 80").lacks("late-sender");
}

#[test]
fn late_receiver_unless_it_has_more_work() {
    let Some(mut job) = mpi_job() else { return };
    job.options(&["--trace"]);
    let place = format!("MPI_Recv at {}", marked("ranks.c", "bulk"));
    Outcome::of_ranks(&job, "bulk 80 80").finds("late-receiver", "rank 0 receives late", &place);
    let uneven = Outcome::of_ranks(&job, "bulk 0 100");
    uneven.finds("rank-imbalance", "rank 0 worked for", "MPI_Send");
    uneven.lacks("late-receiver");
}

#[test]
fn late_sender_by_events() {
    let Some(mut job) = mpi_job() else { return };
    job.options(&["--trace"]);
    let [send, receive] = ["send", "receive"].map(|mark| marked("ranks.c", mark));
    let evidence = format!("over 5 calls, in MPI_Recv at {receive}");
    let planted = Outcome::of_ranks(&job, "pass 100 0");
    planted.finds("late-sender", &evidence, &format!("MPI_Send at {send}"));
    Outcome::of_ranks(&job, "pass 80 80").lacks("late-sender");
}

#[test]
fn small_messages() {
    let Some(job) = mpi_job() else { return };
    let evidence = "rank 1 made 100,000 transfers under 1 KiB, most often under 16 B";
    let place = format!("MPI_Send at {}", marked("ranks.c", "send"));
    Outcome::of_ranks(&job, "stream 100000 8").finds("small-messages", evidence, &place);
    Outcome::of_ranks(&job, "stream 1000 2048").lacks("small-messages");
}

#[test]
fn ordinary_programs_have_no_findings() {
    let job = Job::new();
    for command in [
        "true",
        "sleep 0.2",
        "dd if=/dev/zero of=zeros bs=1M count=32",
        "head -c 4000000 /dev/urandom >noise && gzip noise",
    ] {
        let findings = &Outcome::of(&job, &["sh", "-c", command]).report["findings"];
        assert_eq!(rows(findings).count(), 0, "{command}: {findings:#}");
    }
}

/// `None` is a reported skip.
fn job_that_counts(events: &str) -> Option<Job> {
    let mut job = job_with("processor.c");
    job.options(&["-e", events]);
    Outcome::of_line(&job, "true");
    let is_counted = |name| {
        let mut all = job.report().events.into_iter();
        all.any(|it| it.name == name && matches!(it.status.as_str(), "measured" | "scaled"))
    };
    if !events.split(',').all(is_counted) {
        skip_for_hardware(&format!("a PMU that counts {events}"));
        return None;
    }
    Some(job)
}

#[test]
fn low_ipc_on_hardware() {
    let Some(job) = job_that_counts("instructions,cycles") else { return };
    let planted = Outcome::of_line(&job, "processor chase");
    planted.finds("low-ipc", "instructions per cycle", "processor");
    Outcome::of_line(&job, "processor add").lacks("low-ipc");
}

#[test]
fn branch_misses_on_hardware() {
    let Some(job) = job_that_counts("cycles,branches,branch-misses") else { return };
    let planted = Outcome::of_line(&job, "processor random");
    planted.finds("branch-misses", "missed branches", "processor");
    Outcome::of_line(&job, "processor sorted").lacks("branch-misses");
}

/// There every instruction takes the same number of cycles, so the machine plants the fault.
#[test]
fn low_ipc_on_the_emulated_machine() {
    let Ok(nonius) = std::env::var("NONIUS_TEST_AARCH64") else {
        return skip("NONIUS_TEST_AARCH64, the aarch64 binary that scripts/test builds");
    };
    let job = Job::new();
    fs::copy(nonius, job.path("bin/nonius")).unwrap();
    job.compile_with("aarch64-linux-gnu-gcc", "findings/processor.c");
    let run = "./nonius run -e instructions,cycles -o";
    let script =
        format!("{run} /tmp/a -- ./processor add 2>&1; echo asleep:; {run} /tmp/b -- sleep 5 2>&1");
    let turn = turn();
    let console = job.on_emulated_machine_with_shift(2, &script);
    drop(turn);
    let (stalling, asleep) = console.rsplit_once("asleep:").unwrap();
    assert_contains(stalling, "low-ipc: up to");
    assert_contains(stalling, "0.25 instructions per cycle");
    assert_contains(asleep, "instructions");
    assert!(!asleep.contains("low-ipc"), "{asleep}");
}
