//! Presets, the user's events and vendors' names, as PAPI describes and enumerates them.

use crate::support::{Job, assert_contains, build, build_with, installed, passed, skip};

programs!(preset_info);

#[test]
fn user_events_load_from_the_variable_and_the_option() {
    let job = Job::new();
    let program = build(&job, "user_events");
    let first = job.path("bin/first.csv");
    let text =
        "EVENT,twice,DERIVED_INFIX,N0*2,page-faults,LDESC,\"Long, long\",SDESC,Short,NOTE,Mind
                EVENT,broken,DERIVED_MUL,page-faults
                EVENT,less,DERIVED_SUB,page-faults,twice";
    std::fs::write(&first, text).unwrap();
    let run = job.bare(&["env", &format!("PAPI_USER_EVENTS_FILE={first}"), &program]);
    let Some(run) = passed(run) else { return };
    assert_contains(&run.stderr, &format!("PAPI: {first}:2: `DERIVED_MUL` is not a type"));
    assert_contains(&run.stderr, "PAPI: second.csv:3: ");
    assert_eq!(run.stderr.lines().count(), 2, "{}", run.stderr);
}

#[test]
fn estimated_cycles_say_so_and_overflow() {
    let job = Job::new();
    passed(job.bare(&["env", "NONIUS_ESTIMATE=1", &build(&job, "estimated_cycles")]));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn unit_masks_are_enumerated() {
    let job = Job::new();
    let run = job.bare(&["env", "LIBPFM_FORCE_PMU=skl", &build(&job, "unit_masks")]);
    if run.stderr.contains("installing libpfm") {
        return skip("libpfm");
    }
    passed(run);
}

#[test]
fn a_static_program_does_without_libpfm() {
    let (job, library) = (Job::new(), installed("lib/libpapi.a"));
    if !std::fs::exists(&library).unwrap() {
        return skip("libpapi.a");
    }
    let program =
        build_with(&job, "unit_masks", &["-static", "-I", &installed("include"), &library]);
    assert_contains(&job.bare(&[&program]).exited(1).stderr, "a static program cannot load");
}
