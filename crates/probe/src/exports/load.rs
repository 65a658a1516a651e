//! Learning of each library that the program loads.
//!
//! A wrapper of `dlopen` would change whose search path applies. But the start-up code that
//! compilers put in every library calls `__gmon_start__` if there is one, after the loader has
//! bound its symbols and before its constructors run.

use crate::{mpi, sites};

#[unsafe(no_mangle)]
unsafe extern "C" fn __gmon_start__() {
    // SAFETY: the loader holds its lock while it starts a library that the program has asked for.
    unsafe { mpi::notice_object(sites::return_address()) };
}
