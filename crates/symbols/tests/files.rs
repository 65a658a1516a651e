//! Modules whose files are deleted, changed, damaged or not files at all.

use nonius_profile::Site;
use nonius_symbols::{Frame, Symbols};
use object::{Object, ObjectSymbol};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// A library whose function `answer` is on line 2.
struct Library {
    path: PathBuf,
    bytes: Vec<u8>,
    build_id: Vec<u8>,
    start: u64,
    end: u64,
    directory: TempDir,
}

impl Library {
    fn new() -> Self {
        Self::build(b"answer.c", 42)
    }

    fn build(source: &[u8], answer: u8) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let source = std::ffi::OsStr::from_bytes(source);
        let text = format!("\nint answer(void) {{ return {answer}; }}\n");
        fs::write(directory.path().join(source), text).unwrap();
        let mut compiler = Command::new("cc");
        compiler.args(["-g", "-O2", "-shared", "-Wl,--build-id", "-o", "answer.so"]).arg(source);
        assert!(compiler.current_dir(&directory).status().unwrap().success());
        let path = directory.path().join("answer.so");
        let bytes = fs::read(&path).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let build_id = file.build_id().unwrap().unwrap().to_vec();
        let symbol = file.symbol_by_name("answer").unwrap();
        let (start, end) = (symbol.address(), symbol.address() + symbol.size());
        Self { path, bytes, build_id, start, end, directory }
    }

    fn add(&self, symbols: &mut Symbols, module: u64) -> [Frame; 1] {
        self.add_as(symbols, module, &self.path)
    }

    fn add_as(&self, symbols: &mut Symbols, module: u64, path: &Path) -> [Frame; 1] {
        symbols.add_module(module, path.as_os_str().as_bytes(), &self.build_id);
        [Frame { module, offset: self.start }]
    }
}

#[track_caller]
fn assert_resolved(site: Site) {
    assert_eq!((site.function, site.line), (Some("answer".into()), Some(2)));
}

#[track_caller]
fn assert_only_outlined(symbols: &mut Symbols, stack: [Frame; 1]) {
    assert!(symbols.is_user_code(stack[0]));
    assert_eq!(symbols.site(&stack), symbols.outline(&stack));
    assert_eq!(symbols.outline(&stack).offset, stack[0].offset);
}

#[test]
fn a_deleted_file_outlasts_thousands_of_others_within_few_descriptors() {
    let (deleted, common, mut symbols) = (Library::new(), Library::new(), Symbols::default());
    let stack = deleted.add(&mut symbols, 1);
    fs::remove_file(&deleted.path).unwrap();
    let others: Vec<_> = (2..3000).map(|id| common.add(&mut symbols, id)).collect();
    assert!(fs::read_dir("/proc/self/fd").unwrap().count() < 256);
    assert_resolved(symbols.site(&stack));
    assert_resolved(symbols.site(&others[0]));
}

#[test]
fn a_file_that_is_overwritten_or_truncated_is_not_believed() {
    let (library, other) = (Library::new(), Library::build(b"another_answer.c", 43));
    for content in [&other.bytes[..], &library.bytes[..4000], &[]] {
        let mut symbols = Symbols::default();
        fs::write(&library.path, &library.bytes).unwrap();
        let stack = library.add(&mut symbols, 1);
        symbols.add_module(2, library.path.as_os_str().as_bytes(), &[]);
        fs::write(&library.path, content).unwrap();
        assert_only_outlined(&mut symbols, stack);
        assert_only_outlined(&mut symbols, [Frame { module: 2, ..stack[0] }]);
    }
}

#[test]
fn what_is_no_regular_file_is_outlined() {
    let (library, mut symbols) = (Library::new(), Symbols::default());
    let [fifo, missing] = ["fifo", "no\0ne"].map(|name| library.directory.path().join(name));
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    for (path, id) in [&fifo, &missing, library.directory.path(), Path::new("")].iter().zip(1..) {
        let stack = library.add_as(&mut symbols, id, path);
        assert_only_outlined(&mut symbols, stack);
    }
    assert_only_outlined(&mut symbols, [Frame { module: 0, offset: u64::MAX }]);
    assert_eq!(symbols.site(&[]), Site::default());
}

#[test]
fn a_symbol_names_only_what_it_covers() {
    let (library, mut symbols) = (Library::new(), Symbols::default());
    library.add(&mut symbols, 1);
    assert_resolved(symbols.site(&[Frame { module: 1, offset: library.end - 1 }]));
    for offset in [0, library.start - 1, library.end, u64::MAX] {
        assert_only_outlined(&mut symbols, [Frame { module: 1, offset }]);
    }
}

#[test]
fn a_source_path_is_absolute_and_whole() {
    let (library, mut symbols) = (Library::build(b"a \xff.c", 42), Symbols::default());
    let stack = library.add(&mut symbols, 1);
    let directory = library.directory.path().canonicalize().unwrap();
    let expected = [directory.as_os_str().as_bytes(), b"/a \xff.c"].concat();
    assert_eq!(symbols.site(&stack).file, Some(expected[..].into()));
}

#[test]
fn damage_anywhere_still_gives_a_site() {
    let library = Library::new();
    let mut resolved = 0;
    let places: Vec<_> = (0..library.bytes.len()).filter(|&at| library.bytes[at] != 0).collect();
    for &at in places.iter().step_by(3) {
        let (mut bytes, mut symbols) = (library.bytes.clone(), Symbols::default());
        bytes[at] = 0xff;
        fs::write(&library.path, bytes).unwrap();
        let stack = library.add(&mut symbols, 1);
        let site = symbols.site(&stack);
        assert_eq!(site.module, symbols.outline(&stack).module);
        resolved += usize::from(site.line == Some(2));
    }
    assert!((1..places.len() / 3).contains(&resolved), "{resolved} were resolved");
}
