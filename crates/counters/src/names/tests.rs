//! Names resolved against small sysfs trees, for processors that need not be at hand.

use super::{parse_list, presets};
use crate::formula::{Part, Place};
use crate::{Error, Event, Machine, Unavailable, catalog};
use nonius_perf::{Access, Attr, Domain};
use std::fs;
use std::path::Path;
use tempfile::TempDir;

pub(super) const NO_PMU: &str = "software/type 1";

pub(super) const SERVER: &str = "
    cpu/type 4
    cpu/format/event config:0-7,32-35
    cpu/format/umask config:8-15
    cpu/format/edge config:18
    cpu/format/inv config:23
    cpu/format/cmask config:24-31
    cpu/format/ldlat config1:0-15
    cpu/format/filter config3:0-63
    cpu/events/mem-loads event=0xcd,umask=0x1,ldlat=3
    cpu/events/by-port event=0xa1,umask=?
    power/type 11
    power/cpumask 0,16-17
    power/format/event config:0-7
    power/events/energy-pkg event=0x02
    power/events/energy-pkg.scale 2.5e-10
    power/events/energy-pkg.unit Joules
    power/events/ticks event=0x09
    uncore_imc_0/type 20
    uncore_imc_0/cpumask 0
    uncore_imc_0/events/cas_count_read config=0x304
    uncore_imc_0/events/ticks config=0
    uncore_imc_1/type 21
    uncore_imc_1/cpumask 0
    uncore_imc_1/events/cas_count_read config=0x304
    /sys/kernel/tracing/events/sched/sched_switch/id 316";

pub(super) const HYBRID: &str = "
    cpu_atom/type 10
    cpu_atom/cpus 4-7
    cpu_core/type 4
    cpu_core/cpus 0-3
    cpu_core/events/slots config=0x400";

pub(super) const ARM: &str = "
    armv8_pmuv3_0/type 8
    armv8_pmuv3_0/cpus 0
    armv8_pmuv3_0/format/event config:0-15
    armv8_pmuv3_0/events/cpu_cycles event=0x0011
    armv8_pmuv3_0/events/inst_retired event=0x0008";

pub(super) struct Tree {
    pub machine: Machine,
    pub root: TempDir,
}

impl Tree {
    /// Each line of `files` is a path, relative to the directory of PMUs, and its content.
    pub fn new(files: &str) -> Self {
        let root = TempDir::new().unwrap();
        for (path, content) in files.lines().filter_map(|line| line.trim().split_once(' ')) {
            let path = Path::new("/sys/bus/event_source/devices").join(path);
            let path = root.path().join(path.strip_prefix("/").unwrap());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{content}\n")).unwrap();
        }
        Self { machine: Machine::at(root.path()), root }
    }

    pub fn event(&self, name: &str) -> Event {
        Event::resolve_on(name, &self.machine).unwrap()
    }

    pub fn error(&self, name: &str) -> Error {
        Event::resolve_on(name, &self.machine).expect_err(name)
    }

    pub fn parts(&self, name: &str) -> Vec<Part> {
        self.event(name).formula.expect(name).parts().copied().collect()
    }

    /// The kind and config of each counter.
    pub fn codes(&self, name: &str) -> Vec<(u32, u64)> {
        self.parts(name).iter().map(|part| (part.attr.kind(), part.attr.config())).collect()
    }
}

