//! The table of call sites. A site is known by module and offset at once, and by source line later.

use nonius_profile::{Site, SiteId};
use nonius_symbols::{Frame, Symbols};
use nonius_wire::hash;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

#[derive(Default)]
pub struct Sites {
    pub symbols: Symbols,
    pub(super) rows: BTreeMap<SiteId, Site>,
    /// Ids whose row in the last save is out of date.
    pub(super) changed: BTreeSet<SiteId>,
    unresolved: Vec<(SiteId, Box<[Frame]>)>,
}

impl Sites {
    /// The site of `stack`, and as much of the stack as it takes to tell.
    pub fn enter<'a>(&mut self, stack: &'a [Frame]) -> (SiteId, &'a [Frame]) {
        if stack.is_empty() {
            return (SiteId::UNKNOWN, stack);
        }
        let last = stack.iter().position(|&frame| self.symbols.is_user_code(frame));
        let stack = last.map_or(stack, |last| &stack[..=last]);
        let words = stack.iter().flat_map(|frame| [frame.module, frame.offset]);
        let id = SiteId(words.fold(0, hash::combine) | 1);
        self.rows.entry(id).or_insert_with(|| {
            self.changed.insert(id);
            self.unresolved.push((id, stack.into()));
            self.symbols.outline(stack)
        });
        (id, stack)
    }

    /// Whether the module's record has come. Code in no module needs none.
    pub fn knows(&self, module: u64) -> bool {
        module == 0 || self.symbols.has_module(module)
    }

    pub fn are_resolved(&self) -> bool {
        self.unresolved.is_empty()
    }

    /// Reads debug information, which can be slow, and starts on no site after the `deadline`.
    pub fn resolve(&mut self, deadline: Option<Instant>) {
        while deadline.is_none_or(|deadline| Instant::now() < deadline)
            && let Some((id, stack)) = self.unresolved.pop()
        {
            self.rows.insert(id, self.symbols.site(&stack));
            self.changed.insert(id);
        }
    }
}
