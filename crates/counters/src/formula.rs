//! The counters behind an event, and how their readings make its value.

use crate::Component;
use crate::expression::{Expression, LONGEST, Token};
use nonius_perf::{Attr, Domain, Reading};

/// Every event that builds on another has a copy of its terms.
const MOST_TERMS: usize = 128;

/// An event's value: an expression over at least one term.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Formula {
    pub terms: Vec<Term>,
    pub expression: Expression,
    /// It counts occurrences, so noise in its terms must not make it fall or turn negative.
    pub is_count: bool,
}

/// One quantity that a component measures: what PAPI calls a native event.
#[derive(Clone, Debug)]
pub(crate) struct Term {
    /// A name that resolves to it. Two spellings of one term are equal.
    pub label: String,
    pub component: Component,
    /// Which of its events this is, for a component that does not use the kernel's counters.
    pub key: String,
    /// The kernel's counters, which add up to it. Those on core PMUs are one for each type of core,
    /// and only one of them runs at a time.
    pub parts: Vec<Part>,
    /// The modes that its name asks for, if it has a modifier.
    pub domain: Option<Domain>,
    /// A present state, such as a temperature, which is not taken relative to the start.
    pub is_level: bool,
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
    pub fn of(term: Term) -> Self {
        Self { is_count: !term.is_level, terms: vec![term], expression: Expression::plain() }
    }

    /// The sum of the kernel's counters `parts`.
    pub fn sum(parts: impl IntoIterator<Item = Part>) -> Self {
        Self::of(Term::of_kernel(parts.into_iter().collect()))
    }

    /// The value of `tokens`, whose operands are indexes into `operands`.
    pub fn combine(tokens: &[Token], operands: &[Self], is_count: bool) -> Result<Self, String> {
        let (mut terms, mut flat) = (Vec::<Term>::new(), Vec::new());
        // The terms keep the order of the operands, whatever their order in the formula.
        for (index, operand) in operands.iter().enumerate() {
            if tokens.contains(&Token::Operand(index)) {
                operand.terms.iter().for_each(|term| _ = place(&mut terms, term));
            }
            if terms.len() > MOST_TERMS {
                return Err(format!("it uses more than {MOST_TERMS} events"));
            }
        }
        for token in tokens {
            if flat.len() > LONGEST {
                break;
            }
            let Token::Operand(index) = *token else {
                flat.push(*token);
                continue;
            };
            let operand = operands.get(index).ok_or_else(|| format!("there is no N{index}"))?;
            flat.extend(operand.expression.tokens().iter().map(|token| match *token {
                Token::Operand(own) => Token::Operand(place(&mut terms, &operand.terms[own])),
                other => other,
            }));
        }
        let expression = Expression::new(flat)?;
        if terms.is_empty() {
            return Err("it uses no event".into());
        }
        Ok(Self { terms, expression, is_count })
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.terms.iter().flat_map(|term| &term.parts)
    }

    /// The scaled value, with the times of the term that was counted least. `None` if a term has no
    /// reading, or if the value is truly negative.
    pub fn evaluate_terms(&self, read: impl Fn(&Term) -> Option<Reading>) -> Option<Reading> {
        let counts: Vec<_> = self.terms.iter().map(read).collect::<Option<_>>()?;
        let value = self.expression.evaluate(|index| counts[index].value as i64);
        if value < 0 && !self.is_count {
            return None;
        }
        // Terms that were scaled apart can make a small difference negative.
        Some(Reading { value: value.max(0) as u64, ..least_covered(counts)? })
    }
}

/// The index of `term` in `terms`, where it is added if it is new.
fn place(terms: &mut Vec<Term>, term: &Term) -> usize {
    terms.iter().position(|known| known == term).unwrap_or_else(|| {
        terms.push(term.clone());
        terms.len() - 1
    })
}

impl Term {
    pub fn of_kernel(parts: Vec<Part>) -> Self {
        let is_node = parts.iter().any(|part| matches!(part.place, Place::Node(_)));
        let component = if is_node { Component::UNCORE } else { Component::CPU };
        Self { parts, ..Self::of_component(component, "") }
    }

    pub fn of_component(component: Component, key: &str) -> Self {
        let (label, key) = (String::new(), key.to_owned());
        Self { label, component, key, parts: Vec::new(), domain: None, is_level: false }
    }

    pub fn in_domain(&self, domain: Domain) -> Self {
        let mut term = self.clone();
        term.parts.iter_mut().for_each(|part| part.attr = part.attr.domain(domain));
        term
    }

    /// The parts, in runs that are scaled as one.
    pub fn strands(&self) -> impl Iterator<Item = &[Part]> {
        self.parts.chunk_by(|part, _| matches!(part.place, Place::Core(_)))
    }

