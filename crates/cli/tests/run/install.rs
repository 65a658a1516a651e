//! `nonius install`.

use crate::probe_cache::preloaded;
use crate::support::document::rows;
use crate::support::{Job, NONIUS, assert_contains, finish};
use serde_json::Value;
use std::fs;
use std::process::Command;

fn install(job: &Job, prefix: &str) -> String {
    job.bare(&[NONIUS, "install", "--prefix", prefix]).exited(0).stdout
}

#[test]
fn the_installed_binary_uses_its_own_library_and_can_install_over_itself() {
    let job = Job::new();
    assert_contains(&install(&job, "prefix"), &job.path("work/prefix/bin"));
    let installed = job.path("work/prefix/bin/nonius");
    job.bare(&[&installed, "install", "--prefix", "prefix"]).exited(0);
    assert!(fs::read(&installed).unwrap() == fs::read(NONIUS).unwrap());

    let library = preloaded(&job, &installed);
    assert!(library.starts_with(&job.path("work/prefix/lib/nonius/")), "{library}");
    assert!(!job.has("cache"));
    fs::write(&library, "damaged").unwrap();
    assert!(preloaded(&job, &installed).starts_with(&job.path("cache/")));
}

#[test]
fn every_subcommand_has_a_manual_page_and_completions() {
    let job = Job::new();
    install(&job, ".");
    let read = |path: &str| fs::read_to_string(job.path(&format!("work/share/{path}"))).unwrap();
    for name in
        ["run", "attach", "report", "diff", "export", "serve", "events", "doctor", "install"]
    {
        assert_contains(&read("man/man1/nonius.1"), &format!("nonius\\-{name}(1)"));
        assert_contains(&read(&format!("man/man1/nonius-{name}.1")), &format!("nonius {name}"));
        assert_contains(&read("zsh/site-functions/_nonius"), &format!("'{name}:"));
        assert_contains(&read("fish/vendor_completions.d/nonius.fish"), &format!("-a \"{name}\""));
    }
    let complete = ". share/bash-completion/completions/nonius; COMP_WORDS=(nonius inst) \
                    COMP_CWORD=1; _nonius nonius inst nonius; echo ${COMPREPLY[@]}";
    assert_eq!(job.bare(&["bash", "-c", complete]).exited(0).stdout, "install\n");
}

#[test]
fn the_modulefile_is_tcl_that_gives_the_prefix() {
    let job = Job::new();
    let name = "odd [$name\"";
    assert_contains(&install(&job, name), "cached copy");
    let module = "proc module-whatis text {}\n\
                  proc prepend-path {name path} { puts $name=$path }\n\
                  proc setenv {name path} { puts $name=$path }\n\
                  source [lindex $argv 0]";
    job.write("module.tcl", module);
    let prefix = job.path(&format!("work/{name}"));
    let file = format!("{prefix}/share/modulefiles/nonius/{}", env!("CARGO_PKG_VERSION"));
    let shown = job.bare(&["tclsh", &job.path("module.tcl"), &file]).exited(0).stdout;
    let expected = "PATH=@/bin\nMANPATH=@/share/man\nLD_LIBRARY_PATH=@/lib\nLIBRARY_PATH=@/lib\n\
                    CPATH=@/include\nPKG_CONFIG_PATH=@/lib/pkgconfig\nCMAKE_PREFIX_PATH=@\n\
                    PAPI_DIR=@\nPAPI_PREFIX=@\nPAPI_ROOT=@\n";
    assert_eq!(shown, expected.replace('@', &prefix));
}

#[test]
fn an_unusable_prefix_is_named_with_the_next_step() {
    let job = Job::new();
    job.write("work/file", "");
    let error = job.bare(&[NONIUS, "install", "--prefix", "file"]).exited(1).stderr;
    for part in [&job.path("work/file"), "Not a directory", "--prefix"] {
        assert_contains(&error, part);
    }
}

/// The workspace has other binaries, and the README's first command names none.
#[test]
fn cargo_run_means_nonius() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let workspace: Value = serde_json::from_str(&finish(&mut cargo).exited(0).stdout).unwrap();
    let defaults = rows(&workspace["packages"]).filter_map(|it| it["default_run"].as_str());
    assert_eq!(Vec::from_iter(defaults), ["nonius"]);
}
