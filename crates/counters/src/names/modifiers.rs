//! The endings of a name, such as `:u` or `:c=2`, and what each does to an event.

use super::{MOST_NAME_BYTES, parse_number};
use crate::formula::{Part, Place, Term};
use crate::{Event, Machine};
use nonius_perf::Domain;

#[derive(Clone, Copy, PartialEq)]
enum Key {
    User,
    Kernel,
    Hypervisor,
    Guest,
    Host,
    Pinned,
    Cpu,
    /// This term of an x86 core PMU.
    Field(&'static str),
    /// Only 0 is possible, for this reason.
    Refused(&'static str),
}

const SAMPLES: Key =
    Key::Refused("is for sampling; remove it, and set an overflow threshold on the event set");

/// Each with whether it is a switch, for which a bare name means 1.
const TABLE: [(&str, Key, bool); 14] = [
    ("u", Key::User, true),
    ("k", Key::Kernel, true),
    ("h", Key::Hypervisor, true),
    ("mg", Key::Guest, true),
    ("mh", Key::Host, true),
    ("pinned", Key::Pinned, true),
    ("cpu", Key::Cpu, false),
    ("e", Key::Field("edge"), true),
    ("i", Key::Field("inv"), true),
    ("c", Key::Field("cmask"), false),
    ("period", SAMPLES, false),
    ("freq", SAMPLES, false),
    ("precise", SAMPLES, true),
    ("excl", Key::Refused("would shut out the other counters of this process; remove it"), true),
];

/// The modifiers of one name, as they are written.
#[derive(Default)]
pub(super) struct Modifiers(Vec<(&'static str, Key, u64)>);

/// Separates an event from the modifiers that end `name`.
pub(super) fn split(name: &str) -> (&str, Modifiers) {
    let (mut base, mut all) = (name, Vec::new());
    while let Some((before, last)) = split_last(base)
        && let Some(Modifiers(own)) = parse(last)
    {
        base = before;
        all.splice(..0, own);
    }
    (base, Modifiers(all))
}

/// Like [`split`], for libpfm's names. There modifiers may stand between unit masks, and those of
/// the PMU stay in the name, since `E` and `I` can be masks too.
pub(super) fn extract(name: &str) -> (String, Modifiers) {
    let is_field = |it: &Modifiers| matches!(it.0[0].1, Key::Field(_));
    let (mut kept, mut all) = (Vec::new(), Vec::new());
    for word in name.split(':') {
        match parse(word).filter(|it| !kept.is_empty() && !is_field(it)) {
            Some(Modifiers(own)) => all.extend(own),
            None => kept.push(word),
        }
    }
    (kept.join(":"), Modifiers(all))
}

/// Cuts `name` where a last modifier would begin.
pub(super) fn split_last(name: &str) -> Option<(&str, &str)> {
    let at = name.rfind([':', '/'])?;
    let (before, last) = (&name[..at], &name[at + 1..]);
    let closes_terms = name[at..].starts_with('/') && before.contains('/');
    (!last.is_empty()).then_some((if closes_terms { &name[..=at] } else { before }, last))
}

pub(super) fn is_modifier(text: &str) -> bool {
    parse(text).is_some()
}

pub(super) fn unsupported(modifier: &str) -> String {
    let name = |(name, _, is_switch): (&str, _, bool)| {
        format!("{name}{}", if is_switch { "" } else { "=N" })
    };
    format!("`{modifier}` is not a supported modifier; there are {}", TABLE.map(name).join(", "))
}

fn parse(text: &str) -> Option<Modifiers> {
    let text = text.to_ascii_lowercase();
    if matches!(text.as_str(), "uk" | "ku") {
        return Some(Modifiers(vec![("u", Key::User, 1), ("k", Key::Kernel, 1)]));
    }
    let (name, value) = text.split_once('=').map_or((&*text, None), |(a, b)| (a, Some(b)));
    let (name, key, is_switch) = TABLE.into_iter().find(|row| row.0 == name)?;
    let value = value.map_or(is_switch.then_some(1), parse_number)?;
    let fits = !is_switch || value <= 1 || key == SAMPLES;
    fits.then(|| Modifiers(vec![(name, key, value)]))
}

impl Modifiers {
    pub fn apply(&self, mut event: Event, machine: &Machine) -> Result<Event, String> {
        if self.0.is_empty() {
            return Ok(event);
        }
        for (name, key, value) in &self.0 {
            if let (Key::Refused(reason), 1..) = (key, value) {
                return Err(format!("`{name}` {reason}"));
            }
        }
        let domain = self.domain()?;
        let sides = self.pair(Key::Host, Key::Guest);
        if sides == Some((false, false)) {
            return Err("it excludes both the host and its guests; set mh=1 or mg=1".into());
        }
        for term in event.formula.iter_mut().flat_map(|formula| &mut formula.terms) {
            if term.parts.is_empty() {
                return Err(format!("events of {} take no modifier", term.component.name()));
            }
            self.apply_to_term(term, sides, machine)?;
            term.domain = term.domain.or(domain);
        }
        Ok(event)
    }

    fn apply_to_term(
        &self,
        term: &mut Term,
        sides: Option<(bool, bool)>,
        machine: &Machine,
    ) -> Result<(), String> {
        for part in term.parts.iter_mut().filter(|part| !part.only_times) {
            let is_core = matches!(part.place, Place::Core(_));
            match sides {
                Some((host, guests)) if is_core => part.attr = part.attr.sides(host, guests),
                None | Some((true, false)) => {}
                _ => return Err("only the processor can count for guests; remove `mg`".into()),
            }
            // The kernel's own events never take turns.
            if self.value(Key::Pinned) == Some(1) && part.place != Place::Thread {
                part.attr = part.attr.pinned();
            }
            self.set_cpu(part)?;
            self.set_fields(part, machine)?;
        }
        term.parts.dedup();
        if !term.label.is_empty() {
            term.label.extend(self.0.iter().map(|(name, _, value)| format!(":{name}={value}")));
        }
        // Each definition that builds on another would add to it.
        if term.label.len() > MOST_NAME_BYTES {
            return Err(format!("its modifiers pass {MOST_NAME_BYTES} bytes; give each only once"));
        }
        Ok(())
    }

    fn set_cpu(&self, part: &mut Part) -> Result<(), String> {
        let Some(cpu) = self.value(Key::Cpu) else { return Ok(()) };
        if !matches!(part.place, Place::Node(_)) {
            return Err("`cpu` is for machine-wide events; to count this one on one CPU, \
                        attach its event set to that CPU"
                .into());
        }
        part.place = Place::Node(cpu.try_into().map_err(|_| format!("there is no CPU {cpu}"))?);
        Ok(())
    }

    fn set_fields(&self, part: &mut Part, machine: &Machine) -> Result<(), String> {
        for &(name, key, value) in &self.0 {
            let (Key::Field(field), 1..) = (key, value) else { continue };
            let mut cores = machine.cores().unwrap_or_default().iter();
            let core = cores.find(|core| core.kind == part.attr.kind()).ok_or_else(|| {
                format!(
                    "`{name}` needs one of the processor's own events; use its raw code (rNNNN)"
                )
            })?;
            part.attr = core.with_field(part.attr, field, value)?;
        }
        Ok(())
    }

    fn domain(&self) -> Result<Option<Domain>, String> {
        let modes = self.pair(Key::User, Key::Kernel);
        if self.value(Key::Hypervisor) == Some(1) && modes != Some((true, true)) {
            return Err("the hypervisor counts only with both other modes; write :u:k:h".into());
        }
        Ok(match modes {
            None => None,
            Some((true, true)) => Some(Domain::All),
            Some((true, false)) => Some(Domain::User),
            Some((false, true)) => Some(Domain::Kernel),
            Some((false, false)) => {
                return Err("it excludes both user and kernel mode; set u=1 or k=1".into());
            }
        })
    }

    /// Two switches, of which one that is not named is the opposite of the other.
    fn pair(&self, first: Key, second: Key) -> Option<(bool, bool)> {
        let [first, second] = [first, second].map(|key| self.value(key).map(|value| value == 1));
        Some((first.or(second.map(|it| !it))?, second.or(first.map(|it| !it))?))
    }

    fn value(&self, key: Key) -> Option<u64> {
        self.0.iter().rfind(|own| own.1 == key).map(|own| own.2)
    }
}
