//! The samples so far. A place is known by module and offset at once, and by function later.

use crate::news::News;
use nonius_profile::{PlaceId, Stacks};
use nonius_symbols::{Frame, Symbols};
use rustc_hash::FxHashMap;
use std::time::Instant;

/// The samples so far.
#[derive(Default)]
pub struct Book {
    /// All of them.
    pub stacks: Stacks,
    /// What differs from the last save.
    changed: Stacks,
    unresolved: Vec<(PlaceId, Frame)>,
    /// By module and start.
    variants: FxHashMap<(u64, u64), Vec<u8>>,
}

impl Book {
    pub(crate) fn enter(&mut self, news: News, symbols: &mut Symbols) {
        for module in news.modules {
            let variants = crate::variants::of(&module.path, &module.build_id).into_iter();
            self.variants.extend(variants.map(|(start, name)| ((module.id, start), name)));
            match module.file {
                Some(file) => {
                    symbols.add_open_module(module.id, &module.path, &module.build_id, file)
                }
                None => symbols.add_module(module.id, &module.path, &module.build_id),
            }
        }
        for (id, module, place) in news.places {
            self.unresolved.push((id, Frame { module, offset: place.offset }));
            self.changed.places.insert(id, place.clone());
            self.stacks.places.insert(id, place);
        }
        // Module by module, so that none has to be read twice.
        self.unresolved.sort_unstable_by_key(|(_, frame)| (frame.module, frame.offset));
        self.changed.links.extend(news.links.iter().copied());
        self.stacks.links.extend(news.links);
        for (thread, counts) in news.samples {
            let changed = self.changed.threads.entry(thread.clone()).or_default();
            let sums = self.stacks.threads.entry(thread).or_default();
            for (stack, count) in counts {
                let sum = sums.entry(stack).or_default();
                *sum += count;
                changed.insert(stack, *sum);
            }
        }
    }

    /// Whether every place has its functions.
    pub fn is_resolved(&self) -> bool {
        self.unresolved.is_empty()
    }

    /// Reads debug information, which can be slow, and starts on no place after the `deadline`.
    pub fn resolve(&mut self, symbols: &mut Symbols, deadline: Option<Instant>) {
        while deadline.is_none_or(|deadline| Instant::now() < deadline)
            && let Some((id, frame)) = self.unresolved.pop()
        {
            if let Some(place) = self.stacks.places.get_mut(&id) {
                place.functions = symbols.functions(frame);
                let variant = place
                    .function_offset
                    .and_then(|start| self.variants.get(&(frame.module, start)));
                if let Some((outer, name)) = place.functions.last_mut().zip(variant) {
                    outer.name = Some(name[..].into());
                }
                self.changed.places.insert(id, place.clone());
            }
        }
    }

    /// What differs from the last time that this was asked.
    pub fn take_changes(&mut self) -> Stacks {
        std::mem::take(&mut self.changed)
    }
}
