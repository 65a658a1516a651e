//! Event names, lists, formulas and files, on a written machine. No counter is opened.

use nonius_counters::{Event, FileProblem, Machine, meaning, parse_list};
use std::fs;
use std::sync::LazyLock;

const MACHINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/machine");
/// Suggestions for an unknown name take milliseconds, so many would look like a hang.
const MOST_NAMES: usize = 4;

pub fn list(input: &[u8]) -> bool {
    static SHARED: LazyLock<Machine> = LazyLock::new(|| Machine::at(MACHINE));
    let text = String::from_utf8_lossy(input);
    let names = parse_list(&text);
    assert_eq!(parse_list(&format!("\u{feff} {} \r\n", text.replace('\n', "\r\n"))), names);
    let resolves = |name: &&String| {
        let event = Event::resolve_on(name, &SHARED).map_err(|error| error.to_string());
        let shouted = name.to_ascii_uppercase();
        assert_eq!(meaning(&shouted), meaning(name));
        event
            .inspect(|it| assert_eq!(Event::resolve_on(&shouted, &SHARED).as_ref(), Ok(it)))
            .is_ok()
    };
    let tried = &names[..names.len().min(MOST_NAMES)];
    tried.iter().filter(resolves).count() == tried.len()
}

/// In either notation. What is accepted must mean the same when it is printed and read again.
pub fn formula(input: &[u8]) -> bool {
    let define = |kind: &str, formula: &str, operands: &str| {
        let (machine, _) = load(format!("EVENT,x,{kind},{formula},{operands}").as_bytes());
        (!machine.user_events().is_empty()).then(|| Event::resolve_on("x", &machine).unwrap())
    };
    let text = String::from_utf8_lossy(input).replace([',', '\n', '\r'], " ");
    let read = |kind| define(kind, &text, "faults,r1,PAPI_BR_PRC");
    let Some(event) = read("DERIVED_INFIX").or_else(|| read("DERIVED_POSTFIX")) else {
        return false;
    };
    if let Some(postfix) = event.postfix() {
        let operands = Vec::from_iter(event.operands()).join(",");
        let again = define("DERIVED_POSTFIX", &postfix, &operands);
        assert_eq!(again.and_then(|it| it.postfix()), Some(postfix));
    }
    true
}

pub fn file(input: &[u8]) -> bool {
    let outcome = |text: &[u8]| {
        let (machine, problems) = load(text);
        let resolve = |name: String| {
            let event = Event::resolve_on(&name, &machine).unwrap();
            (name, event.postfix(), event.derivation(), event.note(), event)
        };
        let events = Vec::from_iter(machine.user_events().into_iter().map(|it| resolve(it.name)));
        (events, Vec::from_iter(problems.into_iter().map(|it| it.line)))
    };
    let clean = outcome(input);
    if let Ok(text) = str::from_utf8(input).map(|it| it.replace("\r\n", "\n")) {
        assert_eq!(outcome(format!("\u{feff}{}", text.replace('\n', "\r\n")).as_bytes()), clean);
    }
    clean.1.is_empty()
}

fn load(text: &[u8]) -> (Machine, Vec<FileProblem>) {
    let (machine, scratch) = (Machine::at(MACHINE), crate::scratch());
    let path = scratch.path().join("events.csv");
    fs::write(&path, text).unwrap();
    let problems = machine.load_events(path);
    (machine, problems)
}
