//! Events files, loaded on small sysfs trees.

use crate::names::tests::{NO_PMU, SERVER, Tree};
use crate::{FileProblem, Unavailable};

fn load(tree: &Tree, text: impl AsRef<[u8]>) -> Vec<FileProblem> {
    let path = tree.root.path().join("events.csv");
    std::fs::write(&path, text).unwrap();
    tree.machine.load_events(path)
}

#[test]
fn every_type_has_its_formula() {
    let tree =
        Tree::new(&format!("{SERVER}\n/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq 2"));
    for (fields, kind, postfix) in [
        ("NOT_DERIVED,r1", "NOT_DERIVED", ""),
        ("NOT_DERIVED,PAPI_BR_PRC", "DERIVED_SUB", "N0|N1|-|"),
        ("DERIVED_ADD,r1,cpu/event=2,umask=1/,r3", "DERIVED_ADD", "N0|N1|+|N2|+|"),
        ("DERIVED_SUB,r1,r2,r3", "DERIVED_SUB", "N0|N1|-|N2|-|"),
        ("DERIVED_CMPD,r1,r2", "DERIVED_CMPD", ""),
        ("DERIVED_PS,cycles,r1", "DERIVED_PS", "N1|2000|*|N0|/|"),
        ("DERIVED_ADD_PS,cycles,r1,r2", "DERIVED_ADD_PS", "N1|N2|+|2000|*|N0|/|"),
        ("DERIVED_POSTFIX,N1|N0|/|,r1,cpu/r2/", "DERIVED_POSTFIX", "N1|N0|/|"),
        ("DERIVED_INFIX,N0-(N1*3),r1,r2", "DERIVED_POSTFIX", "N0|N1|3|*|-|"),
        ("DERIVED_ADD,mine,r1", "DERIVED_POSTFIX", "N0|N1|3|*|-|N0|+|"),
    ] {
        assert_eq!(load(&tree, format!("EVENT,mine,{fields}")), []);
        let event = tree.event("MINE");
        assert_eq!(
            (event.derivation().name(), &*event.postfix().unwrap_or_default()),
            (kind, postfix)
        );
        let is_count = event.formula.unwrap().is_count;
        assert_eq!(is_count, postfix.is_empty() || fields.contains("PAPI_"), "{fields}");
    }
    assert_eq!(tree.machine.user_events().len(), 1);
}

#[test]
fn texts_presets_and_modifiers_carry_over() {
    let tree = Tree::new(SERVER);
    let text = "\u{feff}# mine\r\n,,\r\n event , a , not_derived , r1 , LDESC , \"x, \"\"y\"\", z\" ,\
                SDESC,it's,NOTE,'n/a',,\rPRESET,PAPI_FP_OPS,DERIVED_ADD,a,r2,LDESC,,NOTE,";
    assert_eq!(load(&tree, text), []);
    let event = tree.event("a");
    assert_eq!(
        [event.description(), event.short_description(), &event.note()],
        ["x, \"y\", z", "it's", "n/a"]
    );
    assert_eq!(tree.event("a:k"), tree.event("r1:k"));
    assert_eq!(tree.codes("PAPI_FP_OPS"), [(4, 1), (4, 2)]);
    assert!(tree.event("PAPI_FP_OPS").formula.unwrap().is_count);
    assert_eq!(Vec::from_iter(tree.machine.user_events().into_iter().map(|it| it.name)), ["a"]);
}

#[test]
fn cpu_lines_choose_the_definitions() {
    let alias = "/sys/devices/system/cpu/modalias cpu:type:x86,ven0000fam0006mod008F:feature:";
    let tree = Tree::new(&format!("{SERVER}\n{alias}"));
    let text = "CPU,icx\nCPU,SPR\n# or\nCPU,emr\nEVENT,a,NOT_DERIVED,r1
                CPU,skl\nEVENT,a,NOT_DERIVED,r2\nEVENT,b,NOT_DERIVED,ONLY_ON_SKYLAKE";
    assert_eq!(load(&tree, text), []);
    assert_eq!(tree.codes("a"), [(4, 1)]);
    assert!(
        tree.error("b").to_string().contains("events.csv:8: it is defined only for the CPU skl")
    );
}

#[test]
fn a_broken_line_is_reported_and_the_others_load() {
    let tree = Tree::new(NO_PMU);
    for (line, cause) in [
        ("EVENT;b;NOT_DERIVED;faults", "begin it with CPU, EVENT or PRESET and a comma"),
        ("CPU", "the name is missing"),
        ("EVENT,b c,NOT_DERIVED,faults", "is not a name"),
        ("EVENT,cycles,NOT_DERIVED,faults", "is a built-in event"),
        ("EVENT,b,DERIVED_MUL,faults", "`DERIVED_MUL` is not a type"),
        ("EVENT,b,DERIVED_PS,faults", "give DERIVED_PS cycles and one event"),
        ("EVENT,b,DERIVED_ADD,faults,fautls", "did you mean faults"),
        ("EVENT,b,NOT_DERIVED,b", "unknown event `b`"),
        ("EVENT,b,DERIVED_POSTFIX,N0|+|,cycles", "`+` lacks an operand"),
        ("EVENT,b,DERIVED_INFIX,N0+N1,cycles", "there is no operand N1"),
        ("EVENT,b,DERIVED_INFIX,2,cycles", "uses no event"),
        ("EVENT,b,NOT_DERIVED,faults,LDESC,\"open", "a quote is not closed"),
        ("EVENT,b,NOT_DERIVED,faults,LDESC,one, two", "put a text with commas in quotes"),
    ] {
        let tree = Tree::new(NO_PMU);
        let problems = load(&tree, format!("\n{line}\nEVENT,c,DERIVED_ADD,faults,cs"));
        let message = problems[0].to_string();
        assert!(message.contains("events.csv:2: ") && message.contains(cause), "{message}");
        assert_eq!((problems.len(), tree.codes("c")), (1, vec![(1, 2), (1, 3)]));
    }
    assert_eq!(load(&tree, "EVENT,a,DERIVED_ADD,faults,cycles\nEVENT,b,DERIVED_PS,cs,faults"), []);
    assert_eq!(tree.event("a").formula, Err(Unavailable::NoPmu));
    assert_eq!(tree.event("b").formula, Err(Unavailable::NoFrequency));
}