#[test]
fn every_spelling_gives_the_kernels_number() {
    let tree = Tree::new(SERVER);
    for (names, code) in [
        ("cycles CPU-Cycles papi_tot_cyc perf::CYCLES perf_event:::perf::cycles", (0, 0)),
        ("instructions PAPI_TOT_INS PERF_COUNT_HW_INSTRUCTIONS cpu/instructions/", (0, 1)),
        ("ref-cycles PAPI_REF_CYC perf::PERF_COUNT_HW_REF_CPU_CYCLES", (0, 9)),
        ("branch-misses PAPI_BR_MSP", (0, 5)),
        ("task-clock perf::TASK-CLOCK PERF_COUNT_SW_TASK_CLOCK", (1, 1)),
        ("major-faults PERF_COUNT_SW_PAGE_FAULTS_MAJ", (1, 6)),
        ("L1-dcache-load-misses l1d-miss PERF_COUNT_HW_CACHE_L1D:READ:MISS", (3, 0x1_0000)),
        ("L1-dcache-loads perf::PERF_COUNT_HW_CACHE_L1D perf_count_hw_cache_l1d:u", (3, 0)),
        ("perf_raw::r0000", (4, 0)),
        ("r00c0:c=2:i:e=0 cpu/event=0xc0/:i=1:u:c=0x2", (4, 0x280_00c0)),
        ("LLC-stores perf::LLC-STORES", (3, 0x102)),
        ("dTLB-prefetch-misses", (3, 0x1_0203)),
        ("branch-load-misses", (3, 0x1_0005)),
        ("r00c0 R0xC0 perf_raw::r00c0 cpu/rc0/ cpu/event=0xC0/ cpu/config=192/", (4, 0xc0)),
        ("cpu/event=0x1c0,umask=2,edge/", (4, 0x1_0004_02c0)),
        ("cpu/by-port,umask=4/", (4, 0x4a1)),
        ("sched:sched_switch SCHED:Sched_Switch:k", (2, 316)),
    ] {
        for name in names.split(' ') {
            assert_eq!(tree.codes(name), [code], "{name}");
        }
    }
}

#[test]
fn a_sysfs_event_fills_every_config_word_and_its_terms_can_be_replaced() {
    let tree = Tree::new(SERVER);
    let with_latency = |cycles| Attr::with_configs(4, [0x1cd, cycles, 0]).exclude_guests();
    for name in ["mem-loads", "cpu/mem-loads/", "CPU::MEM-LOADS"] {
        assert_eq!(tree.parts(name), [Part::new(with_latency(3), Place::Core(4))]);
    }
    assert_eq!(tree.parts("cpu/mem-loads,ldlat=64/")[0].attr, with_latency(64));
}

#[test]
fn modifiers_choose_the_domain() {
    let tree = Tree::new(SERVER);
    for (names, domain) in [
        ("cycles cpu/event=1/ mem:0x10/8:w", None),
        ("cycles:u cycles/u cycles:U=1:K=0 cycles:k=0 cpu/event=1/u", Some(Domain::User)),
        ("PAPI_TOT_INS:u=1 mem:0x10/8:w:u cpu::mem-loads:u", Some(Domain::User)),
        ("cycles:k cycles:u=0 r00c0:k=1 cpu/event=1/:k", Some(Domain::Kernel)),
        ("cycles:uk cycles:k:u cycles:u=1:k=1 cpu/mem-loads/ku", Some(Domain::All)),
    ] {
        for name in names.split(' ') {
            assert_eq!(tree.event(name).formula.unwrap().terms[0].domain, domain, "{name}");
        }
    }
}

#[test]
fn papis_other_modifiers_reach_the_counter() {
    let tree = Tree::new(SERVER);
    let neutral = "perf::CYCLES:u=1:k=0:h=0:period=0:freq=0:precise=0:excl=0:mg=0:mh=1:pinned=0";
    assert_eq!(tree.event(neutral), tree.event("cycles:u"));
    assert_eq!(tree.event("cycles:u:k:h"), tree.event("cycles:uk"));
    let flags = |name| tree.parts(name)[0].attr.to_words()[5];
    let (pinned, no_host, no_guest) = (1 << 2, 1 << 19, 1 << 20);
    assert_eq!(flags("cycles:pinned"), pinned | no_guest);
    assert_eq!([flags("cycles:mg"), flags("cycles:mg:mh")], [no_host, 0]);
    assert_eq!(tree.parts("energy-pkg:cpu=16"), [Part::new(Attr::new(11, 2), Place::Node(16))]);
    let operands = Vec::from_iter(tree.event("PAPI_BR_PRC:k").operands().map(str::to_owned));
    assert_eq!(operands, ["perf::branches:k=1", "perf::branch-misses:k=1"]);
}

#[test]
fn breakpoints_take_a_length_and_an_access() {
    let tree = Tree::new(NO_PMU);
    assert_eq!(tree.parts("mem:0xAB0")[0].attr, Attr::breakpoint(0xab0, 4, Access::ReadWrite));
    assert_eq!(tree.parts("MEM:4096/8:W")[0].attr, Attr::breakpoint(4096, 8, Access::Write));
}

