//! Counted events and their values.

use serde::{Deserialize, Serialize};

/// An event that the run was to count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Event {
    /// The name as the user typed it. It is the key of each thread's `counters`.
    pub name: String,
    /// The user named it; otherwise it is a default.
    pub requested: bool,
    /// What one value covers.
    pub scope: Scope,
    /// Where it counts: `user`, `kernel` or `user+kernel`. Empty if that does not apply.
    pub domain: String,
    /// The unit of a value multiplied by `scale`, such as `ns` or `Joules`. Empty for a count.
    pub unit: String,
    /// The factor from a value to `unit`, if it is not 1.
    pub scale: Option<f64>,
    /// The method, if the values are estimated and not counted.
    pub estimate: Option<String>,
    /// It is a difference. A negative value is not kept, so a sum that misses any bounds nothing.
    pub may_be_negative: bool,
    /// It is a mean. Threads keep its sum, and beside that [its divisor](Self::divisor_of).
    pub is_mean: bool,
    /// Why nothing was counted, with the remedy, in one line.
    pub unavailable: Option<String>,
    /// The whole job's count, taken apart from the threads' own. It also covers what they miss,
    /// such as programs that cannot be probed. Without it the job's count is the threads' sum.
    pub total: Option<Count>,
    /// The job's count leaves out processes that had not been waited for, or calls that were not seen.
    pub total_is_short: bool,
    /// For an event of the whole host, what each collector saw. Several may have seen the same.
    pub stretches: Vec<Stretch>,
}

impl Event {
    /// The key of each thread's `counters` by which the mean called `name` is divided.
    pub fn divisor_of(name: &str) -> String {
        format!("{name} calls")
    }
}

/// What one value of an event covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// One thread; threads add up.
    #[default]
    Thread,
    /// The whole host, other programs included. Only the stretches exist.
    Node,
    /// The job's processes together. Only the total exists.
    Job,
    /// It is derived from figures of both the job and the host, so parts of a job do not add up.
    Mixed,
}

/// What an event of the whole host did while one collector watched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stretch {
    /// The host's name.
    pub host: String,
    /// When it began, since the Unix epoch.
    pub start_unix_ns: u64,
    /// How long it lasted.
    pub wall_ns: u64,
    /// What was seen.
    pub value: HostValue,
}

impl Stretch {
    /// When it ended, since the Unix epoch.
    pub fn end_unix_ns(&self) -> u64 {
        self.start_unix_ns.saturating_add(self.wall_ns)
    }
}

/// The value of an event of the whole host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostValue {
    /// How much happened.
    Count(Count),
    /// A state, such as a temperature, which must not be added up.
    Level(Level),
}

/// The readings of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Level {
    /// The lowest.
    pub min: i64,
    /// The mean over time.
    pub mean: i64,
    /// The highest.
    pub max: i64,
}

/// A count with the times that say whether it is exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Count {
    /// The count, already scaled up if the event shared a counter with others.
    pub value: u64,
    /// How long the event was to be counted.
    pub enabled_ns: u64,
    /// How long it was counted. Less than `enabled_ns` means scaled; zero with `enabled_ns`
    /// above zero means that it never had a counter, and `value` says nothing.
    pub running_ns: u64,
}

impl std::ops::AddAssign for Count {
    fn add_assign(&mut self, other: Self) {
        self.value = self.value.saturating_add(other.value);
        self.enabled_ns = self.enabled_ns.saturating_add(other.enabled_ns);
        self.running_ns = self.running_ns.saturating_add(other.running_ns);
    }
}
