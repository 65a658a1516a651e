//! What is measured of MPI programs, in the form `nonius run -- mpirun`.

use crate::support::mpi::{Mpi, turn, words};

fn runs_like_bare(_: &str, mpi: Mpi) {
    let Some(job) = mpi.job() else { return };
    let command = mpi.launch(3, &[&mpi.compile(&job, "mpi/sum.c")]);
    let _turn = turn();
    assert_eq!(job.run_like_bare(&words(&command)).0.exited(0).stdout, "3\n");
}

cases!(runs_like_bare: open_mpi(Mpi::Open), mpich(Mpi::Mpich), standard_abi(Mpi::Standard));
