//! Whatever is written over the shared memory, the run ends with a report.
//!
//! The test attaches its job's segments and writes there itself. The collector cannot tell that from
//! a stray pointer, and the test knows the layouts, so it can aim.

use crate::support::{Job, NONIUS, is_root, skip};
use fastrand::Rng;
use nonius_kernel::shm;
use nonius_wire::spool::{BUFFER_BYTES, Buffer, Label};
use nonius_wire::{BLOCK_BYTES, Block, BlockState, Header, Owner};
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;
use std::{fs, thread};

/// More of them, for a longer search.
const SEEDS_VARIABLE: &str = "NONIUS_TEST_SCRIBBLE_SEEDS";
const SEEDS: u64 = 6;
/// An unoptimised binary takes a quarter of this, and touching every block would take three times it.
const MOST_KIB: u64 = 200 << 10;
const BLOCK_WORDS: usize = BLOCK_BYTES / 8;
const HEAD_WORDS: usize = 8;

cases!(check:
    zeros(Memory::zeros, true),
    ones(Memory::ones, true),
    random_bytes(Memory::random_bytes, true),
    header(Memory::header_fields, true),
    huge_counts_of_places(Memory::shelves, true),
    heads_of_blocks(Memory::heads_of_blocks, true),
    tallies(Memory::tallies, true),
    heads_of_buffers(Memory::heads_of_buffers, true),
    stray_words(Memory::stray_words, false),
    forged_records(Memory::forged_records, false),
    forged_events(Memory::forged_events, false),
);

fn check(name: &str, scribble: fn(&Memory, &mut Rng), is_detectable: bool) {
    let mut job = Job::new();
    let (peak, program) = (job.compile("peak.c"), job.compile("scribbled.c"));
    // A forged process id must name no stranger.
    job.wrap(&["unshare", if is_root() { "-pf" } else { "-rpf" }, "--mount-proc", &peak]);
    if !job.bare(&["true"]).status.success() {
        return skip("a PID namespace of its own");
    }
    let seeds = std::env::var(SEEDS_VARIABLE).map_or(SEEDS, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("{name}, seed {seed}");
        job.empty_work();
        let _ = fs::remove_dir_all(job.path("run"));
        let options = ["--trace", "-e", "task-clock", "--lossless"];
        let ending = ["raw", "_exit", "work"][seed as usize % 3];
        let mut nonius = job.start_with(&options[..3 + seed as usize / 2 % 2], &[&program, ending]);
        let memory = Memory::attach(nonius.line(1).parse().unwrap());
        let (mut random, is_over) = (Rng::with_seed(seed), AtomicBool::new(false));
        scribble(&memory, &mut random);
        let run = thread::scope(|scope| {
            // Every other seed goes on until the collector has ended, or the test has failed.
            scope.spawn(|| {
                for _ in (0..seed % 2 * 20_000).take_while(|_| !is_over.load(Relaxed)) {
                    scribble(&memory, &mut random);
                    thread::sleep(Duration::from_millis(5));
                }
            });
            thread::sleep(Duration::from_millis(60));
            job.write("work/go", "");
            let run = nonius.finish();
            is_over.store(true, Relaxed);
            run
        });

        let run = run.exited(3);
        assert!(run.stderr.contains("Saved. For more"), "{}", run.stderr);
        let peak_kib: u64 = run.stdout.lines().nth(1).unwrap().parse().unwrap();
        println!("peak: {peak_kib} KiB");
        assert!(peak_kib < MOST_KIB, "{peak_kib} KiB");
        for format in ["text", "csv", "html"] {
            job.bare(&[NONIUS, "report", "../run", "--format", format]).exited(0);
        }
        let json = job.bare(&[NONIUS, "report", "../run", "--format", "json"]).exited(0).stdout;
        let report: serde_json::Value =
            serde_json::from_str(json.rsplit_once('}').map(|it| &json[..=it.0.len()]).unwrap())
                .unwrap();
        // Forged records may tell of ranks that are missing, so `complete` can be false.
        let notes = report["notes"].as_array().unwrap();
        assert!(notes.iter().all(|note| note["id"] != "partial"), "{notes:#?}");
        if is_detectable {
            assert!(report["gaps"]["damaged"].as_u64() > Some(0), "{}", run.stderr);
        }
    }
}

