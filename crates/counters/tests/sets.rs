//! Event sets on the real kernel. Breakpoints give counts that are known exactly.

mod support;

use nonius_counters::{CountError, Counters, Error, EventSet, Machine, Target, Unavailable};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::Duration;
use support::{on_own_thread, without_privilege};

/// A word whose stores can be counted.
struct Watched(Box<AtomicU64>);

impl Watched {
    /// `None` where there are no breakpoints.
    fn new() -> Option<Self> {
        Some(Self(Box::default()))
            .filter(|it| cfg!(target_arch = "x86_64") && it.set().open().is_ok())
    }

    fn name(&self) -> String {
        format!("mem:{:p}/8:w", self.0)
    }

    fn set(&self) -> EventSet {
        EventSet::parse(&self.name()).unwrap()
    }

    fn store(&self, times: u64) {
        (0..times).for_each(|value| self.0.store(value, SeqCst));
    }
}

macro_rules! watched {
    () => {{
        let watched = Watched::new();
        skip_unless!(watched.is_some(), "no x86 breakpoints");
        watched.unwrap()
    }};
}

fn values(counters: &Counters) -> Vec<i64> {
    counters.read().unwrap().iter().map(|count| count.value).collect()
}

#[test]
fn start_read_accumulate_reset_and_stop_lose_nothing() {
    let word = watched!();
    for multiplex in [false, true] {
        let counters = word.set().multiplex(multiplex).open().unwrap();
        word.store(5);
        assert_eq!(counters.stop(), Err(CountError::NotRunning));
        counters.start().unwrap();
        assert_eq!(counters.start(), Err(CountError::AlreadyRunning));
        word.store(100);
        assert_eq!(values(&counters), [100]);
        let mut sums = [7];
        counters.accumulate(&mut sums).unwrap();
        word.store(20);
        assert_eq!((sums, values(&counters)), ([107], vec![20]));
        counters.reset().unwrap();
        word.store(3);
        counters.stop().unwrap();
        word.store(1000);
        assert_eq!(values(&counters), [3]);
        assert_eq!(counters.read_into(&mut [0; 2]), Err(CountError::WrongLength));
        assert_eq!(counters.measure(|| word.store(9)).unwrap().1[0].value, 9);
    }
}

#[test]
fn a_thread_runs_several_sets_and_each_thread_counts_only_itself() {
    let word = watched!();
    let [outer, inner] = [(); 2].map(|()| word.set().open().unwrap());
    outer.start().unwrap();
    word.store(10);
    inner.measure(|| word.store(5)).unwrap();
    on_own_thread(|| {
        assert_eq!(inner.start(), Err(CountError::Foreign));
        assert_eq!(word.set().open().unwrap().measure(|| word.store(77)).unwrap().1[0].value, 77);
        assert_eq!(values(&outer), [15]);
    });
    assert_eq!(values(&inner), [5]);
}

#[test]
fn inherit_follows_new_threads_and_attach_follows_another() {
    let word = watched!();
    let counters = word.set().inherit(true).open().unwrap();
    assert_eq!(counters.measure(|| on_own_thread(|| word.store(40))).unwrap().1[0].value, 40);
    drop(counters);

    let ((ids, id), (go, wait)) = (mpsc::channel(), mpsc::channel());
    let word = &word;
    thread::scope(|scope| {
        let worker = scope.spawn(move || {
            ids.send(rustix::thread::gettid().as_raw_pid() as u32).unwrap();
            word.store(wait.recv().unwrap());
        });
        let counters = word.set().target(Target::Thread(id.recv().unwrap())).open().unwrap();
        counters.start().unwrap();
        word.store(1);
        go.send(60).unwrap();
        worker.join().unwrap();
        assert_eq!(values(&counters), [60]);
    });
    let nobody = word.set().target(Target::Thread(i32::MAX as u32)).open();
    assert_eq!(nobody.unwrap_err(), Error::NoTarget);
}

#[test]
fn each_event_overflows_at_its_own_threshold_from_each_start() {
    static CALLS: [AtomicI64; 2] = [const { AtomicI64::new(0) }; 2];
    static COUNTERS: OnceLock<Counters> = OnceLock::new();
    static LAST_READ: AtomicI64 = AtomicI64::new(0);
    let (first, second) = (watched!(), watched!());
    let set = first.set().event(&second.name()).unwrap().threshold(0, 100).threshold(1, 7);
    // SAFETY: the handler uses only atomics and `read_into`.
    let set = unsafe {
        set.on_overflow(|overflow| {
            CALLS[overflow.events.trailing_zeros() as usize].fetch_add(1, SeqCst);
            let mut now = [0; 2];
            let _ = COUNTERS.get().map(|counters| counters.read_into(&mut now));
            LAST_READ.store(now[1], SeqCst);
        })
    };
    let counters = COUNTERS.get_or_init(|| set.open().unwrap());
    for _ in 0..2 {
        counters.measure(|| (first.store(1099), second.store(76))).unwrap();
        assert_eq!(values(counters), [1099, 76]);
        assert_eq!(CALLS.each_ref().map(|calls| calls.swap(0, SeqCst)), [10, 10]);
        assert_eq!(LAST_READ.load(SeqCst), 70);
    }
}

#[test]
fn polling_calls_once_for_each_threshold_passed() {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let word = watched!();
    let set = word.set().threshold(0, 50).poll(Duration::from_millis(1));
    // SAFETY: the handler only adds to an atomic number.
    let counters = unsafe { set.on_overflow(|_| _ = CALLS.fetch_add(1, SeqCst)) }.open().unwrap();
    let cpu_time = || rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    let spin = |until_calls| {
        let limit = cpu_time() + rustix::time::Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
        while CALLS.load(SeqCst) < until_calls && cpu_time() < limit {}
        CALLS.load(SeqCst)
    };
    counters.start().unwrap();
    word.store(49);
    assert_eq!(spin(1), 0);
    word.store(1);
    assert_eq!(spin(2), 1);
    word.store(50);
    assert_eq!(spin(3), 2);
}

#[test]
fn a_forked_child_leaves_its_parents_counters_alone() {
    let word = watched!();
    let counters = word.set().open().unwrap();
    counters.start().unwrap();
    word.store(10);
    // SAFETY: the child makes only calls that are fit for a signal handler, and ends at once.
    let status = unsafe {
        let child = libc::fork();
        if child == 0 {
            word.store(500);
            let refusals = (counters.stop(), counters.start());
            libc::_exit(
                (refusals != (Err(CountError::NotRunning), Err(CountError::Foreign))).into(),
            );
        }
        let mut status = -1;
        libc::waitpid(child, &mut status, 0);
        status
    };
    word.store(10);
    assert_eq!((status, values(&counters)), (0, vec![20]));
}

#[test]
fn context_switches_are_true_without_the_right_to_kernel_mode() {
    skip_unless!(Machine::local().paranoid_level() == Some(2), "perf_event_paranoid is not 2");
    without_privilege(|| {
        let set = EventSet::parse("cs").unwrap().domain(nonius_counters::Domain::User);
        let counters = set.open().unwrap();
        counters.start().unwrap();
        (0..20).for_each(|_| thread::sleep(Duration::from_millis(1)));
        let own = values(&counters)[0];
        let from_outside = on_own_thread(|| values(&counters)[0]);
        assert!(own >= 20 && from_outside >= own && from_outside <= values(&counters)[0]);

        let reason = Unavailable::Paranoid { level: 2, needed: 1 };
        let refusal = Error::Unavailable { name: "cs".into(), reason };
        assert_eq!(set.inherit(true).open().unwrap_err(), refusal);
    });
}