#[test]
fn files_that_cannot_be_read_and_formulas_that_explode_are_reported() {
    let tree = Tree::new(NO_PMU);
    for (path, cause) in [("/nowhere", "No such file"), ("/", "directory"), ("/dev/zero", "UTF-8")]
    {
        let message = tree.machine.load_events(path)[0].to_string();
        assert!(message.contains(path) && message.contains(cause), "{message}");
    }
    let doubling =
        "EVENT,a,NOT_DERIVED,faults\n".to_owned() + &"EVENT,a,DERIVED_ADD,a,a\n".repeat(64);
    assert!(load(&tree, doubling)[0].cause.contains("more than 4096 steps"));
}

#[test]
fn a_file_typed_untidily_is_read_like_a_clean_one() {
    let clean =
        "EVENT,a,DERIVED_INFIX,N0*2,cpu/event=2,umask=1/u\nCPU,perf\nEVENT,b,DERIVED_ADD,a,r1\n";
    let outcome = |text: &str| {
        let tree = Tree::new(SERVER);
        assert_eq!(load(&tree, text), [], "{text:?}");
        (tree.codes("b"), tree.event("b").postfix().unwrap())
    };
    for text in [
        clean.to_owned(),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{}", clean.replace('\n', "\n\u{feff}")),
        clean.to_uppercase(),
        clean.to_lowercase(),
        clean.replace(',', " ,\t").replace('\n', "\u{a0}\n \n "),
    ] {
        assert_eq!(outcome(&text), (vec![(4, 0x102), (4, 1)], "N0|2|*|N1|+|".into()), "{text:?}");
    }
}

#[test]
fn a_file_loads_at_each_limit_and_is_refused_past_it() {
    fn event(fields: String) -> String {
        format!("EVENT,a,{fields}\n")
    }
    type Text = fn(usize) -> String;
    let cases: [(usize, Text, &str); 8] = [
        (8 << 20, |bytes| "#".repeat(bytes), "over 8 MiB"),
        (100_000, |lines| "\n".repeat(lines), "100000 lines"),
        (
            4096,
            |bytes| event(format!("NOT_DERIVED,r1,NOTE,{}", "x".repeat(bytes - 28))),
            "4096 bytes",
        ),
        (4096, |lines| event("NOT_DERIVED,r1".into()).repeat(lines), "over 4096 events"),
        (
            128,
            |count| {
                event(format!(
                    "DERIVED_ADD{}",
                    String::from_iter((0..count).map(|it| format!(",r{it}")))
                ))
            },
            "more than 128 events",
        ),
        (
            32,
            |depth| {
                event(format!(
                    "DERIVED_POSTFIX,{}{},r1",
                    "N0|".repeat(depth),
                    "+|".repeat(depth - 1)
                ))
            },
            "deeper than 32",
        ),
        (
            2048,
            |count| {
                let half = event(format!("DERIVED_ADD{}", ",r1".repeat(1024)));
                half + &event(format!("DERIVED_ADD,a,a{}", ",r1".repeat(count - 2048)))
            },
            "more than 4096 steps",
        ),
        (
            255,
            |lines| event("NOT_DERIVED,r1".into()) + &event("NOT_DERIVED,a:u".into()).repeat(lines),
            "modifiers pass 1024 bytes",
        ),
    ];
    for (limit, text, cause) in cases {
        assert_eq!(load(&Tree::new(SERVER), text(limit)), [], "{cause}");
        let problems = load(&Tree::new(SERVER), text(limit + 1));
        assert!(problems.len() == 1 && problems[0].cause.contains(cause), "{cause}: {problems:?}");
    }
}

#[test]
fn reading_ends_at_the_hundredth_broken_line() {
    for (broken, problems, events) in [(99, 99, 1), (100, 101, 0), (90_000, 101, 0)] {
        let tree = Tree::new(NO_PMU);
        let found = load(&tree, "x\n".repeat(broken) + "EVENT,a,NOT_DERIVED,faults");
        assert_eq!((found.len(), tree.machine.user_events().len()), (problems, events));
        assert_eq!(found[problems - 1].cause.contains("the rest is not read"), events == 0);
    }
}

#[test]
fn an_event_for_other_processors_names_only_some() {
    let tree = Tree::new(NO_PMU);
    assert_eq!(load(&tree, "CPU,x\n".repeat(1000) + "EVENT,a,NOT_DERIVED,faults"), []);
    let message = tree.error("a").to_string();
    assert!(message.contains(&format!("CPU {}others;", "x or ".repeat(7))), "{message}");
}
