//! Ranks with no MPI, each under its own `nonius run`: one directory, and each thing said once.

use crate::support::document::{pick, rows};
use crate::support::{
    Finished, Job, NONIUS, Report, Running, assert_contains, descendants, send, skip,
    skip_for_hardware, wait_until,
};
use serde_json::{Value, json};
use std::fs;

const STEP: &str = "SLURM_JOB_ID=41 SLURM_STEP_ID=3 SLURM_STEP_NUM_TASKS=3 SLURM_PROCID";
const TORCHRUN: &str = "TORCHELASTIC_RUN_ID=none MASTER_ADDR=a MASTER_PORT=29500 WORLD_SIZE=3 RANK";
const NAMELESS: &str = "WORLD_SIZE=3 RANK";
const WRITE: [&str; 3] = ["sh", "-c", "printf 12345 >>payload.dat"];

/// `launcher` is its variables, of which the last lacks its value: the rank.
fn start(job: &Job, launcher: &str, rank: u32, words: &[&str]) -> Running {
    let variables = format!("{launcher}={rank}");
    let mut command = job.command(&["env"]);
    Running::start(command.args(variables.split(' ')).args([NONIUS, "run"]).args(words))
}

fn at_once(job: &Job, launcher: &str, words: &[&str]) -> [Finished; 3] {
    [0, 1, 2].map(|rank| start(job, launcher, rank, words)).map(|mut rank| rank.finish())
}

fn all_said(ranks: [Finished; 3]) -> String {
    ranks.map(|rank| rank.exited(0).stderr).concat()
}

pub fn summaries(text: &str) -> usize {
    text.lines().filter(|line| line.starts_with("CPU  ")).count()
}

/// The runs that were made without `-o`, in order of name.
pub fn runs(job: &Job) -> Vec<String> {
    job.bare(&["ls", ".nonius"]).stdout.lines().map(|name| format!(".nonius/{name}")).collect()
}

pub fn json_of(job: &Job, run: &str) -> Value {
    let report = job.bare(&[NONIUS, "report", run, "--format", "json"]).exited(0);
    serde_json::from_str(&report.stdout).unwrap()
}

/// Some keys of each row of a list.
pub fn table(list: &Value, keys: &str) -> Value {
    rows(list).map(|row| pick(row, keys)).collect()
}

#[track_caller]
fn assert_whole(job: &Job, run: &str) {
    let report = Report::open(&job.path(&format!("work/{run}")), &job.path("work"));
    assert!(report.complete);
    assert_eq!(report.payload(), (0, 15));
    let mut ranks: Vec<_> =
        rows(&json_of(job, run)["processes"]).map(|it| it["rank"].as_u64()).collect();
    ranks.sort();
    assert_eq!(ranks, [0, 1, 2].map(Some));
}

cases!(check_merge: slurm(STEP), torchrun(TORCHRUN));

/// A requeued job or a restarted torchrun may have the name of the one before.
fn check_merge(_: &str, launcher: &str) {
    let job = Job::new();
    for _ in 0..2 {
        let said = all_said(at_once(&job, launcher, &WRITE));
        assert_eq!(summaries(&said), 1, "{said}");
    }
    let [first, second] = &runs(&job)[..] else { panic!("{:?}", runs(&job)) };
    assert_eq!(*second, format!("{first}-2"));
    assert_whole(&job, first);
    assert_whole(&job, second);
}

#[test]
fn one_rank_may_end_before_another_starts() {
    let job = Job::new();
    let run = |rank| start(&job, STEP, rank, &WRITE).finish().exited(0).stderr;
    let whereabouts =
        "nonius: the ranks share one run; see it with: nonius report .nonius/job-41.3\n";
    assert_eq!(run(0), whereabouts);
    assert_eq!(run(2), "");
    let partial = json_of(&job, ".nonius/job-41.3");
    assert_eq!(pick(&partial, "complete worlds/0/missing_ranks"), json!([false, [1]]));
    assert_eq!(summaries(&run(1)), 1);
    assert_whole(&job, ".nonius/job-41.3");
}

#[test]
fn without_rank_0_another_names_the_directory() {
    let job = Job::new();
    let run = |rank| start(&job, STEP, rank, &WRITE).finish().exited(0).stderr;
    assert_contains(&run(2), "nonius report .nonius/job-41.3");
    assert_eq!(run(1), "");
}

#[test]
fn every_rank_refuses_another_jobs_directory() {
    let job = Job::new();
    let words = [&["-q", "-o", "run"], &WRITE[..]].concat();
    assert_eq!(all_said(at_once(&job, STEP, &words)), "");
    for launcher in [STEP, &STEP.replace("ID=3", "ID=4"), NAMELESS] {
        for rank in at_once(&job, launcher, &words) {
            assert_contains(&rank.exited(125).stderr, "\"run\" already holds a run");
        }
    }
    assert_whole(&job, "run");
}

#[test]
fn a_mistyped_command_leaves_the_directory_free() {
    let job = Job::new();
    for rank in at_once(&job, STEP, &["-o", "run", "./mistyped"]) {
        rank.exited(127);
    }
    assert!(!job.has("work/run"));
}

