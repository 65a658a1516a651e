//! The collector's side of the shared memory.

use super::segment;
use nonius_kernel::shm;
use nonius_wire::spool::Buffer;
use nonius_wire::{Block, Header, Place, SEGMENTS, segment_blocks};
use rustix::process::{Resource, getrlimit};
use rustix::rand::{GetRandomFlags, getrandom};
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, io};

/// Where the kernel charges memory before it is used, a large arena would take it from the program.
const STRICT_BUDGET_BYTES: u64 = 32 << 20;

/// The segments, attached until this process ends. Their pages cost nothing until they are used.
pub struct Arena {
    segments: Vec<NonNull<u8>>,
    /// Empty unless events are recorded.
    spool: NonNull<[Buffer]>,
    /// Kept here because the program can write over the header.
    ids: Vec<i32>,
    pub secret: u64,
    pub socket: u64,
}

impl Arena {
    pub fn create() -> io::Result<Self> {
        let mut random = [[0; 8]; 2];
        getrandom(random.as_flattened_mut(), GetRandomFlags::empty())?;
        let [secret, socket] = random.map(u64::from_ne_bytes);
        let (first_id, first) = segment::create(shm::segment_bytes(0))?;
        let spool = NonNull::slice_from_raw_parts(NonNull::dangling(), 0);
        let mut arena = Self { segments: vec![first], spool, ids: vec![first_id], secret, socket };

        let budget = budget_bytes();
        for index in 1..SEGMENTS {
            let fits = (arena.bytes() + shm::segment_bytes(index)) as u64 <= budget;
            let Some((id, start)) =
                fits.then(|| segment::create(shm::segment_bytes(index)).ok()).flatten()
            else {
                break;
            };
            arena.ids.push(id);
            arena.segments.push(start);
        }
        let header = arena.header();
        header.segments.iter().zip(&arena.ids).for_each(|(place, &id)| place.store(id, Relaxed));
        header.capacity.store(arena.capacity(), Relaxed);
        header.secret.store(secret, Relaxed);
        header.socket.store(socket, Relaxed);
        Ok(arena)
    }

    /// Has the probes record events, in up to `bytes` that the collector has yet to read.
    pub fn add_spool(&mut self, bytes: u64, is_lossless: bool) -> io::Result<()> {
        let count = bytes.min(budget_bytes()) as usize / size_of::<Buffer>();
        let (id, start) = segment::create(count * size_of::<Buffer>())?;
        self.spool = NonNull::slice_from_raw_parts(start.cast(), count);
        let spool = &self.header().spool;
        spool.segment.store(id, Relaxed);
        spool.is_lossless.store(is_lossless.into(), Relaxed);
        spool.buffers.store(count as u32, Relaxed);
        Ok(())
    }

    pub fn spool_buffers(&self) -> &[Buffer] {
        // SAFETY: the segment is that large and stays attached, and any bytes are valid.
        unsafe { self.spool.as_ref() }
    }

    pub fn id(&self) -> i32 {
        self.ids[0]
    }

    fn capacity(&self) -> u32 {
        (0..self.segments.len()).map(segment_blocks).sum()
    }

    /// Whether the header still has what nobody should change.
    pub fn is_header_intact(&self) -> bool {
        let header = self.header();
        [header.secret.load(Relaxed), header.socket.load(Relaxed)] == [self.secret, self.socket]
            && header.capacity.load(Relaxed) == self.capacity()
            && header.segments.iter().zip(&self.ids).all(|(it, &id)| it.load(Relaxed) == id)
            && header.blocks_in_use().end <= self.capacity()
    }

    pub fn bytes(&self) -> usize {
        (0..self.segments.len()).map(shm::segment_bytes).sum()
    }

    pub fn header(&self) -> &Header {
        // SAFETY: the first segment is large enough and stays attached, and any bytes are valid.
        unsafe { self.segments[0].cast().as_ref() }
    }

    pub fn block(&self, number: u32) -> Option<&Block> {
        let place = Place::of(number)?;
        // SAFETY: a place lies within its segment, which stays attached, and any bytes are valid.
        Some(unsafe { self.segments.get(place.segment)?.add(place.offset).cast().as_ref() })
    }

    /// Has the kernel mark the arena as abandoned when this thread dies, even by SIGKILL.
    pub fn abandon_at_death(&self) {
        let word = &self.header().collector;
        word.store(nonius_kernel::gettid(), Relaxed);
        // A robust list's head (first entry, distance to the futex, pending entry) and one entry.
        let list: *mut [usize; 4] = Box::into_raw(Box::default());
        let entry = list as usize + 3 * size_of::<usize>();
        // SAFETY: the list is never freed. It replaces the C library's, which is empty because
        // this process uses no robust mutex.
        unsafe {
            *list = [entry, (word.as_ptr() as usize).wrapping_sub(entry), 0, list as usize];
            libc::syscall(libc::SYS_set_robust_list, list, 3 * size_of::<usize>());
        }
    }

    /// Stops the probes, and frees the memory that a daemon would otherwise keep for its life.
    pub fn abandon(&self) {
        self.header().abandon();
        let spool = (self.spool.cast(), size_of_val(self.spool_buffers()));
        let last = Place::of(self.header().blocks_in_use().end).map_or(SEGMENTS, |it| it.segment);
        let segments = self.segments.iter().copied().zip((0..).map(shm::segment_bytes));
        let segments = segments.take(last + 1).skip(1);
        for (start, bytes) in segments.chain([spool]).filter(|&(_, bytes)| bytes != 0) {
            // SAFETY: the pages become zeros, which are valid for every user of them.
            unsafe { libc::madvise(start.as_ptr().cast(), bytes, libc::MADV_REMOVE) };
        }
    }
}

fn budget_bytes() -> u64 {
    let is_strict =
        fs::read("/proc/sys/vm/overcommit_memory").is_ok_and(|mode| mode.starts_with(b"2"));
    let address_space = getrlimit(Resource::As).current.map_or(u64::MAX, |limit| limit / 8);
    if is_strict { address_space.min(STRICT_BUDGET_BYTES) } else { address_space }
}
