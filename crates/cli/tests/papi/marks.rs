//! libnonius and libpapiex as installed files.

use crate::examples::example;
use crate::packaging::{dynamic_section, moved_prefix, symbols};
use crate::support::{Job, NONIUS, assert_contains, installed};
use std::collections::BTreeSet;
use std::fs;

#[test]
fn the_libraries_export_what_their_headers_declare_and_nothing_else() {
    let exports = |name| symbols(&["-D", "--defined-only", &installed(name)]);
    let header = fs::read_to_string(installed("include/nonius.h")).unwrap();
    let calls = header.split('(').filter_map(|before| before.rsplit([' ', '*']).next());
    let declared: BTreeSet<_> =
        calls.filter(|name| name.starts_with("nonius_")).map(str::to_owned).collect();
    assert_eq!(exports("lib/libnonius.so"), declared);

    let calipers = exports("lib/libpapiex.so");
    assert_eq!(calipers.len(), 15);
    for name in ["papiex_start", "papiex_stop_", "papiex_accum__", "PAPIEX_STOP_", "PAPIEX_START__"]
    {
        assert!(calipers.contains(name), "{name}");
    }
}

#[test]
fn the_headers_are_strict_c_cpp_and_fixed_form_fortran() {
    let (job, include) = (Job::new(), installed("include"));
    let c = "#include <nonius.h>\n#include <papiex.h>\nvoid f(void) { PAPIEX_START(); }\n";
    job.write("work/c", c);
    job.write("work/f.F", "#include \"papiex.h\"\n      PAPIEX_START()\n      END\n");
    let strict = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", "-I", &include];
    for command in [
        "cc -std=c89 -xc c",
        "cc -std=c++98 -xc++ c",
        "cc -std=c++11 -fno-exceptions -DNO_PAPIEX -xc++ c",
        "gfortran f.F",
    ] {
        job.bare(&command.split(' ').chain(strict).collect::<Vec<_>>()).exited(0);
    }
}

#[test]
fn papiex_config_and_cmake_describe_a_moved_prefix() {
    let job = Job::new();
    let prefix = moved_prefix(&job);
    job.bare(&["ln", "-s", &format!("{prefix}/bin/papiex-config"), &job.path("bin")]).exited(0);
    let all = ["papiex-config", "--libs", "--cflags", "--prefix", "--exec-prefix", "--version"];
    let expected =
        concat!("-L@/lib -lpapiex\n-I@/include\n@\n@\n", env!("CARGO_PKG_VERSION"), "\n");
    assert_eq!(job.bare(&all).exited(0).stdout, expected.replace('@', &prefix));
    assert_contains(&job.bare(&["papiex-config", "--help"]).exited(0).stdout, "--cflags");
    for wrong in [&["papiex-config"][..], &["papiex-config", "--libs", "--lib"]] {
        let run = job.bare(wrong).exited(1);
        assert!(run.stdout.is_empty() && run.stderr.contains("Usage"), "{run:#?}");
    }
    for page in ["man1/papiex-config.1", "man3/papiex_start.3"] {
        let text = fs::read_to_string(format!("{prefix}/share/man/{page}")).unwrap();
        assert_contains(&text, concat!("Nonius ", env!("CARGO_PKG_VERSION")));
    }

    let users = [("nonius", "regions.c"), ("papiex", "calipers.c")];
    let mut project = String::from("cmake_minimum_required(VERSION 3.10)\nproject(user C)\n");
    for (name, source) in users {
        project += &format!(
            "find_package({name} 0.1 REQUIRED)\nadd_executable({name} {:?})\n\
             target_link_libraries({name} {name}::{name})\n",
            example(source)
        );
    }
    job.write("CMakeLists.txt", project);
    job.bare(&["cmake", &format!("-DCMAKE_PREFIX_PATH={prefix}"), ".."]).exited(0);
    job.bare(&["cmake", "--build", "."]).exited(0);
    for (name, _) in users {
        let program = job.path(&format!("work/{name}"));
        assert_contains(&dynamic_section(&job, &program), &format!("[lib{name}.so.1]"));
        assert_eq!(job.bare(&[&program]).exited(0).stdout, "55\n");
    }
}

#[test]
fn another_papiex_in_the_prefix_is_kept() {
    let job = Job::new();
    fs::create_dir(job.path("work/include")).unwrap();
    job.write("work/include/papiex.h", "theirs");
    assert_contains(&job.bare(&[NONIUS, "install", "--prefix", "."]).exited(0).stdout, "was kept");
    assert!(job.has("work/lib/libnonius.so") && !job.has("work/lib/libpapiex.so.1"));
    assert!(!job.has("work/bin/papiex"));
}
