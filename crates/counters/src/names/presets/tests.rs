//! The tables of presets, against small sysfs trees and against libpfm.

use super::models::{self, Model};
use crate::expression::Expression;
use crate::names::tests::{ARM, HYBRID, NO_PMU, SERVER, Tree};
use crate::names::vendor::{self, tests::with_forced_pmu};
use crate::{Category, Event, Unavailable};

fn x86(pmus: &str, vendor: u8, family: u8, model: u8) -> Tree {
    let alias = format!("cpu:type:x86,ven{vendor:04X}fam{family:04X}mod{model:04X}:feature:,0000");
    Tree::new(&format!("{pmus}\n/sys/devices/system/cpu/modalias {alias}"))
}

/// The raw code and vendor's name of each operand, for each preset that `model` has a row for.
fn rows_of(model: &Model) -> Vec<(&'static str, Vec<(u64, &'static str)>)> {
    let events = |formula| Expression::parse_table(formula).1.into_iter().map(|it| model.event(it));
    let row = |name| Some((name, events(model.row(name)?.formula).collect()));
    super::all().filter_map(|preset| row(preset.name)).collect()
}

/// The value of `event` when each counter reads `count` of its code.
fn value(event: &Event, count: impl Fn(u64) -> i64) -> i64 {
    let formula = event.formula.as_ref().unwrap();
    formula.expression.evaluate(|index| {
        let parts = formula.terms[index].parts.iter().filter(|part| !part.only_times);
        parts.map(|part| count(part.attr.config())).sum()
    })
}

#[test]
fn every_row_is_well_formed_and_fits_on_its_pmu() {
    for row in super::rows(include_str!("formulas.txt")).filter(|row| row.starts_with("PAPI")) {
        let [name, checked] = super::columns(row);
        assert!(
            super::find(name).is_some() && ["checked", "unchecked"].contains(&checked),
            "{row}"
        );
    }
    for model in models::all() {
        // With two threads to a core, and less one for the NMI watchdog where it needs one.
        let counters = if model.name.starts_with("Skylake") { 4 } else { 5 };
        let is_paired = |code: u64| model.name.starts_with("Zen") && code & 0xff == 3;
        let rows = rows_of(&model);
        assert!(rows.len() > 10, "{}", model.name);
        for (preset, events) in rows {
            let needed: usize = events.iter().map(|it| 1 + usize::from(is_paired(it.0))).sum();
            assert!(needed <= counters, "{preset} on {}", model.name);
        }
    }
    assert!(super::all().all(|it| !it.categories().is_empty() && it.short_description.len() < 20));
    let misses = super::find("PAPI_L2_ICM").unwrap().categories();
    assert_eq!(misses, [Category::Instructions, Category::Cache, Category::Level2]);
}

#[test]
fn the_codes_agree_with_libpfm() {
    const IN_EVERY_VERSION: [&str; 8] = [
        "skl",
        "skx",
        "icl",
        "icx",
        "spr",
        "amd64_fam17h_zen2",
        "amd64_fam19h_zen3",
        "amd64_fam19h_zen4",
    ];
    const ONLY_IN_VENDORS_LIST: [(&str, &str); 3] = [
        ("icx", "LONGEST_LAT_CACHE"),
        ("adl_grt", "L2_REQUEST"),
        ("adl_grt", "MEM_LOAD_UOPS_RETIRED"),
    ];
    let pmus: Vec<_> = models::all().map(|it| it.libpfm).filter(|it| !it.is_empty()).collect();
    let Some((pmu, tree)) = with_forced_pmu(&pmus, SERVER) else { return };
    if !vendor::has_pmu(&pmu, &tree.machine) {
        return assert!(!IN_EVERY_VERSION.contains(&pmu.as_str()));
    }
    let model = models::all().find(|model| model.libpfm == pmu).unwrap();
    for (code, name) in rows_of(&model).into_iter().flat_map(|row| row.1) {
        let (event, masks) = name.split_once(':').unwrap();
        let encode = |mask| {
            let event = Event::resolve_on(&format!("{event}:{mask}"), &tree.machine).ok()?;
            Some(event.formula.unwrap().terms[0].parts[0].attr.config())
        };
        match masks.split(':').try_fold(0, |bits, mask| Some(bits | encode(mask)?)) {
            Some(theirs) => assert_eq!(code, theirs, "{name}"),
            None => assert!(ONLY_IN_VENDORS_LIST.contains(&(&pmu, event)), "libpfm lacks {name}"),
        }
    }
}

#[test]
fn each_width_of_intels_arithmetic_has_its_weight() {
    // By bit of the unit mask: scalar, 128, 256 and 512 bits, each double and then single.
    let elements = [1, 1, 2, 4, 4, 8, 8, 16];
    for (model, bits) in [(0x5e, 6), (0x55, 8), (0x6a, 8), (0xad, 8)] {
        let tree = x86(SERVER, 0, 6, model);
        for (bit, &expected) in elements[..bits].iter().enumerate() {
            let count = |name| value(&tree.event(name), |code| (code >> (8 + bit) & 1) as i64);
            let by_precision = if bit % 2 == 0 { [0, expected] } else { [expected, 0] };
            assert_eq!(count("PAPI_FP_OPS"), expected, "bit {bit} of model {model:x}");
            assert_eq!([count("PAPI_SP_OPS"), count("PAPI_DP_OPS")], by_precision);
            assert_eq!([count("PAPI_FP_INS"), count("PAPI_VEC_INS")], [1, i64::from(bit > 1)]);
        }
    }
}

