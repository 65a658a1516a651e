//! MPI calls by function and site.

use crate::{Bucket, Rank, Sites};
use nonius_profile::{Histogram, MpiCalls, Site};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Some calls that have returned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Figures {
    pub calls: u64,
    pub bytes: u64,
    pub ns: u64,
}

/// The calls of one function.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionUse<'a> {
    /// Its name in C.
    pub name: &'a str,
    /// Those from all its sites.
    pub figures: Figures,
    /// The longest first.
    pub sites: Vec<SiteUse<'a>>,
    sizes: Histogram,
}

/// The calls of one function from one site.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct SiteUse<'a> {
    pub site: &'a Site,
    pub figures: Figures,
}

impl std::ops::AddAssign for Figures {
    fn add_assign(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.ns = self.ns.saturating_add(other.ns);
    }
}

impl FunctionUse<'_> {
    /// Its transfers, by their bytes.
    pub fn sizes(&self) -> Vec<Bucket> {
        crate::pattern::size_buckets(Some(&self.sizes))
    }
}

/// What these ranks called, the function that took longest first.
pub fn functions<'a: 'r, 'r>(
    ranks: impl IntoIterator<Item = &'r Rank<'a>>,
    sites: &Sites<'a>,
) -> Vec<FunctionUse<'a>> {
    let mut by_name: BTreeMap<&str, (Histogram, BTreeMap<usize, Figures>)> = BTreeMap::new();
    let records = ranks.into_iter().filter_map(|rank| rank.process.mpi.as_deref());
    for row in records.flat_map(|mpi| &mpi.calls).filter(|row| row.calls > 0) {
        let &MpiCalls { calls, bytes, ns, .. } = row;
        let (sizes, by_site) = by_name.entry(&row.function).or_default();
        sizes.merge(&row.sizes);
        *by_site.entry(sites.index(row.site)).or_default() += Figures { calls, bytes, ns };
    }
    let function = |(name, (sizes, by_site)): (_, (_, BTreeMap<usize, Figures>))| {
        let mut figures = Figures::default();
        by_site.values().for_each(|&part| figures += part);
        let used = |(index, figures)| SiteUse { site: sites.at(index), figures };
        let mut sites: Vec<_> = by_site.into_iter().map(used).collect();
        sites.sort_by_key(|site| Reverse(site.figures.ns));
        FunctionUse { name, figures, sites, sizes }
    };
    let mut all: Vec<_> = by_name.into_iter().map(function).collect();
    all.sort_by_key(|function| Reverse(function.figures.ns));
    all
}
