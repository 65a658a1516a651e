//! papiex's calipers: numbered points that may overlap freely.

use super::name::Name;
use super::node::{Identity, Link, Node};
use super::{Regions, note_lost, with};
use crate::clock;
use crate::session::Session;
use core::cell::Cell;
use core::ffi::c_int;
use nonius_kernel::TextBuffer;
use nonius_wire::record::Label;
use nonius_wire::region::{Fault, LAST_POINT, Mark};

const MOST_LABEL_BYTES: usize = 63;

/// Each mask has a bit for each point, the first lowest.
#[repr(C)]
pub struct Calipers {
    running: Cell<u32>,
    labelled: Cell<u32>,
    /// Labelled in the parent at a fork.
    inherited_labels: Cell<u32>,
    /// Running in the parent at a fork, or started with no memory. The next stop is no misuse.
    excused: Cell<u32>,
    nodes: [Link; LAST_POINT as usize],
    /// Kept for a forked child, where they stick too.
    labels: [Cell<Option<&'static [u8]>>; LAST_POINT as usize],
}

impl Calipers {
    #[inline(always)]
    pub(super) fn are_running(&self) -> bool {
        self.running.get() != 0
    }

    #[inline(always)]
    pub(super) fn for_each_running(&self, visit: impl Fn(&Node)) {
        let mut mask = self.running.get();
        while let Some(link) = self.nodes.get(mask.trailing_zeros() as usize) {
            if let Some(node) = link.get() {
                visit(node);
            }
            mask &= mask - 1;
        }
    }

    pub(super) fn pass_on(&self) {
        self.excused.set(self.excused.get() | self.running.take());
        self.inherited_labels.set(self.inherited_labels.get() | self.labelled.take());
        self.nodes.iter().for_each(|node| node.set(None));
    }

    pub(super) fn disinherit(&self) {
        self.excused.set(0);
        self.inherited_labels.set(0);
    }
}

/// The bit and the node of `point`.
#[inline(always)]
fn look_up(regions: &Regions, point: c_int) -> Option<(u32, &Link)> {
    let index = (point as u32).wrapping_sub(1);
    let Some(node) = regions.calipers.nodes.get(index as usize) else {
        report(regions, Fault::BadPoint, point);
        return None;
    };
    Some((1 << index, node))
}

#[cold]
fn report(regions: &Regions, fault: Fault, point: c_int) {
    let mut buffer = [0; 12];
    let sign = TextBuffer::new(&mut buffer).text(if point < 0 { b"-" } else { b"" });
    if let Some(digits) = sign.number(point.unsigned_abs().into()).finish() {
        regions.report(fault, digits.to_bytes());
    }
}

pub fn start(point: c_int, label: Name) {
    with(|regions| {
        let Some((bit, link)) = look_up(regions, point) else { return };
        if regions.calipers.running.get() & bit != 0 {
            return report(regions, Fault::StartedTwice, point);
        }
        run(regions, point, bit, link, Some(label));
    });
}

#[inline(always)]
fn run(regions: &Regions, point: c_int, bit: u32, link: &Link, label: Option<Name>) {
    let Calipers { running, excused, labelled, .. } = &regions.calipers;
    if labelled.get() & bit == 0 {
        offer_label(regions, point, bit, label);
    }
    let identity = Identity { mark: Mark::Caliper, number: point as usize, name: &[] };
    link.set(link.get().or_else(|| regions.nodes.child(None, 0, identity, &regions.meters)));
    let Some(node) = link.get() else {
        excused.set(excused.get() | bit);
        return note_lost();
    };
    excused.set(excused.get() & !bit);
    running.set(running.get() | bit);
    node.begin(regions);
}

/// The first label that is not blank sticks.
#[inline(never)]
fn offer_label(regions: &Regions, point: c_int, bit: u32, label: Option<Name>) -> Option<()> {
    let Calipers { labelled, inherited_labels, labels, .. } = &regions.calipers;
    let saved = labels.get(bit.trailing_zeros() as usize)?;
    let inherited = saved.get().filter(|_| inherited_labels.get() & bit != 0);
    let text = inherited.or_else(|| label?.text())?.trim_ascii_end();
    let kept = Some(text.get(..MOST_LABEL_BYTES).unwrap_or(text)).filter(|it| !it.is_empty())?;
    if kept.len() < text.len() {
        regions.report(Fault::NameCut, kept);
    }
    let mut session = Session::enter()?;
    session.log.write_with(&Label { point: point as u32 }, kept);
    labelled.set(labelled.get() | bit);
    if saved.get() != Some(kept) {
        saved.set(session.thread().pool.keep_with_zero(kept).and_then(|it| it.get(..kept.len())));
    }
    Some(())
}

pub fn stop(point: c_int) {
    finish(point, false);
}

pub fn accumulate(point: c_int) {
    finish(point, true);
}

#[inline(always)]
fn finish(point: c_int, goes_on: bool) {
    with(|regions| {
        let now = clock::now();
        let Some((bit, link)) = look_up(regions, point) else { return };
        let Calipers { running, excused, .. } = &regions.calipers;
        match link.get().filter(|_| running.get() & bit != 0) {
            Some(node) => {
                node.end(now, regions, goes_on);
                running.set(if goes_on { running.get() } else { running.get() & !bit });
            }
            None if excused.get() & bit == 0 => report(regions, Fault::NotStarted, point),
            None if goes_on => run(regions, point, bit, link, None),
            None => excused.set(excused.get() & !bit),
        }
    });
}