#[test]
fn the_model_chooses_the_row_and_the_note_says_so() {
    let zen = |family, model| x86(SERVER, 2, family, model);
    assert_eq!(zen(0x19, 0x01).codes("PAPI_FP_OPS"), [(4, 0xf03)]);
    assert_eq!(zen(0x19, 0x11).codes("PAPI_FP_OPS"), [(4, 0x1f03)]);
    assert_eq!(zen(0x1a, 0x02).codes("PAPI_DP_OPS"), [(4, 0x8f03), (4, 0xaf03)]);
    assert_eq!(
        zen(0x17, 0x31).event("PAPI_L2_DCM").note(),
        "From the event list for Zen 2; not checked on hardware."
    );
    for unknown in [zen(0x17, 0x01), zen(0x1b, 0), x86(SERVER, 0, 6, 0xfe)] {
        assert_eq!(unknown.event("PAPI_FP_OPS").formula, Err(Unavailable::UnmappedPreset));
        assert_eq!(unknown.codes("PAPI_L1_DCM"), [(3, 0x1_0000)]);
    }
}

#[test]
fn a_hybrid_cpu_counts_a_preset_on_every_type_of_core_or_not_at_all() {
    let (alder_lake, meteor_lake) = (x86(HYBRID, 0, 6, 0x97), x86(HYBRID, 0, 6, 0xaa));
    assert_eq!(alder_lake.event("PAPI_DP_OPS").formula, Err(Unavailable::UnmappedPreset));
    assert_eq!(alder_lake.codes("PAPI_L2_TCM"), [(10, 0x124), (4, 0x2724)]);
    assert_eq!(alder_lake.event("PAPI_L2_TCM").postfix(), None);

    let flops = meteor_lake.event("PAPI_DP_OPS");
    let operands: Vec<_> = flops.operands().collect();
    assert_eq!(
        operands,
        ["cpu_atom/r01c8/", "cpu_core/r01c7/", "cpu_core/r04c7/", "cpu_core/r10c7/"]
    );
    assert_eq!(value(&flops, |code| if code == 0x1c8 { 1000 } else { 1 }), 1007);
    for (name, term) in operands.iter().zip(&flops.formula.as_ref().unwrap().terms) {
        assert_eq!(meteor_lake.parts(name), term.parts);
    }
}

#[test]
fn arm_cores_go_by_their_identity_and_common_events_by_sysfs() {
    let arm = |midr: &str| {
        Tree::new(&format!(
            "{ARM}\narmv8_pmuv3_0/events/l2d_cache_refill event=0x0017
             /sys/devices/system/cpu/cpu0/regs/identification/midr_el1 0x00000000{midr}"
        ))
    };
    for (midr, flops) in [("411fd401", 21), ("410fd4f0", 11), ("461f0010", 41)] {
        let event = arm(midr).event("PAPI_FP_OPS");
        assert_eq!(value(&event, |code| if code == 0x80c0 { 10 } else { 1 }), flops);
    }
    let unknown = arm("000f0510");
    assert_eq!(unknown.codes("PAPI_L2_TCM"), [(8, 0x17)]);
    assert_eq!(unknown.event("PAPI_FP_OPS").formula, Err(Unavailable::UnmappedPreset));
    for name in ["PAPI_L2_TCA", "PAPI_LD_INS", "PAPI_L3_TCM"] {
        assert!(matches!(unknown.event(name).formula, Err(Unavailable::NotOnPmu { .. })), "{name}");
    }
}

#[test]
fn cycles_are_estimated_only_when_asked_with_no_pmu_and_a_known_frequency() {
    let estimating = |files: &str, cpuinfo: &str| {
        let mut tree = Tree::new(&format!("{files}\n/proc/cpuinfo -"));
        std::fs::write(tree.root.path().join("proc/cpuinfo"), cpuinfo).unwrap();
        tree.machine = tree.machine.with_estimates(true);
        tree
    };
    let guest = "cpu MHz\t: 3601.1\nflags\t: fpu constant_tsc\nbogomips\t: 5000.00\n";
    let acpi = format!("{NO_PMU}\n/sys/devices/system/cpu/cpu0/acpi_cppc/nominal_freq 2600");
    for (tree, per_microsecond) in
        [(estimating(NO_PMU, guest), 2500), (estimating(&acpi, ""), 2600)]
    {
        let cycles = tree.event("PAPI_TOT_CYC");
        assert_eq!(
            (tree.codes("PAPI_TOT_CYC"), value(&cycles, |_| 1000)),
            (vec![(1, 1)], per_microsecond)
        );
        assert!(cycles.description().starts_with("Estimated") && cycles.unit().is_empty());
        assert!(
            cycles.note().contains(&format!("times {per_microsecond} MHz")),
            "{}",
            cycles.note()
        );
        assert!(tree.event("PAPI_TOT_INS").note().contains("never estimated"));
        for name in ["PAPI_TOT_INS", "cycles"] {
            assert_eq!(tree.event(name).formula, Err(Unavailable::NoPmu));
        }
    }
    let arm_guest = estimating(NO_PMU, "BogoMIPS\t: 2100.00\nFeatures\t: fp\n");
    assert_eq!(arm_guest.event("PAPI_TOT_CYC").formula, Err(Unavailable::NoFrequency));
    assert_eq!(estimating(SERVER, guest).event("PAPI_TOT_CYC").estimate(), None);
    let unasked = Tree::new(&acpi).event("PAPI_TOT_CYC");
    assert!(unasked.formula.is_err() && unasked.note().contains("NONIUS_ESTIMATE=1"));
}
