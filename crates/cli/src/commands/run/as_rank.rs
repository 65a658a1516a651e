//! `nonius run` as one of many: one directory, and each thing said once.

use super::{Args, closing_text, complain, last_line, name_of};
use crate::rank::{self, Rank};
use nonius_profile::Profile;
use nonius_profile::store::{self, RunDir};
use nonius_report::Style;

impl Args {
    /// Another job's directory stops every rank alike. Any other trouble costs just the saving.
    pub(super) fn claim_as(&self, rank: &Rank) -> Result<Option<RunDir>, store::Error> {
        if !rank::can_start(&self.command[0]) {
            return Ok(None);
        }
        let parent = store::default_parent();
        let claimed = match (&self.output, &rank.job_name) {
            (Some(path), _) => RunDir::join(path, rank.job(), rank.number),
            (None, Some(name)) => RunDir::join_in(&parent, &name.label(), rank.job(), rank.number),
            (None, None) => {
                let name = format!("rank{}-{}", rank.number, name_of(&self.command[0]));
                RunDir::create_in(parent, &name)
            }
        };
        match &claimed {
            Err(store::Error::Occupied { .. }) => return claimed.map(Some),
            Err(error) if rank.is_first_on_host => complain(format!(
                "the ranks on the host of rank {} will not be saved: {error}",
                rank.number
            )),
            // Now, since a rank that is killed says nothing at its end.
            Ok(store) if rank.is_first() && store.is_shared() && !self.quiet => {
                complain(whereabouts(store));
            }
            Ok(store) if rank.is_first() && !store.is_shared() => complain(format!(
                "{} is set, but nothing tells which job this rank belongs to, so each rank is a \
                 run of its own; for one run, give all ranks the same -o DIR",
                rank.variable
            )),
            _ => {}
        }
        Ok(claimed.ok())
    }

    pub(super) fn closing_text_of(
        &self,
        rank: &Rank,
        part: &Profile,
        store: Option<&RunDir>,
        saved: Result<(), store::Error>,
        style: &Style,
    ) -> String {
        let store = match store {
            Some(store) if store.is_shared() => store,
            _ if rank.is_first() => return closing_text(self.quiet, part, store, saved, style),
            Some(_) if !self.quiet || saved.is_err() => return last_line(store, saved, style),
            _ => return String::new(),
        };
        let left = rank.leave(store, part);
        let summary = match left {
            _ if self.quiet => Ok(String::new()),
            Ok(true) => {
                store.load().map(|job| closing_text(self.quiet, &job, Some(store), Ok(()), style))
            }
            // Rank 0 may run without Nonius, or its host may not share the directory.
            _ if store.stands_in_for_first() => Ok(format!("nonius: {}\n", whereabouts(store))),
            _ => Ok(String::new()),
        };
        let trouble = saved
            .and(left)
            .err()
            .map(|error| format!("nonius: rank {} was not saved in full: {error}\n", rank.number));
        summary.unwrap_or_else(|error| format!("nonius: {error}\n")) + &trouble.unwrap_or_default()
    }
}

fn whereabouts(store: &RunDir) -> String {
    let path = store.path().to_string_lossy();
    let path = shlex::try_quote(&path).unwrap_or_default();
    format!("the ranks share one run; see it with: nonius report {path}")
}
