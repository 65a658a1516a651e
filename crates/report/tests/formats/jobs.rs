//! Jobs of the common shapes.

use nonius_profile::{
    Count, Ending, Event, FileKey, FileKind, Io, KernelIo, Process, Profile, Run, Text, Thread,
    Unprobed, Usage,
};

pub const MS: u64 = 1_000_000;
pub const MIB: u64 = 1 << 20;
const NO_PMU: &str = "this machine has no PMU (hardware counters), as is usual in a virtual \
    machine; enable the hypervisor's virtual PMU or run on bare metal";

fn usage(cpu_ms: u64) -> Usage {
    Usage {
        cpu_ns: Some(cpu_ms * MS),
        user_ns: Some(cpu_ms * MS / 10 * 9),
        system_ns: Some(cpu_ms * MS / 10),
        cpu_wait_ns: Some(cpu_ms * MS / 20),
        minor_faults: Some(cpu_ms * 3),
        major_faults: Some(0),
        voluntary_switches: Some(2),
        involuntary_switches: Some(cpu_ms / 50),
        sampled: false,
    }
}

pub fn add_process(job: &mut Profile, command: &str, mib: u64, threads: &[(&str, u64)]) {
    let pid = 1000 + 10 * job.processes.len() as u32;
    let thread = |(tid, &(name, cpu_ms)): (u32, &(&str, u64))| Thread {
        tid,
        name: name.into(),
        wall_ns: (cpu_ms + 5) * MS,
        usage: usage(cpu_ms),
        io: Some(Io { read_calls: 2, read_bytes: cpu_ms * 100, read_ns: MS, ..Io::default() }),
        ..Thread::default()
    };
    let threads_ms = threads.iter().map(|thread| thread.1);
    job.processes.push(Process {
        pid,
        ppid: if pid == 1000 { 999 } else { 1000 },
        host: "node1".into(),
        root: pid == 1000,
        argv: command.split(' ').map(Text::from).collect(),
        wall_ns: (threads_ms.clone().max().unwrap() + 5) * MS,
        ending: Ending::Exited(0),
        usage: usage(threads_ms.sum()),
        max_rss_bytes: Some(mib * MIB),
        threads: (pid..).zip(threads).map(thread).collect(),
        ..Process::default()
    });
}

pub fn add_file(job: &mut Profile, path: &[u8], kind: FileKind, read_bytes: u64, write_bytes: u64) {
    let [read_calls, write_calls] = [read_bytes, write_bytes].map(|bytes| bytes.div_ceil(4096));
    let (read_ns, write_ns) = (read_calls * 2000, write_calls * 5000);
    let io =
        Io { read_calls, read_bytes, read_ns, write_calls, write_bytes, write_ns, ..Io::default() };
    job.files.insert(FileKey { path: path.into(), kind }, io.into());
}

pub fn job(command: &str, wall_ms: u64, unavailable: Option<&str>) -> Profile {
    let event = |name: &str| Event {
        name: name.into(),
        domain: "user".into(),
        unavailable: unavailable.map(String::from),
        ..Event::default()
    };
    let run = Run {
        command: command.split(' ').map(Text::from).collect(),
        start_unix_ns: 1_700_000_000_000 * MS,
        wall_ns: wall_ms * MS,
        complete: true,
        events: vec![event("cycles"), event("instructions")],
        ..Run::default()
    };
    Profile { run, ..Profile::default() }
}

/// Many short processes and many like files, with no PMU.
pub fn build() -> Profile {
    let mut job = job("make -j2", 4210, Some(NO_PMU));
    add_process(&mut job, "make -j2", 3, &[("make", 20)]);
    for unit in 0..30 {
        let compile = format!("/usr/lib/gcc/x86_64-linux-gnu/12/cc1 -quiet -O2 src/unit{unit}.c");
        add_process(&mut job, &compile, 40 + unit, &[("cc1", 150 + 5 * unit)]);
        add_process(&mut job, "as --64", 6, &[("as", 12)]);
        add_process(&mut job, "cc -c", 2, &[("cc", 2)]);
        for (path, read, written) in [
            (format!("/usr/include/header{unit}.h"), 300_000, 0),
            (format!("/home/user/projects/weather/model/src/unit{unit}.c"), 20_000, 0),
            (format!("/tmp/cc{unit}.s"), 90_000, 90_000),
            (format!("/home/user/projects/weather/model/build/unit{unit}.o"), 30_000, 30_000),
        ] {
            add_file(&mut job, path.as_bytes(), FileKind::File, read, written);
        }
        add_file(&mut job, format!("pipe:[{unit}]").as_bytes(), FileKind::Pipe, 1, 1);
    }
    for (command, cpu_ms) in [("ld", 90), ("collect2", 1), ("sh tools/version.sh", 3), ("git", 4)] {
        add_process(&mut job, command, 9, &[(command, cpu_ms)]);
    }
    add_file(&mut job, b"/dev/pts/0", FileKind::Device, 0, 2000);
    job
}

/// One process with threads, and counters of which one is scaled.
pub fn solver() -> Profile {
    let mut job = job("./solver input.dat", 2050, None);
    let threads = [("solver", 2000), ("worker-1", 1900), ("worker-2", 700), ("logger", 4)];
    add_process(&mut job, "./solver input.dat", 1300, &threads);
    for thread in &mut job.processes[0].threads {
        let ns = thread.usage.cpu_ns.unwrap();
        thread.counters = [
            ("cycles".into(), Count { value: ns * 3, enabled_ns: ns, running_ns: ns }),
            ("instructions".into(), Count { value: ns * 5, enabled_ns: ns, running_ns: ns / 2 }),
        ]
        .into();
    }
    add_file(&mut job, b"/data/input.dat", FileKind::File, 800 * MIB, 0);
    add_file(&mut job, b"/data/output.dat", FileKind::File, 0, 120 * MIB);
    job
}

/// A program that cannot be probed, in a job that was killed.
pub fn static_and_partial() -> Profile {
    let mut job = job("./static", 6000, Some(NO_PMU));
    job.run.complete = false;
    add_process(&mut job, "./static", 2, &[("static", 5900)]);
    let process = &mut job.processes[0];
    (process.ending, process.unprobed) = (Ending::Running, Some(Unprobed::Static));
    (process.usage.sampled, process.threads[0].io) = (true, None);
    (process.max_rss_sampled, process.kernel_io_sampled) = (true, true);
    process.threads[0].usage.sampled = true;
    process.kernel_io =
        Some(KernelIo { read_bytes: 3 * MIB, read_calls: 3, ..KernelIo::default() });
    job
}
