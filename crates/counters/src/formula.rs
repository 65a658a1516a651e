//! The counters behind an event, and how their readings make its value.

use nonius_perf::{Attr, Domain, Reading};

/// An event's value: a sum of terms.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Formula {
    pub terms: Vec<Term>,
}

/// One count. It has a part for each type of core, and only one of them runs at a time.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Term {
    pub subtract: bool,
    pub parts: Vec<Part>,
}

/// One kernel counter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Part {
    pub attr: Attr,
    pub place: Place,
    /// Only its running time is used. It stands on a type of core where the event is not to be
    /// counted, so that time spent there is not mistaken for multiplexing.
    pub only_times: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    /// Follows a thread, on the core PMU of this kind.
    Core(u32),
    /// Follows a thread, and needs no counter of a core PMU.
    Thread,
    /// Counts for the whole machine, through this CPU.
    Node(u32),
}

impl Part {
    pub fn new(attr: Attr, place: Place) -> Self {
        Self { attr, place, only_times: false }
    }

    /// Whether one kernel counter can serve both.
    pub fn shares_counter_with(&self, other: &Self) -> bool {
        (self.attr, self.place) == (other.attr, other.place)
    }
}

impl Formula {
    /// The sum of separate counters.
    pub fn sum(parts: impl IntoIterator<Item = Part>) -> Self {
        let terms = parts.into_iter().map(|part| Term { subtract: false, parts: vec![part] });
        Self { terms: terms.collect() }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.terms.iter().flat_map(|term| &term.parts)
    }

    pub fn in_domain(&self, domain: Domain) -> Self {
        let mut formula = self.clone();
        for part in formula.terms.iter_mut().flat_map(|term| &mut term.parts) {
            part.attr = part.attr.domain(domain);
        }
        formula
    }

    /// The scaled value, with the times of the term that was counted least. `None` if there is
    /// no term or a part has no reading.
    pub fn evaluate(&self, read: impl Fn(&Part) -> Option<Reading>) -> Option<Reading> {
        let counts: Vec<_> =
            self.terms.iter().map(|term| term.evaluate(&read)).collect::<Option<_>>()?;
        let signed = self.terms.iter().zip(&counts).map(|(term, count)| {
            if term.subtract { -i128::from(count.value) } else { i128::from(count.value) }
        });
        // Terms that were scaled apart can make a small difference negative.
        let value = signed.sum::<i128>().clamp(0, u64::MAX.into()) as u64;
        let least = counts.into_iter().min_by(|a, b| coverage(a).total_cmp(&coverage(b)))?;
        Some(Reading { value, ..least })
    }
}

impl Term {
    fn evaluate(&self, read: impl Fn(&Part) -> Option<Reading>) -> Option<Reading> {
        let mut sum = Reading { value: 0, enabled_ns: u64::MAX, running_ns: 0 };
        for part in &self.parts {
            let reading = read(part)?;
            if !part.only_times {
                sum.value = sum.value.saturating_add(reading.value);
            }
            // The parts are opened one after another. Only the last one's time is common to all.
            sum.enabled_ns = sum.enabled_ns.min(reading.enabled_ns);
            sum.running_ns = sum.running_ns.saturating_add(reading.running_ns);
        }
        sum.running_ns = sum.running_ns.min(sum.enabled_ns);
        Some(sum.scaled())
    }
}

fn coverage(reading: &Reading) -> f64 {
    match reading.enabled_ns {
        0 => 1.0,
        enabled_ns => reading.running_ns as f64 / enabled_ns as f64,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A term whose parts are the readings with these indexes.
    fn term(subtract: bool, indexes: &[u64]) -> Term {
        let part = |&index| Part::new(Attr::new(0, index), Place::Thread);
        Term { subtract, parts: indexes.iter().map(part).collect() }
    }

    /// Readings and the result are value, enabled time and running time.
    fn evaluate(terms: &[Term], readings: &[[u64; 3]]) -> Option<[u64; 3]> {
        let count = Formula { terms: terms.to_vec() }.evaluate(|part| {
            let [value, enabled_ns, running_ns] = *readings.get(part.attr.config() as usize)?;
            Some(Reading { value, enabled_ns, running_ns })
        })?;
        Some([count.value, count.enabled_ns, count.running_ns])
    }

    #[test]
    fn a_multiplexed_count_is_scaled_and_keeps_its_times() {
        let one = [term(false, &[0])];
        assert_eq!(evaluate(&one, &[[300, 100, 25]]), Some([1200, 100, 25]));
        assert_eq!(evaluate(&one, &[[1 << 60, 1 << 41, 1 << 40]]).unwrap()[0], 1 << 61);
        assert_eq!(evaluate(&one, &[[0, 100, 0]]), Some([0, 100, 0]));
    }

    #[test]
    fn terms_are_scaled_apart_and_the_worst_coverage_is_reported() {
        let difference = [term(false, &[0]), term(true, &[1])];
        assert_eq!(evaluate(&difference, &[[900, 80, 80], [50, 80, 40]]), Some([800, 80, 40]));
        assert_eq!(evaluate(&difference, &[[90, 80, 80], [50, 80, 40]]), Some([0, 80, 40]));
        assert_eq!(evaluate(&difference, &[[900, 80, 80], [0, 80, 0]]).unwrap()[2], 0);
        assert_eq!(evaluate(&difference, &[[900, 80, 80]]), None);
    }

    #[test]
    fn moving_between_types_of_core_is_not_multiplexing() {
        let both = [term(false, &[0, 1])];
        assert_eq!(evaluate(&both, &[[700, 100, 70], [200, 100, 30]]), Some([900, 100, 100]));
        // The second part opened later, and the thread never left that type of core.
        assert_eq!(evaluate(&both, &[[0, 103, 0], [200, 100, 100]]), Some([200, 100, 100]));
        assert_eq!(evaluate(&both, &[[350, 100, 35], [100, 100, 15]]), Some([900, 100, 50]));
    }

    #[test]
    fn an_event_of_one_type_of_core_is_not_extended_to_the_other() {
        let mut one_type = term(false, &[0, 1]);
        one_type.parts[1].only_times = true;
        assert_eq!(evaluate(&[one_type], &[[700, 100, 70], [55, 100, 30]]), Some([700, 100, 100]));
    }
}
