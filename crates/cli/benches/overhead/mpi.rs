//! The time added to one MPI call, in T, and to two real programs.

use crate::papi::{Costs, parse, run};
use crate::peers::{self, Peer, Work};
use crate::table::{Results, Rounds, print_against, print_ratios};
use crate::{Bench, Measurer, in_turn, process};
use std::fs;
use std::process::Command;
use std::time::Instant;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/overhead/mpi_cost");
const MELT: &str = "/usr/share/lammps/examples/melt/in.melt";
pub const LAMMPS: [&str; 8] = ["mpirun.openmpi", "-n", "2", "lmp", "-in", MELT, "-log", "none"];
pub const HPCC: [&str; 4] = ["mpirun.openmpi", "-n", "2", "hpcc"];
const LAUNCHER_WORDS: usize = 3;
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
const AMONG_PEERS: (&str, &str) = ("send_and_receive", "Irecv, Send and Wait, among peers");

pub fn measure(bench: &Bench) {
    let (measured, peers): (Measurer, _) = (&|it| bench.measured(it), peers::of(bench, Work::Mpi));
    print_added(bench, measured, "Open MPI", &peers, 2.0);
    print_added(bench, measured, "MPICH", &[], 2.0);

    let loop_time = |command| {
        let printed = output(command);
        let after = printed.split_once("Loop time of ").and_then(|it| it.1.split(' ').next());
        after.and_then(|seconds| seconds.parse().ok()).expect("LAMMPS prints its loop time")
    };
    let (launcher, program) = LAMMPS.split_at(LAUNCHER_WORDS);
    let all = bench.contestants(measured, &peers, launcher, program);
    print_ratios("LAMMPS melt on 2 ranks, loop time", &in_turn(&all, 61, loop_time), 1.02);
    let sampled: Measurer = &|words| bench.measured_with(&["--sample"], words);
    let samplers = peers::of(bench, Work::Stacks);
    let all = bench.contestants(sampled, &samplers, &[], &LAMMPS);
    print_ratios("the same with --sample", &in_turn(&all, 61, loop_time), 1.03);

    write_hpcc_input(bench);
    let (peers, (launcher, program)) =
        (peers::of(bench, Work::Polling), HPCC.split_at(LAUNCHER_WORDS));
    let results = in_turn(&bench.contestants(measured, &peers, launcher, program), 7, |command| {
        let start = Instant::now();
        output(command);
        start.elapsed().as_secs_f64()
    });
    print_ratios("HPC Challenge on 2 ranks, wall time", &results, 1.15);
}

pub fn write_hpcc_input(bench: &Bench) {
    let input = bench.directory.path().join("hpccinf.txt");
    fs::write(input, HPCC_INPUT.replace("ORDER", "2000")).expect("TMPDIR is writable");
}

pub fn print_added(bench: &Bench, measured: Measurer, library: &str, peers: &[Peer], budget: f64) {
    let suffix = library.replace(' ', "").to_lowercase();
    let [cc, fortran, launcher] = ["mpicc", "mpif90", "mpirun"].map(|it| format!("{it}.{suffix}"));
    run(bench, &[&cc, "-O2", "-g", "-c", &format!("{SOURCE}.c")]);
    run(bench, &[&fortran, "-O2", "-g", "mpi_cost.o", &format!("{SOURCE}.f90"), "-o", "mpi_cost"]);
    let launcher = [&launcher, "-n", "1"];
    let print = |peers, program, operations: &[(&str, &str)]| {
        let all = bench.contestants(measured, peers, &launcher, program);
        let results = in_turn(&all, 15, |command| parse(&output(command)));
        print_operations(library, &results, operations, budget);
    };
    print(&[], &["./mpi_cost"], &OPERATIONS);
    if !peers.is_empty() {
        print(peers, &["./mpi_cost", "one"], &[AMONG_PEERS]);
    }
}

fn print_operations(library: &str, results: &Results<Costs>, all: &[(&str, &str)], budget: f64) {
    let bare = |name: &str| results[0].1.iter().map(|costs| costs[name]).collect::<Rounds>();
    let t = bare("timestamps").median();
    for &(name, work) in all {
        let in_t = |costs: &Costs| costs[name] / costs["timestamps"];
        let added = |bare: &Costs, measured: &Costs| in_t(measured) - in_t(bare);
        let basis = |value, _: &[_], _: &[_]| {
            format!("{:.0} ns a call on top of {:.0} ns", value * t, bare(name).median())
        };
        print_against(&format!("{library}: {work}"), results, ("T", Some(budget)), added, basis);
    }
}

pub fn output(mut command: Command) -> String {
    process::finish(command.envs(ENVIRONMENT)).exited(0).stdout
}