#[test]
fn a_job_with_no_name_needs_a_directory_and_loses_nothing_without() {
    let job = Job::new();
    let said = all_said(at_once(&job, NAMELESS, &WRITE));
    assert_eq!(said.matches("give all ranks the same -o DIR").count(), 1, "{said}");
    let runs = runs(&job);
    assert_eq!(runs.len(), 3);
    for run in runs {
        assert_contains(&said, &run);
        assert_eq!(
            Report::open(&job.path(&format!("work/{run}")), &job.path("work")).payload().1,
            5
        );
    }
    let said = all_said(at_once(&job, NAMELESS, &[&["-o", "run"], &WRITE[..]].concat()));
    assert_eq!(summaries(&said), 1);
    assert_whole(&job, "run");
}

#[test]
fn two_torchruns_of_one_name_on_one_host_stay_apart() {
    let job = Job::new();
    // The first lacks rank 2, whose place the second's must not take. Scripts lie between.
    for ranks in ["0 1", "0 1 2"] {
        let rank = format!("sh -c '{NONIUS} run -- sh -c \"{}\"; true'", WRITE[2]);
        let agent =
            format!("for r in {ranks}; do LOCAL_WORLD_SIZE=3 {TORCHRUN}=$r {rank}; done; true");
        job.bare(&["sh", "-c", &agent]).exited(0);
    }
    let count = |run: &String| rows(&json_of(&job, run)["processes"]).len();
    let mut counts: Vec<_> = runs(&job).iter().map(count).collect();
    counts.sort();
    assert_eq!(counts, [2, 3]);
}

#[test]
fn each_task_may_be_a_launcher_itself() {
    let job = Job::new();
    let inner =
        "for r in 0 1; do WORLD_SIZE=6 RANK=$((2 * SLURM_PROCID + r)) sleep 0.1; done; true";
    assert_eq!(summaries(&all_said(at_once(&job, STEP, &["sh", "-c", inner]))), 1);
    let report = json_of(&job, ".nonius/job-41.3");
    assert_eq!(table(&report["worlds"], "ranks missing_ranks"), json!([[6, []]]));
    assert_eq!(report["complete"], true);
}

#[test]
fn a_batch_script_is_no_rank() {
    let job = Job::new();
    let script = "SLURM_JOB_ID=41 SLURM_NTASKS=3 ENVIRONMENT=BATCH SLURM_PROCID";
    assert_eq!(summaries(&start(&job, script, 0, &["true"]).finish().exited(0).stderr), 1);
    assert!(runs(&job)[0].ends_with("-true"));
}

#[test]
fn trouble_with_saving_is_told_once_for_each_host() {
    let job = Job::new();
    job.write("work/file", "");
    let run = |rank| {
        let launcher = format!("SLURM_LOCALID={rank} {STEP}");
        start(&job, &launcher, rank, &["-o", "file/run", "true"]).finish()
    };
    let said = all_said([0, 1, 2].map(run));
    assert_eq!(said.matches("cannot write").count(), 1, "{said}");
}

#[test]
fn the_collector_leaves_a_bound_ranks_core() {
    let cpus = |pid: &str| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let list = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:\t"));
        list.unwrap().to_owned()
    };
    let all = cpus("self");
    let Some((first, _)) = all.split_once(['-', ',']) else { return skip_for_hardware("two CPUs") };
    let mut job = Job::new();
    let hold = job.compile("hold.c");
    job.wrap(&["taskset", "-c", first]);
    let mut rank = start(&job, STEP, 1, &[&hold]);
    rank.line(1);
    let cpus_of = |name: &str| {
        let pids = descendants(rank.pid()).into_iter().map(|pid| pid.to_string());
        let is_it = |pid: &String| {
            fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|it| it.trim() == name)
        };
        pids.into_iter().find(is_it).map(|pid| cpus(&pid))
    };
    wait_until("the collector has the launcher's CPUs", || {
        cpus_of("nonius-collect").as_ref() == Some(&all)
    });
    assert_eq!(cpus_of("hold").unwrap(), first);
    send(rank.pid(), libc::SIGTERM);
    rank.finish();
}

#[test]
fn an_event_of_the_whole_host_counts_once_on_each() {
    let mut job = Job::new();
    let loopback = job.compile("loopback.c");
    job.wrap(&["unshare", "-rnu"]);
    if !job.bare(&["true"]).status.success() {
        return skip("a network namespace of its own");
    }
    // On each host one rank sends 25 packets, and the other's collector sees them too.
    for (host, [idle, sender]) in [("alpha", [0, 1]), ("beta", [2, 3])] {
        let run = format!("{NONIUS} run -e lo:tx:packets -o ../run");
        let script = format!(
            "hostname {host}; export WORLD_SIZE=4; mkfifo {host}
            RANK={idle} {run} cat {host} &
            exec 3>{host}
            RANK={sender} {run} {loopback}
            exec 3>&-; wait"
        );
        job.bare(&["sh", "-ec", &script]).exited(0);
    }
    assert_eq!(table(&job.document().exact["events"], "value at_least"), json!([[50, false]]));
}
