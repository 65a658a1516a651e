//! From spans in order of their starts to enters and leaves that nest.

use super::follower::SLACK_NS;
use super::{Span, Track};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;

#[derive(Default)]
pub struct Nesting {
    /// The outermost first.
    open: Vec<Span>,
    /// Those whose turn has not come, by [`Span::order`].
    waiting: BTreeMap<(u64, bool, Reverse<u64>, u64), Span>,
    /// How many times a region has been cut.
    pub cuts: u64,
    /// How many times a start has been put off, by more than rounding explains.
    pub delays: u64,
}

impl Nesting {
    /// Takes spans, in any order, that will be entered when their time comes.
    pub fn expect(&mut self, spans: impl IntoIterator<Item = Span>) {
        self.waiting.extend(spans.into_iter().map(|span| (span.order(), span)));
    }

    /// It must start no earlier than the last that was added.
    pub fn add(&mut self, span: Span, track: &mut dyn Track) -> io::Result<()> {
        while let Some(next) = self.waiting.first_entry().filter(|it| *it.key() < span.order()) {
            let next = next.remove();
            self.begin(next, track)?;
        }
        self.begin(span, track)
    }

    /// Ends the thread. The next one may follow.
    pub fn finish(&mut self, track: &mut dyn Track) -> io::Result<()> {
        while let Some((_, next)) = self.waiting.pop_first() {
            self.begin(next, track)?;
        }
        self.leave_until(u64::MAX, track)
    }

    fn begin(&mut self, mut span: Span, track: &mut dyn Track) -> io::Result<()> {
        self.leave_until(span.start_ns, track)?;
        if let Some(outer) = self.open.last().filter(|outer| outer.end_ns < span.end_ns) {
            let start_ns = outer.end_ns;
            if span.label.category().is_call() || outer.label.category().is_call() {
                // A call keeps its one enter, which has its messages.
                self.delays += u64::from(start_ns - span.start_ns > SLACK_NS);
                self.expect([Span { start_ns, ..span }]);
                return Ok(());
            }
            self.cuts += 1;
            self.expect([Span { start_ns, is_continued: true, ..span.clone() }]);
            (span.end_ns, span.is_unfinished) = (start_ns, false);
        }
        track.enter(&span)?;
        self.open.push(span);
        Ok(())
    }

    fn leave_until(&mut self, time_ns: u64, track: &mut dyn Track) -> io::Result<()> {
        while let Some(span) = self.open.pop_if(|span| span.end_ns <= time_ns) {
            track.leave(&span)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::label::{Category, Label};

    /// Checks the promises of a [`Track`], and keeps each span's visits and time by its number.
    #[derive(Default)]
    struct Checker {
        now_ns: u64,
        open: Vec<u64>,
        totals: BTreeMap<u64, (u64, u64)>,
    }

    impl Track for Checker {
        fn enter(&mut self, span: &Span) -> io::Result<()> {
            assert!(span.start_ns >= std::mem::replace(&mut self.now_ns, span.start_ns));
            self.open.push(span.number);
            Ok(())
        }

        fn leave(&mut self, span: &Span) -> io::Result<()> {
            assert!(span.end_ns >= std::mem::replace(&mut self.now_ns, span.end_ns));
            assert_eq!(self.open.pop(), Some(span.number));
            let (visits, ns) = self.totals.entry(span.number).or_default();
            *visits += u64::from(!span.is_continued);
            *ns += span.end_ns - span.start_ns;
            Ok(())
        }
    }

    #[test]
    fn any_spans_nest_and_are_visited_once_and_regions_keep_their_time() {
        for seed in 0..400 {
            let mut random = fastrand::Rng::with_seed(seed);
            let categories = if seed % 2 == 0 { &[Category::Region][..] } else { &Category::ALL };
            let mut spans = Vec::from_iter((0..30).map(|number| {
                let (start_ns, category) = (random.u64(..40), random.choice(categories).copied());
                let label = Label { category, ..Label::default() }.into();
                Span {
                    start_ns,
                    end_ns: start_ns + random.u64(..15),
                    label,
                    number,
                    ..Span::default()
                }
            }));
            let times = Vec::from_iter(spans.iter().map(|span| span.end_ns - span.start_ns));
            let (mut nesting, mut checker) = (Nesting::default(), Checker::default());
            nesting.expect(spans.split_off(20));
            spans.sort_by_key(Span::order);
            spans.into_iter().for_each(|span| nesting.add(span, &mut checker).unwrap());
            nesting.finish(&mut checker).unwrap();

            assert!(
                checker.open.is_empty() && (categories.len() > 1 || nesting.cuts > 0),
                "seed {seed}"
            );
            let (visits, kept): (Vec<_>, Vec<_>) = checker.totals.into_values().unzip();
            assert_eq!(visits, [1; 30], "seed {seed}");
            assert!(categories.len() > 1 || kept == times, "seed {seed}");
        }
    }
}
