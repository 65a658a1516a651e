//! Plans tried on the real kernel.

mod support;

use nonius_counters::{Error, Machine, Plan, Reading, Source, Unavailable, parse_list, plan};
use nonius_perf::{Counter, Target};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{env, thread};
use support::{on_own_thread, without_privilege};

/// An address that is free in every process, so that a breakpoint can be set before `exec`.
const FIXED_ADDRESS: usize = 0x2000_0000;

fn plan_for(list: &str) -> Plan {
    plan(&parse_list(list)).unwrap()
}

fn counts_here(name: &str) -> bool {
    plan_for(name).events[0].source == Source::PerThread
}

fn sources(plan: &Plan) -> Vec<Source> {
    plan.events.iter().map(|event| event.source.clone()).collect()
}

fn unavailable(reason: Unavailable) -> Source {
    Source::Unavailable(reason.to_string())
}

fn values(counts: Vec<Option<Reading>>) -> Vec<Option<u64>> {
    counts.into_iter().map(|count| Some(count?.value)).collect()
}

/// Counts `work` on this thread, as the probe would.
fn count(plan: &Plan, work: impl FnOnce()) -> Vec<Option<Reading>> {
    let open = |attr| Counter::open(attr, Target::ThisThread).unwrap();
    let attrs = plan.thread_attrs();
    let counters: Vec<_> = attrs.iter().map(open).collect();
    work();
    plan.thread_counts(&Vec::from_iter(counters.iter().map(|counter| counter.read().unwrap())))
}

fn breakpoints(count: usize) -> String {
    (0..count).map(|slot| format!("mem:{}/8:w,", FIXED_ADDRESS + 8 * slot)).collect()
}

#[test]
fn a_breakpoint_counts_each_store_of_its_own_thread() {
    skip_unless!(counts_here(&breakpoints(1)), "no breakpoints");
    let cell = AtomicU64::new(0);
    let store = |times| (0..times).for_each(|value| cell.store(value, Ordering::SeqCst));
    let address = cell.as_ptr() as usize;
    let plan = plan_for(&format!("mem:{address:#x}/8:w mem:{address}/8:w mem:{address}/8:w"));
    assert_eq!(plan.thread_attrs().len(), 1, "two spellings share a counter");
    let counts = count(&plan, || {
        store(1000);
        on_own_thread(|| store(77));
    });
    assert_eq!(values(counts), [Some(1000), Some(1000)]);
}

#[test]
fn breakpoints_beyond_the_slots_or_misaligned_are_unavailable() {
    skip_unless!(
        cfg!(target_arch = "x86_64") && counts_here(&breakpoints(1)),
        "no x86 breakpoints"
    );
    let mut expected = vec![Source::PerThread; 4];
    expected.push(unavailable(Unavailable::NoBreakpointSlot));
    assert_eq!(sources(&plan_for(&breakpoints(5))), expected);
    assert_eq!(sources(&plan_for("mem:0x1001/8:w")), [unavailable(Unavailable::BadBreakpoint)]);
}

#[test]
fn context_switches_count_in_the_kernel_and_never_in_user_mode() {
    skip_unless!(counts_here("faults:k"), "no counting in kernel mode");
    let plan = plan_for("cs cs:u migrations:u software/config=3/u");
    assert_eq!(sources(&plan)[1..], vec![unavailable(Unavailable::OnlyInKernel); 3]);
    let counts = count(&plan, || (0..20).for_each(|_| thread::sleep(Duration::from_millis(1))));
    assert!(counts[0].unwrap().value >= 20, "{counts:?}");
    assert_eq!(counts[1..], [None; 3]);
}

#[test]
fn clocks_state_that_they_cover_both_modes() {
    skip_unless!(counts_here("task-clock"), "no software events");
    let plan = plan_for("task-clock:u cpu-clock:k faults:u");
    let stated = Vec::from_iter(plan.events.iter().map(|event| (event.domain, &*event.unit)));
    assert_eq!(stated, [("user+kernel", "ns"), ("user+kernel", "ns"), ("user", "")]);

    let mut buffer = vec![1; 1 << 20];
    let mut zeros = std::fs::File::open("/dev/zero").unwrap();
    let counts = count(&plan, || (0..200).for_each(|_| zeros.read_exact(&mut buffer).unwrap()));
    let clock = counts[0].unwrap();
    assert!(clock.value > clock.running_ns / 10 * 9, "nearly all was kernel time: {clock:?}");
}

#[test]
fn a_pmu_without_a_mode_filter_counts_unless_a_mode_is_asked() {
    let has_msr = nonius_counters::Event::resolve("msr/tsc/").is_ok();
    skip_unless!(has_msr && counts_here("faults:k"), "no msr PMU, or no right to use it");
    let plan = plan_for("msr/tsc/ msr/tsc/u");
    assert_eq!(sources(&plan), [Source::PerThread, unavailable(Unavailable::NoModeFilter)]);
    assert_eq!(plan.events[0].domain, "user+kernel");
}

#[test]
fn without_privilege_events_fall_back_or_name_the_setting() {
    let paranoid = Machine::local().paranoid_level() == Some(2);
    skip_unless!(paranoid && counts_here("faults"), "perf_event_paranoid is not 2");
    let plan = without_privilege(|| plan_for("faults cs migrations faults:k"));
    let reason = "kernel.perf_event_paranoid is 2, which forbids counting in kernel mode; \
                  run `sudo sysctl kernel.perf_event_paranoid=1`";
    let denied = Source::Unavailable(reason.into());
    assert_eq!(
        sources(&plan),
        [Source::PerThread, Source::ContextSwitches, denied.clone(), denied]
    );
    assert_eq!(plan.events[0].domain, "user");
}

