//! The spectrum kernel: a string is the sparse vector of its counts of runs of k letters.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::measure::{Measure, Scaled};
use super::{Evaluator, Packed, Profile, Real, pack_in_both_precisions};
use crate::examples::Strings;
use crate::vectors::SparseRows;
use crate::{Examples, Job, Result};

pub struct Spectrum<'a> {
    k: usize,
    sources: Examples<'a>,
    /// The column of each run that a source has. No other adds to a product.
    columns: Runs,
    counts: Examples<'static>,
    product: Box<dyn Evaluator>,
}

/// The bytes of a run that is held in place.
const SHORT: usize = 15;

/// Numbers the distinct runs of the sources' `text`. There may be many millions, so none is allocated.
#[derive(Default)]
struct Runs {
    short: FxHashMap<[u64; 2], u32>,
    /// Where each is in the text, so that memory does not grow with k.
    long: HashTable<(Range<usize>, u32)>,
}

impl Runs {
    /// The run's length and then its bytes, as the digits of a number.
    fn short_key(run: &str) -> Option<[u64; 2]> {
        (run.len() <= SHORT).then(|| {
            let key = run.bytes().fold(run.len() as u128, |key, byte| key << 8 | u128::from(byte));
            [key as u64, (key >> 64) as u64]
        })
    }

    fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    fn get(&self, text: &str, run: &str) -> Option<u32> {
        if let Some(key) = Self::short_key(run) {
            return self.short.get(&key).copied();
        }
        let found = self.long.find(hash(run), |(place, _)| text[place.clone()] == *run);
        found.map(|&(_, column)| column)
    }

    fn get_or_add(&mut self, text: &str, place: Range<usize>) -> u32 {
        let (run, next) = (&text[place.clone()], self.len() as u32);
        if let Some(key) = Self::short_key(run) {
            return *self.short.entry(key).or_insert(next);
        }
        let spelled = |(place, _): &(Range<usize>, u32)| &text[place.clone()];
        let entry = self.long.entry(hash(run), |one| spelled(one) == run, |one| hash(spelled(one)));
        entry.or_insert((place, next)).get().1
    }
}

fn hash(run: &str) -> u64 {
    FxBuildHasher.hash_one(run)
}

/// Where a row's runs are in the text of all the strings.
fn runs(strings: &Strings, row: usize, k: usize) -> impl Iterator<Item = Range<usize>> {
    let (first, end) = (strings.starts()[row], strings.starts()[row + 1]);
    let starts = strings.get(row).char_indices().map(move |(at, _)| first + at);
    starts.clone().zip(starts.chain([end]).skip(k)).map(|(start, end)| start..end)
}

fn count(
    strings: &Strings,
    rows: impl Iterator<Item = usize>,
    k: usize,
    mut column: impl FnMut(Range<usize>) -> Option<u32>,
) -> SparseRows {
    let (mut counts, mut entries) = (SparseRows::default(), Vec::new());
    for row in rows {
        entries.clear();
        entries.extend(runs(strings, row, k).filter_map(&mut column).map(|column| (column, 1.0)));
        counts.push_unordered(&mut entries);
    }
    counts
}

impl<'a> Spectrum<'a> {
    pub fn new(k: usize, sources: &Examples<'a>, single: bool, job: &Job<'_>) -> Result<Self> {
        let mut columns = Runs::default();
        let strings = sources.as_strings()?;
        let rows = (0..strings.len()).take_while(|_| job.check().is_ok());
        let counts = count(strings, rows, k, |run| Some(columns.get_or_add(strings.values(), run)));
        job.check()?;
        let counts = counts.finish(columns.len().max(1)).into();
        let product = Scaled::new(Measure::Dot, 1.0);
        let product = product.bind(&counts, single, job)?;
        Ok(Self { k, sources: sources.clone(), columns, counts, product })
    }

    fn pack<'s, T: Real>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        if targets.is(&self.sources) {
            return T::pack(&*self.product, &self.counts, rows);
        }
        let (known, strings) = (self.sources.as_strings()?.values(), targets.as_strings()?);
        let column = |run| self.columns.get(known, &strings.values()[run]);
        let counts = count(strings, rows.iter().map(|&row| row as usize), self.k, column);
        let places: Vec<u32> = (0..rows.len() as u32).collect();
        T::pack(&*self.product, &counts.finish(self.counts.width()).into(), &places)
    }
}

impl Evaluator for Spectrum<'_> {
    fn profile(&self) -> Profile {
        self.product.profile()
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        if examples.is(&self.sources) {
            return self.product.diagonal(&self.counts, row);
        }
        let strings = examples.as_strings()?;
        let all = runs(strings, row as usize, self.k).map(|run| &strings.values()[run]);
        let mut all = Vec::from_iter(all);
        all.sort_unstable();
        Ok(all.chunk_by(|a, b| a == b).map(|copies| (copies.len() as f64).powi(2)).sum())
    }

    pack_in_both_precisions!();
}
