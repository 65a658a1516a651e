//! The Fortran routines, over the C entry points. As there, a null pointer gets an error code.

mod arguments;
mod exports;
mod queries;
mod routines;
