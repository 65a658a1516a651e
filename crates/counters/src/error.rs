//! Mistakes in what the user asked for.

/// A request that cannot be right as it is written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No event has this name.
    #[error("unknown event `{name}`; {}`nonius events` lists what this machine counts", question(.nearest))]
    Unknown {
        /// The name as it was given.
        name: String,
        /// Known names that are like it, the closest first.
        nearest: Vec<String>,
    },
    /// The name is of a known form, but a part of it is wrong.
    #[error("cannot use event `{name}`: {problem}")]
    Invalid {
        /// The name as it was given.
        name: String,
        /// What is wrong, and what would be right.
        problem: String,
    },
    /// The events need more counters than a thread may open.
    #[error(
        "these events need {needed} counters in each thread and the limit is {limit}; \
         split them over several runs"
    )]
    TooMany {
        /// The counters that the events need.
        needed: usize,
        /// The most that a thread may open.
        limit: usize,
    },
}

fn question(nearest: &[String]) -> String {
    match nearest {
        [] => String::new(),
        [only] => format!("did you mean {only}? "),
        [others @ .., last] => format!("did you mean {} or {last}? ", others.join(", ")),
    }
}
