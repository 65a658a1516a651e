//! `nonius run --repeat`.

use super::{Args, OWN_FAILURE, claim_directory, closing_text, complain};
use anyhow::{Context, bail};
use nonius_analysis::{Metric, Totals};
use nonius_collect::Repeater;
use nonius_profile::store::{self, RunDir};
use nonius_profile::{Profile, Repeat};
use nonius_report::{Style, words};
use rustix::fs::{SeekFrom, seek};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::time::Instant;

impl Args {
    /// Stops at the first run that fails or is interrupted, and ends as the last did.
    pub(super) fn repeat(&self, times: u32) -> anyhow::Result<u8> {
        let Some(first) = claim_directory(self.output.as_deref(), &self.command[0])? else {
            bail!("--repeat compares saved runs; give a writable directory with -o");
        };
        if first.repeats()?.len() > 1 {
            let path = first.path().to_owned();
            first.discard();
            return Err(store::Error::Occupied { path }.into());
        }
        let (input, mut repeater) = (io::stdin(), Repeater::start(&self.command)?);
        let position = seek(&input, SeekFrom::Current(0)).ok();
        for number in 1..=times {
            let store = if number == 1 {
                first.clone()
            } else {
                RunDir::create(first.path_of_repeat(number))?
            };
            // Each run reads the same input, if that is a file.
            position.inspect(|&position| _ = seek(&input, SeekFrom::Start(position)));
            let began = Instant::now();
            let status = repeater.run(|| {
                let outcome = self
                    .plan()
                    .and_then(|plan| self.run_once(plan, true, || Ok(Some(store.clone())), None));
                outcome.inspect_err(|error| complain(format!("{error:#}"))).unwrap_or(OWN_FAILURE)
            })?;
            if number == 1 && !status.is_success() && store.load().is_err() {
                // The command could not be started, and its run has said why.
                return Ok(status.imitate());
            }
            let has_failed = !status.is_success();
            if !self.quiet {
                let time = words::duration(began.elapsed().as_nanos() as u64);
                complain(format!("run {number} of {times} ended after {time}"));
            }
            if number == times || has_failed || repeater.is_asked_to_end {
                if number < times {
                    complain(format!(
                        "stopped after run {number} of {times}, which {}",
                        if has_failed { "failed" } else { "got a signal" }
                    ));
                }
                let shown = if has_failed { &store } else { &first };
                self.present(shown).unwrap_or_else(|error| complain(format!("{error:#}")));
                drop(repeater);
                return Ok(status.imitate());
            }
        }
        unreachable!("the last run returns")
    }

    fn present(&self, store: &RunDir) -> anyhow::Result<()> {
        if self.quiet {
            return Ok(());
        }
        let style = Style::for_stream(io::stderr().as_fd());
        let text = closing_text(false, &load_with_repeats(store)?, Some(store), Ok(()), &style);
        io::stderr().write_all(text.as_bytes()).context("cannot print the summary")
    }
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
