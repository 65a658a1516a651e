//! What a call costs when it is also recorded as an event, in time and on disk.

use crate::table::{Rounds, Row};
use crate::{Bench, calls, mpi};
use nonius_trace::{Kind, Pack, StoredStream};

/// A lost event would cost less than a recorded one.
const OPTIONS: &[&str] = &["--trace", "--lossless", "-o", "traced"];
const BUDGET_T: f64 = 3.0;
const BUDGET_BYTES: f64 = 12.0;

pub fn measure(bench: &Bench) {
    let traced = |words: &[&str]| {
        bench.remove("traced");
        bench.measured_with(OPTIONS, words)
    };
    // A call through a runtime keeps its own budget, which is higher.
    calls::print_added(bench, &traced, |budget| Some(Some(budget?.max(BUDGET_T))));
    for library in ["Open MPI", "MPICH"] {
        mpi::print_added(bench, &traced, library, &[], BUDGET_T);
    }

    mpi::write_hpcc_input(bench);
    let programs: [(&str, &[&str]); _] = [
        ("LAMMPS", &mpi::LAMMPS),
        ("HPC Challenge", &mpi::HPCC),
        ("dd by 512 bytes", &["dd", "if=/dev/zero", "of=/dev/null", "count=200000"]),
        ("tar of /usr/include", &["tar", "cf", "headers.tar", "/usr/include"]),
    ];
    for (name, words) in programs {
        mpi::output(traced(words));
        let (bytes, calls) = size_of_trace(bench);
        let (work, value) = (&format!("on disk for a call of {name}"), bytes as f64 / calls as f64);
        let (rounds, basis) = (&Rounds::from_iter([value]), format!("{calls} calls in {bytes} B"));
        Row { work, value, unit: "B", rounds, budget: Some(BUDGET_BYTES), basis }.print();
    }
}

fn size_of_trace(bench: &Bench) -> (u64, usize) {
    let paths = nonius_trace::stored_streams(&bench.directory.path().join("traced"));
    let opened = StoredStream::open(&paths.expect("the run is there")[0]);
    let mut stream = opened.ok().flatten().expect("it has a trace");
    let (mut pack, mut calls) = (Pack::default(), 0);
    while stream.next_pack(&mut pack).expect("the trace is readable") {
        let kinds = pack.events.iter().map(|event| pack.subjects[event.subject as usize].kind());
        calls += kinds.filter(|kind| matches!(kind, Kind::Mpi | Kind::Posix)).count();
    }
    (stream.position(), calls)
}
