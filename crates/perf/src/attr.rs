//! What to count: the kernel's `perf_event_attr`.

const _: () = assert!(cfg!(target_endian = "little"), "the words below are packed little-endian");

const WORDS: usize = 16;

const READ_TIME_ENABLED: u64 = 1 << 0;
const READ_TIME_RUNNING: u64 = 1 << 1;
const READ_GROUP: u64 = 1 << 3;

const DISABLED: u64 = 1 << 0;
const INHERIT: u64 = 1 << 1;
const PINNED: u64 = 1 << 2;
const EXCLUDE_USER: u64 = 1 << 4;
const EXCLUDE_KERNEL: u64 = 1 << 5;
const EXCLUDE_HYPERVISOR: u64 = 1 << 6;
const ENABLE_ON_EXEC: u64 = 1 << 12;
const EXCLUDE_HOST: u64 = 1 << 19;
const EXCLUDE_GUEST: u64 = 1 << 20;
const REMOVE_ON_EXEC: u64 = 1 << 36;

/// The processor modes in which an event counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    /// The program's own code.
    User,
    /// The kernel, working for the program.
    Kernel,
    /// Every mode. It sets no filter, so PMUs that cannot filter accept it too.
    All,
}

/// The accesses that a breakpoint counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Loads. x86 cannot watch these alone.
    Read = 1,
    /// Stores.
    Write = 2,
    /// Loads and stores.
    ReadWrite = 3,
    /// Execution of the instruction.
    Execute = 4,
}

/// An event as the kernel takes it.
///
/// A new one counts in every mode from the moment that it is opened, and is not inherited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Attr {
    kind: u32,
    configs: [u64; 3],
    flags: u64,
    breakpoint_access: u32,
    period: u64,
    reads_group: bool,
}

impl Attr {
    /// The kind of the kernel's generic processor events.
    pub const HARDWARE: u32 = 0;
    /// The kind of the events that the kernel counts itself.
    pub const SOFTWARE: u32 = 1;
    /// The kind of tracepoints.
    pub const TRACEPOINT: u32 = 2;
    /// The kind of the kernel's generic cache events.
    pub const CACHE: u32 = 3;
    /// The kind of breakpoints.
    pub const BREAKPOINT: u32 = 5;

    /// Event `config` of `kind`, which is one of the constants or a PMU's `type` in sysfs.
    pub const fn new(kind: u32, config: u64) -> Self {
        Self::with_configs(kind, [config, 0, 0])
    }

    /// An event that needs `config`, `config1` and `config2`.
    pub const fn with_configs(kind: u32, configs: [u64; 3]) -> Self {
        Self { kind, configs, flags: 0, breakpoint_access: 0, period: 0, reads_group: false }
    }

    /// Counts the accesses to `length` bytes at `address`.
    pub const fn breakpoint(address: u64, length: u64, access: Access) -> Self {
        Self {
            breakpoint_access: access as u32,
            ..Self::with_configs(Self::BREAKPOINT, [0, address, length])
        }
    }

    /// Counts only in `domain`.
    pub const fn domain(mut self, domain: Domain) -> Self {
        self.flags &= !(EXCLUDE_USER | EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR);
        self.with_flags(match domain {
            Domain::User => EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR,
            Domain::Kernel => EXCLUDE_USER | EXCLUDE_HYPERVISOR,
            Domain::All => 0,
        })
    }

    /// Leaves out the virtual machines that the target runs.
    pub const fn exclude_guests(self) -> Self {
        self.with_flags(EXCLUDE_GUEST)
    }

    /// Whether it counts the target's own work, and that of the virtual machines that it runs.
    pub const fn sides(mut self, host: bool, guests: bool) -> Self {
        self.flags &= !(EXCLUDE_HOST | EXCLUDE_GUEST);
        self.with_flags(
            if host { 0 } else { EXCLUDE_HOST } | if guests { 0 } else { EXCLUDE_GUEST },
        )
    }

    /// Also counts the threads and processes that the target starts later.
    pub const fn inherit(self) -> Self {
        self.with_flags(INHERIT)
    }

    /// Starts to count only when the target calls `exec`.
    pub const fn enable_on_exec(self) -> Self {
        self.with_flags(DISABLED | ENABLE_ON_EXEC)
    }

    /// Starts to count only when it is [enabled](crate::Counter::enable).
    pub const fn disabled(self) -> Self {
        self.with_flags(DISABLED)
    }

    /// For a group's leader: the group never takes turns, and comes before those that do. If there
    /// is no room for it, it stops and can no longer be read.
    pub const fn pinned(self) -> Self {
        self.with_flags(PINNED)
    }

    /// A member is pinned if its leader is, and may not ask for it.
    pub(crate) const fn for_member(mut self) -> Self {
        self.flags &= !PINNED;
        self
    }

    /// Ends when the target calls `exec`. Linux has it since 5.13.
    pub const fn remove_on_exec(self) -> Self {
        self.with_flags(REMOVE_ON_EXEC)
    }

    /// Overflows after each `period` events.
    pub const fn period(mut self, period: u64) -> Self {
        self.period = period;
        self
    }

    /// For a group's leader: it is read with [`Counter::read_group`](crate::Counter::read_group).
    pub const fn reads_group(mut self) -> Self {
        self.reads_group = true;
        self
    }

    /// Adds the bits of `configs` to the three config words.
    pub const fn or_configs(mut self, configs: [u64; 3]) -> Self {
        let [first, second, third] = self.configs;
        self.configs = [first | configs[0], second | configs[1], third | configs[2]];
        self
    }

    /// Replaces the three config words.
    pub const fn replace_configs(self, configs: [u64; 3]) -> Self {
        Self { configs, ..self }
    }

    /// The three config words.
    pub const fn configs(&self) -> [u64; 3] {
        self.configs
    }

    /// The kind given to [`Attr::new`].
    pub const fn kind(&self) -> u32 {
        self.kind
    }

    /// The event's number within its kind.
    pub const fn config(&self) -> u64 {
        self.configs[0]
    }

    /// The 128 bytes that `perf_event_open` takes.
    pub const fn to_words(&self) -> [u64; WORDS] {
        let mut words = [0; WORDS];
        words[0] = self.kind as u64 | (size_of::<[u64; WORDS]>() as u64) << 32;
        words[1] = self.configs[0];
        words[2] = self.period;
        words[4] =
            if self.reads_group { READ_GROUP } else { READ_TIME_ENABLED | READ_TIME_RUNNING };
        words[5] = self.flags;
        words[6] = (self.breakpoint_access as u64) << 32;
        words[7] = self.configs[1];
        words[8] = self.configs[2];
        words
    }

    const fn with_flags(mut self, flags: u64) -> Self {
        self.flags |= flags;
        self
    }
}
