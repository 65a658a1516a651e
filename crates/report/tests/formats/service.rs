//! A job with every kind of I/O: a service that looks up records, logs and answers clients.

use crate::jobs::{MIB, MS, add_process, job};
use nonius_profile::Operation::*;
use nonius_profile::{
    Balance, Calls, File, FileKey, FileKind, Mount, Operation, Profile, Site, SiteId, Socket,
};

const LOOK_UP: u64 = 1;
const LOOK_UP_INLINED: u64 = 2;
const LOG: u64 = 3;
const ANSWER: u64 = 4;
const CONFIGURE: u64 = 5;
const STRIPPED: u64 = 6;
const AT_EXIT: u64 = 7;

/// An operation, its `errno` and site, the count, and the bytes and nanoseconds of each call.
type Alike = (Operation, u16, u64, u64, u64, u64);

fn add<'a>(job: &'a mut Profile, path: &str, kind: FileKind, all: &[Alike]) -> &'a mut File {
    let file = job.files.entry(FileKey { path: path.into(), kind }).or_default();
    for &(operation, errno, site, count, bytes, ns) in all {
        let site = SiteId(site);
        file.add(Calls { operation, errno, site, count, bytes: count * bytes, ns: count * ns });
        if errno == 0 && operation.is_transfer() {
            let side = if operation == Read { &mut file.reads } else { &mut file.writes };
            let (side, digits) = (side.get_or_insert_default(), |n: u64| 64 - n.leading_zeros());
            side.sizes.add(digits(bytes) as u8, count);
            side.latencies.add(digits(ns) as u8, count);
        }
    }
    file
}

fn add_sites(job: &mut Profile) {
    let mut add = |id, module: &str, function: Option<&str>, place: Option<(&str, u32)>| {
        let site = Site {
            file: place.map(|place| place.0.into()),
            line: place.map(|place| place.1),
            function: function.map(Into::into),
            module: Some(module.into()),
            offset: 0x1000 + id,
            in_runtime: id == AT_EXIT,
        };
        job.sites.insert(SiteId(id), site);
    };
    add(LOOK_UP, "/opt/service", Some("look_up"), Some(("/src/index.c", 88)));
    add(LOOK_UP_INLINED, "/opt/service", Some("look_up"), Some(("/src/index.c", 88)));
    add(LOG, "/opt/service", Some("log_request"), Some(("/src/log.c", 31)));
    add(ANSWER, "/opt/libnet.so", Some("net::answer"), None);
    add(CONFIGURE, "/opt/service", Some("main"), Some(("/src/main.c", 12)));
    add(STRIPPED, "/opt/libplugin.so", None, None);
    add(AT_EXIT, "/lib/libc.so.6", Some("_IO_cleanup"), None);
}

pub fn service() -> Profile {
    let mut job = job("./service", 9000, None);
    job.run.events.clear();
    add_process(&mut job, "./service", 90, &[("service", 1200)]);
    add_sites(&mut job);
    let look_ups = [
        (Read, 0, LOOK_UP, 90_000, 4096, 1500),
        (Read, 0, LOOK_UP_INLINED, 10_000, 512, 90_000),
        (Seek, 0, LOOK_UP, 80_000, 0, 200),
        (Open, 0, CONFIGURE, 1, 0, 9000),
    ];
    let reads = add(&mut job, "/data/index.db", FileKind::File, &look_ups).reads.as_mut().unwrap();
    (reads.random, reads.short) = (80_000, 3);
    let logs = [
        (Write, 0, LOG, 500, 90, 4000),
        (Sync, 0, LOG, 500, 0, 5 * MS),
        (Write, 0, AT_EXIT, 1, 7, 50),
    ];
    add(&mut job, "/var/log/service.log", FileKind::File, &logs);
    add(&mut job, "/data/words", FileKind::File, &[(Map, 0, CONFIGURE, 1, 64 * MIB, 3000)]);
    for port in 40_000..40_006 {
        let answers = [
            (Write, 0, ANSWER, 80, 20_000, 9000),
            (Write, 11, ANSWER, 2, 0, 700),
            (Read, 4, ANSWER, 1, 0, MS),
            (Epoll, 0, ANSWER, 80, 0, MS),
        ];
        let socket = Socket { protocol: "tcp".into(), peer: Some("::1".into()), port: Some(port) };
        add(&mut job, &format!("tcp:[::1]:{port}"), FileKind::Socket, &answers).socket =
            Some(Box::new(socket));
    }
    add(&mut job, "(nothing ready)", FileKind::Other, &[(Epoll, 0, ANSWER, 4, 0, 1000 * MS)]);
    for number in 0..2 {
        let path = format!("/opt/plugins/{number}.so");
        add(&mut job, &path, FileKind::Unknown, &[(Open, 2, STRIPPED, 1, 0, 800)]);
        add(&mut job, &path, FileKind::Unknown, &[(Stat, 2, 0, 1, 0, 700)]);
    }
    add(&mut job, "/opt/plugins", FileKind::Directory, &[(Stat, 0, STRIPPED, 3, 0, 900)]);
    add(&mut job, "/etc/service.key", FileKind::Unknown, &[(Open, 13, CONFIGURE, 1, 0, 2000)]);

    for (path, filesystem, source) in [("/", "ext4", "/dev/sda1"), ("/data", "nfs4", "filer:/data")]
    {
        let [path, filesystem, source] = [path, filesystem, source].map(Into::into);
        job.run.mounts.insert(Mount { path, filesystem, source });
    }
    job.processes[0].threads[0].io = Some(job.files.values().map(File::io).sum());
    job.processes[0].mapped_bytes = 64 * MIB;
    job.processes[0].balance = Some(Balance {
        kernel_read_bytes: 373_760_000 + 100_000,
        attributed_read_bytes: 373_760_000,
        kernel_write_bytes: 45_007,
        attributed_write_bytes: 45_007,
    });
    job
}
