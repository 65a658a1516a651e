//! The `papiex` command: each flag, the names of its files and their layouts.

use crate::support::{Finished, Job, assert_contains, installed, numbers, without_pmu};
use std::fs;

const FAULTS: &str = "minor-faults";

/// Runs papiex in an empty directory, with the `variables` and the `words`, both split at spaces.
fn papiex_with(job: &Job, variables: &[&str], words: &str) -> Finished {
    job.empty_work();
    again(job, variables, &Vec::from_iter(words.split(' ')))
}

fn again(job: &Job, variables: &[&str], words: &[&str]) -> Finished {
    job.bare(&[&["env"], variables, &[installed("bin/papiex").as_str()], words].concat())
}

fn papiex(job: &Job, words: &str) -> Finished {
    papiex_with(job, &[], words)
}

pub fn files(job: &Job) -> Vec<String> {
    let found = job.bare(&["find", ".", "-type", "f", "-printf", "%P\n"]).stdout;
    let mut names: Vec<_> = found.lines().map(str::to_owned).collect();
    names.sort();
    names
}

pub fn read(job: &Job, name: &str) -> String {
    fs::read_to_string(job.path(&format!("work/{name}"))).unwrap()
}

/// The raw file of a run with one thread.
fn raw(job: &Job, words: &str) -> String {
    papiex(job, &format!("-o out {words}")).exited(0);
    read(job, "out.txt")
}

pub fn count(raw: &str, name: &str) -> Option<u64> {
    let line = raw.lines().find(|line| line.get(16..) == Some(&format!(" {name}")))?;
    line[..16].trim_end().parse().ok()
}

pub fn heading<'a>(text: &'a str, name: &str) -> &'a str {
    let value = text.lines().find_map(|line| line.strip_prefix(&format!("{name:<30}: ")));
    value.unwrap_or_else(|| panic!("no {name} in:\n{text}"))
}

/// The cells of each of a report's dotted lines for `name`.
fn rows<'a>(report: &'a str, name: &str) -> Vec<Vec<&'a str>> {
    let cells = |line: &'a str| line.strip_prefix(&format!("{:.<46} ", format!("{name} ")));
    report.lines().filter_map(cells).map(|it| it.split_whitespace().collect()).collect()
}

#[test]
fn without_a_pmu_it_reports_time_memory_and_io() {
    let Some(job) = without_pmu() else { return };
    let raw = raw(&job, "-x dd if=/dev/zero of=/dev/null count=1000");
    for name in ["[PROCESS] Wallclock usecs", "[PROCESS] Mem. resident peak KB", "IO cycles"] {
        assert!(count(&raw, name) > Some(0), "{name} in {raw}");
    }
    assert_eq!(count(&raw, "PAPI_TOT_INS"), None);
    let rate = heading(&raw, "Clockrate (MHz)").parse().unwrap_or(1000.0);
    for kind in ["Real", "Virtual"] {
        let [time, cycles] = ["usecs", "cycles"].map(|it| count(&raw, &format!("{kind} {it}")));
        let excess = cycles.unwrap() as f64 / rate - time.unwrap() as f64;
        assert!((0.0..=1.0).contains(&excess), "{raw}");
    }
    let report = read(&job, "out.report.txt");
    assert_eq!(["IO seconds", "IPC"].map(|name| rows(&report, name).len()), [1, 0]);
}

#[test]
fn each_process_gets_files_under_its_own_name_and_ends_as_it_does_bare() {
    let job = Job::new();
    let run = again(&job, &[], &["sh", "-c", "/bin/true -m5; echo $$; exit 7"]).exited(7);
    assert_eq!(run.stderr, "");
    let host = rustix::system::uname().nodename().to_str().unwrap().to_owned();
    let base = format!("sh.papiex.{}.{}.1", host.split('.').next().unwrap(), run.stdout.trim());
    let names = files(&job);
    assert_eq!(names[..2], [format!("{base}.report.txt"), format!("{base}.txt")]);
    assert_eq!(names.len(), 4);
    let child = read(&job, &names[3]);
    let labels = child.lines().take_while(|it| !it.is_empty()).map(|it| it[..30].trim_end());
    let expected = "papiex version,papiex build,Executable,Arguments,Processor,Clockrate (MHz),\
                    Hostname,Options,Domain,Parent process id,Process id,Start,Finish";
    assert_eq!(Vec::from_iter(labels).join(","), expected);
    assert_eq!(heading(&child, "Parent process id"), run.stdout.trim());
    assert_eq!(heading(&child, "Arguments"), "-m5");

    let killed = again(&job, &[], &["-o", "killed", "--", "sh", "-c", "kill -9 $$"]);
    assert_eq!(killed.ending(), (None, Some(9)));
    assert_contains(&read(&job, "killed.txt"), "SIGKILL");
    assert_eq!(papiex(&job, "echo -m5 -h").exited(0).stdout, "-m5 -h\n");
    papiex(&job, "no-such-program").exited(127);
    job.bare(&["cp", "/bin/false", "only-here"]).exited(0);
    assert_eq!(again(&job, &[], &["only-here"]).exited(1).stderr, "");
}

