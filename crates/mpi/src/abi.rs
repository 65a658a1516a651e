//! The one table of binary interfaces: the constants that `mpi.h` would give.

/// A handle that the library predefines.
#[derive(Clone, Copy)]
pub enum Predefined {
    /// It is this number.
    Value(usize),
    /// It is the address of this object.
    Symbol(&'static [u8]),
}

/// How a status holds the size of a message, and whether it was cancelled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StatusSize {
    /// The fourth `int` says whether it was cancelled, and a `size_t` follows.
    Last,
    /// The first `int` has the low half. The second has the high half above a bit for cancelled.
    First,
    /// Only the library knows.
    Hidden,
}

/// The numbers of one interface.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Abi {
    /// A handle is an `int`, not a pointer.
    pub has_short_handles: bool,
    pub any_source: i32,
    pub proc_null: i32,
    pub root: i32,
    pub in_place: usize,
    pub status_ignore: usize,
    /// The size of a status and the place of its source, in `int`s. The error is two further on.
    pub status_ints: usize,
    pub status_source: usize,
    pub status_size: StatusSize,
    pub err_in_status: i32,
    pub cartesian: i32,
    pub graph: i32,
}

/// The predefined handles of one interface.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Handles<T> {
    pub comm_world: T,
    pub comm_null: T,
    pub no_op: T,
    pub byte: T,
}

impl Abi {
    /// The most `int`s in a status of any interface.
    pub const MOST_STATUS_INTS: usize = 8;

    /// Open MPI's, since version 1.8.
    pub fn open_mpi() -> (Self, Handles<Predefined>) {
        let abi = Self {
            has_short_handles: false,
            any_source: -1,
            proc_null: -2,
            root: -4,
            in_place: 1,
            status_ignore: 0,
            status_ints: 6,
            status_source: 0,
            status_size: StatusSize::Last,
            err_in_status: 18,
            cartesian: 1,
            graph: 2,
        };
        let handles = Handles {
            comm_world: Predefined::Symbol(b"ompi_mpi_comm_world"),
            comm_null: Predefined::Symbol(b"ompi_mpi_comm_null"),
            no_op: Predefined::Symbol(b"ompi_mpi_op_no_op"),
            byte: Predefined::Symbol(b"ompi_mpi_byte"),
        };
        (abi, handles)
    }

    /// That of MPICH since 3.1, and of the libraries that derive from it.
    pub fn mpich() -> (Self, Handles<Predefined>) {
        let abi = Self {
            has_short_handles: true,
            any_source: -2,
            proc_null: -1,
            root: -3,
            in_place: usize::MAX,
            status_ignore: 1,
            status_ints: 5,
            status_source: 2,
            status_size: StatusSize::First,
            err_in_status: 17,
            cartesian: 2,
            graph: 1,
        };
        let handles = Handles {
            comm_world: Predefined::Value(0x4400_0000),
            comm_null: Predefined::Value(0x0400_0000),
            no_op: Predefined::Value(0x5800_000e),
            byte: Predefined::Value(0x4c00_010d),
        };
        (abi, handles)
    }

    /// That of the MPI 5 standard.
    pub fn standard() -> (Self, Handles<Predefined>) {
        let abi = Self {
            has_short_handles: false,
            any_source: -1,
            proc_null: -3,
            root: -4,
            in_place: 1,
            status_ignore: 0,
            status_ints: 8,
            status_source: 0,
            status_size: StatusSize::Hidden,
            err_in_status: 19,
            cartesian: 211,
            graph: 212,
        };
        let handles = Handles {
            comm_world: Predefined::Value(0x101),
            comm_null: Predefined::Value(0x100),
            no_op: Predefined::Value(0x3d),
            byte: Predefined::Value(0x247),
        };
        (abi, handles)
    }
}

impl Handles<Predefined> {
    /// Their values, given the `address` of a symbol.
    pub fn resolve(self, address: impl Fn(&[u8]) -> Option<usize>) -> Option<Handles<usize>> {
        let value = |handle| match handle {
            Predefined::Value(value) => Some(value),
            Predefined::Symbol(name) => address(name),
        };
        Some(Handles {
            comm_world: value(self.comm_world)?,
            comm_null: value(self.comm_null)?,
            no_op: value(self.no_op)?,
            byte: value(self.byte)?,
        })
    }
}
