//! The rows of the results: ranks, and whatever has no rank.

use crate::{Merge, Table};
use nonius_profile::Text;
use nonius_profile::file_name;
use nonius_trace::{JobLocus, Pack, Subject};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// Processes without a rank have a row each up to here, and then share one for each program.
const MOST_PROCESSES: usize = 64;
const MOST_PROGRAMS: usize = 64;
/// A job that starts a world for each of its steps has no end of ranks.
const MOST_RANKS: usize = 1 << 17;
/// A process names its program only once, so it is remembered for at least so many later ones.
const MOST_REMEMBERED: usize = 1 << 13;
const MOST_NAME_BYTES: usize = 255;

/// Whose events a row has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Actor {
    /// With the processes that it starts.
    Rank { world: u32, rank: u32 },
    /// One that has no rank.
    Process { stream: u64, process: u64 },
    /// The later processes that ran this.
    Program(Text),
    /// All that found no room.
    Others,
}

impl Actor {
    /// Its world and its rank, if it is one.
    #[inline]
    pub fn rank(&self) -> Option<(u32, u32)> {
        let Self::Rank { world, rank } = *self else { return None };
        Some((world, rank))
    }
}

/// What a person knows an actor by. Each part is `None` for a row that has several.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Identity {
    pub program: Option<Text>,
    pub host: Option<String>,
    pub pid: Option<u32>,
}

impl Merge for Identity {
    fn merge(&mut self, other: Self) {
        *self = std::mem::take(self).max(other);
    }
}

/// Gives each pack its row.
#[derive(Default)]
pub(crate) struct Actors {
    pub known: Table<Actor, Identity>,
    ranks: usize,
    processes: usize,
    programs: usize,
    /// The program of each recent process, by stream and id: the latest ones, and those before.
    running: [HashMap<(u64, u64), Text>; 2],
}

impl Actors {
    pub fn of(&mut self, job: &JobLocus, pack: &Pack) -> Actor {
        let (locus, program) = (pack.locus, program(pack));
        let own = match locus.rank {
            Some(rank) => Actor::Rank { world: locus.world, rank },
            None => Actor::Process { stream: job.stream, process: locus.process },
        };
        let (count, most) = match locus.rank {
            Some(_) => (&mut self.ranks, MOST_RANKS),
            None => (&mut self.processes, MOST_PROCESSES),
        };
        if let Some(identity) = self.known.get_mut(&own) {
            if program.is_some() && identity.pid == Some(locus.pid) {
                identity.program = program;
            }
        } else if *count < most {
            *count += 1;
            let identity = Identity { program, host: Some(job.host.clone()), pid: Some(locus.pid) };
            self.known.insert(own.clone(), identity);
        } else {
            return self.shared((job.stream, locus.process), program);
        }
        own
    }

    fn shared(&mut self, process: (u64, u64), program: Option<Text>) -> Actor {
        let remembered = || self.running.iter().find_map(|it| it.get(&process)).cloned();
        if let Some(program) = program.or_else(remembered) {
            if self.running[0].len() >= MOST_REMEMBERED {
                self.running.swap(0, 1);
                self.running[0].clear();
            }
            self.running[0].insert(process, program.clone());
            let actor = Actor::Program(program.clone());
            if self.programs < MOST_PROGRAMS && !self.known.contains_key(&actor) {
                self.programs += 1;
                let identity = Identity { program: Some(program), ..Identity::default() };
                self.known.insert(actor.clone(), identity);
            }
            if self.known.contains_key(&actor) {
                return actor;
            }
        }
        self.known.entry(Actor::Others).or_default();
        Actor::Others
    }
}

/// The file name of the last command that the pack tells of.
fn program(pack: &Pack) -> Option<Text> {
    pack.subjects.iter().rev().find_map(|subject| match subject {
        Subject::Fact { key, value } if key == "command" => {
            let path = value.split(|&byte| byte == 0).next()?;
            let name = Some(file_name(path)).filter(|it| !it.is_empty())?;
            Some(name[..name.len().min(MOST_NAME_BYTES)].into())
        }
        _ => None,
    })
}