#[test]
fn the_files_go_where_the_flags_say() {
    let job = Job::new();
    for (flags, start) in [("-f new", "new/true.papiex."), ("-p a-", "a-true.papiex.")] {
        papiex(&job, &format!("{flags} true")).exited(0);
        assert_eq!(files(&job).iter().filter(|name| name.starts_with(start)).count(), 2);
    }
    raw(&job, "true");
    again(&job, &[], &["-o", "out", "true"]).exited(0);
    assert_eq!(files(&job), ["out.1.report.txt", "out.1.txt", "out.report.txt", "out.txt"]);
    for wrong in ["-f a/b", "-o a/b", "-f a -p b", "-o a -n", "-n -w", "-m0", "-G -Q", "-Z", "-e ,"]
    {
        assert_eq!(papiex(&job, &format!("{wrong} echo ran")).exited(1).stdout, "", "{wrong}");
    }

    let shown = papiex(&job, "--classic -o out true").exited(0).stderr;
    assert_eq!((files(&job), read(&job, "out.txt")), (vec!["out.txt".into()], shown));
    assert_contains(&papiex(&job, "--classic -n true").exited(0).stderr, "Derived Metrics:");
    assert_eq!(files(&job).len(), 0);
    assert_eq!(papiex(&job, "--classic -w true").exited(0).stderr, "");
    assert_eq!(files(&job).len(), 1);
}

#[test]
fn threads_have_calipers_and_a_summary_in_each_layout() {
    let job = Job::new();
    job.compile("papiex_work.c");
    let run = |flags| papiex(&job, &format!("-o out -e {FAULTS} {flags} papiex_work 2")).exited(0);
    run("--no-scientific");
    let threads = ["0.report.txt", "0.txt", "1.report.txt", "1.txt"];
    assert_eq!(files(&job)[1..], threads.map(|name| format!("out/thread_{name}")));
    let first = read(&job, "out/thread_0.txt");
    assert_eq!(count(&first, "[LABEL] solve, fast"), Some(1));
    assert_eq!(count(&first, "[solve, fast] Measurements"), Some(2));
    assert_eq!(count(&first, "[2] Measurements"), Some(1));
    assert_eq!(heading(&first, "Thread id"), heading(&first, "Process id"));
    assert!(!first.contains("[LABEL] left open") && !first.contains("descend"), "{first}");
    assert_eq!(first.matches("not running: \"4\"").count(), 1, "{first}");
    let summary = read(&job, "out.report.txt");
    assert_eq!(heading(&summary, "Num. of threads"), "2");
    let calls = rows(&summary, "[solve, fast] Measurements");
    assert_eq!(calls, [["8", "2", "6", "4.00000", "0.50000"]]);
    let faults = [first, read(&job, "out/thread_1.txt")].map(|raw| count(&raw, FAULTS).unwrap());
    assert_eq!(rows(&summary, FAULTS)[0][0], (faults[0] + faults[1]).to_string());

    run("--no-summary --no-derived");
    let report = read(&job, "out/thread_1.report.txt");
    assert_eq!(rows(&report, "[solve, fast] Measurements"), [["6.00000e+00"]]);
    assert!(!report.contains("derived data") && !job.has("work/out.report.txt"));

    let shown = run("--classic").stderr;
    assert_eq!(files(&job), ["out/process_summary.txt", "out/thread_0.txt", "out/thread_1.txt"]);
    assert_eq!(shown, read(&job, "out/process_summary.txt"));
    let expected = [&["2", "6", "4", "0.5"][..], &["1", "1", "1", "0"], &["8"], &["1"]];
    assert_eq!(rows(&shown, "    Executions"), expected);
    assert_contains(&shown, "caliper 2 has another label");

    for flags in ["--csv --classic", "--csv-output"] {
        run(flags);
        assert_eq!(files(&job), ["out.csv", "out/thread_0.txt", "out/thread_1.txt"]);
        let table = read(&job, "out.csv");
        let table: Vec<Vec<_>> = table.lines().map(|line| line.split(',').collect()).collect();
        assert!(table[0].is_sorted() && table.iter().all(|row| row.len() == table[0].len()));
        let column = table[0].iter().position(|it| *it == "[solve_ fast] Measurements").unwrap();
        assert_eq!(Vec::from_iter(table[1..].iter().map(|row| row[column])), ["2", "6"]);
    }
}

