//! Changing what the loader binds a name to.
//!
//! The defining object's symbol is changed first. That settles every later binding: lazy ones,
//! those of objects yet to be loaded, and `dlsym`. Then the bindings made so far are corrected.

use super::{Blind, Hook, tables};
use crate::image::Image;
use crate::symbols::Object;
use core::sync::atomic::Ordering::Release;
use nonius_kernel::Errno;

/// Each hook passes its calls on to the definition that it replaces, which may be another tool's.
///
/// # Safety
/// As for [`install`](super::install).
pub unsafe fn calls(
    hooks: impl Iterator<Item = &'static Hook> + Clone,
    wait: impl FnOnce(),
) -> Result<(), Blind> {
    let refused = |Errno(errno)| Blind::Protected(errno);
    for hook in hooks.clone() {
        if let Some(definer) = hook.definer()? {
            // SAFETY: the wrapper stands in for the function, for good.
            unsafe { replace_definition(hook, definer) }.map_err(refused)?;
        }
    }
    wait();
    let mut outcome = Ok(());
    Image::each(|image| {
        // SAFETY: as above.
        outcome = outcome.and_then(|()| unsafe { correct_bindings(image, hooks.clone()) });
    });
    outcome.map_err(refused)
}

unsafe fn replace_definition(hook: &Hook, definer: &Object) -> Result<(), Errno> {
    let (name, absent) = (hook.name.as_bytes(), Errno(libc::ENOENT));
    let (symbol, next) = definer.definition(name, false).zip(definer.symbol(name)).ok_or(absent)?;
    let image = Image::holding(symbol as usize).ok_or(absent)?;
    hook.next.store(next, Release);
    let value = (hook.wrapper as usize).wrapping_sub(definer.base());
    // SAFETY: the entry is in the object's table, and the loader adds the base to its value.
    unsafe { image.store(&raw const (*symbol).st_value as usize, value) }
}

/// Lets a `dlopen` in another thread finish, since it may have bound a name a moment ago.
pub fn wait_for_loader() {
    let mut info = core::mem::MaybeUninit::uninit();
    // SAFETY: the call takes the loader's lock, and writes only `info`.
    unsafe { libc::dladdr(wait_for_loader as *const _, info.as_mut_ptr()) };
}

unsafe fn correct_bindings(
    image: Image,
    hooks: impl Iterator<Item = &'static Hook> + Clone,
) -> Result<(), Errno> {
    let replace = |is_own: bool, name: &[u8], bound: usize| {
        let replaces = |hook: &&Hook| {
            hook.next() == bound
                && hook.name.as_bytes() == name
                && hook.definer().is_ok_and(|definer| definer.is_some())
        };
        // What another tool calls of its own wrappers has passed through a hook already.
        (!is_own).then(|| hooks.clone().find(replaces))?.map(|hook| hook.wrapper as usize)
    };
    // SAFETY: each wrapper stands in for its function, for good.
    unsafe { tables::rebind_symbols(image, replace) }
}
