//! Exact values from written `/proc` and `/sys` trees.

use crate::skip_unless;
use crate::support::without_privilege;
use nonius_counters::{
    Component, CountError, Counters, Error, Event, EventSet, Machine, Plan, Source, Target,
    parse_list,
};
use std::fs;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const NET: &str = "proc/thread-self/net/dev";
const ENERGY: &str = "sys/class/powercap/intel-rapl:1/energy_uj";
const HEAT: &str = "sys/class/hwmon/hwmon3/temp1_input";

/// The platform's zone comes first, so the driver's numbers are not the packages'.
const SERVER: &str = "
    sys/class/powercap/intel-rapl:0/name psys
    sys/class/powercap/intel-rapl:0/energy_uj 5
    sys/class/powercap/intel-rapl:1/name package-0
    sys/class/powercap/intel-rapl:1/energy_uj 900
    sys/class/powercap/intel-rapl:1/max_energy_range_uj 999
    sys/class/powercap/intel-rapl:1/constraint_0_power_limit_uw 65000000
    sys/class/powercap/intel-rapl:1:0/name dram
    sys/class/powercap/intel-rapl:1:0/energy_uj 40
    sys/class/powercap/intel-rapl:1:0/max_energy_range_uj 49
    sys/class/hwmon/hwmon3/name k10temp
    sys/class/hwmon/hwmon3/temp1_input 45250
    sys/class/hwmon/hwmon3/temp1_label Tctl
    sys/class/hwmon/hwmon3/temp1_max 70000
    sys/class/hwmon/hwmon4/device/name w83627
    sys/class/hwmon/hwmon4/device/in0_input -12050
    sys/class/hwmon/hwmon4/device/fan2_input 1800";

struct Tree(TempDir);

impl Tree {
    /// Each line of `files` is a path and its content.
    fn new(files: &str) -> Self {
        let tree = Self(TempDir::new().unwrap());
        let files = files.lines().filter_map(|line| line.trim().split_once(' '));
        files.for_each(|(path, content)| tree.write(path, content));
        tree
    }

    fn write(&self, path: &str, content: impl ToString) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content.to_string() + "\n").unwrap();
    }

    fn machine(&self) -> Machine {
        Machine::at(self.0.path())
    }

    fn set(&self, list: &str) -> EventSet {
        let empty = EventSet::on(Arc::new(self.machine()));
        parse_list(list).iter().fold(empty, |set, name| set.event(name).unwrap())
    }

    fn start(&self, list: &str) -> Counters {
        let counters = self.set(list).open().unwrap();
        counters.start().unwrap();
        counters
    }

    fn listing(&self, name: &str) -> Vec<String> {
        let component = Component::all().iter().find(|it| it.name() == name).unwrap();
        let entries = component.events(&self.machine()).into_iter();
        entries.map(|entry| format!("{} {}", entry.name, entry.description)).collect()
    }
}

pub fn values(counters: &Counters) -> Vec<i64> {
    counters.read().unwrap().iter().map(|count| count.value).collect()
}

/// Interface `vethN` has `step * (100 * N + column)` in each column, from 1.
fn interfaces(count: i64, step: i64) -> String {
    let row = |number: i64| {
        let columns = (1..=16).map(|column| format!("{:<7} ", step * (100 * number + column)));
        format!("\n  veth{number}:{}", columns.collect::<String>())
    };
    "Inter-| Receive\n face |bytes".to_owned() + &(0..count).map(row).collect::<String>()
}

#[test]
fn energy_survives_each_wrap_and_limits_are_levels() {
    let tree = Tree::new(SERVER);
    let counters = tree.start(
        "powercap:::ENERGY_UJ:ZONE0 energy_uj:zone0_subzone0 ENERGY_UJ:ZONE1 POWER_LIMIT_A_UW:ZONE0 NAME:ZONE0",
    );
    assert_eq!(values(&counters), [0, 0, 0, 65_000_000, 0]);
    tree.write("sys/class/powercap/intel-rapl:1:0/energy_uj", 3);
    tree.write("sys/class/powercap/intel-rapl:0/energy_uj", 12);
    for (meter, used) in [(999, 99), (0, 100), (700, 800), (650, 1750), (650, 1750)] {
        tree.write(ENERGY, meter);
        assert_eq!(values(&counters), [used, 13, 7, 65_000_000, 0]);
    }
    tree.write("sys/class/powercap/intel-rapl:0/energy_uj", 1);
    assert_eq!(counters.read(), Err(CountError::Vanished), "this meter has no known range");
}

