//! The process's MPI library: its constants, and what we ask it.
//!
//! A question goes straight to the library, so no other tool sees it. None is asked about a handle
//! that a call has not just accepted, since a wrong one would run the program's error handler.

use super::frees::Frees;
use super::peers::Groups;
use super::recording::Envelope;
use super::registry::Registry;
use super::requests::Request;
use crate::memory::Zeroed;
use core::cell::Cell;
use core::mem::transmute;
use core::ptr::from_mut;
use core::sync::atomic::{AtomicU32, AtomicUsize};
use nonius_intercept::Word;
use nonius_intercept::symbols::{self, Object};
use nonius_mpi::{Abi, Handles, StatusSize};
use nonius_wire::mpi::Interface;

macro_rules! questions {
    ($($name:ident)*) => {
        #[derive(Clone, Copy)]
        #[allow(non_camel_case_types)]
        pub enum Question { $($name,)* }

        const QUESTIONS: usize = [$(Question::$name),*].len();
        const NAMES: &[u8] = concat!($("PMPI_", stringify!($name), " ",)*).as_bytes();
    };
}

// A library may lack the last, which came with MPI 4.
questions! {
    Cart_shift Cartdim_get Comm_get_parent Comm_group Comm_rank Comm_remote_group Comm_remote_size
    Comm_size Comm_test_inter Dist_graph_neighbors_count Get_elements_x Graph_neighbors_count
    Group_free Group_rank Group_size Group_translate_ranks Query_thread Test_cancelled Topo_test
    Type_size_x Win_get_group Group_from_session_pset
}

pub struct Library {
    pub abi: Abi,
    pub handles: Handles<Word>,
    pub interface: Interface,
    /// An address in it.
    pub address: usize,
    answers: [usize; QUESTIONS],
    pub state: &'static State,
}

/// What changes as the program runs.
pub struct State {
    /// The size of the world, while `MPI_COMM_WORLD` may be used.
    pub world_size: AtomicU32,
    /// The sessions that are open, `MPI_Init`'s included.
    pub sessions: AtomicU32,
    /// The last of them that was made by `MPI_Session_init`, or 0.
    pub session: AtomicUsize,
    pub frees: Frees,
    pub groups: Groups,
    pub requests: Registry<Request>,
    /// The handle that two sends were last seen to have at once.
    pub finished_send: AtomicUsize,
    /// The messages that probes have matched, with their senders.
    pub messages: Registry<(u32, Envelope)>,
}

// SAFETY: numbers and null pointers.
unsafe impl Zeroed for State {}
// SAFETY: a number.
unsafe impl Zeroed for u32 {}
// SAFETY: numbers.
unsafe impl Zeroed for (u32, Envelope) {}

/// A status that the library has filled in.
#[derive(Clone, Copy)]
pub struct Status(pub *const i32);

/// Room for one.
pub type StatusRoom = [u64; Abi::MOST_STATUS_INTS / 2];

impl Library {
    /// `None` unless `object` is a whole library with a known interface.
    pub fn recognise(object: &Object) -> Option<Self> {
        let (interface, (abi, handles)) = match object.soname() {
            Some(name) if name.starts_with(b"libmpi_abi.") => {
                (Interface::Standard, Abi::standard())
            }
            _ if object.symbol(b"MPIR_Dup_fn").is_some() => (Interface::Mpich, Abi::mpich()),
            _ => (Interface::OpenMpi, Abi::open_mpi()),
        };
        // A program that names one of the library's objects has its own copy, which all then use.
        let program = symbols::all_objects().next()?;
        let address =
            |name: &[u8]| object.symbol(name).map(|own| program.symbol(name).unwrap_or(own));
        let mut answers = [0; QUESTIONS];
        for (answer, name) in answers.iter_mut().zip(NAMES.split(|&byte| byte == b' ')) {
            *answer = object.symbol(name).unwrap_or(0);
        }
        let [address_in_it, ..] = answers;
        answers.iter().take(QUESTIONS - 1).all(|&answer| answer != 0).then_some(())?;
        Some(Self {
            abi,
            handles: handles.resolve(address)?,
            interface,
            address: address_in_it,
            answers,
            state: State::leak_new()?,
        })
    }

    /// The handle in an argument, whose register may hold anything above an `int`.
    #[inline(always)]
    pub fn handle(&self, word: Word) -> Word {
        if self.abi.has_short_handles { word as u32 as Word } else { word }
    }

    /// # Safety
    /// `array` must hold more than `index` handles.
    #[inline(always)]
    pub unsafe fn handle_at(&self, array: Word, index: usize) -> Word {
        // SAFETY: the caller's promise.
        unsafe {
            match self.abi.has_short_handles {
                true => (array as *const u32).add(index).read_unaligned() as Word,
                false => (array as *const Word).add(index).read_unaligned(),
            }
        }
    }

