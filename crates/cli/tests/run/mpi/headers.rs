//! The table of functions, against the installed headers.

use crate::support::mpi::Mpi;
use crate::support::{Job, finish};
use nonius_mpi::Function;
use std::collections::BTreeMap;

/// Each function that `mpi.h` declares, and its number of arguments unless it is variadic.
fn declared(mpi: Mpi) -> BTreeMap<String, Option<u8>> {
    let job = Job::new();
    job.write("empty.c", "#include <mpi.h>\n");
    // GCC lists the prototypes one to a line, with types alone.
    let list = job.path("prototypes");
    let flags = ["-fsyntax-only", "-DOMPI_OMIT_MPI1_COMPAT_DECLS=0", "-aux-info", &list];
    finish(mpi.compiler("mpicc").args(flags).arg(job.path("empty.c"))).exited(0);
    let function = |line: &str| {
        let (start, arguments) = line.split_once(" (")?;
        let name = start.rsplit([' ', '*']).next().filter(|name| name.starts_with("MPI_"))?;
        let count = if arguments == "void);" { 0 } else { arguments.split(',').count() as u8 };
        // Those in capitals are predefined callbacks.
        let is_call = name.contains(char::is_lowercase);
        is_call.then(|| (name.to_owned(), (!arguments.contains("...")).then_some(count)))
    };
    std::fs::read_to_string(list).unwrap().lines().filter_map(function).collect()
}

#[test]
fn the_table_has_the_functions_of_the_headers_and_no_others() {
    let libraries = [Mpi::Open, Mpi::Mpich, Mpi::Standard];
    if !libraries.iter().all(|mpi| mpi.is_installed()) {
        return;
    }
    let headers = libraries.map(declared);
    let is_in_table = |name: &str, arguments: Option<u8>| {
        Function::named(name).is_some_and(|ours| arguments.is_none_or(|it| it == ours.arguments))
    };
    let wrong: Vec<_> = headers.iter().flatten().filter(|it| !is_in_table(it.0, *it.1)).collect();
    assert!(wrong.is_empty(), "missing from the table, or with other arguments there: {wrong:?}");
    // MPICH converts handles with macros, where other libraries have functions.
    let list_macros = ["-E", "-dM", "-include", "mpi.h", "-xc", "/dev/null"];
    let macros = finish(Mpi::Mpich.compiler("mpicc").args(list_macros)).exited(0).stdout;
    let is_declared = |name: &&str| {
        headers.iter().any(|header| header.contains_key(*name))
            || macros.contains(&format!("#define {name}("))
    };
    let extra: Vec<_> =
        Function::all().iter().map(Function::name).filter(|it| !is_declared(it)).collect();
    assert!(extra.is_empty(), "in no header: {extra:?}");
}
