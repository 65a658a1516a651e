//! The one table of records.
//!
//! Processes, images and threads go by serial numbers, unique in a run, because the kernel reuses
//! its ids. An image is a process between its creation or one `exec` and the next.

use crate::mpi::{self, Interface};
use crate::region::{Fault, Mark};
use crate::words::{word_enums, word_structs};
use crate::{KernelIo, Maybe, Name, Operation, Usage, Verdict, Words, tally};

/// A kind of record.
pub trait Kind: Words {
    /// Its number in a block.
    const TAG: u8;
}

word_structs! {
    /// How the kernel knows a process.
    Identity {
        /// Its id in its own PID namespace.
        pid: u32,
        /// Its parent's id there.
        ppid: u32,
        /// 0 in the collector's PID namespace, else the serial of the first process seen in it.
        namespace: u64,
    }
}

word_enums! {
    /// What the name in a record of [`Calls`] is.
    Named {
        /// The kernel's name for an open file.
        File,
        /// A [`SocketName`](crate::SocketName).
        Socket,
        /// The path that the program gave, made absolute.
        Path,
        /// None: the descriptor was not open.
        BadDescriptor,
        /// None: the path could not be read, or was too long.
        BadPath,
        /// None: a wait ended with no descriptor ready.
        Nothing,
    }
}

