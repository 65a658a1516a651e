//! From a call to the code that made it.
//!
//! A walk follows the return addresses from the wrapper to the program's own code, and gives a key
//! that only that stack has. For a direct call the key is the return address itself. A stack that
//! comes again through a runtime gets a [`Route`], which finds the key without a walk.
//!
//! In a module that cannot hold a language runtime, any frame is the program's own. In others only
//! the collector can tell, and until it has the walk goes deep.

pub mod loaded;
mod module;
mod registers;
mod route;

pub use registers::{Registers, return_address, unsigned};
pub use route::Route;

use crate::arena;
use crate::memory::Zeroed;
use crate::pool::Table;
use crate::session::Session;
use core::cell::Cell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, SeqCst};
use module::{Module, Role};
use nonius_kernel::signals::is_readable;
use nonius_kernel::unwind::Rule;
use nonius_wire::hash;
use nonius_wire::record::MAX_FRAMES;

/// Routes take under a kilobyte each.
const MOST_ROUTES: usize = 1024;

/// How many times the program may have unloaded a library.
pub static UNLOADS: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// New, or from before a library was unloaded.
    Unexamined = 0,
    /// A walk goes on to the caller.
    Inner,
    /// The program's own code, or code whose caller cannot be found.
    Last,
}

/// What is known of a return address.
struct Frame {
    rule: Cell<Rule>,
    standing: Cell<Standing>,
    role: Cell<Role>,
    /// The module's id, and the offset in it.
    place: Cell<[u64; 2]>,
}

// SAFETY: numbers and the first variants.
unsafe impl Zeroed for Frame {}

/// What a thread has learned of the code on its stacks.
pub struct Sites {
    frames: Table<Frame>,
    modules: Table<Module>,
    routes: Table<Route>,
    unloads: Cell<u32>,
    /// The header's count of verdicts, when they were last looked at.
    verdicts: Cell<u32>,
}

/// The outcome of a walk.
#[derive(Clone, Copy)]
pub struct Stack {
    /// A hash of the return addresses before the last, or 0 if there are none.
    inner: usize,
    last: usize,
}

impl Stack {
    #[inline(always)]
    pub fn key(self) -> usize {
        self.inner ^ self.last
    }
}

impl Frame {
    fn heed_collector(&self) {
        let [module, offset] = self.place.get();
        if self.role.get() == Role::Mixed
            && self.standing.get() == Standing::Inner
            && arena::header().is_some_and(|header| header.is_user_code(module, offset))
        {
            self.standing.set(Standing::Last);
        }
    }
}

impl Sites {
    /// The stack at `start`, if this thread has seen all its frames before.
    pub fn find(&self, start: &Registers) -> Option<Stack> {
        self.walk(start, None, &mut |_, _| {})
    }

    /// As [`find`](Self::find), but examines the frames that are new. Puts their places in the
    /// session's words, the innermost first, and says how many there are.
    pub fn learn(&self, start: &Registers, session: &mut Session) -> Option<(Stack, usize)> {
        self.walk(start, Some(session), &mut |_, _| {})?;
        let (mut places, mut depth) = (session.words.places().iter_mut(), 0);
        let stack = self.walk(start, None, &mut |frame, _| {
            if let Some(place) = (frame.role.get() != Role::Probe).then(|| places.next()).flatten()
            {
                (*place, depth) = (frame.place.get(), depth + 1);
            }
        });
        Some((stack?, depth))
    }

