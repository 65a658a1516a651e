//! Counters that the kernel switches on and off together.

use crate::CountError;
use crate::components::{Phase, own_reads};
use crate::formula::{Part, Place};
use crate::set::Options;
use nonius_perf::{Attr, Counter, Errno, Page, Reader, Reading, Target};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// Keeps a group's reading on the stack. No PMU has as many counters.
pub(super) const MOST_MEMBERS: usize = 31;

/// A counter that is to be opened.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    pub part: Part,
    pub request: usize,
    pub period: Option<u64>,
}

pub(super) struct Member {
    /// `None` only during the drop.
    counter: Option<Counter>,
    id: u64,
    pub wish: Wish,
    pub page: Option<Arc<Page>>,
    latest: AtomicU64,
}

pub(super) struct Group {
    /// The leader comes first.
    pub members: Vec<Member>,
    reads_together: bool,
    /// It uses no counter of the processor, and two readings cost less than switching it.
    stays_enabled: bool,
    pub overflows: bool,
    /// The kernel found no room for it, and refuses to read it until it is enabled again.
    is_lost: AtomicBool,
}

/// Whether the kernel counts it in its own code.
pub(super) fn is_software(part: &Part) -> bool {
    part.place == Place::Thread && [Attr::SOFTWARE, Attr::TRACEPOINT].contains(&part.attr.kind())
}

impl Group {
    /// `user_read_bits` are what the PMU needs for reads from user space. A failure comes with the
    /// index of the wish at fault.
    pub fn open(
        wishes: &[Wish],
        options: &Options,
        user_read_bits: [u64; 3],
    ) -> Result<Self, (usize, Errno)> {
        let first = wishes[0].part;
        let target =
            if let Place::Node(cpu) = first.place { Target::Cpu(cpu) } else { options.target };
        let inherits = options.inherit && !matches!(target, Target::Cpu(_));
        // Reading an inherited group whole fails while a child is half made or half gone.
        let reads_together = !options.multiplex && !inherits;
        let wants_pages =
            reads_together && target == Target::ThisThread && matches!(first.place, Place::Core(_));

        let mut members = Vec::<Member>::new();
        for (index, &wish) in wishes.iter().enumerate() {
            let mut attr = wish.part.attr.period(wish.period.unwrap_or(0));
            let leader = members.first().map(Member::counter);
            for (applies, change) in [
                (inherits, Attr::inherit as fn(_) -> _),
                (leader.is_none(), Attr::disabled),
                (leader.is_none() && !options.multiplex, Attr::pinned),
                (leader.is_none() && reads_together, Attr::reads_group),
            ] {
                attr = if applies { change(attr) } else { attr };
            }
            let bits = if wants_pages { user_read_bits } else { [0; 3] };
            let member = Member::open(wish, attr.or_configs(bits), target, leader, wants_pages);
            members.push(member.map_err(|errno| (index, errno))?);
        }
        let overflows = wishes.iter().any(|wish| wish.period.is_some());
        let stays_enabled = is_software(&first) && !overflows;
        let group =
            Self { members, reads_together, stays_enabled, overflows, is_lost: false.into() };
        if stays_enabled {
            group.leader().enable().map_err(|errno| (0, errno))?;
        }
        Ok(group)
    }

    pub fn leader(&self) -> &Counter {
        self.members[0].counter()
    }

    pub fn is_on_core(&self) -> bool {
        matches!(self.members[0].wish.part.place, Place::Core(_))
    }

    /// Whether it is counting the calling thread now, and can be read with no system call.
    pub fn is_in_registers(&self) -> bool {
        self.members[0].page.as_ref().is_some_and(|page| page.read(Reader::current()).is_some())
    }

    /// Whether the kernel finds room for it now.
    pub fn can_run(&self) -> bool {
        let runs = self.leader().enable().is_ok() && self.refresh().is_ok();
        let _ = self.leader().disable();
        runs
    }

    pub fn enable(&self, phase: Phase) -> Result<(), CountError> {
        match (phase, self.overflows) {
            (Phase::Outer, false) if !self.stays_enabled => self.leader().enable()?,
            (Phase::Outer, true) => {
                if self.is_lost.swap(false, Relaxed) && !self.can_run() {
                    return Err(CountError::NoRoom);
                }
                for member in &self.members {
                    member.wish.period.map_or(Ok(()), |it| member.counter().restart_period(it))?;
                }
            }
            (Phase::Inner, true) => self.leader().enable()?,
            _ => {}
        }
        Ok(())
    }

    pub fn disable(&self, phase: Phase) {
        if !self.stays_enabled && self.overflows == (phase == Phase::Inner) {
            let _ = self.leader().disable();
        }
    }

    /// Inlined, since each return that follows a system call is mispredicted.
    #[inline(always)]
    pub fn refresh(&self) -> Result<(), CountError> {
        let from_page = |member: &Member| {
            let value = member.page.as_ref().and_then(|page| page.read(Reader::current()));
            value.map(|value| member.record(value)).is_some()
        };
        if self.members.iter().all(from_page) {
            return Ok(());
        }
        self.ask_kernel().map_err(|errno| {
            self.is_lost.store(true, Relaxed);
            errno.into()
        })
    }

    #[inline(always)]
    fn ask_kernel(&self) -> Result<(), Errno> {
        if self.reads_together {
            let mut buffer = [0; MOST_MEMBERS + 1];
            let buffer = &mut buffer[..=self.members.len()];
            let values = own_reads::of(size_of_val(buffer), || self.leader().read_group(buffer))?;
            self.members.iter().zip(values).for_each(|(member, &value)| member.record(value));
        } else {
            for member in &self.members {
                member.record(member.read()?.value);
            }
        }
        Ok(())
    }
}

impl Member {
    pub fn read(&self) -> Result<Reading, Errno> {
        own_reads::of(size_of::<Reading>(), || self.counter().read())
    }

    fn open(
        wish: Wish,
        attr: Attr,
        target: Target,
        leader: Option<&Counter>,
        wants_page: bool,
    ) -> Result<Self, Errno> {
        let open = |attr: Attr| match leader {
            Some(leader) => Counter::open_in_group(&attr, target, leader),
            None => Counter::open(&attr, target),
        };
        // A forked child keeps the event alive, and its signal would kill the next program.
        let counter = match wish.period {
            Some(_) => open(attr.remove_on_exec()).or_else(|_| open(attr))?,
            None => open(attr)?,
        };
        // Past the limit on locked memory, reads take a system call.
        let page = wants_page.then(|| Page::map(&counter).ok()?.map(Arc::new)).flatten();
        Ok(Self { id: counter.id()?, counter: Some(counter), wish, page, latest: 0.into() })
    }

    pub fn counter(&self) -> &Counter {
        self.counter.as_ref().expect("a member has its counter until it is dropped")
    }

    pub fn latest(&self) -> u64 {
        self.latest.load(Relaxed)
    }

    /// A reading that was interrupted must not undo a later one.
    fn record(&self, value: u64) {
        self.latest.fetch_max(value, Relaxed);
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        // A program that closed all its descriptors may since have given this number to a file.
        if self.counter().id() != Ok(self.id) {
            std::mem::forget(self.counter.take());
        }
    }
}
