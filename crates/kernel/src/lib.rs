//! System calls and /proc readers that allocate nothing and leave errno alone.

#![no_std]