#[test]
fn a_reading_that_another_thread_overtakes_is_no_wrap() {
    let tree = Tree::new(SERVER);
    let meter = fs::File::options().write(true).open(tree.0.path().join(ENERGY)).unwrap();
    meter.write_at(b"000", 0).unwrap();
    let (counters, is_done) = (tree.start("ENERGY_UJ:ZONE0"), AtomicBool::new(false));
    let mut expected = 0;
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while !is_done.load(SeqCst) && counters.read().is_ok() {
                    std::thread::yield_now()
                }
            });
        }
        // One digit changes, so that no reader sees half a write.
        for step in 1..=20_000 {
            meter.write_at(&[b'0' + (step % 10) as u8], 0).unwrap();
            expected += 100;
            let _ = counters.read();
        }
        is_done.store(true, SeqCst);
    });
    assert_eq!(values(&counters), [expected]);
}

#[test]
fn an_unreadable_energy_meter_has_a_remedy() {
    let tree = Tree::new(SERVER);
    fs::set_permissions(tree.0.path().join(ENERGY), fs::Permissions::from_mode(0o000)).unwrap();
    let check = |name| Event::resolve_on(name, &tree.machine()).unwrap().check(&tree.machine());
    let reason = without_privilege(|| check("ENERGY_UJ:ZONE0")).unwrap_err().to_string();
    assert!(reason.contains("may not read") && reason.contains("chmod a+r"), "{reason}");
    assert_eq!(without_privilege(|| check("POWER_LIMIT_A_UW:ZONE0")), Ok(()));
}

#[test]
fn sensors_of_any_driver_are_levels_and_may_be_negative() {
    let tree = Tree::new(SERVER);
    let expected = [
        "coretemp:::hwmon3:temp1_input Temperature in millidegrees: k10temp, Tctl",
        "coretemp:::hwmon4:fan2_input Fan speed in RPM: w83627",
        "coretemp:::hwmon4:in0_input Voltage in mV: w83627",
    ];
    assert_eq!(tree.listing("coretemp"), expected);
    let counters = tree.start("coretemp:::hwmon3:temp1_input hwmon4:in0_input HWMON4:FAN2_INPUT");
    assert_eq!(values(&counters), [45_250, -12_050, 1800]);
    tree.write(HEAT, 39_000);
    counters.reset().unwrap();
    assert_eq!(values(&counters), [39_000, -12_050, 1800]);
}

#[test]
fn every_column_of_a_long_table_of_interfaces_is_found() {
    let tree = Tree::new("");
    tree.write(NET, interfaces(40, 1));
    let listing = tree.listing("net");
    let names: Vec<_> = listing.iter().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!([names[0], names[29]], ["net:::veth0:rx:bytes", "net:::veth1:tx:colls"]);
    let counters = tree.start(&names.join(" "));
    tree.write(NET, interfaces(40, 1001));
    let expected = (0..40).flat_map(|row| (1..=16).map(move |column| 1000 * (100 * row + column)));
    assert_eq!(values(&counters), Vec::from_iter(expected));
}

#[test]
fn an_interface_that_vanishes_or_starts_again_is_an_error() {
    let tree = Tree::new("");
    tree.write(NET, interfaces(2, 5));
    let counters = tree.start("veth1:tx:bytes");
    tree.write(NET, interfaces(1, 5));
    assert_eq!(counters.read(), Err(CountError::Vanished));
    tree.write(NET, interfaces(2, 1));
    assert_eq!(counters.stop(), Err(CountError::Vanished));
    assert_eq!(counters.read(), Err(CountError::Unread));
    counters.reset().unwrap();
    assert_eq!(values(&counters), [0]);
    counters.start().unwrap();
    tree.write(NET, interfaces(2, 2));
    assert_eq!(values(&counters), [109]);
}

