//! The caller's pointers, as references. A null one is `PAPI_EINVAL`.

use crate::abi::numbers::HUGE_STR_LEN;
use crate::code::{Code, Result, require};
use std::borrow::Cow;
use std::ffi::{c_char, c_int};
use std::ptr::NonNull;
use std::slice;

/// # Safety
/// `pointer` must be null or valid for reads and writes.
#[inline(always)]
pub unsafe fn place<'a, T>(pointer: *mut T) -> Result<&'a mut T> {
    // SAFETY: the caller's promise.
    unsafe { pointer.as_mut() }.ok_or(Code::EINVAL)
}

/// # Safety
/// `pointer` must be null or valid for reads and writes of `length` items.
#[inline(always)]
pub unsafe fn array<'a, T>(pointer: *mut T, length: usize) -> Result<&'a mut [T]> {
    let start = NonNull::new(pointer).ok_or(Code::EINVAL)?;
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts_mut(start.as_ptr(), length) })
}

/// A list of at least one item.
///
/// # Safety
/// `pointer` must be null or valid for reads of `length` items.
pub unsafe fn list<'a, T>(pointer: *const T, length: c_int) -> Result<&'a [T]> {
    require(!pointer.is_null() && length > 0, Code::EINVAL)?;
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(pointer, length as usize) })
}

/// A name, of which no more is read than any name can have.
///
/// # Safety
/// `pointer` must be null or a C string.
pub unsafe fn name<'a>(pointer: *const c_char) -> Result<Cow<'a, str>> {
    require(!pointer.is_null(), Code::EINVAL)?;
    // SAFETY: the caller's promise.
    let bytes =
        unsafe { slice::from_raw_parts(pointer.cast(), libc::strnlen(pointer, HUGE_STR_LEN)) };
    require(bytes.len() < HUGE_STR_LEN, Code::EINVAL).map(|()| String::from_utf8_lossy(bytes))
}

/// Fills an array of `*length` items, and stores how many it got. With no room, it stores how many
/// there are.
///
/// # Safety
/// As for [`place`] and [`array`].
pub unsafe fn fill<T: Copy>(pointer: *mut T, length: *mut c_int, items: &[T]) -> Result {
    // SAFETY: the caller's promise.
    let length = unsafe { place(length) }?;
    let room = usize::try_from(*length).map_err(|_| Code::EINVAL)?;
    let count = if room == 0 { items.len() } else { room.min(items.len()) };
    if room > 0 {
        // SAFETY: the caller's promise.
        unsafe { array(pointer, count) }?.copy_from_slice(&items[..count]);
    }
    *length = count as c_int;
    Ok(())
}
