//! Each language and each way to link. One job has a rank of every kind.

use super::{books, measure, one_each};
use crate::support::document::{pick, rows};
use crate::support::mpi::Mpi;
use crate::support::{Job, numbers, source};
use serde_json::{Value, json};

under!([open_mpi, mpich, standard_abi]: link_forms);
under!([open_mpi, mpich]: fortran);
under!([open_mpi]: python);

fn link_forms(mpi: Mpi, job: &Job) {
    let ring = |name, flags: &[&str]| mpi.compile_as(job, "mpi/ring.c", name, flags);
    let library = match mpi {
        Mpi::Open => "libmpi.so.40",
        Mpi::Mpich => "libmpich.so.12",
        Mpi::Standard => "libmpi_abi.so",
    };
    let commands: [&[&str]; _] = [
        &[&ring("no_plt", &["-fno-plt"])],
        &[&ring("bound_now", &["-Wl,-z,now,-z,relro"])],
        &[&ring("fixed", &["-fno-pie", "-no-pie"])],
        &[&job.compile("mpi/host.c"), &ring("plugin.so", &["-shared", "-fPIC"])],
        &[&mpi.compile(job, "mpi/by_name.c"), library],
    ];
    books::assert_agrees(job, &measure(job, &one_each(mpi, &commands)).1);
}

fn fortran(mpi: Mpi, job: &Job) {
    let [header, module, modern] = ["77", "90", "2008"].map(|binding| {
        mpi.compile_as(job, "mpi/bindings.F90", binding, &[&format!("-DBINDING={binding}")])
    });
    let (_, report) = measure(job, &one_each(mpi, &[&[&header], &[&module], &[&modern]]));
    // gfortran 12 leaves a generic call out of the line table unless an argument needs work.
    let unlined = "MPI_Comm_create_keyval MPI_Comm_free MPI_File_close MPI_Finalize \
        MPI_Request_free MPI_Type_commit MPI_Type_free MPI_Wait MPI_Win_free";
    books::assert_agrees_but_for_lines(job, &report, &unlined.split(' ').collect::<Vec<_>>());
}

/// mpi4py makes local calls of its own, so only those that move data are known.
fn python(mpi: Mpi, job: &Job) {
    let command = mpi.launch(2, &["/usr/bin/python3", &source("mpi/ring.py")]);
    let (finished, report) = measure(job, &command);
    let [letter] = numbers(&finished.stdout);
    let moving = rows(&report["calls"]).filter(|row| row["bytes"] != 0);
    let mut calls: Vec<_> = moving.map(|row| pick(row, "name calls bytes")).collect();
    calls.sort_by_key(Value::to_string);
    let expected = [
        json!(["MPI_Allreduce", 2, 16000]),
        json!(["MPI_Irecv", 10, 8040]),
        json!(["MPI_Mrecv", 2, 2 * letter]),
        json!(["MPI_Send", 12, 8040 + 2 * letter]),
    ];
    assert_eq!(calls, expected);
    let matrix: Value =
        rows(&report["matrix"]).map(|it| pick(it, "src dst messages bytes")).collect();
    assert_eq!(matrix, json!([[0, 1, 6, 4000 + letter], [1, 0, 6, 4040 + letter]]));
}
