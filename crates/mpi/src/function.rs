//! A function of the MPI interface, and finding one by any of its names.

use crate::table::LINES;

/// What kind of work a function does, for grouping in reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Group {
    /// Starting and ending MPI.
    Life,
    /// Sends, receives and probes.
    PointToPoint,
    /// The waits and tests for requests.
    Completion,
    /// Collectives, and making communicators.
    Collective,
    /// Windows.
    OneSided,
    /// MPI-IO.
    File,
    /// The rest, which needs no other rank.
    Local,
}

/// What a function means for the tallies. The standard gives each family one order of arguments,
/// so this also says where they lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Effect {
    None,
    /// It returns a floating-point number.
    Clock,
    Init,
    Finalize,
    InitSession,
    FinalizeSession,
    Send,
    Receive,
    SendReceive,
    Replace,
    SendPartitions,
    ReceivePartitions,
    Probe,
    MatchProbe,
    ReceiveMatched,
    Start,
    StartAll,
    /// The four ways to complete requests. [`Mode::Immediate`] makes a wait a test.
    Complete,
    CompleteAll,
    CompleteAny,
    CompleteSome,
    /// A test of a request that is passed by value.
    Peek,
    /// It gives a request that moves nothing, in its last argument.
    MakeRequest,
    FreeRequest,
    Collective(Collective),
    Put,
    Get,
    GetAccumulate,
    FetchAndOperate,
    CompareAndSwap,
    Read,
    ReadAt,
    EndRead,
    Write,
    WriteAt,
    /// The new handle is the last argument.
    MakeCommunicator,
    MakeWindow,
    FreeCommunicator,
    FreeWindow,
    FreeDatatype,
}

impl Effect {
    /// Whether it frees a communicator, a window or a datatype.
    #[inline]
    pub fn frees(self) -> bool {
        matches!(self, Self::FreeCommunicator | Self::FreeWindow | Self::FreeDatatype)
    }
}

/// A collective. The forms that end in `V` and `W` take arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Collective {
    Barrier,
    Broadcast,
    Gather,
    GatherV,
    Scatter,
    ScatterV,
    AllGather,
    AllGatherV,
    AllToAll,
    AllToAllV,
    AllToAllW,
    Reduce,
    /// Scans too.
    AllReduce,
    ReduceScatter,
    ReduceScatterBlock,
    NeighborGather,
    NeighborGatherV,
    NeighborAllToAll,
    NeighborAllToAllV,
    NeighborAllToAllW,
}

/// When a function does its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Before it returns.
    Blocking,
    /// It only begins it. If it gives a request, that is the last argument.
    Immediate,
    /// At each start of the request that is its last argument.
    Persistent,
}

/// A line of the table.
pub(crate) struct Row {
    pub name: &'static str,
    pub arguments: u8,
    /// There is also a form with `_c` and 64-bit counts.
    pub has_large_form: bool,
    pub group: Group,
    pub effect: Effect,
    pub mode: Mode,
}

const PREFIX: &str = "MPI_";
const LARGE: &str = "_c";
const NAME_BYTES: usize = 40;
const BUCKETS: usize = 2048;

/// It holds no pointer, so the loader has nothing to do for the table in each process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    name: [u8; NAME_BYTES],
    name_bytes: u8,
    /// Its place in [`Function::all`].
    pub number: u16,
    /// How many arguments it takes in C. Each is a whole number or a pointer.
    pub arguments: u8,
    /// Its counts have 64 bits.
    pub is_large: bool,
    #[allow(missing_docs)]
    pub group: Group,
    #[allow(missing_docs)]
    pub effect: Effect,
    #[allow(missing_docs)]
    pub mode: Mode,
}

const COUNT: usize = list::<0>().1;
static FUNCTIONS: [Function; COUNT] = list().0;

/// The first functions of the table, and how many it has.
const fn list<const N: usize>() -> ([Function; N], usize) {
    let (mut all, mut count, mut lines) = ([Function::new(&LINES[0][0], false, 0); N], 0, LINES);
    while let [line, later @ ..] = lines {
        let mut form = 0;
        while form < 2 * line.len() {
            let (row, is_large) = (&line[form / 2], form % 2 == 1);
            if !is_large || row.has_large_form {
                if count < N {
                    all[count] = Function::new(row, is_large, count);
                }
                count += 1;
            }
            form += 1;
        }
        lines = later;
    }
    (all, count)
}

/// Each function's number plus one, at or after the hash of its name.
static INDEX: [u16; BUCKETS] = {
    let (mut index, mut number) = ([0; BUCKETS], 0);
    while number < COUNT {
        let function = &FUNCTIONS[number];
        let mut bucket = hash(0, function.name.split_at(function.name_bytes as usize).0);
        while index[bucket] != 0 {
            bucket = (bucket + 1) % BUCKETS;
        }
        number += 1;
        index[bucket] = number as u16;
    }
    index
};

/// It ignores letter case, and can be continued.
const fn hash(mut hash: usize, mut text: &[u8]) -> usize {
    while let [first, rest @ ..] = text {
        (hash, text) = ((hash * 109 + first.to_ascii_lowercase() as usize) % BUCKETS, rest);
    }
    hash
}

