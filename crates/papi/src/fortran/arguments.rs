//! Fortran's arguments. Only a call from outside makes one, so each is null or valid.
//!
//! They hold pointers rather than references, because a caller may pass one variable twice.

use crate::abi::Text;
use crate::abi::numbers::HUGE_STR_LEN;
use crate::c::boundary::Success;
use crate::code::{Code, Result, require};
use std::ffi::{c_char, c_int};
use std::slice;

/// A scalar, which Fortran passes by address.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Variable<T>(*mut T);

pub type Int = Variable<c_int>;
pub type Long = Variable<i64>;
pub type Real = Variable<f32>;

impl<T: Copy> Variable<T> {
    pub fn get(self) -> Result<T> {
        // SAFETY: the caller's variable.
        unsafe { self.0.as_ref() }.copied().ok_or(Code::EINVAL)
    }

    pub fn set(self, value: T) {
        // SAFETY: the caller's variable.
        if let Some(variable) = unsafe { self.0.as_mut() } {
            *variable = value;
        }
    }
}

impl Int {
    /// Stores a routine's result, or its error code.
    pub fn conclude(self, outcome: Result<impl Success>) {
        self.set(outcome.map_or_else(|code| code.0, Success::number));
    }
}

/// A `CHARACTER` variable. Its length comes after all the visible arguments.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Characters(*mut u8);

/// A hidden length. Newer compilers pass a `size_t`, whose low half this is.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Length(c_int);

/// A string for C, which needs no allocation.
pub struct Terminated([u8; HUGE_STR_LEN + 1]);

impl Terminated {
    pub fn pointer(&self) -> *const c_char {
        self.0.as_ptr().cast()
    }
}

impl Characters {
    /// Without the blanks at its end. What is too long for C stays too long.
    pub fn get(self, length: Length) -> Result<Terminated> {
        require(!self.0.is_null() && length.0 >= 0, Code::EINVAL)?;
        // SAFETY: the caller's string, of the length that came with it.
        let text = unsafe { slice::from_raw_parts(self.0, length.0 as usize) }.trim_ascii_end();
        let (mut copy, kept) = ([0; HUGE_STR_LEN + 1], text.len().min(HUGE_STR_LEN));
        copy[..kept].copy_from_slice(&text[..kept]);
        Ok(Terminated(copy))
    }

    /// Stores a C string as an assignment would: cut off, or filled up with blanks.
    pub fn set_bytes(self, length: Length, text: &[u8]) {
        if self.0.is_null() || length.0 < 0 {
            return;
        }
        // SAFETY: the caller's string, of the length that came with it.
        let room = unsafe { slice::from_raw_parts_mut(self.0, length.0 as usize) };
        let text = text.iter().copied().take_while(|&byte| byte != 0);
        room.fill(b' ');
        room.iter_mut().zip(text).for_each(|(place, byte)| *place = byte);
    }

    pub fn set<const N: usize>(self, length: Length, text: &Text<N>) {
        self.set_bytes(length, text.bytes());
    }
}
