//! From names to running counters, keeping every event that can be counted.

use super::messages;
use super::settings::Settings;
use super::thread_set::{Name, ThreadSet};
use crate::{Counters, Error, Event, EventSet, Machine};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone)]
struct Member<'a> {
    name: &'a str,
    event: Event,
    overflows: bool,
}

struct Assembly<'a> {
    settings: &'a Settings,
    machine: Arc<Machine>,
    /// What messages call the set.
    number: u64,
    missing: Vec<(Name, Error)>,
}

pub(super) fn start(names: &[String], settings: &Settings) -> Result<ThreadSet, Error> {
    static SETS: AtomicU64 = AtomicU64::new(0);
    let (machine, number) = (Arc::new(Machine::local()), SETS.fetch_add(1, Relaxed));
    let mut assembly = Assembly { settings, machine, number, missing: Vec::new() };
    settings.log(format_args!("set {number} is asked for {}", names.join(" ")));

    let mut members = match crate::check_list(names) {
        Ok(()) => assembly.resolve(names)?,
        Err(error) => {
            settings.tolerate(&error, format_args!("nothing is counted")).map(|()| vec![])?
        }
    };
    // Trials and messages come before the real start, so that it counts none of them.
    if assembly.try_out(&members).is_err() {
        members = assembly.select(members)?;
    }
    for member in &members {
        settings.log(format_args!("set {number} counts {}", member.name));
    }
    let mut names: Vec<_> = members.iter().map(|member| Name::new(member.name)).collect();
    let mut counters = None;
    match assembly.set_of(&members, true).and_then(|set| run(&set)) {
        _ if members.is_empty() => {}
        Ok(running) => counters = Some(running),
        Err(error) => {
            names.clear();
            members.iter().try_for_each(|member| assembly.leave_out(member.name, error.clone()))?;
        }
    }
    Ok(ThreadSet { counters, names, missing: assembly.missing })
}

fn run(set: &EventSet) -> Result<Counters, Error> {
    let counters = set.open()?;
    counters.start()?;
    Ok(counters)
}

impl Assembly<'_> {
    fn resolve<'n>(&mut self, names: &'n [String]) -> Result<Vec<Member<'n>>, Error> {
        let mut members = Vec::<Member>::new();
        for (index, name) in names.iter().enumerate() {
            if names[..index].contains(name) {
                continue;
            }
            let event = match Event::resolve_on(name, &self.machine) {
                Ok(event) => event,
                Err(error) => {
                    self.leave_out(name, error)?;
                    continue;
                }
            };
            // Events that the machine lacks all compare equal.
            match members.iter().find(|it| event.formula.is_ok() && it.event == event) {
                Some(first) => self.settings.log(format_args!("{name} repeats {}", first.name)),
                None => {
                    members.push(Member { name, event, overflows: self.settings.threshold > 0 })
                }
            }
        }
        Ok(members)
    }

    /// Takes each event that can be counted beside those before it.
    fn select<'n>(&mut self, candidates: Vec<Member<'n>>) -> Result<Vec<Member<'n>>, Error> {
        let mut members = Vec::new();
        for candidate in candidates {
            let with = |member: &Member<'n>| [&members[..], std::slice::from_ref(member)].concat();
            let (name, plain) = (candidate.name, Member { overflows: false, ..candidate.clone() });
            match self.try_out(&with(&candidate)) {
                Ok(()) => members.push(candidate),
                Err(error) if !candidate.overflows => self.leave_out(name, error)?,
                Err(error) => match self.try_out(&with(&plain)) {
                    Ok(()) => {
                        self.settings.tolerate(&error, format_args!("{name} will not overflow"))?;
                        members.push(plain);
                    }
                    Err(error) => self.leave_out(name, error)?,
                },
            }
        }
        Ok(members)
    }

    fn try_out(&self, members: &[Member]) -> Result<(), Error> {
        if members.iter().any(|member| member.overflows) {
            self.set_of(members, true)?.open()?;
        }
        run(&self.set_of(members, false)?).map(drop)
    }

    fn set_of(&self, members: &[Member], with_thresholds: bool) -> Result<EventSet, Error> {
        let mut set = EventSet::on(self.machine.clone()).multiplex(self.settings.multiplex);
        if let Some(target) = self.settings.target.clone() {
            set = set.target(target?);
        }
        for (index, member) in members.iter().enumerate() {
            set = set.resolved(member.name, member.event.clone());
            if member.overflows && with_thresholds {
                set = set.threshold(index, self.settings.threshold);
            }
        }
        let number = self.number;
        // SAFETY: the handler formats on its stack and makes one system call.
        #[allow(unsafe_code)]
        Ok(unsafe { set.on_overflow(move |overflow| messages::print_overflow(number, overflow)) })
    }

    fn leave_out(&mut self, name: &str, error: Error) -> Result<(), Error> {
        self.settings.tolerate(&error, format_args!("{name} is left out"))?;
        self.missing.push((Name::new(name), error));
        Ok(())
    }
}
