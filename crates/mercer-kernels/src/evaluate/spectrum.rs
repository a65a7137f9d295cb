//! The spectrum kernel: a string is the sparse vector of its counts of runs of k letters.

use rustc_hash::FxHashMap;

use super::measure::{Measure, Scaled};
use super::{Evaluator, Packed, Profile, Real, pack_in_both_precisions};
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

/// Numbers the distinct runs. There may be many millions, so the short ones are not allocated one
/// by one, which would take seconds to undo.
#[derive(Default)]
struct Runs {
    short: FxHashMap<[u64; 2], u32>,
    long: FxHashMap<Box<str>, u32>,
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

    fn get(&self, run: &str) -> Option<u32> {
        match Self::short_key(run) {
            Some(key) => self.short.get(&key).copied(),
            None => self.long.get(run).copied(),
        }
    }

    fn get_or_add(&mut self, run: &str) -> u32 {
        let next = self.len() as u32;
        match Self::short_key(run) {
            Some(key) => *self.short.entry(key).or_insert(next),
            None => self.get(run).unwrap_or_else(|| *self.long.entry(run.into()).or_insert(next)),
        }
    }
}

fn runs(text: &str, k: usize) -> impl Iterator<Item = &str> {
    let starts = text.char_indices().map(|(start, _)| start);
    starts.clone().zip(starts.chain([text.len()]).skip(k)).map(|(start, end)| &text[start..end])
}

fn count<'t>(
    texts: impl Iterator<Item = &'t str>,
    k: usize,
    mut column: impl FnMut(&str) -> Option<u32>,
) -> SparseRows {
    let (mut rows, mut entries) = (SparseRows::default(), Vec::new());
    for text in texts {
        entries.clear();
        entries.extend(runs(text, k).filter_map(&mut column).map(|column| (column, 1.0)));
        rows.push_unordered(&mut entries);
    }
    rows
}

impl<'a> Spectrum<'a> {
    pub fn new(k: usize, sources: &Examples<'a>, single: bool, job: &Job<'_>) -> Result<Self> {
        let mut columns = Runs::default();
        let texts = sources.as_strings()?.iter().take_while(|_| job.check().is_ok());
        let counts = count(texts, k, |run| Some(columns.get_or_add(run)));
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
        let strings = targets.as_strings()?;
        let texts = rows.iter().map(|&row| strings.get(row as usize));
        let counts = count(texts, self.k, |run| self.columns.get(run));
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
        let mut all: Vec<&str> = runs(examples.as_strings()?.get(row as usize), self.k).collect();
        all.sort_unstable();
        Ok(all.chunk_by(|a, b| a == b).map(|copies| (copies.len() as f64).powi(2)).sum())
    }

    pack_in_both_precisions!();
}
