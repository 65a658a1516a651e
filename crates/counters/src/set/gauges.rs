//! From the components' meters to the values of a set's events.

use super::{EventSet, Item};
use crate::components::{Meter, Request};
use crate::expression::Expression;
use crate::formula::{Formula, Term};
use crate::{Component, CountError, Error};
use nonius_perf::{Page, Reader};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};

pub(super) struct Gauges {
    pub meters: Vec<Box<dyn Meter>>,
    pub operands: Vec<Operand>,
    pub events: Vec<Gauge>,
}

/// A distinct term of the set.
pub(super) struct Operand {
    pub meter: usize,
    pub request: usize,
    is_level: bool,
    /// Kept only if the set's events are its operands, in order.
    page: Option<Arc<Page>>,
    /// The meter's value and times at the last start or reset.
    base: AtomicI64,
    base_times: [AtomicU64; 2],
}

/// An event of the set.
pub(super) struct Gauge {
    pub name: Arc<str>,
    expression: Expression,
    pub operands: Vec<usize>,
    /// The highest value so far, for a count whose operands could make it seem to fall.
    highest: Option<AtomicI64>,
    /// Its value while the set is stopped.
    pub held: AtomicI64,
}

impl Item {
    pub(super) fn formula(&self) -> Result<&Formula, Error> {
        let formula = self.event.formula.as_ref();
        formula.map_err(|it| Error::Unavailable { name: self.name.to_string(), reason: it.clone() })
    }

    /// How often its one counter is to interrupt, if the kernel is to find its overflows.
    fn period(&self, set: &EventSet) -> Result<Option<u64>, Error> {
        if self.threshold == 0 || set.poll_interval.is_some() {
            return Ok(None);
        }
        let formula = self.formula()?;
        match formula.expression.factor().filter(|_| formula.terms[0].component == Component::CPU) {
            Some(1.0) => Ok(Some(self.threshold)),
            Some(factor) => Ok(Some((self.threshold as f64 / factor).ceil() as u64)),
            None => Err(Error::Unsupported {
                name: self.name.to_string(),
                problem: "only a single counter of the processor or kernel can interrupt; poll it",
            }),
        }
    }
}

/// The distinct terms of `set`, and the indexes of those that each event uses.
pub(super) fn lay_out(set: &EventSet) -> Result<(Vec<Request>, Vec<Vec<usize>>), Error> {
    let (mut requests, mut uses) = (Vec::<Request>::new(), Vec::new());
    for item in &set.items {
        let period = item.period(set)?;
        let place = |term: &Term| {
            // A counter has only one period.
            let serves = |it: &Request| it.term == *term && it.period.and(period).is_none();
            let index = requests.iter().position(serves).unwrap_or(requests.len());
            match requests.get_mut(index) {
                Some(shared) => shared.period = shared.period.or(period),
                None => requests.push(Request { term: term.clone(), period }),
            }
            index
        };
        uses.push(item.formula()?.terms.iter().map(place).collect());
    }
    Ok((requests, uses))
}

impl Gauges {
    pub fn open(set: &EventSet) -> Result<Self, Error> {
        let (requests, uses) = lay_out(set)?;
        let mut shares = Vec::<(Component, Vec<&Request>)>::new();
        let mut operands = Vec::new();
        for request in &requests {
            let (component, is_level) = (request.term.component, request.term.is_level);
            let meter = shares.iter().position(|(own, _)| *own == component).unwrap_or_else(|| {
                shares.push((component, Vec::new()));
                shares.len() - 1
            });
            let (page, base, base_times) = Default::default();
            let share = &mut shares[meter].1;
            operands.push(Operand {
                meter,
                request: share.len(),
                is_level,
                page,
                base,
                base_times,
            });
            share.push(request);
        }
        let meters = (shares.iter())
            .map(|(component, share)| component.0.open(share, &set.options, &set.machine))
            .collect::<Result<Vec<_>, _>>()?;

        let mut events = Vec::new();
        for (item, operands) in set.items.iter().zip(uses) {
            let Formula { expression, is_count, .. } = item.formula()?;
            let highest = (*is_count && operands.len() > 1).then(AtomicI64::default);
            let (name, expression) = (item.name.clone(), expression.clone());
            events.push(Gauge { name, expression, operands, highest, held: 0.into() });
        }
        let is_plain = |(index, event): (usize, &Gauge)| {
            event.expression.sole_operand().is_some() && event.operands == [index]
        };
        if events.iter().enumerate().all(is_plain) {
            operands.iter_mut().for_each(|it| it.page = meters[it.meter].page(it.request));
        }
        Ok(Self { meters, operands, events })
    }

    /// Fills `values` with no system call, if that is possible now.
    #[inline(always)]
    pub fn read_pages(&self, values: &mut [i64]) -> bool {
        if self.operands.len() != values.len() {
            return false;
        }
        let reader = Reader::current();
        for (value, operand) in values.iter_mut().zip(&self.operands) {
            // The base comes first: a reset by a signal handler must not put it after the count.
            let base = operand.base.load(Relaxed);
            let Some(page) = &operand.page else { return false };
            let Some(count) = page.read(reader) else { return false };
            *value = (count as i64).wrapping_sub(base);
        }
        true
    }

    #[inline(always)]
    pub fn refresh(&self) -> Result<(), CountError> {
        for meter in &self.meters {
            meter.refresh()?;
        }
        Ok(())
    }

    /// As of the last refresh.
    #[inline]
    pub fn value(&self, event: &Gauge) -> i64 {
        let value = event.expression.evaluate(|index| {
            let operand = &self.operands[event.operands[index]];
            let base = operand.base.load(Relaxed);
            self.meters[operand.meter].value(operand.request).wrapping_sub(base)
        });
        event.highest.as_ref().map_or(value, |highest| highest.fetch_max(value, Relaxed).max(value))
    }

    /// That of the operand that was counted least.
    pub fn coverage(&self, event: &Gauge) -> f64 {
        let share = |operand: &Operand| {
            let times = self.meters[operand.meter].times(operand.request)?;
            let since = |at: usize| times[at].saturating_sub(operand.base_times[at].load(Relaxed));
            (since(0) > 0).then(|| since(1) as f64 / since(0) as f64)
        };
        event.operands.iter().filter_map(|&index| share(&self.operands[index])).fold(1.0, f64::min)
    }

    /// Makes the last refresh the zero of every count.
    pub fn rebase(&self) {
        self.meters.iter().for_each(|meter| meter.rebase());
        for operand in self.operands.iter().filter(|operand| !operand.is_level) {
            let meter = &self.meters[operand.meter];
            operand.base.store(meter.value(operand.request), Relaxed);
            for (base, time) in
                operand.base_times.iter().zip(meter.times(operand.request).into_iter().flatten())
            {
                base.store(time, Relaxed);
            }
        }
        self.events.iter().flat_map(|event| &event.highest).for_each(|it| it.store(0, Relaxed));
    }
}
