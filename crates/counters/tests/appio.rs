//! The appio component in a Rust program, which exports no wrapper.

use nonius_counters::{Event, EventSet, Machine};
use std::fs;

#[test]
fn the_programs_calls_count_and_the_crates_own_do_not() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("file");
    let set = EventSet::parse("WRITE_BYTES, READ_BYTES, OPEN_CALLS, OPEN_FDS").unwrap();
    let work = || {
        fs::write(&path, [0; 300]).unwrap();
        Event::resolve("lo:rx:bytes").unwrap().check(&Machine::local()).unwrap();
        (fs::read(&path).unwrap(), fs::File::open(&path).unwrap())
    };
    let (_kept, counts) = set.open().unwrap().measure(work).unwrap();
    assert_eq!(counts.iter().map(|count| count.value).collect::<Vec<_>>(), [300, 300, 3, 1]);
}
