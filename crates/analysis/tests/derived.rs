//! Formulas: the table's and the user's.

use nonius_analysis::comparison::Limit;
use nonius_analysis::derived::{Derivation, EventNames, Figures, Lack, TABLE, Trust, Value, check};
use nonius_profile::{Count, Event, Run, Thread};
use std::collections::BTreeSet;

fn row(id: &str, inputs: &[(&str, f64)]) -> Option<(f64, Trust)> {
    let get = |name: &str| {
        let found = inputs.iter().find(|it| it.0 == name.trim_start_matches("PAPI_"));
        found.map(|it| Value::measured(it.1))
    };
    let value = TABLE.iter().find(|row| row.id == id).unwrap().evaluate(&get)?;
    Some((value.number, value.trust))
}

fn events(names: &[&str]) -> Vec<Event> {
    let domain = |name: &str| if name.ends_with(":k") { "kernel" } else { "user" }.into();
    names.iter().map(|&n| Event { name: n.into(), domain: domain(n), ..Event::default() }).collect()
}

#[test]
fn every_row_has_its_own_id_and_needs_its_inputs() {
    assert_eq!(TABLE.iter().map(|row| row.id).collect::<BTreeSet<_>>().len(), TABLE.len());
    for row in &TABLE {
        assert!(row.evaluate(&|_: &str| Some(Value::measured(2.0))).is_some(), "{}", row.id);
        assert_eq!(row.evaluate(&|_: &str| None), None, "{}", row.id);
    }
}

#[test]
fn the_table_falls_back_caps_and_marks() {
    let exact = |number| Some((number, Trust::Measured));
    let parts = [("LST_INS", 50.0), ("LD_INS", 30.0), ("SR_INS", 10.0), ("TOT_INS", 200.0)];
    assert_eq!(row("memory_instructions_percent", &parts), exact(25.0));
    assert_eq!(row("memory_instructions_percent", &parts[1..]), exact(20.0));
    let flops = [("FP_OPS", 400.0), ("TOT_INS", 200.0), ("wall_ns", 2000.0), ("clock_hz", 10.0)];
    assert_eq!(row("fp_instructions_percent", &flops), Some((100.0, Trust::Estimated)));
    assert_eq!(row("mflops_wallclock", &flops), exact(200.0));
    assert_eq!(row("fp_stall_seconds", &flops), None);
    assert_eq!(row("fp_stall_seconds", &[("FP_STAL", 5.0), ("clock_hz", 10.0)]), exact(0.5));
    assert_eq!(row("l1_d_cache_hit_percent", &[("L1_DCM", 1.0), ("L1_DCA", 8.0)]), exact(87.5));
    assert_eq!(row("ipc", &[("TOT_INS", 1.0), ("TOT_CYC", 0.0)]), None);
}

#[test]
fn kernel_names_stand_for_presets_of_the_same_mode() {
    let ipc = |cycles: &str, running_ns| {
        let run = Run { events: events(&["instructions", cycles]), ..Run::default() };
        let count = |value| Count { value, enabled_ns: 10, running_ns };
        let counters = [("instructions".into(), count(30)), (cycles.into(), count(20))].into();
        let thread = Thread { counters, ..Thread::default() };
        let (names, derivation) = (EventNames::of(&run.events), Derivation::of(&run));
        let all = derivation.evaluate(&Figures::of_thread(&names, &thread));
        all.iter().find(|it| it.id == "ipc").map(|it| it.value.unwrap())
    };
    assert_eq!(ipc("PAPI_TOT_CYC", 10), Some(Value::measured(1.5)));
    assert_eq!(ipc("perf::cycles:u", 5), Some(Value { number: 1.5, trust: Trust::Scaled }));
    for typed in ["PERF::CYCLES:U", "papi_tot_cyc:u", "Cpu-Cycles:UK"] {
        assert_eq!(ipc(typed, 10), Some(Value::measured(1.5)), "{typed}");
    }
    assert_eq!(ipc("cycles:k", 10), None);
    assert_eq!(ipc("cycles", 0), None);
}

