//! Noticing that an MPI library is loaded, and leading its functions to the stubs.
//!
//! The probe exports no MPI name, which would fool a program that tests for one. It changes the
//! symbols of the library, of its Fortran bindings and of other tools instead.

use super::hooks::{Hook, Hooks, Layer, Role};
use super::library::Library;
use super::{handlers, life, stubs};
use crate::memory::Mapping;
use crate::process;
use crate::sites::loaded;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use nonius_intercept::Image;
use nonius_intercept::hooks::tables;
use nonius_intercept::symbols::{self, Object};
use nonius_mpi::{Function, Group};
use nonius_wire::mpi::Interface;

/// A Fortran routine also takes a place for its error, and the lengths of up to two strings.
const FORTRAN_EXTRAS: u8 = 3;

/// The last object that the program started with.
static LAST_AT_START: AtomicUsize = AtomicUsize::new(0);

/// # Safety
/// No other thread may run.
pub unsafe fn start() {
    for object in symbols::all_objects() {
        LAST_AT_START.store(core::ptr::from_ref(object) as usize, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { look_for_library(object) };
    }
}

/// For the start-up code of an object, which returns to `address`.
///
/// # Safety
/// The caller must hold the loader's lock, unless the program is still starting.
pub unsafe fn notice_object(address: usize) {
    // SAFETY: the pointer is null or to an object that is never unloaded.
    let last = unsafe { (LAST_AT_START.load(Relaxed) as *const Object).as_ref() };
    if last.is_some_and(|last| last.next().is_some())
        && process::is_measured()
        && let Some(loaded) = loaded::containing(address)
    {
        let errno = nonius_intercept::errno();
        // SAFETY: the caller's promise.
        unsafe {
            match Hooks::get().filter(|_| symbols::all_objects().any(is_hooked_library)) {
                Some(hooks) => _ = hook_object(hooks, loaded.object),
                None => look_for_library(loaded.object),
            }
        }
        nonius_intercept::set_errno(errno);
    }
}

fn is_hooked_library(object: &Object) -> bool {
    object.symbol(b"PMPI_Group_translate_ranks").and_then(stubs::at).is_some()
}

/// # Safety
/// No object may be loaded or unloaded meanwhile.
unsafe fn look_for_library(object: &'static Object) {
    let Some(address) = object.symbol(b"MPI_Init") else { return };
    if symbols::all_objects().any(is_hooked_library) {
        return;
    }
    let interface = match Library::recognise(object) {
        // It may be a tool, and the library may follow.
        None => Interface::Unknown,
        Some(_) if object.is_program() => Interface::Static,
        // SAFETY: the caller's promise.
        Some(library) => unsafe { install(object, library) }.unwrap_or(Interface::Refused),
    };
    life::announce_library(interface, address);
}

/// # Safety
/// Likewise.
#[cold]
unsafe fn install(object: &'static Object, library: Library) -> Option<Interface> {
    let (hooks, place) =
        (Hooks::get_or_make()?, Mapping::new(size_of::<Library>())?.start().cast());
    // SAFETY: the memory is new, aligned to a page and never unmapped.
    let library: &Library = unsafe {
        core::ptr::write(place, library);
        &*place
    };
    hooks.library.set(Some(library));
    // SAFETY: the caller's promise.
    unsafe {
        hook(hooks, object, Role::Library, true)?;
        symbols::all_objects().for_each(|other| _ = hook_object(hooks, other));
    }
    Some(library.interface)
}

/// The function that a symbol stands for, whether it is Fortran's, and whether it starts with `P`.
fn meaning(symbol: &[u8]) -> Option<(&'static Function, bool, bool)> {
    let (name, is_profiling_name) = match symbol {
        [b'P' | b'p', rest @ ..] => (rest, true),
        name => (name, false),
    };
    matches!(name, [b'M', b'P', b'I', b'_', ..] | [b'm', b'p', b'i', b'_', ..]).then_some(())?;
    match Function::named(name) {
        Some(function) => Some((function, false, is_profiling_name)),
        None => Some((Function::of_fortran_symbol(name)?, true, is_profiling_name)),
    }
}

/// Hooks `object` if it holds Fortran bindings or another tool.
///
/// # Safety
/// As for [`look_for_library`].
unsafe fn hook_object(hooks: &'static Hooks, object: &'static Object) -> Option<()> {
    let mut role = None;
    for (name, address) in tables::functions(object) {
        match meaning(name) {
            Some(_) if stubs::at(address).is_some() => return Some(()),
            Some((_, true, true)) => role = Some(Role::Library),
            Some(_) => role = role.or(Some(Role::Tool)),
            None => {}
        }
    }
    // A second library is left alone, as when the first only translates for it.
    if object.symbol(b"PMPI_Group_translate_ranks").is_some() {
        hooks.set_role(object, Some(Role::Library));
        return Some(());
    }
    // The program's calls to a tool that it holds itself need no loader.
    match role.filter(|_| !object.is_program()) {
        // SAFETY: the caller's promise.
        Some(role) => unsafe { hook(hooks, object, role, false) },
        None => {
            hooks.set_role(object, object.is_program().then_some(Role::Caller));
            Some(())
        }
    }
}

/// # Safety
/// Likewise.
unsafe fn hook(
    hooks: &'static Hooks,
    object: &'static Object,
    role: Role,
    is_core: bool,
) -> Option<()> {
    let first_stub = 2 * Function::all().len() + hooks.given.get();
    let library = hooks.library.get()?;
    let replace = |name: &[u8], next: usize| {
        let (function, is_fortran, is_profiling_name) = meaning(name)?;
        let layer = match role {
            // The stubs do not keep floating-point arguments, which a tool may take here.
            Role::Tool if is_profiling_name || matches!(name, b"MPI_Pcontrol") => return None,
            Role::Tool => Layer::Front,
            _ if is_fortran && handlers::is_plain(function) => Layer::Binding,
            _ if is_fortran => Layer::Front,
            _ if is_core => Layer::Library,
            _ => return None,
        };
        let handler = handlers::of(function);
        let arguments = function.arguments + if is_fortran { FORTRAN_EXTRAS } else { 0 };
        let hook = Hook { next, function, library, handler, arguments, layer, is_profiling_name };
        let stub = match layer {
            Layer::Library => own_stub(function, is_profiling_name),
            _ => stub_for(hooks, &hook, first_stub),
        };
        // SAFETY: the object has only just been loaded.
        unsafe { hooks.set(stub, hook) }?;
        Some(stubs::address(stub))
    };
    let rebind = |name: &[u8], bound: usize| {
        let address = meaning(name).and_then(|_| object.symbol(name))?;
        (hooks.at(stubs::at(address)?)?.next == bound).then_some(address)
    };
    // A binding converts several handles in each call, and none of that is counted.
    let bypass = |name: &[u8], _| match meaning(name).filter(|_| role == Role::Library)? {
        (function, false, true)
            if function.group == Group::Local && handlers::is_plain(function) =>
        {
            Some(hooks.at(own_stub(function, true))?.next)
        }
        _ => None,
    };
    hooks.set_role(object, Some(role));
    // SAFETY: the caller's promise, and each stub stands in for its function.
    unsafe {
        tables::replace_functions(image(object)?, replace).ok()?;
        let mut images = symbols::all_objects().filter_map(image);
        images.try_for_each(|image| tables::rebind(image, rebind).ok())?;
        tables::rebind(image(object)?, bypass).ok()
    }
}

/// The stub of one of the library's two names for a function.
fn own_stub(function: &Function, is_profiling_name: bool) -> usize {
    2 * usize::from(function.number) + usize::from(is_profiling_name)
}

/// The spellings of one Fortran name share a stub.
fn stub_for(hooks: &'static Hooks, hook: &Hook, first: usize) -> usize {
    let next = 2 * Function::all().len() + hooks.given.get();
    let is_alike = |stub: &usize| {
        hooks.at(*stub).is_some_and(|other| {
            (other.next, other.is_profiling_name) == (hook.next, hook.is_profiling_name)
                && other.function.number == hook.function.number
        })
    };
    (first..next).find(is_alike).unwrap_or_else(|| {
        hooks.given.set(hooks.given.get() + 1);
        next
    })
}

fn image(object: &'static Object) -> Option<Image> {
    let loaded = loaded::containing(object.dynamic_section())?;
    // SAFETY: the loader has given the object's own headers.
    Some(unsafe { Image::new(loaded.bias(), loaded.headers) })
}
