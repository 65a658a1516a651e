//! On real programs, the data files' I/O equals strace's and CPU time is within 2% of the kernel's.

use crate::support::strace::DataFiles;
use crate::support::{Job, numbers, source};
use std::fs;

/// `prepare` fills the working directory, in which the command then uses `files` data files.
fn check(prepare: impl Fn(&Job), command: &[&str], files: usize) {
    let mut job = Job::new();
    job.wrap(&["env", &format!("TMPDIR={}", job.path("work/tmp"))]);
    let lay_out = || {
        job.empty_work();
        for directory in ["work/tmp", "work/data"] {
            fs::create_dir(job.path(directory)).unwrap();
        }
        prepare(&job);
    };
    lay_out();
    let traced = DataFiles::trace(&job, command);
    assert_eq!(traced.count(), files);

    lay_out();
    let run = job.run(&[&[&*job.compile("kernel_cpu.c")], command].concat()).exited(0);
    let report = job.report();
    traced.assert_same_in(&report);

    let [kernel_ns] = numbers(run.stdout.lines().last().unwrap());
    let measured_ns: u64 = report.processes[1..].iter().map(|process| process.cpu_ns()).sum();
    assert!(
        measured_ns.abs_diff(kernel_ns) * 50 <= kernel_ns,
        "{measured_ns} ns of CPU time against the kernel's {kernel_ns}"
    );
}

/// Writes files of many sizes, with text that takes some work to compress.
fn write_data(job: &Job, files: u64, most_lines: u64) {
    for file in 0..files {
        let lines =
            (0..=file * 7919 % most_lines).map(|line| format!("{}\n", (line + file).pow(3)));
        job.write(&format!("work/data/{file}.txt"), lines.collect::<String>());
    }
}

#[test]
fn a_parallel_c_build() {
    let prepare = |job: &Job| {
        let makefile = "program: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) -o $@ $^\n";
        job.write("work/Makefile", makefile);
        job.write("work/shared.h", "#include <stdio.h>\n#include <stdlib.h>\n");
        job.write("work/main.c", "int main(void) { return 0; }\n");
        for unit in 0..12 {
            let functions = (0..40).map(|n| {
                format!("int f{unit}_{n}(int x) {{ return printf(\"%d\", x / {n}1); }}\n")
            });
            let text = format!("#include \"shared.h\"\n{}", functions.collect::<String>());
            job.write(&format!("work/unit{unit}.c"), text);
        }
    };
    // 13 sources, 13 objects, the header, the makefile, the program and the temporary files.
    check(prepare, &["make", "-j4", "CFLAGS=-O2"], 30);
}

#[test]
fn tar_piped_through_gzip() {
    let script = "tar -c --sort=name --mtime=@0 data | gzip > data.tar.gz && \
                  mkdir copy && gzip -d < data.tar.gz | tar -x -C copy";
    check(|job| write_data(job, 200, 500), &["sh", "-c", script], 401);
}

#[test]
fn fio() {
    let prepare = |job: &Job| {
        let engines = ["sync", "psync", "vsync", "pvsync", "pvsync2"];
        let jobs = engines.map(|engine| format!("[{engine}]\nioengine={engine}\n"));
        let common = "[global]\ndirectory=data\nsize=8m\nbs=4k\nrw=randrw\nrandseed=1\n";
        job.write("work/jobs.fio", common.to_owned() + &jobs.concat() + "[threaded]\nthread\n");
    };
    check(prepare, &["fio", "jobs.fio"], 7);
}

#[test]
fn a_python_pool_that_reads_five_thousand_files() {
    check(|job| write_data(job, 5000, 1000), &["python3", &source("read_in_pool.py")], 5000);
}