#[test]
fn a_users_formulas_are_arithmetic_over_any_name() {
    let cases = [
        ("a = 1 + 2 * 3 - 8 / 4 / 2", Ok(6.0)),
        ("b=-(a - 1e1)*2.5e-1", Ok(1.0)),
        ("c = page-faults:u/{cpu/event=0x3c,umask=0/} - 3", Ok(-2.0)),
        ("d = 1 / (a - 6)", Err(Lack::ZeroDivisor)),
        ("e = d + 1", Err(Lack::Input("d"))),
        ("f = 1e300 * 1e300", Err(Lack::Overflow)),
    ];
    let run = Run { metrics: cases.map(|case| case.0.into()).into(), ..Run::default() };
    let names = ["page-faults:u", "cpu/event=0x3c,umask=0/"];
    assert_eq!(check(&run.metrics, &[], &events(&names)), Ok(()));
    let derivation = Derivation::of(&run);
    let all =
        derivation.evaluate(&|name: &str| names.contains(&name).then(|| Value::measured(4.0)));
    let numbers: Vec<_> = all.iter().map(|it| it.value.map(|value| value.number)).collect();
    assert_eq!(numbers, cases.map(|case| case.1));
}

#[test]
fn an_error_points_at_its_place_and_says_what_to_do() {
    let error =
        |text: &str| check(&[text.into()], &[], &events(&["cycles"])).unwrap_err().to_string();
    for (text, at, remedy) in [
        ("cycles / 2", 0, "name = formula"),
        ("my ipc = 1", 2, "use only"),
        ("cycles = 1", 0, "choose another"),
        ("x = ", 4, "write a number"),
        ("x = (1 + 2", 4, "add a )"),
        ("x = 1)", 5, "remove it"),
        ("x = 1,5", 5, "1234.5"),
        ("x = 2 \u{d7} 3", 6, "write +"),
        ("x = 1.2.3", 4, "not a number"),
        ("x = {cycles", 4, "add a }"),
        ("x = cycles-wall_ns", 4, "spaces around"),
        ("x = cpu/cycles/ * 2", 16, "{event}"),
        ("x = 1 / clock_hz", 8, "define it first"),
        ("x = x", 4, "no input called"),
    ] {
        let error = error(text);
        assert!(error.contains(remedy), "{error}");
        assert_eq!(error.lines().last().unwrap().len(), at + 3, "{error}");
    }
    assert!(error(&format!("x = {}1", "(".repeat(900))).contains("more than 32 deep"));
    assert!(error(&format!("x = {}", "\u{e9}".repeat(900))).contains("over 1000 bytes"));
}

#[test]
fn definitions_are_taken_at_each_limit_and_refused_past_it() {
    type Definitions = fn(usize) -> Vec<String>;
    let cases: [(usize, Definitions, &str); 3] = [
        (1000, |bytes| vec![format!("{:bytes$}", "x = 1")], "over 1000 bytes"),
        (32, |depth| vec![format!("x = {}1{}", "(".repeat(depth), ")".repeat(depth))], "32 deep"),
        (100, |count| (0..count).map(|it| format!("x{it} = 1")).collect(), "at most 100"),
    ];
    for (limit, definitions, cause) in cases {
        assert_eq!(check(&definitions(limit), &[], &[]), Ok(()));
        assert!(check(&definitions(limit + 1), &[], &[]).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn a_definition_or_a_limit_from_a_windows_file_is_read_like_a_clean_one() {
    let metrics = vec!["\u{feff} x\t= CYCLES / 2 \r\n".to_owned()];
    let run = Run { metrics, events: events(&["cycles"]), ..Run::default() };
    assert_eq!(check(&run.metrics, &[], &run.events), Ok(()));
    let derivation = Derivation::of(&run);
    let first = derivation.evaluate(&|_: &str| Some(Value::measured(8.0)))[0];
    assert_eq!((first.id, first.value), ("x", Ok(Value::measured(4.0))));
    let limit = Limit { metric: "wall".into(), percent: 5.0 };
    assert_eq!("\u{feff} wall = 5 %\r\n".parse(), Ok(limit));
}

#[test]
fn a_users_metric_replaces_the_tables_of_that_name() {
    let metrics = vec!["ipc = 7".to_owned()];
    let run = Run { metrics, events: events(&["instructions", "cycles"]), ..Run::default() };
    let derivation = Derivation::of(&run);
    let all = derivation.evaluate(&|_: &str| Some(Value::measured(8.0)));
    let found = all.iter().filter(|it| it.id == "ipc").map(|it| it.value);
    assert_eq!(Vec::from_iter(found), [Ok(Value::measured(7.0))]);
    assert!(check(&["processes = 7".into()], &[], &[]).is_err());
}
