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
    columns: FxHashMap<Box<str>, u32>,
    counts: Examples<'static>,
    product: Box<dyn Evaluator>,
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
        let mut columns = FxHashMap::<Box<str>, u32>::default();
        let texts = sources.as_strings()?.iter().take_while(|_| job.check().is_ok());
        let counts = count(texts, k, |run| {
            let next = columns.len() as u32;
            columns.get(run).copied().or_else(|| columns.insert(run.into(), next).or(Some(next)))
        });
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
        let counts = count(texts, self.k, |run| self.columns.get(run).copied());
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