#[test]
fn steal_time_is_in_microseconds_and_cpus_count_from_one() {
    let tree = Tree::new("");
    // CPU 1 is offline, and one line is longer than any buffer.
    let stat = |first: u32, third: u32| {
        let row = |label, steal| format!("{label} 1 2 3 4 5 6 7 {steal} 9 10\n");
        let rows = [row("cpu ", first + third), row("cpu0", first), row("cpu2", third)];
        format!("{}{}intr{}\n{}", rows[0], rows[1], " cpu2".repeat(999), rows[2])
    };
    tree.write("proc/stat", stat(10, 20));
    assert_eq!(tree.listing("stealtime")[2], "stealtime:::CPU3 Time stolen from CPU 2");
    let counters = tree.start("stealtime:::TOTAL CPU1 cpu3");
    tree.write("proc/stat", stat(13, 70));
    assert_eq!(values(&counters), [530_000, 30_000, 500_000]);
    for name in ["CPU0", "CPU2", "stealtime:::CPU4"] {
        assert!(matches!(Event::resolve_on(name, &tree.machine()), Err(Error::Unknown { .. })));
    }
    let on_cpu = |list| tree.set(list).target(Target::Cpu(2)).open().map(drop);
    assert_eq!(on_cpu("CPU3"), Ok(()));
    assert!(matches!(on_cpu("TOTAL"), Err(Error::Unsupported { .. })));
}

#[test]
fn a_missing_component_explains_itself_and_a_wrong_name_is_unknown() {
    let (bare, server) = (Tree::new("").0, Tree::new(SERVER));
    let bare = Machine::at(bare.path());
    for (name, remedy) in [
        ("powercap:::ENERGY_UJ:ZONE0", "intel_rapl_msr"),
        ("hwmon0:temp1_input", "k10temp"),
        ("rchar", "CONFIG_TASK_IO_ACCOUNTING"),
        ("lo:rx:bytes", "mount /proc"),
        ("TOTAL", "mount /proc"),
    ] {
        let event = Event::resolve_on(name, &bare).unwrap();
        assert!(event.check(&bare).unwrap_err().to_string().contains(remedy), "{name}");
        assert_eq!(event.component().check(&bare), event.check(&bare));
    }
    let error = Event::resolve_on("powercap:::ENERGY_UJ:ZONE7", &server.machine()).unwrap_err();
    assert!(error.to_string().contains("did you mean powercap:::ENERGY_UJ:ZONE"), "{error}");
}

#[test]
fn a_job_follows_wraps_and_levels_and_keeps_a_loss() {
    let tree = Tree::new(SERVER);
    tree.write(NET, interfaces(1, 1));
    let names = parse_list("ENERGY_UJ:ZONE0 hwmon3:temp1_input veth0:rx:bytes");
    let plan = Plan::on(tree.machine(), &names).unwrap();
    assert!(plan.events.iter().all(|event| event.source == Source::Node));
    let mut totals = plan.open_totals(std::process::id(), false);
    for (meter, heat, rows) in [(500, "80000", 1), (100, "", 0), (50, "-3000", 1)] {
        tree.write(ENERGY, meter);
        tree.write(HEAT, heat);
        tree.write(NET, interfaces(rows, 9));
        totals.follow();
    }
    assert_eq!(totals.read()[0].unwrap().value, 2150);
    assert_eq!(totals.level(0), None);
    assert_eq!(totals.level(1).map(|level| (level.min, level.max)), Some((-3000, 80_000)));
    assert_eq!(totals.read()[2], None);
    assert!(totals.refusal(2).unwrap().to_string().contains("went away"));
}

#[test]
fn one_set_mixes_uncore_with_other_components() {
    // A PMU that has the kernel's CPU clock behind it, and a CPU mask.
    let tree = Tree::new(SERVER);
    tree.write("sys/bus/event_source/devices/socket/type", 1);
    tree.write("sys/bus/event_source/devices/socket/cpumask", 0);
    let event = Event::resolve_on("socket/config=0/", &tree.machine()).unwrap();
    assert_eq!(event.component().check(&tree.machine()), tree.machine().check_system_call());
    assert!(event.component().check(&Tree::new(SERVER).machine()).is_err());
    let clock = nonius_perf::Counter::open(&nonius_perf::Attr::new(1, 0), Target::Cpu(0));
    skip_unless!(clock.is_ok(), "no machine-wide counting");

    let began = Instant::now();
    let counters =
        tree.start("ENERGY_UJ:ZONE0 perf_event_uncore:::socket/config=0/ hwmon3:temp1_input cs");
    tree.write(ENERGY, 910);
    std::thread::sleep(Duration::from_millis(50));
    counters.stop().unwrap();
    let most_ns = began.elapsed().as_nanos() as i64 * 101 / 100;
    let [energy, socket_ns, heat, switches] = values(&counters)[..] else { panic!() };
    assert_eq!((energy, heat), (10, 45_250));
    assert!((49_000_000..=most_ns).contains(&socket_ns), "it counts while we sleep: {socket_ns}");
    assert!(switches >= 1);
}
