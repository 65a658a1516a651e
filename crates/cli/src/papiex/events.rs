//! Which events papiex counts.

use super::args::Args;
use super::{complain, warn};
use nonius_counters::{Component, Event, EventSet, Machine, Source, parse_list};
use nonius_report::papiex::Counted;

const USEFUL_PRESETS: &str = "\
    TOT_INS FP_INS LST_INS BR_INS VEC_INS INT_INS FMA_INS LD_INS SR_INS TOT_CYC RES_STL MEM_SCY \
    FP_STAL L1_DCM L1_ICM TLB_DM TLB_IM L2_DCM L2_ICM CA_INV CSR_FAL CSR_TOT LSU_IDL FPU_IDL \
    STL_ICY FUL_ICY BR_CN BR_MSP FP_OPS L1_DCA L2_DCA L2_ICA";
const DEFAULTS: [&[&str]; 2] = [&["PAPI_TOT_CYC"], &["PAPI_FP_OPS", "PAPI_FP_INS", "PAPI_TOT_INS"]];
const NOT_A_THREADS: &str = "it is not a count of each thread; use nonius run -e";
const NO_ROOM: &str = "it does not fit on the counters beside the events before it; add -m";

/// The events by what becomes of them. Those that were not accepted come with the reason.
pub struct Choice<'a> {
    args: &'a Args,
    machine: &'a Machine,
    accepted: Vec<Counted>,
    unavailable: Vec<(String, String)>,
    incompatible: Vec<(String, String)>,
}

impl<'a> Choice<'a> {
    pub fn make(args: &'a Args, machine: &'a Machine) -> anyhow::Result<Self> {
        let (accepted, unavailable, incompatible) = Default::default();
        let mut choice = Self { args, machine, accepted, unavailable, incompatible };
        let named: Vec<_> = args.events.iter().flat_map(|list| parse_list(list)).collect();
        anyhow::ensure!(
            args.events.is_empty() || !named.is_empty(),
            "-e names no event; give names from `papiex -l`, or leave -e out for the defaults"
        );
        nonius_counters::check_list(&named)?;
        for name in &named {
            match choice.examine(name) {
                Err(reason) => choice.unavailable.push((name.clone(), reason)),
                Ok(event) => {
                    if !choice.accept(event) {
                        choice.incompatible.push((name.clone(), NO_ROOM.into()));
                    }
                }
            }
        }
        if args.all {
            let presets = USEFUL_PRESETS.split(' ').map(|name| format!("PAPI_{name}"));
            let missing: Vec<_> = presets.filter(|name| !choice.offer(name)).collect();
            if !missing.is_empty() {
                warn(format!("-a skips what cannot be counted here: {}", missing.join(" ")));
            }
        } else if named.is_empty() {
            for alternatives in DEFAULTS {
                let _ = alternatives.iter().any(|name| choice.offer(name));
            }
        }
        Ok(choice)
    }

    /// Prints the outcome of `--test`, and returns whether all events can be counted.
    pub fn print_test(&self) -> bool {
        let accepted: Vec<_> = self.accepted.iter().map(|it| it.name.as_str()).collect();
        super::say(format!("Accepted Event(s): {}", accepted.join(" ")));
        let refused = [
            ("Unavailable Event(s):", &self.unavailable),
            ("Incompatible/Hardware-Unsupported Event(s):", &self.incompatible),
        ];
        for (title, events) in refused.into_iter().filter(|it| !it.1.is_empty()) {
            let names: Vec<_> = events.iter().map(|it| it.0.as_str()).collect();
            super::say(format!("{title} {}", names.join(" ")));
            events.iter().for_each(|(name, reason)| complain(format!("{name}: {reason}")));
        }
        self.unavailable.is_empty() && self.incompatible.is_empty()
    }

    pub fn settle(self) -> anyhow::Result<Vec<Counted>> {
        for (name, reason) in self.unavailable.iter().chain(&self.incompatible) {
            anyhow::ensure!(
                self.args.skip_unavailable_events || self.args.no_compat_check,
                "cannot count {name}: {reason}\nTo run without it, add --skip-unavailable-events."
            );
            warn(format!("skipping {name}: {reason}"));
        }
        Ok(self.accepted)
    }

    fn offer(&mut self, name: &str) -> bool {
        self.examine(name).is_ok_and(|event| self.accept(event))
    }

    fn accept(&mut self, event: Counted) -> bool {
        if self.accepted.iter().any(|known| known.name == event.name) {
            return true;
        }
        let may_share = self.args.multiplex.is_some() || self.args.no_compat_check;
        let fits = may_share || self.accepted.is_empty() || self.fits(&event);
        self.accepted.extend(fits.then_some(event));
        fits
    }

    fn fits(&self, event: &Counted) -> bool {
        let keys = self.accepted.iter().chain([event]).map(|it| &it.key);
        let mut rivals = keys.filter(|key| self.is_the_processors(key)).peekable();
        rivals.peek().is_none()
            || rivals
                .try_fold(EventSet::new(), |set, key| set.event(key))
                .is_ok_and(|set| set.open().is_ok())
    }

    fn is_the_processors(&self, name: &str) -> bool {
        Event::resolve_on(name, self.machine).is_ok_and(|it| it.component() == Component::CPU)
    }

    /// An event that exists only in the kernel, such as a context switch, is counted there unless
    /// the user chose the modes.
    fn examine(&self, name: &str) -> Result<Counted, String> {
        let Args { user, kernel, .. } = *self.args;
        if names_its_mode(name) || !self.is_the_processors(name) {
            return self.examine_as(name, name.into());
        }
        let modes = match (user, kernel) {
            (_, false) => "u",
            (false, true) => "k",
            (true, true) => "uk",
        };
        match self.examine_as(name, format!("{name}:{modes}")) {
            Err(_) if !user && !kernel => self.examine_as(name, name.into()),
            outcome => outcome,
        }
    }

    fn examine_as(&self, name: &str, key: String) -> Result<Counted, String> {
        let event = Event::resolve_on(&key, self.machine).map_err(|error| error.to_string())?;
        let plan = nonius_counters::plan(std::slice::from_ref(&key));
        let plan = plan.map_err(|error| error.to_string())?;
        let is_mean = plan.calls_in_mean(0, &nonius_appio::Sums::ZERO).is_some();
        match &plan.events[0].source {
            Source::PerThread | Source::ContextSwitches if !is_mean => {
                let description = Some(event.description()).filter(|text| !text.is_empty());
                let description = description.unwrap_or("A native event").into();
                Ok(Counted { name: name.into(), key, description })
            }
            Source::Unavailable(reason) => Err(reason.clone()),
            _ => Err(NOT_A_THREADS.into()),
        }
    }
}

fn names_its_mode(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let modifiers = name.split([':', '/']).skip(1).filter_map(|it| it.split('=').next());
    modifiers.into_iter().any(|it| ["u", "k", "uk", "ku"].contains(&it))
}
