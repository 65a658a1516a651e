//! From a call to the code that made it.
//!
//! A thread keeps the stacks that it has seen as a tree, which starts at the wrapper and branches
//! at each return address. A node remembers where its function keeps the next return address, so
//! walking a known stack costs a load and a comparison for each frame, and is still exact.
//!
//! A walk ends at the program's own code. In a module that cannot hold a language runtime that is
//! any frame. In others only the collector can tell, and until it has the walk goes deep.

mod loaded;
mod module;
mod registers;

pub use registers::{Registers, return_address};

use crate::arena;
use crate::memory::Zeroed;
use crate::pool::{Pool, Table};
use crate::thread::State;
use core::cell::Cell;
use core::ptr::from_ref;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::SeqCst;
use module::{Module, Role};
use nonius_kernel::signals::is_readable;
use nonius_kernel::unwind::Rule;
use nonius_wire::record::MAX_FRAMES;

/// How many times the program may have unloaded a library.
pub static UNLOADS: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// New, or from before a library was unloaded.
    Unexamined = 0,
    /// The walk goes on to the caller.
    Inner,
    /// The walk can go no further.
    Last,
    /// The program's own code.
    User,
}

/// A return address, and by `callee` the stack that led to it.
pub struct Frame {
    code: Cell<usize>,
    rule: Cell<Rule>,
    /// Where the last walk went next.
    likely_caller: Cell<Option<&'static Frame>>,
    standing: Cell<Standing>,
    role: Cell<Role>,
    /// How many frames outside the probe the stack has, up to this one.
    depth: Cell<u8>,
    callee: Cell<Option<&'static Frame>>,
    /// The module's id, and the offset in it.
    place: Cell<[u64; 2]>,
}

// SAFETY: numbers, `None`s and the first variants.
unsafe impl Zeroed for Frame {}

pub struct Sites {
    frames: Table<Frame>,
    modules: Table<Module>,
    unloads: Cell<u32>,
    walks: Cell<u8>,
}

impl Frame {
    /// Whether a call that returns to `code` always has this frame as its whole stack.
    pub fn is_direct(&self, code: usize) -> bool {
        self.standing.get() == Standing::User && self.depth.get() == 1 && self.code.get() == code
    }

    /// The places of the stack's frames outside the probe, the outermost first.
    pub fn places(&'static self) -> impl Iterator<Item = [u64; 2]> {
        self.stack().map(|frame| frame.place.get())
    }

    fn stack(&'static self) -> impl Iterator<Item = &'static Self> {
        let all = core::iter::successors(Some(self), |frame| frame.callee.get());
        all.filter(|frame| frame.role.get() != Role::Probe)
    }

    fn heed_collector(&self) {
        let [module, offset] = self.place.get();
        if self.role.get() == Role::Mixed
            && self.standing.get() != Standing::Unexamined
            && arena::header().is_some_and(|header| header.is_user_code(module, offset))
        {
            self.standing.set(Standing::User);
        }
    }
}

impl Sites {
    /// The frame at which the walk from `start` ends, if this thread has been that way before.
    #[inline(always)]
    pub fn find(&self, start: &Registers) -> Option<&'static Frame> {
        let (mut registers, mut frame) = (*start, self.frames.get((0, start.code))?);
        while frame.standing.get() == Standing::Inner {
            let rule = frame.rule.get();
            let Some(stack) = registers.callers_stack(rule) else { return Some(frame) };
            // SAFETY: the frame was found by the address that the registers are at.
            registers = unsafe { registers.caller(rule, stack) };
            frame = match frame.likely_caller.get() {
                Some(caller) if caller.code.get() == registers.code => caller,
                _ => {
                    let caller = self.frames.get((from_ref(frame) as usize, registers.code))?;
                    frame.likely_caller.set(Some(caller));
                    caller
                }
            };
        }
        // Now and then, in case the collector has since found a shorter walk to be enough.
        if self.walks.replace(self.walks.get().wrapping_add(1)) == 0 {
            frame.stack().for_each(Frame::heed_collector);
        }
        (frame.standing.get() != Standing::Unexamined).then_some(frame)
    }

    /// As [`find`](Self::find), but examines the frames that are new. `None` for want of memory.
    pub fn learn(
        &self,
        start: &Registers,
        pool: &Pool,
        state: &mut State,
    ) -> Option<&'static Frame> {
        let (mut registers, mut callee) = (*start, None::<&'static Frame>);
        loop {
            let parent = callee.map_or(0, |callee| from_ref(callee) as usize);
            let frame = self.frames.enter((parent, registers.code), pool)?;
            let is_new = frame.standing.get() == Standing::Unexamined;
            if is_new {
                frame.callee.set(callee);
                frame.code.set(registers.code);
                self.examine(frame, pool, state)?;
            }
            // Only the C library is called straight from code that was made at run time. Above
            // any other it is the bottom of a coroutine's stack, which must not be read again.
            if let Some(callee) = callee.filter(|_| frame.role.get() == Role::None)
                && callee.role.get() == Role::Mixed
            {
                callee.standing.set(Standing::Last);
                return Some(callee);
            }
            frame.heed_collector();
            let rule = frame.rule.get();
            let goes_on = frame.standing.get() == Standing::Inner;
            let Some(stack) = registers.callers_stack(rule).filter(|_| goes_on) else {
                return Some(frame);
            };
            // Tables of hand-written code can be wrong.
            let is_doubtful = is_new && frame.role.get() == Role::Mixed;
            if is_doubtful && !is_readable(stack.wrapping_add_signed(rule.return_at as isize)) {
                frame.standing.set(Standing::Last);
                return Some(frame);
            }
            // SAFETY: the frame was found by the address that the registers are at.
            registers = unsafe { registers.caller(rule, stack) };
            callee = Some(frame);
        }
    }

    fn examine(&self, frame: &Frame, pool: &Pool, state: &mut State) -> Option<()> {
        // A call may be a function's last instruction, and a line's.
        let address = frame.code.get().wrapping_sub(1);
        let (mut role, mut place, mut rule) = (Role::None, [0, address as u64], None);
        if let Some(loaded) = loaded::containing(address) {
            let module = self.modules.enter((loaded.identity(), 0), pool)?;
            let id;
            (id, role) = module.introduce(&loaded, state);
            place = [id, address.wrapping_sub(loaded.bias()) as u64];
            rule = (role != Role::Plain).then(|| loaded.rule(address)).flatten();
        }
        let below = frame.callee.get().map_or(0, |callee| callee.depth.get());
        let depth = below + u8::from(role != Role::Probe);
        frame.depth.set(depth);
        frame.role.set(role);
        frame.place.set(place);
        frame.rule.set(rule.unwrap_or_default());
        frame.standing.set(match role {
            Role::None | Role::Plain => Standing::User,
            _ if rule.is_some() && usize::from(depth) < MAX_FRAMES => Standing::Inner,
            _ => Standing::Last,
        });
        Some(())
    }

    /// Doubts every address if a library has gone, since another may have taken its place.
    pub fn notice_unloads(&self) {
        let unloads = UNLOADS.load(SeqCst);
        if self.unloads.replace(unloads) != unloads {
            self.frames.for_each(|frame| frame.standing.set(Standing::Unexamined));
            self.modules.for_each(Module::forget);
        }
    }
}
