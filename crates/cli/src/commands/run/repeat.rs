//! `nonius run --repeat`.

use super::{Args, OWN_FAILURE, claim_directory, closing_text, complain};
use anyhow::{Context, bail};
use nonius_analysis::{Metric, Totals};
use nonius_collect::Repeater;
use nonius_profile::store::{self, RunDir};
use nonius_profile::{Profile, Repeat};
use nonius_report::{Style, words};
use rustix::fs::{SeekFrom, fstat, seek};
use std::io::{self, Write};
use std::os::fd::AsFd;

impl Args {
    /// Stops at the first run that fails or is interrupted, and ends as the last did.
    pub(super) fn repeat(&self, times: u32) -> anyhow::Result<u8> {
        let first = self.claim_for_repeats()?;
        let input_position = seek(io::stdin(), SeekFrom::Current(0)).ok();
        let mut repeater = Repeater::start(&self.command)?;
        let (mut number, mut store) = (1, first.clone());
        let status = loop {
            let status = repeater.run(|| self.run_quietly(&store))?;
            let saved = store.load().ok();
            if let Some(profile) = &saved {
                self.tell_of_run(number, times, profile);
            }
            if number == times && status.is_success() {
                self.present(&first);
                break status;
            }
            if !status.is_success() || repeater.is_asked_to_end() {
                // A command that could not be started has said why, and leaves no run.
                if number > 1 || saved.is_some() {
                    let why =
                        if repeater.is_asked_to_end() { "on a signal" } else { "which failed" };
                    complain(format!("stopped after run {number} of {times}, {why}"));
                }
                if saved.is_some() {
                    self.present(if status.is_success() { &first } else { &store });
                }
                break status;
            }
            number += 1;
            store = RunDir::create(first.path_of_repeat(number))?;
            if let Some(position) = input_position {
                seek(io::stdin(), SeekFrom::Start(position)).context("cannot rewind the input")?;
            }
        };
        // Imitating a signal would leave its helper process behind.
        drop(repeater);
        Ok(status.imitate())
    }

    fn claim_for_repeats(&self) -> anyhow::Result<RunDir> {
        let Some(first) = claim_directory(self.output.as_deref(), &self.command[0])? else {
            bail!("--repeat needs to save its runs, so the command was not started");
        };
        if first.repeats()?.len() > 1 {
            let path = first.path().to_owned();
            first.discard();
            return Err(store::Error::Occupied { path }.into());
        }
        Ok(first)
    }

    fn run_quietly(&self, store: &RunDir) -> u8 {
        let claim = || Ok(Some(store.clone()));
        let outcome = self.plan().and_then(|plan| self.run_once(plan, true, claim, None));
        outcome.unwrap_or_else(|error| {
            store.clone().discard();
            complain(format!("{error:#}"));
            OWN_FAILURE
        })
    }

    fn tell_of_run(&self, number: u32, times: u32, profile: &Profile) {
        if !self.quiet {
            let time = words::duration(profile.run.wall_ns);
            complain(format!("run {number} of {times} took {time}"));
        }
        if number == 1 && has_read_piped_input(profile) {
            complain(
                "warning: later runs will not get what the first read from its pipe; put the \
                 input in a file, and give it with <",
            );
        }
    }

    fn present(&self, store: &RunDir) {
        if self.quiet {
            return;
        }
        let style = Style::for_stream(io::stderr().as_fd());
        match load_with_repeats(store) {
            Ok(profile) => {
                let text = closing_text(false, &profile, Some(store), Ok(()), &style);
                let _ = io::stderr().write_all(text.as_bytes());
            }
            Err(error) => complain(error),
        }
    }
}

fn has_read_piped_input(profile: &Profile) -> bool {
    let Ok(input) = fstat(io::stdin()) else { return false };
    let name = format!("pipe:[{}]", input.st_ino);
    profile
        .files
        .iter()
        .any(|(key, file)| key.path.as_bytes() == name.as_bytes() && file.io().read_bytes > 0)
}

/// The run's profile, with the main figures of all the runs that repeat it.
pub fn load_with_repeats(run: &RunDir) -> Result<Profile, store::Error> {
    let figures = |profile: &Profile| {
        let totals = Totals::of(profile);
        let (cpu_ns, max_rss_bytes) =
            (totals.value(Metric::CPU), totals.value(Metric::PEAK_MEMORY));
        let repeat = Repeat { wall_ns: profile.run.wall_ns, cpu_ns, max_rss_bytes };
        (totals.is_complete.then_some(totals.ending), repeat)
    };
    let mut later = Vec::new();
    for repeat in &run.repeats()?[1..] {
        later.push(figures(&repeat.load()?));
    }
    let mut profile = run.load()?;
    if !later.is_empty() {
        // One that was cut short says nothing of the spread.
        let first = figures(&profile);
        let alike = [first].into_iter().chain(later).filter(|it| it.0.is_some() && it.0 == first.0);
        profile.run.repeats = alike.map(|it| it.1).collect();
    }
    Ok(profile)
}