#[test]
fn a_function_is_one_caliper_that_counts_its_recursion_once() {
    let job = Job::new();
    job.compile("papiex_work.c");
    for flag in ["-G", "--gnu"] {
        let raw = raw(&job, &format!("{flag} -e {FAULTS} papiex_work"));
        assert_eq!(count(&raw, "[LABEL] descend"), Some(33), "{raw}");
        assert_eq!(count(&raw, "[descend] Measurements"), Some(10));
        for field in [FAULTS, "Real cycles"] {
            let nested = ["touch", "descend", "solve, fast", "work"];
            let nested = nested.map(|name| count(&raw, &format!("[{name}] {field}")).unwrap());
            assert!(nested[0] >= 2000 && nested.is_sorted(), "{raw}");
        }
    }
}

/// A summary over ranks adds up the calipers of one number.
#[test]
fn a_function_has_one_number_in_the_whole_job() {
    let job = Job::new();
    job.compile("papiex_work.c");
    job.write("bin/last.c", "void zenith(void) {} int main(void) { zenith(); }");
    job.bare(&["cc", "-finstrument-functions", "../bin/last.c", "-o", "../bin/last"]).exited(0);
    again(&job, &[], &["-G", "-e", FAULTS, "sh", "-c", "papiex_work; last; true"]).exited(0);
    let is_raw = |name: &String| name.starts_with("last.") && !name.contains("report");
    let raw = read(&job, &files(&job).into_iter().find(is_raw).unwrap());
    // After descend, each program's main, touch and work.
    assert_eq!(count(&raw, "[LABEL] zenith"), Some(38), "{raw}");
}

#[test]
fn events_are_checked_before_the_run() {
    let Some(job) = without_pmu() else { return };
    let both = format!("-e {FAULTS},task-clock -e PAPI_L1_DCM");
    let refused = papiex(&job, &format!("{both} echo ran")).exited(1);
    assert!(refused.stdout.is_empty() && refused.stderr.contains("PAPI_L1_DCM"), "{refused:?}");
    let tested = papiex(&job, &format!("--test {both}")).exited(1).stderr;
    let lines = "Accepted Event(s): minor-faults task-clock\nUnavailable Event(s): PAPI_L1_DCM\n";
    assert!(tested.starts_with(lines), "{tested}");
    papiex(&job, "--test -e task-clock,context-switches,minor-faults").exited(0);
    for flag in ["--skip-unavailable-events", "--no-compat-check", "-a --use-papi-presets"] {
        let raw = raw(&job, &format!("{flag} {both} true"));
        assert!(count(&raw, FAULTS) > Some(0) && count(&raw, "PAPI_L1_DCM").is_none(), "{raw}");
        let implied = ["MULTIPLEX", "Mem. resident peak"].map(|part| raw.contains(part));
        assert_eq!(implied, [flag.starts_with("-a"); 2]);
    }
    for (flag, rate) in [("-m", 10), ("-m7", 7), ("-rm5", 5)] {
        let raw = raw(&job, &format!("{flag} -e {FAULTS} true"));
        assert_contains(heading(&raw, "Options"), &format!("MPX_INTERVAL={rate}"));
        assert_contains(&raw, "too briefly");
    }
    let plain = raw(&job, "-m true");
    let counts_nothing = plain.contains("cycles, instructions not counted");
    assert_eq!(plain.contains("too briefly"), !counts_nothing, "{plain}");
}