/// Small, as serials and ids are; near a power of two; or anything.
fn number(random: &mut Rng) -> u64 {
    match random.u8(..8) {
        0..=2 => random.u64(..5),
        3 => random.u64(..400),
        4 => (1u64 << random.choice([8, 16, 31, 32, 63]).unwrap()) - random.u64(..2),
        5 => u64::MAX - random.u64(..3),
        _ => random.u64(..) >> random.u32(..64),
    }
}

fn words_of<T>(place: &T) -> &[AtomicU64] {
    // SAFETY: it is only given aligned parts of the shared memory, which are atomics throughout.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(place).cast(), size_of::<T>() / 8) }
}

/// The first segment, which holds all that so small a job records, and the start of the spool.
struct Memory {
    first: NonNull<u8>,
    spool: NonNull<u8>,
    /// The owners of the blocks that were open at first.
    owners: Vec<Owner>,
}

// SAFETY: it points only to atomics.
unsafe impl Sync for Memory {}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: every reference into them borrows from `self`.
        [self.first, self.spool].into_iter().for_each(|start| unsafe { shm::detach(start) });
    }
}

impl Memory {
    fn attach(id: i32) -> Self {
        let first = shm::attach(id).unwrap();
        let mut memory = Self { first, spool: first, owners: Vec::new() };
        memory.spool = shm::attach(memory.header().spool.segment.load(Relaxed)).unwrap();
        memory.owners = memory.open_blocks().map(Block::owner).collect();
        memory
    }

    fn header(&self) -> &Header {
        // SAFETY: the segment starts with it, and any bytes are valid.
        unsafe { self.first.cast().as_ref() }
    }

    /// With those that the header lies over.
    fn blocks(&self) -> &[Block; shm::segment_bytes(0) / BLOCK_BYTES] {
        // SAFETY: that is the segment's size, and any bytes are valid.
        unsafe { self.first.cast().as_ref() }
    }

    fn buffers(&self) -> &[Buffer; (1 << 20) / BUFFER_BYTES] {
        // SAFETY: the spool is larger, and any bytes are valid.
        unsafe { self.spool.cast().as_ref() }
    }

    fn open_blocks(&self) -> impl Iterator<Item = &Block> {
        let blocks = self.blocks().iter().skip(self.header().blocks_in_use().start as usize);
        blocks.filter(|block| block.state() == Some(BlockState::Open))
    }

    fn fill(&self, mut word: impl FnMut() -> u64) {
        let all = words_of(self.blocks()).iter().chain(words_of(self.buffers()));
        all.for_each(|place| place.store(word(), Relaxed));
    }

    fn zeros(&self, _: &mut Rng) {
        self.fill(|| 0);
    }

    fn ones(&self, _: &mut Rng) {
        self.fill(|| u64::MAX);
    }

    fn random_bytes(&self, random: &mut Rng) {
        self.fill(|| random.u64(..));
    }

    /// All but the secret, which is the obvious thing to check.
    fn header_fields(&self, random: &mut Rng) {
        let fields = &words_of(self.header())[1..std::mem::offset_of!(Header, attrs) / 8];
        fields.iter().for_each(|word| word.store(number(random), Relaxed));
    }

    /// Every block and buffer seems to be taken.
    fn shelves(&self, _: &mut Rng) {
        // The shelf of blocks is private, and lies just before the spool.
        let end = std::mem::offset_of!(Header, spool) / 8;
        for shelf in [&words_of(self.header())[end - 2..end], words_of(&self.header().spool.shelf)]
        {
            shelf[0].store(0, Relaxed);
            shelf[1].store(u32::MAX.into(), Relaxed);
        }
    }