#[test]
fn node_events_open_on_each_listed_cpu_of_each_like_pmu() {
    let tree = Tree::new(SERVER);
    let energy = tree.event("power/energy-pkg/");
    assert_eq!((energy.unit.as_str(), energy.scale), ("Joules", Some(2.5e-10)));
    let parts = [0, 16, 17].map(|cpu| Part::new(Attr::new(11, 2), Place::Node(cpu)));
    assert_eq!(tree.parts("energy-pkg"), parts);

    for name in ["cas_count_read", "imc/cas_count_read/", "uncore_imc::cas_count_read"] {
        assert_eq!(tree.codes(name), [(20, 0x304), (21, 0x304)]);
    }
    assert_eq!(tree.codes("uncore_imc_1/cas_count_read/"), [(21, 0x304)]);
}

#[test]
fn a_hybrid_cpu_counts_on_every_type_of_core() {
    let tree = Tree::new(HYBRID);
    assert_eq!(tree.codes("instructions"), [(0, 10 << 32 | 1), (0, 4 << 32 | 1)]);
    assert_eq!(tree.codes("r00c0"), [(10, 0xc0), (4, 0xc0)]);
    assert_eq!(tree.codes("slots"), [(0, 10 << 32), (4, 0x400)]);

    let only_times = |name| Vec::from_iter(tree.parts(name).iter().map(|part| part.only_times));
    assert_eq!(only_times("instructions"), [false, false]);
    assert_eq!(only_times("slots"), [true, false]);
    assert_eq!(only_times("cpu_atom/instructions/"), [false, true]);
}

#[test]
fn arm_events_that_sysfs_does_not_list_are_unavailable() {
    let tree = Tree::new(ARM);
    assert_eq!(tree.codes("PAPI_TOT_INS"), [(0, 1)]);
    assert_eq!(tree.codes("r11"), [(8, 0x11)]);
    assert_eq!(tree.codes("rc0"), [(8, 0xc0)], "sysfs says nothing of a vendor's own codes");
    for name in ["branches", "L1-dcache-stores", "PAPI_L1_DCM", "r3", "armv8_pmuv3/event=3/"] {
        let lacking = Unavailable::NotOnPmu { pmu: "armv8_pmuv3_0".into() };
        assert_eq!(tree.event(name).formula, Err(lacking), "{name}");
    }
}

#[test]
fn hardware_events_exist_without_a_pmu_and_say_what_is_missing() {
    for (files, reason) in [
        (NO_PMU, Unavailable::NoPmu),
        ("/proc/sys/kernel/perf_event_paranoid 2", Unavailable::NoSysfs),
        ("", Unavailable::NoPerf),
    ] {
        let tree = Tree::new(files);
        for name in ["cycles", "PAPI_TOT_INS", "PAPI_FP_OPS", "r00c0", "cpu/event=0xc0/"] {
            assert_eq!(tree.event(name).formula, Err(reason.clone()), "{name}");
        }
    }
}

#[test]
fn presets_are_complete_and_combine_generic_events() {
    let tree = Tree::new(SERVER);
    let names: Vec<_> = presets::all().map(|preset| preset.name).collect();
    assert_eq!((names.len(), names[0x32], names[0x3b]), (110, "PAPI_TOT_INS", "PAPI_TOT_CYC"));
    for preset in presets::all() {
        let unmapped = preset.formula.is_empty().then_some(Unavailable::UnmappedPreset);
        assert_eq!(tree.event(preset.name).formula.err(), unmapped, "{}", preset.name);
    }
    assert_eq!(tree.codes("PAPI_BR_PRC"), [(0, 4), (0, 5)]);
    assert_eq!(tree.event("PAPI_L1_DCH").postfix().unwrap(), "N0|N1|+|N2|-|");
}

#[test]
fn every_listed_name_resolves_and_aliases_mean_the_same() {
    let tree = Tree::new(SERVER);
    for entry in catalog(&tree.machine).iter().filter(|entry| entry.name != "cpu/by-port/") {
        let event = tree.event(&entry.name);
        assert!(entry.aliases.iter().all(|alias| tree.event(alias) == event), "{entry:?}");
    }
}

