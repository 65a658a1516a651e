//! Reading the thread's counters at the edges of regions.
//!
//! The collector has the descriptors, so the thread asks for copies when it first marks a region.
//! A counter that the processor lets it read needs only its page. For any other the descriptor is
//! kept, under a high number, and only if the user named the events.

use crate::memory::Zeroed;
use crate::session::Session;
use crate::{arena, files, gate, tls};
use core::cell::Cell;
use core::ffi::c_int;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU64};
use nonius_kernel::{Descriptor, descriptor_limit, rusage, socket, syscall};
use nonius_perf::View;
use nonius_wire::region::{COUNTS_SWITCHES, READS_SLOWLY};
use nonius_wire::{Header, MAX_COUNTERS};

const PERF_EVENT_IOC_ID: u32 = 0x8008_2407;
/// The collector answers at once unless it is reading debug information or saving a large profile.
const PATIENCE_S: i64 = 5;

/// The process has a seccomp filter, which was not checked for the calls that are made here.
static IS_FILTERED: AtomicBool = AtomicBool::new(false);

/// How many descriptors the process's threads keep.
static KEPT: AtomicU64 = AtomicU64::new(0);

pub fn is_filtered() -> bool {
    IS_FILTERED.load(SeqCst)
}

pub fn note_filter() {
    IS_FILTERED.store(true, SeqCst);
}

#[derive(Clone, Copy)]
#[repr(u8)]
enum Source {
    Lost = 0,
    Page(View),
    /// The program may close the descriptor, which shows as another generation.
    Kept {
        fd: c_int,
        id: u64,
        generation: u32,
    },
}

struct Meter(Cell<Source>);

// SAFETY: the tag comes first, and zero is `Lost`.
unsafe impl Zeroed for Meter {}

pub struct Meters {
    /// How many values an edge reads.
    count: Cell<u8>,
    counts_switches: Cell<bool>,
    sources: Cell<Option<&'static [Meter]>>,
}

impl Meters {
    #[inline(always)]
    pub fn are_used(&self) -> bool {
        self.count.get() != 0
    }

    pub fn count(&self) -> usize {
        self.count.get().into()
    }

    fn sources(&self) -> &'static [Meter] {
        let counters = self.count().saturating_sub(self.counts_switches.get().into());
        self.sources.get().and_then(|all| all.get(..counters)).unwrap_or_default()
    }

    /// Gets all the thread's counters, or none.
    pub fn open(&self, session: &mut Session) -> Option<()> {
        let header = arena::header()?;
        let options = header.region_options.load(Relaxed);
        let counters = MAX_COUNTERS.min(header.counters.load(Relaxed) as usize);
        self.counts_switches.set(options & COUNTS_SWITCHES != 0);
        if self.sources.get().unwrap_or_default().len() < counters {
            self.sources.set(Some(session.thread().pool.take(counters)?));
        }
        self.count.set(counters as u8 + u8::from(self.counts_switches.get()));
        self.sources().iter().for_each(|meter| meter.0.set(Source::Lost));
        if counters > 0
            && self.fetch(header, session.counters, options & READS_SLOWLY != 0).is_none()
        {
            self.close(true);
            self.count.set(0);
            header.lost_counters.fetch_add((options & READS_SLOWLY != 0).into(), Relaxed);
        }
        Some(())
    }

    fn fetch(&self, header: &Header, serial: u64, may_keep: bool) -> Option<()> {
        (!is_filtered()).then_some(())?;
        let (name, label) = (header.socket.load(Relaxed), [header.secret.load(Relaxed), serial]);
        let link = gate::borrow(|| socket::send(name, label, &[]).ok()?.move_high())?;
        socket::wait(&link, PATIENCE_S);
        gate::borrow(|| {
            let mut meters = self.sources().iter();
            socket::receive(&link, |counter| {
                meters.next().inspect(|meter| {
                    meter.0.set(source(counter, may_keep).unwrap_or(Source::Lost))
                });
            });
        });
        self.sources().iter().all(|meter| !matches!(meter.0.get(), Source::Lost)).then_some(())
    }

    /// Later readings fail. A forked child has the descriptors but not the pages.
    pub fn close(&self, has_pages: bool) {
        for meter in self.sources() {
            match meter.0.replace(Source::Lost) {
                // SAFETY: the view has just been taken from its only place.
                Source::Page(view) if has_pages => unsafe { view.unmap() },
                Source::Kept { fd, id, .. } if event_id(fd) == Some(id) => {
                    drop(Descriptor::own(Ok(fd as usize)));
                    KEPT.fetch_sub(1, Relaxed);
                }
                _ => {}
            }
        }
    }

    /// Gives each value to `each`, with its index. `None` if one could not be read.
    #[inline(always)]
    pub fn read(&self, mut each: impl FnMut(usize, u64)) -> Option<()> {
        let sources = self.sources();
        for (index, meter) in sources.iter().enumerate() {
            let count = match meter.0.get() {
                // SAFETY: the page is of this thread's counter, and is mapped in this process.
                Source::Page(view) => unsafe { view.read() },
                _ => read_kept(meter),
            };
            each(index, count?);
        }
        if self.counts_switches.get() {
            let usage = rusage::of(libc::RUSAGE_THREAD).usage;
            each(
                sources.len(),
                usage.voluntary_switches?.wrapping_add(usage.involuntary_switches?),
            );
        }
        Some(())
    }
}

fn source(counter: Descriptor, may_keep: bool) -> Option<Source> {
    if let Some(view) = View::map(counter.number()) {
        return Some(Source::Page(view));
    }
    // The program must not run short for our sake.
    let has_room = may_keep && KEPT.load(Relaxed) < descriptor_limit() / 16;
    let kept = has_room.then(|| counter.move_high())??;
    let (fd, id) = (kept.number(), event_id(kept.number())?);
    core::mem::forget(kept);
    KEPT.fetch_add(1, Relaxed);
    Some(Source::Kept { fd, id, generation: files::watch(fd) })
}

fn event_id(fd: c_int) -> Option<u64> {
    let mut id = 0u64;
    (!is_filtered()).then_some(())?;
    // SAFETY: only a counter knows this request, and it writes one word.
    unsafe { syscall!(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &raw mut id) }.ok().map(|_| id)
}

#[inline(never)]
fn read_kept(meter: &Meter) -> Option<u64> {
    let Source::Kept { fd, id, generation } = meter.0.get() else { return None };
    let now = files::watch(fd);
    if now != generation {
        meter.0.set(Source::Lost);
        event_id(fd).filter(|&found| found == id)?;
        meter.0.set(Source::Kept { fd, id, generation: now });
    }
    let mut words = [0u64; 3];
    // SAFETY: the kernel writes within the array.
    let bytes = unsafe { syscall!(SYS_read, fd, words.as_mut_ptr(), size_of_val(&words)) }.ok()?;
    let own_reads = &tls::get()?.own_reads;
    own_reads.set(own_reads.get().wrapping_add(bytes as u64));
    (bytes == size_of_val(&words)).then_some(words[0])
}
