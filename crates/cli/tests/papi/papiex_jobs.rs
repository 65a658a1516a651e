//! papiex under launchers, and around them.

use crate::common::mpi::{Mpi, turn, words};
use crate::papiex_command::{count, files, heading, read};
use crate::support::{Job, assert_contains, installed};

/// What the working directory holds beside the program's own file.
fn top_level(job: &Job) -> Vec<String> {
    let listing = job.bare(&["ls"]).stdout;
    listing.lines().filter(|name| *name != "payload.dat").map(str::to_owned).collect()
}

/// The raw file of a rank's main thread.
fn raw_of(job: &Job, base: &str, rank: u32) -> String {
    let names = [format!("{base}/task_{rank}.txt"), format!("{base}/task_{rank}/thread_0.txt")];
    let all = files(job);
    read(job, names.iter().find(|name| all.contains(name)).unwrap_or_else(|| panic!("{all:?}")))
}

#[test]
fn an_mpi_job_has_one_base_and_one_summary() {
    let papiex = installed("bin/papiex");
    for mpi in [Mpi::Open, Mpi::Mpich] {
        let Some(job) = mpi.job() else { return };
        let (ring, _turn) = (mpi.compile(&job, "jobs/ring.c"), turn());
        let inside = mpi.launch(3, &[&papiex, "-I", "-o", "out", &ring]);
        let around = [&papiex, "-I", "-o", "out"].map(String::from).into();
        for command in [inside, [around, mpi.launch(3, &[&ring])].concat()] {
            job.empty_work();
            let variable = ["env", "PAPIEX_EXEC_CMD=echo closing"];
            let said = job.bare(&[&variable[..], &words(&command)].concat()).exited(0).stderr;
            for once in ["-I is ignored", "ignore -o", "closing"] {
                assert_eq!(said.matches(once).count(), 1, "{once} in {said}");
            }
            let [base, summary] = &top_level(&job)[..] else { panic!("{:?}", files(&job)) };
            assert_eq!(*summary, format!("{base}.report.txt"));
            assert_eq!(heading(&read(&job, summary), "Num. of tasks"), "3");
            for rank in 0..3 {
                let raw = raw_of(&job, base, rank);
                assert_eq!(heading(&raw, "Mpi Rank"), rank.to_string());
                assert!(count(&raw, "MPI cycles") > count(&raw, "MPI Sync cycles"), "{raw}");
                let is_named = base.ends_with(&format!(".{}.1", heading(&raw, "Process id")));
                assert_eq!(is_named, rank == 0, "{base}");
            }
        }
    }
}

#[test]
fn the_summary_and_the_time_in_mpi_can_be_left_out() {
    let Some(job) = Mpi::Mpich.job() else { return };
    let (ring, _turn) = (Mpi::Mpich.compile(&job, "jobs/ring.c"), turn());
    let command = [&installed("bin/papiex"), "--no-mpi-prof", "--no-mpi-gather", &ring];
    job.bare(&words(&Mpi::Mpich.launch(2, &command))).exited(0);
    let [base] = &top_level(&job)[..] else { panic!("{:?}", files(&job)) };
    assert_eq!(count(&raw_of(&job, base, 1), "MPI cycles"), None);
}

#[test]
fn a_rank_that_is_measured_alone_keeps_its_files() {
    let Some(job) = Mpi::Mpich.job() else { return };
    let (ring, _turn) = (Mpi::Mpich.compile(&job, "jobs/ring.c"), turn());
    let command = [&ring, ":", "-n", "1", &installed("bin/papiex"), &ring];
    let said = job.bare(&words(&Mpi::Mpich.launch(1, &command))).exited(0).stderr;
    let [place] = &top_level(&job)[..] else { panic!("{:?}", files(&job)) };
    assert_contains(&said, &format!("the files are in {place}"));
    assert_eq!(heading(&raw_of(&job, place, 1), "Mpi Rank"), "1");
}

#[test]
fn ranks_without_mpi_have_files_of_their_own() {
    let job = Job::new();
    for rank in ["SLURM_PROCID=0", "SLURM_PROCID=1"] {
        let step = ["env", "SLURM_JOB_ID=4", "SLURM_STEP_ID=0", "SLURM_NTASKS=2", rank];
        job.bare(&[&step[..], &[&installed("bin/papiex"), "-o", "out", "true"]].concat()).exited(0);
    }
    assert_eq!(top_level(&job), ["out.1.report.txt", "out.1.txt", "out.report.txt", "out.txt"]);
    assert!(!read(&job, "out.txt").contains("rank"));
}
