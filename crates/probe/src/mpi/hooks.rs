//! What each stub stands for, and whose code a module holds.

use super::handlers::Handler;
use super::library::Library;
use super::registry::Registry;
use super::stubs::STUBS;
use crate::memory::Zeroed;
use core::cell::{Cell, UnsafeCell};
use core::mem::MaybeUninit;
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};
use nonius_intercept::symbols::Object;
use nonius_mpi::Function;

static HOOKS: AtomicPtr<Hooks> = AtomicPtr::new(null_mut());

/// Whose definition a stub replaces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    /// The library's, in C.
    Library,
    /// A Fortran binding's, of a function whose arguments do not matter. It is counted here.
    Binding,
    /// Any other binding's, or a tool's in any language. It is counted if it reaches the library.
    Front,
}

pub struct Hook {
    pub next: usize,
    pub function: &'static Function,
    pub library: &'static Library,
    pub handler: Handler,
    /// How many words `next` takes, at most.
    pub arguments: u8,
    pub layer: Layer,
    /// The name starts with `P`, so a tool calls it for its own ends.
    pub is_profiling_name: bool,
}

struct Place {
    is_set: Cell<bool>,
    hook: UnsafeCell<MaybeUninit<Hook>>,
}

/// What a module is to MPI.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It has called MPI from outside any MPI call, so a call from it inside one is a callback's.
    Caller = 0,
    /// The library or its Fortran bindings.
    Library,
    Tool,
}

/// It changes only while the loader's lock is held, and a stub's part before anything can call it.
pub struct Hooks {
    pub library: Cell<Option<&'static Library>>,
    /// The stubs that have been given out past the library's own.
    pub given: Cell<usize>,
    pub roles: Registry<Role>,
    by_stub: [Place; STUBS],
}

// SAFETY: numbers, `None`, null pointers and first variants.
unsafe impl Zeroed for Hooks {}
// SAFETY: the first variant.
unsafe impl Zeroed for Role {}

impl Hooks {
    /// `None` until a library has been found.
    #[inline(always)]
    pub fn get() -> Option<&'static Self> {
        // SAFETY: the pointer is null or to a value that is never freed.
        unsafe { HOOKS.load(Acquire).as_ref() }
    }

    pub fn get_or_make() -> Option<&'static Self> {
        Self::get().or_else(|| {
            Self::leak_new().inspect(|&new| HOOKS.store(from_ref(new).cast_mut(), Release))
        })
    }

    pub fn at(&self, stub: usize) -> Option<&Hook> {
        let place = self.by_stub.get(stub).filter(|place| place.is_set.get())?;
        // SAFETY: it has been set.
        Some(unsafe { (*place.hook.get()).assume_init_ref() })
    }

    /// # Safety
    /// No call may be passing through the stub.
    pub unsafe fn set(&self, stub: usize, hook: Hook) -> Option<()> {
        let place = self.by_stub.get(stub)?;
        // SAFETY: the caller's promise.
        unsafe { (*place.hook.get()).write(hook) };
        place.is_set.set(true);
        Some(())
    }

    pub fn role(&'static self, module: usize) -> Option<Role> {
        self.roles.find(module).map(|entry| entry.value.get())
    }

    pub fn set_role(&'static self, object: &Object, role: Option<Role>) {
        let module = from_ref(object) as usize;
        self.roles.forget(module);
        role.into_iter().for_each(|role| self.roles.enter(module, 0, role));
    }
}
