//! What code each process has mapped where, as the kernel's records tell it.

use nonius_wire::hash;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::fs;
use std::rc::Rc;

pub const VDSO: &[u8] = b"[vdso]";

/// A file that holds code.
pub struct MappedFile {
    /// Never 0.
    pub id: u64,
    pub path: Vec<u8>,
    /// Empty if the kernel found none. The inode is then all that there is to know the file by.
    pub build_id: Vec<u8>,
    pub inode: u64,
}

#[derive(Clone)]
pub struct Mapping {
    pub start: u64,
    pub end: u64,
    /// Of `start`, in the file.
    pub offset: u64,
    /// `None` for code that was made at run time.
    pub file: Option<Rc<MappedFile>>,
}

/// One process.
#[derive(Default)]
pub struct Space {
    pub program: Rc<[u8]>,
    /// By start. A child shares its parent's until either maps something.
    mappings: Rc<BTreeMap<u64, Mapping>>,
    threads: FxHashSet<u32>,
    /// When `/proc` may next be asked.
    next_look_ns: u64,
}

#[derive(Default)]
pub struct Spaces(FxHashMap<u32, Space>);

impl MappedFile {
    pub fn with_build_id(path: Vec<u8>, build_id: Vec<u8>) -> Option<Rc<Self>> {
        Self::new(hash::of_bytes(0, &build_id), path, build_id, 0)
    }

    pub fn with_inode(path: Vec<u8>, inode: u64, generation: u64) -> Option<Rc<Self>> {
        Self::new(hash::combine(inode, generation), path, Vec::new(), inode)
    }

    fn new(version: u64, path: Vec<u8>, build_id: Vec<u8>, inode: u64) -> Option<Rc<Self>> {
        // The kernel calls anonymous memory `//anon`.
        let is_file = path.starts_with(b"/") && !path.starts_with(b"//") || path == VDSO;
        let id = hash::of_bytes(version, &path) | 1;
        is_file.then(|| Rc::new(Self { id, path, build_id, inode }))
    }
}

impl Space {
    pub fn find(&self, address: u64) -> Option<&Mapping> {
        let (_, mapping) = self.mappings.range(..=address).next_back()?;
        (address < mapping.end).then_some(mapping)
    }

    /// The kernel tells of no unmapping, so a mapping lasts until another takes its place.
    pub fn map(&mut self, new: Mapping) {
        let mappings = Rc::make_mut(&mut self.mappings);
        let below = mappings.range(..new.end).rev().map(|(_, old)| old);
        let covered: Vec<_> = below.take_while(|old| old.end > new.start).cloned().collect();
        for old in covered {
            mappings.remove(&old.start);
            if old.end > new.end {
                let offset = old.offset.wrapping_add(new.end - old.start);
                mappings.insert(new.end, Mapping { start: new.end, offset, ..old.clone() });
            }
            if old.start < new.start {
                mappings.insert(old.start, Mapping { end: new.start, ..old });
            }
        }
        mappings.insert(new.start, new);
    }

    /// Fills the gaps that lost records have left, if the process still runs the same program.
    pub fn catch_up(&mut self, pid: u32, now_ns: u64) {
        const PAUSE_NS: u64 = 500_000_000;
        if now_ns < self.next_look_ns {
            return;
        }
        self.next_look_ns = now_ns + PAUSE_NS;
        let read = |name| fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default();
        if self.program.is_empty() {
            self.program = read("comm").trim_ascii_end().into();
        }
        for mapping in read("maps").split(|&byte| byte == b'\n').filter_map(executable_mapping) {
            if self.find(mapping.start).is_none() && self.find(mapping.end - 1).is_none() {
                self.map(mapping);
            }
        }
    }
}

/// Reads a line of `/proc/PID/maps`.
fn executable_mapping(line: &[u8]) -> Option<Mapping> {
    let mut fields = line.splitn(6, |&byte| byte == b' ');
    let mut text = || str::from_utf8(fields.next()?).ok();
    let (range, access, offset, _device, inode) = (text()?, text()?, text()?, text()?, text()?);
    let (start, end) = range.split_once('-').filter(|_| access.contains('x'))?;
    let [start, end, offset] = [start, end, offset].map(|it| u64::from_str_radix(it, 16).ok());
    let path = fields.next().unwrap_or_default().trim_ascii_start().to_vec();
    let file = MappedFile::with_inode(path, inode.parse().ok()?, 0);
    Some(Mapping { start: start?, end: end.filter(|_| end > start)?, offset: offset?, file })
}

impl Spaces {
    pub fn of(&mut self, pid: u32) -> &mut Space {
        self.0.entry(pid).or_default()
    }

    pub fn start(&mut self, pid: u32, tid: u32, parent: u32) {
        if pid != parent {
            let inherit = |it: &Space| (Rc::clone(&it.program), Rc::clone(&it.mappings));
            let (program, mappings) = self.0.get(&parent).map(inherit).unwrap_or_default();
            self.0.insert(pid, Space { program, mappings, ..Space::default() });
        }
        self.of(pid).threads.insert(tid);
    }

    pub fn exec(&mut self, pid: u32, program: &[u8]) {
        let threads = [pid].into_iter().collect();
        self.0.insert(pid, Space { program: program.into(), threads, ..Space::default() });
    }

    pub fn exit(&mut self, pid: u32, tid: u32) {
        let space = self.of(pid);
        space.threads.remove(&tid);
        if space.threads.is_empty() {
            self.0.remove(&pid);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mapping(path: &str, start: u64, end: u64) -> Mapping {
        Mapping { start, end, offset: 0, file: MappedFile::with_inode(path.into(), 1, 0) }
    }

    fn found(spaces: &mut Spaces, pid: u32, address: u64) -> Option<(String, u64)> {
        let mapping = spaces.of(pid).find(address)?;
        let path = String::from_utf8(mapping.file.as_ref()?.path.clone()).unwrap();
        Some((path, address - mapping.start + mapping.offset))
    }

    #[test]
    fn a_mapping_replaces_what_it_covers_and_only_in_its_own_process() {
        let mut spaces = Spaces::default();
        spaces.exec(1, b"parent");
        spaces.of(1).map(mapping("/old", 100, 400));
        spaces.start(2, 2, 1);
        spaces.of(2).map(mapping("/new", 200, 300));
        let expected = [(199, "/old", 99), (200, "/new", 0), (299, "/new", 99), (300, "/old", 200)];
        for (address, path, offset) in expected {
            assert_eq!(found(&mut spaces, 2, address), Some((path.into(), offset)));
        }
        assert_eq!(found(&mut spaces, 2, 400), None);
        assert_eq!(found(&mut spaces, 1, 250), Some(("/old".into(), 150)));
        spaces.exec(2, b"child");
        assert_eq!(found(&mut spaces, 2, 250), None);
    }

    #[test]
    fn a_process_lasts_until_its_last_thread_ends() {
        let mut spaces = Spaces::default();
        spaces.exec(1, b"program");
        spaces.start(1, 7, 1);
        for (tid, processes_left) in [(1, 1), (7, 0)] {
            spaces.exit(1, tid);
            assert_eq!(spaces.0.len(), processes_left);
        }
    }

    #[test]
    fn proc_fills_in_for_lost_records() {
        let (mut space, here) = (Space::default(), executable_mapping as *const () as u64);
        space.catch_up(std::process::id(), 0);
        let file = space.find(here).unwrap().file.as_ref().unwrap();
        assert_eq!(nonius_symbols::elf::path(&file.path), std::env::current_exe().unwrap());
    }
}
