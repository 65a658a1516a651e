//! The time added to one MPI call, in T, and to two real programs.

use crate::papi::{Costs, parse, run};
use crate::table::{Rounds, Row};
use crate::{Bench, Measurer, process};
use std::fs;
use std::process::Command;
use std::time::Instant;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/overhead/mpi_cost");
const MELT: &str = "/usr/share/lammps/examples/melt/in.melt";
pub const LAMMPS: [&str; 8] = ["mpirun.openmpi", "-n", "2", "lmp", "-in", MELT, "-log", "none"];
pub const HPCC: [&str; 4] = ["mpirun.openmpi", "-n", "2", "hpcc"];
const HPCC_INPUT: &str = include_str!("../../tests/programs/mpi/hpccinf.txt");

/// For any user, and with no network. The rest is each library's default.
const ENVIRONMENT: [(&str, &str); 10] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_hwloc_base_use_hwthreads_as_cpus", "1"),
    ("OMPI_MCA_plm", "isolated"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,vader"),
    ("HYDRA_IFACE", "lo"),
    ("UCX_TLS", "self,posix"),
    ("OPENBLAS_NUM_THREADS", "1"),
];

/// The program's name for each operation, and ours.
const OPERATIONS: [(&str, &str); 7] = [
    ("comm_rank", "Comm_rank"),
    ("allreduce", "Allreduce"),
    ("sendrecv", "Sendrecv"),
    ("send_and_receive", "Irecv, Send and Wait"),
    ("fortran_send_and_receive", "the same in Fortran"),
    ("requests", "Irecv, Isend and Waitall"),
    ("testany", "Testany of 4, in vain"),
];

pub fn measure(bench: &Bench) {
    let measured: Measurer = &|words| bench.measured(words);
    print_added(bench, measured, "Open MPI", 2.0);
    print_added(bench, measured, "MPICH", 2.0);

    let loop_time = |command| {
        let printed = output(command);
        let after = printed.split_once("Loop time of ").and_then(|it| it.1.split(' ').next());
        after.and_then(|seconds| seconds.parse().ok()).expect("LAMMPS prints its loop time")
    };
    let pairs = in_turn(bench, measured, &LAMMPS, 31, loop_time);
    print_ratio("LAMMPS melt on 2 ranks, loop time", &pairs, 1.02);
    let sampled: Measurer = &|words| bench.measured_with(&["--sample"], words);
    print_ratio("The same with --sample", &in_turn(bench, sampled, &LAMMPS, 31, loop_time), 1.03);

    write_hpcc_input(bench);
    let pairs = in_turn(bench, measured, &HPCC, 7, |command| {
        let start = Instant::now();
        output(command);
        start.elapsed().as_secs_f64()
    });
    print_ratio("HPC Challenge on 2 ranks, wall time", &pairs, 1.15);
}

pub fn write_hpcc_input(bench: &Bench) {
    let input = bench.directory.path().join("hpccinf.txt");
    fs::write(input, HPCC_INPUT.replace("ORDER", "2000")).expect("TMPDIR is writable");
}

pub fn print_added(bench: &Bench, measured: Measurer, library: &str, budget: f64) {
    let suffix = library.replace(' ', "").to_lowercase();
    let [cc, fortran, launcher] = ["mpicc", "mpif90", "mpirun"].map(|it| format!("{it}.{suffix}"));
    run(bench, &[&cc, "-O2", "-g", "-c", &format!("{SOURCE}.c")]);
    run(bench, &[&fortran, "-O2", "-g", "mpi_cost.o", &format!("{SOURCE}.f90"), "-o", "mpi_cost"]);
    let words = [&launcher, "-n", "1", "./mpi_cost"];
    let pairs: Vec<(Costs, Costs)> =
        in_turn(bench, measured, &words, 15, |command| parse(&output(command)));
    let bare = |name: &str| pairs.iter().map(|(bare, _)| bare[name]).collect::<Rounds>();
    let t = bare("timestamps").best();
    for (name, work) in OPERATIONS {
        let rounds: &Rounds =
            &pairs.iter().map(|(bare, ours)| (ours[name] - bare[name]) / t).collect();
        let (work, value) = (&format!("{library}: {work}"), rounds.median());
        let basis = format!("{:.0} ns a call on top of {:.0} ns", value * t, bare(name).median());
        Row { work, value, unit: "T", rounds, budget: Some(budget), basis }.print();
    }
}

/// Bare and measured in turn, so that a drift in the machine's speed falls on both alike.
fn in_turn<T>(
    bench: &Bench,
    measured: Measurer,
    words: &[&str],
    rounds: usize,
    take: fn(Command) -> T,
) -> Vec<(T, T)> {
    (0..rounds).map(|_| (take(bench.bare(words)), take(measured(words)))).collect()
}

pub fn output(mut command: Command) -> String {
    process::finish(command.envs(ENVIRONMENT)).exited(0).stdout
}

fn print_ratio(work: &str, seconds: &[(f64, f64)], budget: f64) {
    let bare: Rounds = seconds.iter().map(|pair| pair.0).collect();
    let ours: Rounds = seconds.iter().map(|pair| pair.1).collect();
    let rounds: &Rounds = &seconds.iter().map(|(bare, ours)| ours / bare).collect();
    let basis = format!("{:.3} s against {:.3} s", ours.median(), bare.median());
    Row { work, value: rounds.median(), unit: "x", rounds, budget: Some(budget), basis }.print();
}