    /// The route of `stack`, which has just been found at `start`. A direct call needs none.
    pub fn route(&self, stack: Stack, start: &Registers) -> Option<&'static Route> {
        let key = (Some(stack.inner).filter(|&inner| inner != 0)?, start.code);
        let known = self.routes.get(key);
        if known.is_some_and(Route::is_drawn) || known.is_none() && self.routes.len() >= MOST_ROUTES
        {
            return known;
        }
        let session = Session::enter()?;
        let route = self.routes.enter(key, &session.thread().pool)?;
        let mut drawing = route.draw(start);
        let again = self.walk(start, None, &mut |frame, at| drawing.add(frame.rule.get(), at))?;
        (again.inner == stack.inner).then(|| drawing.finish(stack.inner))
    }

    /// Calls `visit` with each frame, the probe's too. Without a session, a new frame gives `None`.
    fn walk(
        &self,
        start: &Registers,
        mut session: Option<&mut Session>,
        visit: &mut dyn FnMut(&Frame, &Registers),
    ) -> Option<Stack> {
        let verdicts = arena::header()?.verdicts.load(Acquire);
        if self.verdicts.replace(verdicts) != verdicts {
            self.frames.for_each(Frame::heed_collector);
        }
        let (mut at, mut stack, mut depth) = (*start, Stack { inner: 0, last: 0 }, 0);
        let mut callee = None::<&Frame>;
        loop {
            let known = self.frames.get((at.code, 0));
            let frame = match known.filter(|frame| frame.standing.get() != Standing::Unexamined) {
                Some(frame) => frame,
                None => self.examine(&at, session.as_mut()?)?,
            };
            // Only the C library is called straight from code that was made at run time. Above
            // any other it is the bottom of a coroutine's stack, which must not be read again.
            if let Some(callee) = callee.filter(|_| frame.role.get() == Role::None)
                && callee.role.get() == Role::Mixed
            {
                callee.standing.set(Standing::Last);
                return Some(stack);
            }
            visit(frame, &at);
            if frame.role.get() != Role::Probe {
                if depth > 0 {
                    stack.inner = hash::combine(stack.inner as u64, stack.last as u64) as usize;
                }
                (stack.last, depth) = (at.code, depth + 1);
            }
            let goes_on = frame.standing.get() == Standing::Inner && depth < MAX_FRAMES;
            let rule = frame.rule.get();
            let Some(above) = at.callers_stack(rule).filter(|_| goes_on) else {
                return Some(stack);
            };
            // SAFETY: the frame was found by the address that the registers are at.
            (at, callee) = (unsafe { at.caller(rule, above) }, Some(frame));
        }
    }

    #[cold]
    fn examine(&self, at: &Registers, session: &mut Session) -> Option<&'static Frame> {
        let frame = self.frames.enter((at.code, 0), &session.thread().pool)?;
        // A call may be a function's last instruction, and a line's.
        let address = at.code.wrapping_sub(1);
        let loaded = loaded::containing(address);
        let (role, place) = self.locate(loaded.as_ref(), address, session)?;
        let rule = loaded.filter(|_| role != Role::Plain).and_then(|loaded| loaded.rule(address));
        // The tables of hand-written code can be wrong.
        let leads_somewhere = |rule: &Rule| {
            let is_saved =
                |above: usize| is_readable(above.wrapping_add_signed(rule.return_at as _));
            role != Role::Mixed || at.callers_stack(*rule).is_some_and(is_saved)
        };
        let rule = rule.filter(leads_somewhere);
        frame.role.set(role);
        frame.place.set(place);
        frame.rule.set(rule.unwrap_or_default());
        frame.standing.set(if rule.is_some() { Standing::Inner } else { Standing::Last });
        frame.heed_collector();
        Some(frame)
    }

    /// The id of the module that holds `address`, or 0, and the offset in it.
    pub fn place(&self, address: usize, session: &mut Session) -> Option<[u64; 2]> {
        Some(self.locate(loaded::containing(address).as_ref(), address, session)?.1)
    }

    fn locate(
        &self,
        loaded: Option<&loaded::Loaded>,
        address: usize,
        session: &mut Session,
    ) -> Option<(Role, [u64; 2])> {
        let Some(loaded) = loaded else { return Some((Role::None, [0, address as u64])) };
        let module = self.modules.enter((loaded.identity(), 0), &session.thread().pool)?;
        let (id, role) = module.introduce(loaded, session);
        Some((role, [id, address.wrapping_sub(loaded.bias()) as u64]))
    }

    /// Doubts every address if a library has gone, since another may have taken its place.
    pub fn notice_unloads(&self) {
        let unloads = UNLOADS.load(SeqCst);
        if self.unloads.replace(unloads) != unloads {
            self.frames.for_each(|frame| frame.standing.set(Standing::Unexamined));
            self.modules.for_each(Module::forget);
            self.routes.for_each(Route::forget);
        }
    }
}
