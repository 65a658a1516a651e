//! Regions that nest: those marked by name, and functions.

use super::name::{MOST_BYTES, Name};
use super::node::{Identity, Node};
use super::{Path, Regions, note_lost, with};
use crate::{arena, clock};
use core::sync::atomic::Ordering::Relaxed;
use nonius_wire::region::{Fault, MARKS_FUNCTIONS, Mark};

#[inline(always)]
pub fn begin(name: Name) {
    with(|regions| {
        let path = &regions.named;
        let is_it = |node: &Node| path.unmeasured.get() == 0 && name.is(node.name());
        let known = regions.nodes.recent(path.innermost.get(), name.address(), is_it);
        if let Some(node) = known.or_else(|| find_named(regions, name)) {
            path.move_to(Some(node));
            node.begin(regions);
        }
    });
}

#[inline(always)]
pub fn end(name: Name) {
    with(|regions| {
        let (path, now) = (&regions.named, clock::now());
        match path.innermost.get().filter(|node| path.unmeasured.get() == 0 && name.is(node.name()))
        {
            Some(node) => leave(regions, path, node, now),
            None => end_other(regions, name, now),
        }
    });
}

pub fn marks_functions() -> bool {
    arena::header().is_some_and(|header| header.region_options.load(Relaxed) & MARKS_FUNCTIONS != 0)
}

pub fn enter_function(number: usize) {
    with(|regions| {
        let path = &regions.functions;
        let is_it = |node: &Node| path.unmeasured.get() == 0 && node.number.get() == number;
        let known = regions.nodes.recent(path.innermost.get(), number, is_it);
        let identity = Identity { mark: Mark::Function, number, name: &[] };
        if let Some(node) = known.or_else(|| find(regions, path, number, identity)) {
            path.move_to(Some(node));
            node.begin(regions);
        }
    });
}

/// Functions that a `longjmp` has passed over end with the first that returns.
pub fn exit_function(number: usize) {
    with(|regions| {
        let is_it = |node: &Node| node.number.get() == number;
        unwind(regions, &regions.functions, clock::now(), usize::MAX, &is_it, &|_| {});
    });
}

#[inline(always)]
fn leave(regions: &Regions, path: &Path, node: &Node, now: u64) {
    node.end(now, regions, false);
    path.move_to(node.parent.get());
}

/// What is kept of `name`.
fn kept<'a>(regions: &Regions, name: Name) -> Option<&'a [u8]> {
    let Some(text) = name.text() else {
        regions.report(Fault::NoName, &[]);
        return None;
    };
    let cut = text.get(..MOST_BYTES).filter(|_| text.len() > MOST_BYTES);
    Some(cut.inspect(|cut| regions.report(Fault::NameCut, cut)).unwrap_or(text))
}

#[inline(never)]
fn find_named(regions: &Regions, name: Name) -> Option<&'static Node> {
    let identity = Identity { mark: Mark::Named, number: 0, name: kept(regions, name)? };
    find(regions, &regions.named, name.address(), identity)
}

fn find(regions: &Regions, path: &Path, hint: usize, identity: Identity) -> Option<&'static Node> {
    let child = || regions.nodes.child(path.innermost.get(), hint, identity, &regions.meters);
    let found = (path.unmeasured.get() == 0).then(child).flatten();
    if found.is_none() {
        path.unmeasured.set(path.unmeasured.get().saturating_add(1));
        note_lost();
    }
    found
}

#[cold]
#[inline(never)]
fn end_other(regions: &Regions, name: Name, now: u64) {
    let Some(text) = kept(regions, name) else { return };
    let passed = |node: &Node| regions.report(Fault::LeftOpen, node.text());
    // A misspelt end in a loop deepens the path each time, and must not search all of it each time.
    let reach =
        if regions.is_news(Fault::EndWithoutBegin, text).is_some() { usize::MAX } else { 64 };
    if !unwind(regions, &regions.named, now, reach, &|node| node.text() == text, &passed) {
        regions.report(Fault::EndWithoutBegin, text);
    }
}

/// Ends the innermost node that `is_it`, and those inside it, which are `passed` over. Returns
/// false if there is none within `reach`.
fn unwind(
    regions: &Regions,
    path: &Path,
    now: u64,
    reach: usize,
    is_it: &dyn Fn(&Node) -> bool,
    passed: &dyn Fn(&Node),
) -> bool {
    if let Some(fewer) = path.unmeasured.get().checked_sub(1) {
        path.unmeasured.set(fewer);
        return true;
    }
    let search = |from: Option<&'static Node>| from?.outward().take(reach).find(|node| is_it(node));
    let (own, inherited) = (search(path.innermost.get()), search(path.inherited.get()));
    if own.is_none() {
        let Some(inherited) = inherited else { return false };
        path.inherited.set(inherited.parent.get());
    }
    while let Some(node) = path.innermost.get() {
        leave(regions, path, node, now);
        if own.is_some_and(|own| core::ptr::eq(own, node)) {
            break;
        }
        passed(node);
    }
    true
}