#[test]
fn events_that_do_not_fit_together_are_named() {
    let job = Job::new();
    if !papiex(&job, "--test -e mem:0x1000:w").status.success() {
        return crate::support::skip_for_hardware("hardware breakpoints");
    }
    let watches = Vec::from_iter((1..=17).map(|page| format!("mem:0x{page}000:w"))).join(",");
    let tested = papiex(&job, &format!("--test -e {watches}")).exited(1).stderr;
    assert!(tested.starts_with("Accepted Event(s): mem:0x1000:w "), "{tested}");
    assert_contains(&tested, "mem:0x17000:w\npapiex: ");
    assert_contains(&tested, "\nIncompatible/Hardware-Unsupported Event(s): mem:");
}

#[test]
fn the_domains_add_up() {
    let job = Job::new();
    if !papiex(&job, &format!("--test -K -e {FAULTS}")).status.success() {
        return crate::support::skip("the right to count in kernel mode");
    }
    // The kernel faults in each page of the buffer as it fills it.
    let copy = format!("-e {FAULTS} dd if=/dev/zero of=/dev/null bs=1M count=1");
    for (flags, domain, counted) in [
        ("-q", "User", "[user]"),
        ("-U", "User", "[user]"),
        ("-K", "Kernel", "[kernel]"),
        ("-U -K", "User,Kernel", "[user+kernel]"),
    ] {
        let raw = raw(&job, &format!("{flags} {copy}"));
        assert_eq!(heading(&raw, "Domain"), domain);
        assert!(heading(&raw, FAULTS).ends_with(counted) && count(&raw, FAULTS) > Some(0), "{raw}");
    }
}

#[test]
fn flags_add_and_remove_fields() {
    let job = Job::new();
    let plain = raw(&job, "true");
    for (flag, field, is_added) in [
        ("-r", "Max resident", true),
        ("-r", "Min faults", true),
        ("-r", "Preemptions", true),
        ("-x", "[PROCESS] Mem. resident peak KB", true),
        ("-r", "Block dev outputs", true),
        ("--no-threadsync-prof", "Thr Sync cycles", false),
        ("--no-io-prof", "IO cycles", false),
    ] {
        let has =
            [&plain, &raw(&job, &format!("{flag} true"))].map(|it| count(it, field).is_some());
        assert_eq!(has, [!is_added, is_added], "{flag} {field}");
    }
    assert_eq!(rows(&read(&job, "out.report.txt"), "IO seconds").len(), 0);
    let raw = raw(&job, "--no-mpi-prof --no-mpi-gather --no-gather --no-threadsync-prof true");
    assert_contains(heading(&raw, "Options"), "NO_MPI_GATHER,NO_MPI_PROF,NO_THREADSYNC_PROF");
}

#[test]
fn some_flags_only_print() {
    let job = Job::new();
    for (flags, part) in [
        ("-l", "PAPI_TOT_CYC"),
        ("-l", "TASK-CLOCK"),
        ("-L PAPI_TOT_INS", "PAPI_TOT_INS"),
        ("-i", "Total cores"),
        ("-V", env!("CARGO_PKG_VERSION")),
        ("-h", "--classic"),
        ("--help", "PAPIEX_DEFAULT_ARGS"),
        ("-s -x -m7", "export PAPIEX_DEFAULT_ARGS='-x -m7';"),
    ] {
        assert_contains(&papiex(&job, &format!("{flags} false")).exited(0).stdout, part);
        assert_eq!(files(&job).len(), 0);
    }
    let settings = papiex_with(&job, &["SHELL=/bin/tcsh"], "-s -r").exited(0).stdout;
    assert_contains(&settings, "setenv PAPIEX_DEFAULT_ARGS '-r';");
    let manual = fs::read_to_string(installed("share/man/man1/papiex.1")).unwrap();
    assert_contains(&manual, ".SH SYNOPSIS\npapiex [OPTIONS] [COMMAND]...\n.SH DESCRIPTION");
    assert_contains(&manual, ".SH ENVIRONMENT\n.nf\n  PAPIEX_DEFAULT_ARGS");
}