#[test]
fn an_unknown_name_gets_the_nearest_ones() {
    let tree = Tree::new(SERVER);
    for (name, first) in [
        ("cylces", "cycles"),
        ("instrucions:u", "instructions"),
        ("PAPI_TOT_INST", "PAPI_TOT_INS"),
        ("TOT_CYC", "PAPI_TOT_CYC"),
        ("power/energy-pgk/", "power/energy-pkg/"),
        ("energy-pkg.scale", "power/energy-pkg/"),
        ("sched:sched_swich", "sched:sched_switch"),
    ] {
        let Error::Unknown { nearest, .. } = tree.error(name) else { panic!("{name}") };
        assert_eq!(nearest[0], first);
    }
    assert_eq!(
        tree.error("task_clock").to_string(),
        "unknown event `task_clock`; did you mean task-clock? \
         `nonius events` lists what this machine counts"
    );
    for name in ["zzzzzz", "", ":u", "r", "r+1", "cpu//", "../cpu/", "é", "r10000000000000000"] {
        tree.error(name);
    }
}

#[test]
fn a_malformed_name_is_told_what_is_wrong() {
    let tree = Tree::new(SERVER);
    for (name, problem) in [
        ("cycles:pp", "`pp` is not a supported modifier"),
        ("cpu/event=1/x", "`x` is not a supported modifier"),
        ("cycles:u=0:k=0", "excludes both"),
        ("cycles:period=1000", "set an overflow threshold"),
        ("cycles:precise=2", "is for sampling"),
        ("cycles:excl", "shut out"),
        ("cycles:cpu=1", "attach its event set"),
        ("cycles:h", "write :u:k:h"),
        ("cycles:mg=0:mh=0", "excludes both the host"),
        ("faults:mg", "only the processor"),
        ("cycles:c=1", "use its raw code"),
        ("r00c0:c=256", "does not fit the 8 bits"),
        ("cpu/event=1", "closing slash"),
        ("cpu/evnt=1/", "no term `evnt`; its terms are cmask, edge,"),
        ("cpu/umask=0x100/", "does not fit the 8 bits"),
        ("cpu/by-port/", "`umask` needs a number"),
        ("cpu/filter=1/", "config3"),
        ("cpu/mem-loads,by-port/", "several events"),
        ("ticks", "write power/ticks/ or uncore_imc/ticks/"),
        ("mem:main", "`main` is not a number"),
        ("mem:0x10:wx", "`wx` is not an access"),
    ] {
        let message = tree.error(name).to_string();
        assert!(message.contains(name) && message.contains(problem), "{message}");
    }
    assert!(Tree::new(NO_PMU).error("sched:sched_switch").to_string().contains("mount tracefs"));
}

#[test]
fn lists_split_everywhere_but_inside_a_name() {
    for (list, names) in [
        ("\u{feff}a,b;c\r\n\"d\" 'e'\t,,", &["a", "b", "c", "d", "e"][..]),
        ("perf::cycles:u=1:k=0,sched:x", &["perf::cycles:u=1:k=0", "sched:x"]),
        ("cpu/a=1, b=2/u,msr/tsc/,c", &["cpu/a=1,b=2/u", "msr/tsc/", "c"]),
        ("mem:8/8:w,mem:16/8:w", &["mem:8/8:w", "mem:16/8:w"]),
        ("cycles/u,faults/k", &["cycles/u", "faults/k"]),
        ("cpu/a=1;msr/tsc/", &["cpu/a=1", "msr/tsc/"]),
        (" ,; ", &[]),
    ] {
        assert_eq!(parse_list(list), names, "{list}");
    }
}

#[test]
fn a_name_and_a_list_are_refused_past_their_limits() {
    let tree = Tree::new(NO_PMU);
    let name = |bytes: usize| format!("mem:{}", "0".repeat(bytes - 4));
    tree.event(&name(1024));
    let message = tree.error(&name(1025)).to_string();
    assert!(message.contains("over 1024 bytes") && message.len() < 120, "{message}");

    let plan = |count| crate::Plan::on(Machine::at(tree.root.path()), &vec!["r1".into(); count]);
    assert_eq!(plan(1024).unwrap().events.len(), 1);
    let refusal = Error::LongList { names: 1025, limit: 1024 };
    assert_eq!(plan(1025).unwrap_err(), refusal);
    assert_eq!(crate::EventSet::parse(&"faults,".repeat(1025)).err(), Some(refusal));
}