    fn heads_of_blocks(&self, random: &mut Rng) {
        for block in self.open_blocks() {
            words_of(block)[random.usize(2..5)].store(number(random) | 1 << 50, Relaxed);
        }
    }

    /// The records stay sound.
    fn tallies(&self, random: &mut Rng) {
        for block in self.open_blocks() {
            let mut at = 0;
            while let Some(entry) = block.entry(at, block.used()) {
                if let nonius_wire::record::Record::Calls(calls) = entry.record {
                    let tally = block.tally(at, &calls).unwrap_or_default();
                    tally.iter().for_each(|word| word.store(random.u64(1 << 60..), Relaxed));
                }
                at = entry.end;
            }
        }
    }

    fn heads_of_buffers(&self, random: &mut Rng) {
        for buffer in self.buffers() {
            let head = &words_of(buffer)[..HEAD_WORDS];
            head.iter().for_each(|word| word.store(number(random) | 4, Relaxed));
        }
    }

    fn stray_words(&self, random: &mut Rng) {
        let header = &words_of(self.header())[..64];
        let blocks = self.open_blocks().map(|block| &words_of(block)[..300]);
        let buffers = self.buffers()[..4].iter().map(|buffer| &words_of(buffer)[..HEAD_WORDS]);
        for words in blocks.chain(buffers).chain([header]) {
            words[random.usize(..words.len())].store(number(random), Relaxed);
        }
    }

    fn owner(&self, random: &mut Rng) -> Owner {
        let invented =
            Owner { process: random.u64(..5), image: random.u64(..400), thread: random.u64(..5) };
        random.choice(&self.owners).copied().filter(|_| random.u8(..4) > 0).unwrap_or(invented)
    }

    /// Well-formed records of every kind, those of MPI and regions too, with any numbers in them.
    fn forged_records(&self, random: &mut Rng) {
        for _ in 0..8 {
            let find = |number| self.blocks().get(number as usize).filter(|_| number != 0);
            let Some(block) = self.header().take_block(find) else { return };
            let (head, body) = words_of(block).split_at(HEAD_WORDS);
            body.iter().for_each(|word| word.store(number(random), Relaxed));
            let mut used = 0;
            while used < BLOCK_WORDS - 200 {
                let tail_bytes = random.choice([0, 9, 250, 500]).unwrap();
                body[used].store(random.u64(..64) | tail_bytes << 8, Relaxed);
                match block.entry(used, body.len()).map(|entry| (entry.record, entry.end)) {
                    Some((nonius_wire::record::Record::Module(it), _))
                        if u64::from(it.build_id_bytes) > tail_bytes =>
                    {
                        body[used + 3].store(0, Relaxed)
                    }
                    Some((_, end)) => used = end,
                    None => {}
                }
            }
            block.open(self.owner(random));
            // The state and the length share a word.
            head[0].store(random.u64(1..=2) | (used as u64) << 32, Relaxed);
        }
    }

    fn forged_events(&self, random: &mut Rng) {
        self.forged_records(random);
        let find = |number: u32| self.buffers().get(number.checked_sub(1)? as usize);
        let Some(buffer) = self.header().spool.shelf.take(1..u32::MAX, find) else { return };
        let mut used = 0;
        while used < 2000 {
            let head = random.u64(1..7) | random.u64(..10) << 8 | random.u64(..6) << 32;
            let length = nonius_wire::spool::Head::of(head).entry.words();
            let entry = &buffer.words[used..used + length];
            entry.iter().for_each(|word| word.store(number(random), Relaxed));
            entry[0].store(head, Relaxed);
            used += length;
        }
        let (owner, serial) = (self.owner(random), random.u64(..4));
        buffer.open(Label { owner, serial, follows_loss: random.bool() });
        buffer.used.store(used as u32, Relaxed);
        buffer.set_state(BlockState::Sealed);
    }
}
