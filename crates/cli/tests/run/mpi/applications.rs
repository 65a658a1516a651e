//! Debian's LAMMPS and HPC Challenge.

use super::{measure, number};
use crate::support::document::rows;
use crate::support::mpi::{Mpi, turn, words};
use crate::support::{Job, assert_contains, skip};
use serde_json::Value;
use std::fs;

under!([open_mpi]: lammps, hpcc);

/// All that was sent was received, and the matrix has it once.
fn assert_balanced(report: &Value) {
    let bytes = |names: &[&str]| -> u64 {
        let calls =
            rows(&report["calls"]).filter(|row| names.iter().any(|name| row["name"] == *name));
        calls.map(|row| number(&row["bytes"])).sum()
    };
    let both_ends = bytes(&[
        "MPI_Send",
        "MPI_Ssend",
        "MPI_Isend",
        "MPI_Issend",
        "MPI_Recv",
        "MPI_Irecv",
        "MPI_Sendrecv",
    ]);
    let in_matrix: u64 = rows(&report["matrix"]).map(|cell| number(&cell["bytes"])).sum();
    assert!(in_matrix > 1 << 20, "{}", report["matrix"]);
    assert_eq!(both_ends, 2 * in_matrix);
}

fn lammps(mpi: Mpi, job: &Job) {
    const INPUT: &str = "/usr/share/lammps/examples/melt/in.melt";
    if !fs::exists(INPUT).unwrap() {
        return skip("lammps and lammps-examples");
    }
    let thermodynamics = |output: &str| -> Vec<String> {
        let table = output.lines().skip_while(|line| !line.starts_with("Step"));
        table.take_while(|line| !line.starts_with("Loop time")).map(From::from).collect()
    };
    let command = mpi.launch(2, &["lmp", "-in", INPUT, "-log", "none"]);
    let bare = {
        let _turn = turn();
        thermodynamics(&job.bare(&words(&command)).exited(0).stdout)
    };
    assert_eq!(bare.len(), 7, "a heading, and steps 0 to 250: {bare:#?}");
    let (finished, report) = measure(job, &command);
    assert_eq!(thermodynamics(&finished.stdout), bare);
    assert_balanced(&report);
}

fn hpcc(mpi: Mpi, job: &Job) {
    if !fs::exists("/usr/bin/hpcc").unwrap() {
        return skip("hpcc");
    }
    let input = include_str!("../../programs/mpi/hpccinf.txt");
    job.write("work/hpccinf.txt", input.replace("ORDER", "200"));
    let (_, report) = measure(job, &mpi.launch(2, &["hpcc"]));
    let results = fs::read_to_string(job.path("work/hpccoutf.txt")).unwrap();
    for line in ["Success=1", "CommWorldProcs=2", "MPIRandomAccess_Errors=0", "PTRANS_residual=0"] {
        assert_contains(&results, &format!("\n{line}\n"));
    }
    assert!(results.contains("PASSED") && !results.contains("FAILED"), "{results}");
    assert_balanced(&report);
}
