//! The `words` kernel: a text is its sparse tf-idf vector, of length 1.

use std::borrow::Cow;
use std::sync::Arc;

use super::measure::{Measure, Scaled};
use super::{Evaluator, Packed, Profile, Real, pack_in_both_precisions};
use crate::frequencies::{Frequencies, Splitter};
use crate::vectors::{SparseRows, Vectors, stacked};
use crate::{Examples, Job, Result};

/// The vector operations that it takes to split a text and look up its terms, for each byte.
const WORK_PER_BYTE: f64 = 50.0;

pub struct Words<'a> {
    frequencies: Arc<Frequencies>,
    sources: Examples<'a>,
    vectors: Examples<'static>,
    product: Box<dyn Evaluator>,
}

fn vectors<'t>(texts: impl Iterator<Item = Cow<'t, str>>, known: &Frequencies) -> Vectors<'static> {
    let (mut rows, mut splitter) = (SparseRows::default(), Splitter::default());
    texts.for_each(|text| rows.push_unordered(&mut known.vector(&text, &mut splitter)));
    rows.finish(known.width().max(1))
}

impl<'a> Words<'a> {
    pub fn new(
        frequencies: Arc<Frequencies>,
        sources: &Examples<'a>,
        single: bool,
        job: &Job<'_>,
    ) -> Result<Self> {
        let texts = sources.as_texts()?;
        let batch = job.batch(sources.len(), WORK_PER_BYTE * texts.mean_length());
        let parts = job.map((0..sources.len().max(1)).step_by(batch), |first| {
            let rows = first..sources.len().min(first + batch);
            Ok(vectors(rows.map(|row| texts.get(row)), &frequencies))
        })?;
        let vectors = stacked(&Vec::from_iter(&parts)).into();
        let product = Scaled::new(Measure::Dot, 1.0).bind(&vectors, single, job)?;
        Ok(Self { frequencies, sources: sources.clone(), vectors, product })
    }

    fn pack<'s, T: Real>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        if targets.is(&self.sources) {
            return T::pack(&*self.product, &self.vectors, rows);
        }
        let texts = targets.as_texts()?;
        let fresh = vectors(rows.iter().map(|&row| texts.get(row as usize)), &self.frequencies);
        T::pack(&*self.product, &fresh.into(), &Vec::from_iter(0..rows.len() as u32))
    }
}

impl Evaluator for Words<'_> {
    fn profile(&self) -> Profile {
        self.product.profile()
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        let has_terms = if examples.is(&self.sources) {
            self.product.diagonal(&self.vectors, row)? > 0.0
        } else {
            let texts = examples.as_texts()?;
            let text = texts.get(row as usize);
            !self.frequencies.vector(&text, &mut Splitter::default()).is_empty()
        };
        Ok(has_terms.into())
    }

    pack_in_both_precisions!();
}
