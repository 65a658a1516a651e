//! Calls by the place in the program that made them.

use crate::ranking::ranked;
use crate::{Activity, Load};
use nonius_profile::{Calls, File, FileKey, Profile, Site, SiteId};
use std::collections::{BTreeMap, HashMap};

static UNRECORDED: Site =
    Site { file: None, line: None, function: None, module: None, offset: 0, in_runtime: false };

/// A job's sites, with those merged that a reader could not tell apart: by source line, or else by
/// function, or else by address.
pub struct Sites<'a> {
    /// The one that stands for each set. The first is for calls whose site was not recorded.
    distinct: Vec<&'a Site>,
    index_of: HashMap<SiteId, usize>,
}

/// What one site did.
#[derive(Clone, Debug, PartialEq)]
pub struct SiteUse<'a> {
    /// Where it is. All its fields are empty for the calls whose site was not recorded.
    pub site: &'a Site,
    /// Its calls.
    pub activity: Activity,
    /// On how many files it made them.
    pub files: usize,
    /// The one of those that took most work.
    pub busiest: &'a FileKey,
    busiest_weight: u128,
}

impl<'a> Sites<'a> {
    /// Those of a whole job.
    pub fn of(profile: &'a Profile) -> Self {
        let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (&id, site) in &profile.sites {
            let module = site.line.is_none().then_some(&site.module);
            let offset = (site.line.is_none() && site.function.is_none()).then_some(site.offset);
            let place = (&site.file, site.line, &site.function, module, offset, site.in_runtime);
            alike.entry(place).or_default().push((site, id));
        }
        let mut sites = Self { distinct: vec![&UNRECORDED], index_of: HashMap::new() };
        for set in alike.into_values() {
            sites.index_of.extend(set.iter().map(|&(_, id)| (id, sites.distinct.len())));
            sites.distinct.extend(set.iter().map(|&(site, _)| site).min());
        }
        sites
    }

    /// The site that stands for this one. All its fields are empty if it was not recorded.
    pub fn site(&self, id: SiteId) -> &'a Site {
        self.at(self.index(id))
    }

    pub(crate) fn index(&self, id: SiteId) -> usize {
        *self.index_of.get(&id).unwrap_or(&0)
    }

    pub(crate) fn at(&self, index: usize) -> &'a Site {
        self.distinct[index]
    }

    /// What each site did with these files, the one that took most work first.
    pub fn over(
        &self,
        files: impl IntoIterator<Item = (&'a FileKey, &'a File)>,
    ) -> Vec<SiteUse<'a>> {
        self.over_calls(files.into_iter().map(|(key, file)| (key, file.calls())))
    }

    /// Likewise, for some of the calls on each file.
    pub fn over_calls(
        &self,
        files: impl IntoIterator<Item = (&'a FileKey, &'a [Calls])>,
    ) -> Vec<SiteUse<'a>> {
        let (mut uses, mut position) = (Vec::new(), BTreeMap::new());
        let mut placed = Vec::new();
        for (key, calls) in files {
            placed.clear();
            placed.extend(calls.iter().map(|c| (self.index(c.site), c)));
            placed.sort_by_key(|entry| entry.0);
            for from_one in placed.chunk_by(|a, b| a.0 == b.0) {
                let index = from_one[0].0;
                let at = *position.entry(index).or_insert_with(|| {
                    uses.push(SiteUse::new(self.distinct[index], key));
                    uses.len() - 1
                });
                uses[at].add(key, from_one.iter().map(|entry| entry.1));
            }
        }
        ranked(uses, |site| site.activity.load)
    }
}

impl<'a> SiteUse<'a> {
    fn new(site: &'a Site, busiest: &'a FileKey) -> Self {
        Self { site, activity: Activity::default(), files: 0, busiest, busiest_weight: 0 }
    }

    fn add(&mut self, key: &'a FileKey, calls: impl Iterator<Item = &'a Calls>) {
        let mut load = Load::default();
        for calls in calls {
            load += Load::of_calls(key.kind, calls);
            self.activity.add(key.kind, calls);
        }
        self.files += 1;
        if load.weight() > self.busiest_weight {
            (self.busiest, self.busiest_weight) = (key, load.weight());
        }
    }
}