impl Function {
    const fn new(row: &Row, is_large: bool, number: usize) -> Self {
        let parts = [PREFIX, row.name, if is_large { LARGE } else { "" }];
        let (mut name, mut length, mut part) = ([0; NAME_BYTES], 0, 0);
        while part < parts.len() {
            let text = parts[part].as_bytes();
            name.split_at_mut(length).1.split_at_mut(text.len()).0.copy_from_slice(text);
            (length, part) = (length + text.len(), part + 1);
        }
        let Row { arguments, group, effect, mode, .. } = *row;
        let is_large = is_large || matches!(row.name.as_bytes(), [.., b'_', b'c']);
        let (name_bytes, number) = (length as u8, number as u16);
        Self { name, name_bytes, number, arguments, is_large, group, effect, mode }
    }

    /// Every function of MPI 5.0, and those that earlier versions had.
    pub fn all() -> &'static [Self] {
        &FUNCTIONS
    }

    /// Its name in C, as bytes.
    pub fn symbol(&self) -> &[u8] {
        self.name.get(..self.name_bytes.into()).unwrap_or_default()
    }

    /// Its name in C.
    pub fn name(&self) -> &str {
        str::from_utf8(self.symbol()).unwrap_or_default()
    }

    /// The function that has exactly this name in C.
    pub fn named(name: impl AsRef<[u8]>) -> Option<&'static Self> {
        let name = name.as_ref();
        Self::find(name, b"").filter(|function| function.symbol().iter().eq(name))
    }

    /// The function that a symbol of the Fortran bindings stands for, as any compiler spells it.
    pub fn of_fortran_symbol(symbol: &[u8]) -> Option<&'static Self> {
        let is_one_case = |other: fn(&u8) -> bool| !symbol.iter().any(other);
        if !is_one_case(u8::is_ascii_lowercase) && !is_one_case(u8::is_ascii_uppercase) {
            return None;
        }
        let mut stem = symbol;
        let mut strip = |suffix: &[u8]| {
            let parts =
                stem.len().checked_sub(suffix.len()).and_then(|at| stem.split_at_checked(at));
            let rest = parts.filter(|(_, end)| end.eq_ignore_ascii_case(suffix));
            rest.map(|(start, _)| stem = start).is_some()
        };
        while strip(b"_") {}
        let is_large = strip(b"_large");
        let _ = strip(b"_f08") || strip(b"_f08ts") || strip(b"_fts") || strip(b"_cptr");
        Self::find(stem, if is_large { LARGE.as_bytes() } else { b"" })
    }

    fn find(stem: &[u8], suffix: &[u8]) -> Option<&'static Self> {
        let buckets = (hash(hash(0, stem), suffix)..).map(|bucket| INDEX[bucket % BUCKETS]);
        let mut candidates =
            buckets.map_while(|entry| FUNCTIONS.get(usize::from(entry.checked_sub(1)?)));
        candidates.find(|function| {
            let parts = function.symbol().split_at_checked(stem.len());
            parts.is_some_and(|(start, end)| {
                start.eq_ignore_ascii_case(stem) && end.eq_ignore_ascii_case(suffix)
            })
        })
    }

    /// Whether a binding or a tool may call `other` to do this one's work.
    #[inline]
    pub fn is_served_by(&self, other: &Self) -> bool {
        let plain_number = |it: &Self| it.number.wrapping_sub(it.is_large.into());
        plain_number(self) == plain_number(other)
            || matches!((self.effect, other.effect), (Effect::Init, Effect::Init))
    }

    /// Whether it only waits: a barrier, or one of the four waits for requests.
    pub fn only_waits(&self) -> bool {
        let is_wait = self.group == Group::Completion && self.mode == Mode::Blocking;
        is_wait || matches!(self.symbol(), b"MPI_Barrier")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_function_is_found_by_its_own_name_and_number() {
        for (number, function) in Function::all().iter().enumerate() {
            assert_eq!(Function::named(function.name()), Some(function));
            assert_eq!(usize::from(function.number), number);
        }
        for other in ["", "MPI_SEND", "MPI_Sen", "PMPI_Send", "MPI_Barrier_c"] {
            assert_eq!(Function::named(other), None, "{other}");
        }
    }

    #[test]
    fn fortran_symbols_lead_to_the_c_name() {
        let name =
            |symbol: &str| Function::of_fortran_symbol(symbol.as_bytes()).map(Function::name);
        for symbol in ["mpi_send", "mpi_send_", "mpi_send__", "MPI_SEND", "mpi_send_f08ts_"] {
            assert_eq!(name(symbol), Some("MPI_Send"), "{symbol}");
        }
        assert_eq!(name("mpi_send_f08ts_large_"), Some("MPI_Send_c"));
        assert_eq!(name("mpi_alloc_mem_cptr_"), Some("MPI_Alloc_mem"));
        for other in ["MPI_Send", "pmpi_send_", "mpi_sizeof_real32_r1_", "mpi_comm_dup_fn_", "_"] {
            assert_eq!(name(other), None, "{other}");
        }
    }
}