    /// # Safety
    /// `array` must hold `count` handles, and `room` as many words.
    #[inline(always)]
    pub unsafe fn copy_handles<'a>(
        &self,
        array: Word,
        room: *mut Word,
        count: usize,
    ) -> &'a [Word] {
        // SAFETY: the caller's promise. Volatile, or this calls `memcpy`, which is slower for a few.
        unsafe {
            let put = |index: usize, handle: Word| room.add(index).write_volatile(handle);
            match self.abi.has_short_handles {
                true => (0..count)
                    .for_each(|at| put(at, (array as *const u32).add(at).read_unaligned() as Word)),
                false => (0..count)
                    .for_each(|at| put(at, (array as *const Word).add(at).read_unaligned())),
            }
            core::slice::from_raw_parts(room, count)
        }
    }

    /// # Safety
    /// The arguments must suit the function.
    #[inline(always)]
    pub unsafe fn ask_with(&self, question: Question, [a, b, c, d, e]: [Word; 5]) -> Option<()> {
        type Answer = unsafe extern "C" fn(Word, Word, Word, Word, Word) -> i32;
        let function = Some(self.answers[question as usize]).filter(|&address| address != 0)?;
        // SAFETY: the caller's promise. A function ignores arguments past its own.
        (unsafe { transmute::<usize, Answer>(function)(a, b, c, d, e) } == 0).then_some(())
    }

    /// For a function that takes a handle, and gives an `int`, a count or another handle.
    ///
    /// # Safety
    /// The handle must be valid for it.
    pub unsafe fn ask(&self, question: Question, handle: Word) -> Option<Word> {
        let mut answer = 0;
        // SAFETY: the caller's promise, and a word has room for any of those.
        unsafe { self.ask_with(question, [handle, out(&mut answer), 0, 0, 0]) }.map(|()| answer)
    }

    /// # Safety
    /// `status` must point to one.
    #[inline(always)]
    pub unsafe fn source(&self, status: Status) -> i32 {
        // SAFETY: the caller's promise.
        unsafe { *status.0.add(self.abi.status_source) }
    }

    /// # Safety
    /// Likewise.
    #[inline(always)]
    pub unsafe fn tag(&self, status: Status) -> i32 {
        // SAFETY: the caller's promise.
        unsafe { *status.0.add(self.abi.status_source + 1) }
    }

    /// # Safety
    /// Likewise.
    pub unsafe fn error(&self, status: Status) -> i32 {
        // SAFETY: the caller's promise.
        unsafe { *status.0.add(self.abi.status_source + 2) }
    }

    /// The bytes that arrived, unless the receive was cancelled.
    ///
    /// # Safety
    /// Likewise.
    #[inline(always)]
    pub unsafe fn arrived(&self, status: Status) -> Option<u64> {
        // SAFETY: the caller's promise.
        let (bytes, is_cancelled) = unsafe { self.size_in(status) };
        (!is_cancelled).then_some(bytes)
    }

    /// The bytes, and whether it was cancelled.
    ///
    /// # Safety
    /// Likewise.
    #[inline(always)]
    pub unsafe fn size_in(&self, status: Status) -> (u64, bool) {
        // SAFETY: the caller's promise, and the interface's layout.
        unsafe {
            match self.abi.status_size {
                StatusSize::Last => {
                    (status.0.add(4).cast::<u64>().read_unaligned(), *status.0.add(3) != 0)
                }
                StatusSize::First => {
                    let [low, high] = *status.0.cast::<[u32; 2]>();
                    (u64::from(high >> 1) << 32 | u64::from(low), high & 1 == 1)
                }
                StatusSize::Hidden => self.ask_of_status(status.0 as Word).unwrap_or((0, true)),
            }
        }
    }

    #[inline(never)]
    unsafe fn ask_of_status(&self, status: Word) -> Option<(u64, bool)> {
        let mut bytes = 0u64;
        // SAFETY: the caller has a status.
        unsafe {
            let arguments = [status, self.handles.byte, out(&mut bytes), 0, 0];
            self.ask_with(Question::Get_elements_x, arguments)?;
            Some((bytes, self.ask(Question::Test_cancelled, status)? != 0))
        }
    }
}

/// The argument by which a function gives a result.
#[inline(always)]
pub fn out<T>(place: &mut T) -> Word {
    from_mut(place) as Word
}

/// The size of the datatype that a site used last.
pub struct SizeCache {
    datatype: Cell<Word>,
    freed: Cell<u32>,
    bytes: Cell<u64>,
}

impl SizeCache {
    /// # Safety
    /// `datatype` must have been valid when the count of frees was `frees`.
    #[inline(always)]
    pub unsafe fn size(&self, library: &Library, datatype: Word, frees: u32) -> u64 {
        if (self.datatype.get(), self.freed.get()) != (datatype, frees) {
            // SAFETY: the caller's promise.
            unsafe { self.fill(library, datatype, frees) };
        }
        self.bytes.get()
    }

    #[inline(never)]
    unsafe fn fill(&self, library: &Library, datatype: Word, frees: u32) {
        let is_valid = library.state.frees.have_spared(datatype, frees);
        // SAFETY: it still is.
        let bytes = is_valid.then(|| unsafe { library.ask(Question::Type_size_x, datatype) });
        if !is_valid {
            super::note_unsized();
        }
        self.bytes.set(bytes.flatten().map_or(0, |bytes| (bytes as i64).max(0) as u64));
        self.datatype.set(datatype);
        self.freed.set(frees);
    }
}