macro_rules! records {
    ($($(#[$meta:meta])* $tag:literal $name:ident $fields:tt)*) => {
        word_structs! { $($(#[$meta])* $name $fields)* }
        $(impl Kind for $name { const TAG: u8 = $tag; })*

        /// Any record.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum Record {
            $($name($name),)*
        }

        impl Record {
            pub(crate) fn take(tag: u8, source: &mut impl FnMut() -> u64) -> Option<Self> {
                match tag {
                    $($tag => Some(Self::$name(Words::take(source))),)*
                    _ => None,
                }
            }
        }
    };
}

records! {
    /// Calls that are alike. Their [`tally`] follows, then its id in the thread, their stack and the
    /// file's name. A frame is the id of a [`Module`], or 0, and an offset in it. The innermost
    /// comes first.
    1 Calls {
        /// What they do.
        operation: Operation,
        /// The error with which they fail, or 0.
        errno: u32,
        /// What the name is.
        named: Named,
        /// The file type bits of `st_mode`, or 0 if they are not known.
        kind: u32,
        /// How many frames there are.
        frames: u32,
        /// They come after the last [`KernelTotals`], as a stream's flush at exit does.
        is_late: bool,
    }

    /// This process is a new copy of `parent`.
    2 Forked {
        /// Who it is.
        identity: Identity,
        /// The serial of the process that it copies.
        parent: u64,
        /// It came from `vfork`, so its memory is its parent's.
        borrows_memory: bool,
    }

    /// The probe has started in a new program. Its [`Arguments`] follow.
    3 Image {
        /// Who runs it.
        identity: Identity,
        /// Its main thread's name.
        name: Name,
        /// The C library's streams are hooked.
        sees_stdio: bool,
        /// The kernel's peak memory for the process so far, which an earlier image may have set.
        inherited_rss_bytes: Maybe,
    }

    /// The tail holds the next bytes of the arguments of an [`Image`], [`Exec`] or [`Spawn`], each
    /// ended by a zero.
    4 Arguments {
        /// The serial of the process that gets them.
        process: u64,
    }

    /// The thread is about to replace the program. Its [`Arguments`] follow.
    5 Exec {
        /// Whether the new program will have the probe.
        verdict: Verdict,
        /// The peak memory of the image that ends, if it counts toward the process's.
        peak_rss_bytes: Maybe,
        /// The kernel's peak memory for the caller, which the new program inherits.
        launcher_rss_bytes: Maybe,
        /// The kernel's I/O totals so far, taken if the probe ends here.
        io: Option<KernelIo>,
    }

    /// The last [`Exec`] returned.
    6 ExecFailed {}

    /// The thread is about to spawn a process. Its [`Arguments`] follow.
    7 Spawn {
        /// The serial that the child will have.
        child: u64,
        /// Whether the child will have the probe.
        verdict: Verdict,
        /// The kernel's peak memory for the caller, which the child inherits.
        launcher_rss_bytes: Maybe,
    }

    /// A [`Spawn`] returned.
    8 Spawned {
        /// The child's serial.
        child: u64,
        /// The child's pid, or 0 if there is no child.
        pid: u32,
    }

    /// The block's owner is a thread that has just been noticed.
    9 ThreadStart {
        /// Its id.
        tid: u32,
    }

    /// What some thread of this process has used.
    10 ThreadUsage {
        /// Its id.
        tid: u32,
        /// Its name.
        name: Name,
        /// Its figures.
        usage: Usage,
        /// The thread is ending by itself, before the process does.
        ends: bool,
    }

    /// The process is exiting.
    11 Exit {
        /// Its exit code.
        code: i32,
        /// What all its threads used.
        own: Usage,
        /// What the children that it waited for used.
        children: Usage,
        /// The peak memory of this image.
        peak_rss_bytes: Maybe,
    }

    /// The process has waited for a child that ended.
    12 Reaped {
        /// The child's pid.
        pid: u32,
        /// Its status, as `wait` gives it.
        status: i32,
        /// What it and the children that it waited for used.
        usage: Usage,
        /// The highest peak memory among them.
        max_rss_bytes: Maybe,
        /// Their I/O totals.
        io: Option<KernelIo>,
    }

    /// The process is about to restrict itself in a way that may forbid what the probe does.
    13 Restricting {
        /// The kernel's I/O totals so far.
        io: Option<KernelIo>,
    }

    /// The last [`Restricting`] failed, or leaves the probe what it needs.
    14 Unrestricted {}

    /// The process has started to use asynchronous I/O, which no tally holds.
    15 Asynchronous {}

    /// An executable or library. The tail holds its build id, then its path.
    16 Module {
        /// A hash of both. Never 0.
        id: u64,
        /// The length of the build id.
        build_id_bytes: u32,
        /// Its first address in this process.
        start: u64,
        /// The address after its last.
        end: u64,
    }

    /// The kernel's I/O totals for one thread of this process.
    17 KernelTotals {
        /// Its id.
        tid: u32,
        /// The totals so far.
        io: KernelIo,
        /// They are from the start of an [`Image`], and hold what the loader has read.
        is_start: bool,
    }

    /// The probe has read files of its own, which the kernel charges to the thread.
    18 OwnReads {
        /// The thread's id.
        tid: u32,
        /// The bytes since its last such record.
        bytes: u64,
    }

    /// The thread's appio tally follows, then how many of the files that it opened it has not closed.
    19 AppioTally {}

    /// The thread has closed a file that counts in another's [`AppioTally`].
    20 ClosedForOther {
        /// That thread's serial.
        opener: u64,
    }

    /// A region at one place in the thread's tree. Its [words](crate::region) follow, then its name.
    30 Region {
        /// Its number in the thread, from 1.
        id: u32,
        /// That of the region around it, or 0.
        parent: u32,
        /// How it was marked.
        mark: Mark,
        /// For a function, the id of its [`Module`].
        module: u64,
        /// A function's offset in that, or a caliper's point.
        offset: u64,
        /// How many counts its words end with.
        counts: u32,
    }

    /// The tail holds the label of one of the thread's calipers.
    31 Label {
        /// Its point.
        point: u32,
    }

    /// A call that marks a region was wrong. The tail holds the name, or the point in decimal.
    32 Misuse {
        /// How.
        fault: Fault,
    }

    /// The kernel's figures for a process that is exiting.
    #[allow(missing_docs)]
    40 Footprint {
        peak_virtual_bytes: Maybe,
        text_bytes: Maybe,
        library_bytes: Maybe,
        heap_bytes: Maybe,
        stack_bytes: Maybe,
        shared_bytes: Maybe,
        locked_bytes: Maybe,
        disk_read_bytes: Maybe,
        disk_write_bytes: Maybe,
    }

    /// One word follows: the ticks that the thread has spent in locks, barriers and semaphores.
    41 SyncTally {}

    /// The environment of an [`Exec`] or [`Spawn`] names a rank.
    50 Placed {
        /// The serial of the process that gets it.
        process: u64,
        /// The launcher's number.
        launcher: u32,
        /// The rank.
        rank: u32,
        /// How many there are.
        size: Maybe,
    }

    /// The process has an MPI library.
    51 MpiLibrary {
        /// How it is called.
        interface: Interface,
        /// The id of its [`Module`].
        module: u64,
    }

    /// MPI has started.
    52 MpiWorld {
        /// The process's rank.
        rank: u32,
        /// How many there are.
        size: u32,
        /// It has a parent.
        is_spawned: bool,
        /// No two of its threads may be in MPI at once.
        takes_turns: bool,
    }

    /// MPI is about to end.
    53 MpiEnd {}

    /// The calls of one MPI function from one place. Their [words](mpi) follow.
    54 MpiSite {
        /// Its number in the thread, from 1.
        id: u32,
        /// The function's number.
        function: u32,
        /// The id of the place's [`Module`].
        module: u64,
        /// The place's offset in that.
        offset: u64,
        /// Its words have a histogram.
        has_sizes: bool,
    }

    /// The thread's traffic with one rank. Its [words](mpi) follow.
    55 MpiPeer {
        /// That rank.
        rank: u32,
    }

    /// The [words](mpi) that say which MPI call the thread is in follow.
    56 MpiThread {}

    /// The tail holds the next members of an [`MpiGroup`], as 32-bit ranks of the world.
    57 MpiMembers {
        /// The group's.
        context: u64,
        /// They are the other side of a communicator between two groups.
        is_remote: bool,
    }

    /// A communicator or a window, after its [`MpiMembers`]. It is written only for events.
    58 MpiGroup {
        /// What the process's events call it.
        context: u64,
        /// Which of the two it is.
        is_window: bool,
        /// It was first seen in use, and not as it was made.
        is_late: bool,
    }

    /// An [`MpiGroup`] has been freed. Requests that were made in it may still complete.
    59 MpiGroupEnd {
        /// The group's.
        context: u64,
    }
}

/// The most frames of a stack that are recorded.
pub const MAX_FRAMES: usize = 48;

impl MpiSite {
    /// How many words follow it.
    pub fn words(&self) -> usize {
        if self.has_sizes { mpi::SITE_WORDS } else { tally::BASIC_WORDS }
    }
}

impl Calls {
    /// The size of its tally.
    pub fn tally_words(&self) -> usize {
        let has_histograms = self.operation.is_transfer() && self.errno == 0;
        if has_histograms { tally::FULL_WORDS } else { tally::BASIC_WORDS }
    }
}