#[test]
fn a_flag_that_does_nothing_names_what_to_use() {
    let job = Job::new();
    for (flags, part) in [
        ("-E my.spec", "--metric"),
        ("--spec=my.spec", "--metric"),
        ("-Q", "use -G"),
        ("--pathscale=loop", "use -G"),
        ("-M", "LD_PRELOAD"),
        ("-Mk2", "LD_PRELOAD"),
        ("-I", "use -K"),
        ("-S", "use -U -K"),
        ("-n", "--classic"),
        ("-d -d -o out", "wrote out"),
    ] {
        assert_contains(&papiex(&job, &format!("{flags} true")).exited(0).stderr, part);
        assert_eq!(files(&job).len(), 2);
    }
}

#[test]
fn the_environment_gives_defaults_and_the_library_path() {
    let job = Job::new();
    let variables =
        ["PAPIEX_DEFAULT_ARGS=--csv  -o lost", "PAPIEX_CSV_OUTFILE=t.csv", "PAPIEX_EXEC_CMD=ls"];
    assert_eq!(papiex_with(&job, &variables, "-o out true").exited(0).stderr, "out.txt\nt.csv\n");
    papiex_with(&job, &["PAPIEX_REPORT_ARCH_VALUES=WORD_SIZE"], "true").exited(1);

    let variables = ["LD_LIBRARY_PATH=/last", "PAPIEX_LD_LIBRARY_PATH=/first"];
    let path = |flag| papiex_with(&job, &variables, &format!("{flag} printenv LD_LIBRARY_PATH"));
    assert_eq!(path("--").stdout, format!("/first:{}:/last\n", installed("lib/nonius/papiex")));
    assert_eq!(path("--no-ld-path").stdout, "/last\n");
}

#[test]
fn waits_for_other_threads_are_timed_and_memory_is_described() {
    let job = Job::new();
    job.compile("papiex_waits.c");
    let around: [u64; 5] = numbers(&papiex(&job, "-x -o out papiex_waits").exited(0).stdout);
    for (index, around) in around.into_iter().enumerate() {
        let raw = read(&job, &format!("out/thread_{}.txt", index + 1));
        let rate = heading(&raw, "Clockrate (MHz)").parse().unwrap_or(1000.0);
        let ns = count(&raw, "Thr Sync cycles").unwrap() as f64 * 1000.0 / rate;
        // The two clocks differ a little. The last thread waits out a timeout of 50 ms.
        assert!(index < 4 || ns >= 49e6, "{raw}");
        assert!((ns > 0.0) == (index > 0) && ns <= 1.01 * around as f64, "{around} ns:\n{raw}");
    }
    assert_eq!(rows(&read(&job, "out.report.txt"), "Thread Sync Cycles %").len(), 1);
    let raw = read(&job, "out/thread_0.txt");
    let size = |kind| count(&raw, &format!("[PROCESS] Mem. {kind} KB")).unwrap();
    assert_eq!(size("locked"), 64);
    let parts = ["text", "library", "heap", "stack"].map(size);
    assert!(!parts.contains(&0) && parts.iter().sum::<u64>() <= size("virtual peak"), "{raw}");
    assert!(size("shared") > 0, "{raw}");
}

#[test]
fn a_program_that_was_linked_to_libpapiex_finds_it() {
    let job = Job::new();
    job.write("linked.c", "#include <papiex.h>\nint main() { PAPIEX_START(); PAPIEX_STOP(); }");
    let (include, lib) = (installed("include"), installed("lib"));
    let (source, program) = (job.path("linked.c"), job.path("bin/linked"));
    job.bare(&["cc", &source, "-o", &program, "-I", &include, "-L", &lib, "-lpapiex"]).exited(0);
    assert_eq!(count(&raw(&job, "linked"), "[1] Measurements"), Some(1));
    assert_contains(&papiex(&job, "--no-ld-path linked").exited(127).stderr, "libpapiex.so.1");
}

#[test]
fn lists_may_be_untidy_but_not_endless() {
    let job = Job::new();
    let constants = "PAPIEX_REPORT_ARCH_VALUES=\u{feff}word_size = 8, \r\nL2_LATENCY=10,\r";
    papiex_with(&job, &[constants], "-o out true").exited(0);
    let refused = papiex(&job, &format!("-e {} true", "faults,".repeat(1025))).exited(1);
    assert_contains(&refused.stderr, "1025 events and the limit is 1024");
}