    pub fn evaluate(&self, read: impl Fn(&Part) -> Option<Reading>) -> Option<Reading> {
        let strand = |parts: &[Part]| {
            let readings = parts.iter().map(|part| Some((part.only_times, read(part)?)));
            Some(join(readings.collect::<Option<Vec<_>>>()?).scaled())
        };
        let counts: Vec<_> = self.strands().map(strand).collect::<Option<_>>()?;
        let value = counts.iter().fold(0, |sum, count| count.value.saturating_add(sum));
        Some(Reading { value, ..least_covered(counts)? })
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        (self.component, &self.key, &self.parts, self.domain)
            == (other.component, &other.key, &other.parts, other.domain)
    }
}

/// One reading from those of a strand, each with whether only its time is used.
pub(crate) fn join(readings: impl IntoIterator<Item = (bool, Reading)>) -> Reading {
    let mut sum = Reading { value: 0, enabled_ns: u64::MAX, running_ns: 0 };
    for (only_times, reading) in readings {
        if !only_times {
            sum.value = sum.value.saturating_add(reading.value);
        }
        // The parts are opened one after another. Only the last one's time is common to all.
        sum.enabled_ns = sum.enabled_ns.min(reading.enabled_ns);
        sum.running_ns = sum.running_ns.saturating_add(reading.running_ns);
    }
    Reading { running_ns: sum.running_ns.min(sum.enabled_ns), ..sum }
}

fn least_covered(counts: Vec<Reading>) -> Option<Reading> {
    counts.into_iter().min_by(|a, b| coverage(a).total_cmp(&coverage(b)))
}

pub(crate) fn coverage(reading: &Reading) -> f64 {
    match reading.enabled_ns {
        0 => 1.0,
        enabled_ns => reading.running_ns as f64 / enabled_ns as f64,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expression::Operator;

    /// A count whose parts, one for each type of core, are the readings with these indexes.
    fn count(indexes: &[u64]) -> Formula {
        Formula::sum(indexes.iter().map(|&index| Part::new(Attr::new(0, index), Place::Core(0))))
    }

    /// Readings and the result are value, enabled time and running time.
    fn evaluate(formula: &Formula, readings: &[[u64; 3]]) -> Option<[u64; 3]> {
        let count = formula.evaluate_terms(|term| {
            term.evaluate(|part| {
                let [value, enabled_ns, running_ns] = *readings.get(part.attr.config() as usize)?;
                Some(Reading { value, enabled_ns, running_ns })
            })
        })?;
        Some([count.value, count.enabled_ns, count.running_ns])
    }

    #[test]
    fn a_multiplexed_count_is_scaled_and_keeps_its_times() {
        let one = count(&[0]);
        assert_eq!(evaluate(&one, &[[300, 100, 25]]), Some([1200, 100, 25]));
        assert_eq!(evaluate(&one, &[[1 << 60, 1 << 41, 1 << 40]]).unwrap()[0], 1 << 61);
        assert_eq!(evaluate(&one, &[[0, 100, 0]]), Some([0, 100, 0]));
    }

    #[test]
    fn terms_are_scaled_apart_and_the_worst_coverage_is_reported() {
        let tokens = [Token::Operand(0), Token::Operand(1), Token::Apply(Operator::Subtract)];
        let difference = Formula::combine(&tokens, &[count(&[0]), count(&[1])], true).unwrap();
        assert_eq!(evaluate(&difference, &[[900, 80, 80], [50, 80, 40]]), Some([800, 80, 40]));
        assert_eq!(evaluate(&difference, &[[90, 80, 80], [50, 80, 40]]), Some([0, 80, 40]));
        assert_eq!(evaluate(&difference, &[[900, 80, 80], [0, 80, 0]]).unwrap()[2], 0);
        assert_eq!(evaluate(&difference, &[[900, 80, 80]]), None);
    }

    #[test]
    fn moving_between_types_of_core_is_not_multiplexing() {
        let both = count(&[0, 1]);
        assert_eq!(evaluate(&both, &[[700, 100, 70], [200, 100, 30]]), Some([900, 100, 100]));
        // The second part opened later, and the thread never left that type of core.
        assert_eq!(evaluate(&both, &[[0, 103, 0], [200, 100, 100]]), Some([200, 100, 100]));
        assert_eq!(evaluate(&both, &[[350, 100, 35], [100, 100, 15]]), Some([900, 100, 50]));
    }

    #[test]
    fn an_event_of_one_type_of_core_is_not_extended_to_the_other() {
        let mut one_type = count(&[0, 1]);
        one_type.terms[0].parts[1].only_times = true;
        assert_eq!(evaluate(&one_type, &[[700, 100, 70], [55, 100, 30]]), Some([700, 100, 100]));
    }
}
