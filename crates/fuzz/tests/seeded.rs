//! Each target on its seeds, on changes to them, and on the inputs that once made it fail.

use nonius_fuzz::{TARGETS, Target, mutate};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Once, mpsc};
use std::time::Duration;
use std::{fs, panic, thread};

/// It only turns a hang into a failure.
const DEADLINE: Duration = Duration::from_secs(100);
/// A seed whose name starts so once made its target fail, and need not be accepted.
const REGRESSION: &str = "mended-";

static ANALYZER_PANICKED: AtomicBool = AtomicBool::new(false);

fn seeds(target: &str) -> BTreeSet<PathBuf> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(target);
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// An analyzer outlives a panic in one of its threads.
fn watch_the_analyzers_threads() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            let is_ours = |name: &str| TARGETS.iter().any(|target| target.name == name);
            ANALYZER_PANICKED.fetch_or(!thread::current().name().is_some_and(is_ours), SeqCst);
            usual(panic);
        }));
    });
}

/// The input is saved first, since a huge allocation or a stack overflow ends the process.
fn accepts(target: &'static Target, input: Vec<u8>) -> bool {
    let saved = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}.input", target.name));
    fs::write(&saved, &input).unwrap();
    let (sender, receiver) = mpsc::channel();
    let worker = thread::Builder::new().name(target.name.into());
    worker.spawn(move || sender.send((target.run)(&input))).unwrap();
    let outcome = receiver.recv_timeout(DEADLINE).ok().filter(|_| !ANALYZER_PANICKED.load(SeqCst));
    outcome.unwrap_or_else(|| panic!("see: scripts/fuzz {} {}", target.name, saved.display()))
}

fn exercise(name: &str, changes: u64) {
    watch_the_analyzers_threads();
    let (target, mut accepted) = (Target::named(name), 0);
    for path in seeds(name) {
        let seed = fs::read(&path).unwrap();
        let is_accepted = accepts(target, seed.clone());
        if !path.file_name().unwrap().to_string_lossy().starts_with(REGRESSION) {
            assert!(is_accepted, "{path:?} is no longer a valid input");
            accepted += (0..changes).filter(|&it| accepts(target, mutate(&seed, it))).count();
        }
    }
    assert!(accepted > 0, "no change got past the first check");
}

macro_rules! targets {
    ($($name:ident: $changes:literal,)*) => {
        $(#[test]
        fn $name() {
            exercise(stringify!($name), $changes);
        })*

        #[test]
        fn every_target_is_exercised() {
            assert_eq!([$(stringify!($name)),*], TARGETS.map(|target| target.name));
        }
    };
}

// With the number of changes to each seed.
targets! {
    event_list: 30,
    event_formula: 200,
    events_file: 30,
    metric: 300,
    fail_above: 300,
    pack: 1000,
    frame: 300,
    run: 40,
    trace: 40,
    stream: 20,
    request: 30,
}
