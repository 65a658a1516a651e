//! The real kernel's figures for work whose size is known.

use crate::skip_unless;
use crate::support::on_own_thread;
use crate::written::values;
use nonius_counters::{CountError, Error, EventSet, Target};
use std::fs::File;
use std::io::{Read, Write};
use std::net::UdpSocket;
use std::os::fd::AsRawFd;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, thread};

const IO: &str = "io:::rchar io:::wchar syscr SYSCW";

/// Runs the calling test again in a process of its own, since I/O is kept by process. Returns
/// whether this is that process.
fn is_alone(wrapper: &[&str]) -> bool {
    if env::var_os("NONIUS_TEST_ALONE").is_some() {
        return true;
    }
    let mut command = Command::new("env");
    command.args(wrapper).arg(env::current_exe().unwrap()).env("NONIUS_TEST_ALONE", "1");
    // With one test thread, the harness prints nothing while the test runs.
    command.args(["--test-threads=1", "--exact", thread::current().name().unwrap()]);
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains(" 1 passed"), "{text}");
    false
}

fn zeros() -> File {
    File::options().read(true).write(true).open("/dev/zero").unwrap()
}

/// Reads 100 bytes and writes 30, `times` over.
fn transfer(mut zeros: &File, times: usize) {
    for _ in 0..times {
        zeros.read_exact(&mut [0; 100]).unwrap();
        zeros.write_all(&[0; 30]).unwrap();
    }
}

#[test]
fn io_is_exact_however_often_any_set_is_read() {
    if !is_alone(&[]) {
        return;
    }
    let has_perf = EventSet::parse("page-faults").unwrap().open().is_ok();
    let others = if has_perf { "TOTAL lo:rx:bytes cs page-faults task-clock" } else { "TOTAL cs" };
    let mixed = EventSet::parse(&format!("{IO} {others}")).unwrap().open().unwrap();
    let second = EventSet::parse(others).unwrap().multiplex(true).open().unwrap();
    let zeros = zeros();
    mixed.start().unwrap();
    second.start().unwrap();
    for round in 0..50 {
        assert_eq!(values(&mixed)[..4], [100 * round, 30 * round, round, round]);
        second.read().unwrap();
        transfer(&zeros, 1);
    }
    mixed.reset().unwrap();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..500 {
                    transfer(&zeros, 1);
                    mixed.read_into(&mut [0; 9][..4 + others.split(' ').count()]).unwrap();
                }
            });
        }
    });
    mixed.stop().unwrap();
    assert_eq!(values(&mixed)[..4], [200_000, 60_000, 2000, 2000]);
}

#[test]
fn io_follows_the_target_or_refuses_it() {
    let mut cat = Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let set = EventSet::parse("wchar").unwrap();
    let counters = set.clone().target(Target::Thread(cat.id())).open().unwrap();
    counters.start().unwrap();
    transfer(&zeros(), 10);
    cat.stdin.as_ref().unwrap().write_all(&[0; 777]).unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while values(&counters) != [777] {
        assert!(Instant::now() < deadline, "{:?}", values(&counters));
        thread::yield_now();
    }
    cat.wait().unwrap();
    assert_eq!(counters.read(), Err(CountError::Vanished));
    assert_eq!(set.clone().target(Target::Thread(u32::MAX)).open().unwrap_err(), Error::NoTarget);
    assert!(matches!(set.target(Target::Cpu(0)).open(), Err(Error::Unsupported { .. })));
}

#[test]
fn a_polled_overflow_comes_once_for_each_threshold_of_io() {
    static CALLS: AtomicI64 = AtomicI64::new(0);
    if !is_alone(&[]) {
        return;
    }
    let set = EventSet::parse("syscr rchar").unwrap().threshold(1, 1000);
    // SAFETY: the handler only adds to an atomic number.
    let set = unsafe { set.on_overflow(|it| _ = CALLS.fetch_add(it.events as i64 >> 1, Relaxed)) };
    let (counters, zeros) = (set.poll(Duration::from_millis(1)).open().unwrap(), zeros());
    let deadline = Instant::now() + Duration::from_secs(60);
    counters.start().unwrap();
    for round in 1..=20 {
        transfer(&zeros, 10);
        // The timer interrupts these readings with its own.
        while CALLS.load(Relaxed) < round {
            assert_eq!(values(&counters), [10 * round, 1000 * round]);
            assert!(Instant::now() < deadline);
        }
    }
    counters.stop().unwrap();
    assert_eq!((CALLS.load(Relaxed), values(&counters)), (20, vec![200, 20_000]));
}

#[test]
fn net_counts_the_loopback_of_its_own_namespace() {
    let may_unshare = Command::new("unshare").args(["-rn", "true"]).status().unwrap().success();
    skip_unless!(may_unshare, "no network namespace of its own");
    if !is_alone(&["unshare", "-rn"]) {
        return;
    }
    let socket = UdpSocket::bind("0.0.0.0:0").unwrap();
    // SAFETY: the request is plain integers, and the kernel only reads it.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        assert_eq!(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS, &request), 0);
    }
    let set = EventSet::parse("net:::lo:rx:bytes lo:tx:bytes lo:tx:packets lo:rx:errors").unwrap();
    let counters = set.open().unwrap();
    counters.start().unwrap();
    for _ in 0..25 {
        socket.send_to(&[0; 1000], ("127.0.0.1", socket.local_addr().unwrap().port())).unwrap();
    }
    // The headers of IP and UDP take 28 bytes.
    let expected = [25 * 1028, 25 * 1028, 25, 0];
    assert_eq!(values(&counters), expected);
    on_own_thread(|| {
        // SAFETY: the call moves only this thread, and touches no memory.
        assert_eq!(unsafe { libc::unshare(libc::CLONE_NEWNET) }, 0);
        assert_eq!(values(&counters), expected, "a reader elsewhere sees the same");
    });
}