#[test]
fn a_seccomp_filter_is_recognised_whatever_it_does_to_the_caller() {
    skip_unless!(Machine::local().paranoid_level().is_some(), "no perf_event in this kernel");
    let errors =
        [libc::EPERM, libc::EACCES, libc::ENOSYS].map(|it| SeccompAction::Errno(it as u32));
    for action in errors.into_iter().chain([SeccompAction::Trap, SeccompAction::KillProcess]) {
        let plan = on_own_thread(|| {
            let rules = [(libc::SYS_perf_event_open, Vec::new())].into();
            let architecture = env::consts::ARCH.try_into().unwrap();
            let filter = SeccompFilter::new(rules, SeccompAction::Allow, action, architecture);
            seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
            plan_for("task-clock cs")
        });
        assert_eq!(sources(&plan), [unavailable(Unavailable::Seccomp), Source::ContextSwitches]);
    }
}

#[test]
fn defaults_are_not_requested_and_one_wrong_name_fails_the_plan() {
    let defaults = plan(&[]).unwrap().events;
    let names = Vec::from_iter(defaults.iter().map(|event| (&*event.name, event.requested)));
    assert_eq!(names, [("cycles", false), ("instructions", false)]);
    let wrong = plan(&parse_list("faults cylces"));
    assert!(matches!(wrong, Err(Error::Unknown { name, .. }) if name == "cylces"));
}

#[test]
fn more_counters_than_a_thread_may_open_are_refused() {
    skip_unless!(counts_here("faults"), "no software events");
    // Software events ignore `config1`, so it makes as many distinct counters as are wanted.
    let names = Vec::from_iter((0..65).map(|n| format!("software/config=2,config1={n}/")));
    assert_eq!(plan(&names[..64]).unwrap().thread_attrs().len(), 64);
    assert_eq!(plan(&names).unwrap_err(), Error::TooMany { needed: 65, limit: 64 });
}

#[test]
fn a_node_event_is_read_from_the_totals_alone() {
    // A PMU that has the kernel's CPU clock behind it, and a CPU mask.
    let root = tempfile::tempdir().unwrap();
    let pmu = root.path().join("sys/bus/event_source/devices/socket");
    std::fs::create_dir_all(&pmu).unwrap();
    std::fs::write(pmu.join("type"), "1").unwrap();
    std::fs::write(pmu.join("cpumask"), "0").unwrap();
    let clock = nonius_perf::Attr::new(1, 0);
    skip_unless!(Counter::open(&clock, Target::Cpu(0)).is_ok(), "no machine-wide counting");

    let plan = Plan::on(Machine::at(root.path()), &parse_list("socket/config=0/")).unwrap();
    assert_eq!((sources(&plan), plan.thread_counts(&[])), (vec![Source::Node], vec![None]));
    let totals = plan.open_totals(std::process::id(), false);
    thread::sleep(Duration::from_millis(50));
    assert!(totals.read()[0].unwrap().value >= 49_000_000, "it counts while we sleep");
}

/// Runs the `workload` twice in child processes, and returns the job's totals.
fn totals_of_job(plan: &Plan, only_totals: bool) -> Vec<Option<Reading>> {
    let mut shell = Command::new("sh")
        .args(["-c", r#"echo; read go; "$0" --ignored workload; exec "$0" --ignored workload"#])
        .arg(env::current_exe().unwrap())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    shell.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let totals = plan.open_totals(shell.id(), only_totals);
    assert!(totals.read().iter().all(Option::is_none), "nothing counts before exec");
    assert!(shell.wait_with_output().unwrap().status.success());
    totals.read()
}

#[test]
#[ignore = "the program that the tests of totals measure"]
fn workload() {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: the mapping replaces nothing.
    let page = unsafe { libc::mmap(FIXED_ADDRESS as _, 8, libc::PROT_WRITE, flags, -1, 0) };
    assert_eq!(page as usize, FIXED_ADDRESS);
    // SAFETY: the page is aligned, writable and never unmapped.
    let cell = unsafe { AtomicU64::from_ptr(page.cast()) };
    on_own_thread(|| (0..500).for_each(|value| cell.store(value, Ordering::SeqCst)));
}

#[test]
fn totals_follow_children_and_leave_the_threads_their_breakpoint_slots() {
    skip_unless!(
        cfg!(target_arch = "x86_64") && counts_here(&breakpoints(1)),
        "no x86 breakpoints"
    );
    let (two, three) = (plan_for(&breakpoints(2)), plan_for(&breakpoints(3)));
    assert_eq!(values(totals_of_job(&two, false)), [Some(1000), Some(0)]);
    assert_eq!(values(totals_of_job(&three, false)), [None; 3]);
    assert_eq!(values(totals_of_job(&three, true)), [Some(1000), Some(0), Some(0)]);
}

#[test]
fn hardware_totals_are_kept_only_if_they_cause_no_multiplexing() {
    skip_unless!(counts_here("instructions"), "no PMU");
    let fitting = totals_of_job(&plan_for("instructions"), false)[0].unwrap();
    assert!(fitting.value > 1000 && fitting.running_ns == fitting.enabled_ns, "{fitting:?}");

    // No PMU has 24 counters for one event. The bits of `config2` only keep these apart.
    let machine = Machine::local();
    let pmu = machine.core_pmu_names().unwrap()[0];
    let code = if cfg!(target_arch = "x86_64") { 0xc0 } else { 0x08 };
    let list: String = (0..12).map(|n| format!("{pmu}/config={code},config2={n}/,")).collect();
    let crowded = plan_for(&list);
    assert_eq!(sources(&crowded), vec![Source::PerThread; 12]);
    assert_eq!(totals_of_job(&crowded, false), [None; 12]);
    assert!(totals_of_job(&crowded, true).iter().all(Option::is_some));
}
