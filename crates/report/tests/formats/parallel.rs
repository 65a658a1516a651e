//! Made-up jobs with ranks.

use crate::jobs::{self, MIB, MS};
use nonius_profile::{
    Ending, FileKind, Histogram, Mpi, MpiCalls, MpiInterface, MpiTotals, OpenCall, Peer, Placement,
    Process, Profile, Site, SiteId, ThreadMpi, Traffic, World,
};

pub const SEND: SiteId = SiteId(1);
pub const RECEIVE: SiteId = SiteId(2);
pub const BARRIER: SiteId = SiteId(3);

/// Adds a process that `parent` started, and returns its pid.
pub fn start(job: &mut Profile, parent: u32, command: &str, cpu_ms: u64) -> u32 {
    jobs::add_process(job, command, 30, &[("main", cpu_ms)]);
    let placement = job.processes.iter().find(|it| it.pid == parent).map(|it| &it.placement);
    let (placement, order) = (placement.cloned().flatten(), job.processes.len() as u64);
    let process = last(job);
    (process.ppid, process.start_unix_ns) = (parent, order);
    (process.rank, process.placement) = (placement.as_ref().map(|it| it.rank), placement);
    process.pid
}

pub fn last(job: &mut Profile) -> &mut Process {
    job.processes.last_mut().unwrap()
}

pub fn place(process: &mut Process, variable: &str, rank: u32, size: u32) {
    process.placement = Some(Placement { variable: variable.into(), rank, size: Some(size) });
    process.rank = Some(rank);
}

/// Adds a ring of ranks that run for a second. Each works for its time, sends ten messages of 4 KiB
/// to the next in 10 ms, receives as many in 40 ms, and waits at a barrier for the rest.
pub fn launch(job: &mut Profile, parent: u32, program: &str, work_ms: &[u64]) {
    let launcher = start(job, parent, "/usr/bin/mpirun.mpich -n 4 app", 20);
    let proxy = start(job, launcher, "hydra_pmi_proxy --control-port x", 10);
    let size = work_ms.len() as u32;
    for (rank, &work_ms) in (0..).zip(work_ms) {
        start(job, proxy, program, 1000);
        let process = last(job);
        place(process, "PMI_RANK", rank, size);
        let calls = |function: &str, site, calls, bytes, ms| {
            let mut sizes = Histogram::default();
            sizes.add(13, bytes / 4096);
            MpiCalls { function: function.into(), site, calls, bytes, ns: ms * MS, sizes }
        };
        let traffic = |ms| Traffic { messages: 10, bytes: 40960, ns: ms * MS };
        process.mpi = Some(Box::new(Mpi {
            library: "/lib/libmpich.so.12".into(),
            interface: MpiInterface::Mpich,
            world: Some(World {
                rank,
                size,
                wall_ns: 1000 * MS,
                is_finalized: true,
                ..World::default()
            }),
            calls: vec![
                calls("MPI_Barrier", BARRIER, 10, 0, 950 - work_ms),
                calls("MPI_Init", SiteId::UNKNOWN, 1, 0, 2000),
                calls("MPI_Recv", RECEIVE, 10, 40960, 40),
                calls("MPI_Send", SEND, 10, 40960, 10),
            ],
            peers: vec![
                Peer { rank: Some((rank + 1) % size), sent: traffic(10), ..Peer::default() },
                Peer {
                    rank: Some((rank + size - 1) % size),
                    received: traffic(40),
                    ..Peer::default()
                },
            ],
        }));
        let (ns, sync_ns) = ((1000 - work_ms) * MS, (950 - work_ms) * MS);
        let totals = MpiTotals { calls: 31, bytes: 81920, ns, sync_ns };
        process.threads[0].mpi = Some(Box::new(ThreadMpi { totals, ..ThreadMpi::default() }));
    }
}

pub fn empty(command: &str) -> Profile {
    let mut job = jobs::job(command, 3100, Some("no PMU"));
    for (id, line) in [(SEND, 20), (RECEIVE, 21), (BARRIER, 42)] {
        let (file, function) = (Some("/src/app.c".into()), Some("step".into()));
        job.sites.insert(id, Site { file, line: Some(line), function, ..Site::default() });
    }
    job
}

pub fn ring(work_ms: &[u64]) -> Profile {
    let mut job = empty("mpirun -n 4 app");
    launch(&mut job, 999, "app", work_ms);
    jobs::add_file(&mut job, b"/data/mesh", FileKind::File, 1000, 0);
    jobs::add_file(&mut job, b"/sys/devices/system/cpu/online", FileKind::File, MIB, 0);
    jobs::add_file(&mut job, b"/tmp/ompi.node1.0/contact.txt", FileKind::File, 0, MIB);
    jobs::add_file(&mut job, b"socket:[7]", FileKind::Socket, MIB, MIB);
    job
}

/// Kills a rank in a call that it began 300 ms before.
pub fn kill_in(process: &mut Process, function: &str, site: SiteId, peer: Option<u32>) {
    process.ending = Ending::Signalled(2);
    process.mpi.as_mut().unwrap().world.as_mut().unwrap().is_finalized = false;
    let open = OpenCall { function: function.into(), site, ns: 300 * MS, peer };
    process.threads[0].mpi.as_mut().unwrap().open = Some(open);
}
