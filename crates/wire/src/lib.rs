//! Layouts that the Nonius probe and collector share.

#![no_std]
