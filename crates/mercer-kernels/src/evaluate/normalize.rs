//! Similarities rescaled by each row's value with itself. A row whose own value is zero is similar
//! to nothing, itself included.

use mercer_simd::{Float, Level};

use super::{Evaluator, Packed, Profile, Real, Scratch, Strip, pack_in_both_precisions};
use crate::{Error, Examples, Job, Result};

/// Tanimoto's denominator is up to three times as large, and would give 0 if it overflowed.
const LARGEST_OWN_VALUE: f64 = f64::MAX / 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Normalization {
    /// K(x, y) / √(K(x, x) K(y, y))
    Cosine,
    /// K(x, y) / (K(x, x) + K(y, y) − K(x, y))
    Tanimoto,
}

pub struct Normalized<'a> {
    inner: Box<dyn Evaluator + 'a>,
    normalization: Normalization,
    sources: Examples<'a>,
    diagonal: Vec<f64>,
    fits_single: bool,
    level: Level,
}

fn fits_single(own_value: f64) -> bool {
    own_value == 0.0 || (1e-15..1e15).contains(&own_value)
}

fn own_value(inner: &dyn Evaluator, examples: &Examples<'_>, row: u32) -> Result<f64> {
    match inner.diagonal(examples, row)? {
        value if !value.is_finite() || value > LARGEST_OWN_VALUE => Err(Error::Overflow),
        value if value < 0.0 => Err(Error::Row {
            row: row as usize,
            problem: format!(
                "its similarity to itself is {value}, which `normalize` cannot take the root of"
            ),
        }),
        value => Ok(value),
    }
}

impl<'a> Normalized<'a> {
    pub fn new(
        inner: Box<dyn Evaluator + 'a>,
        normalization: Normalization,
        sources: &Examples<'a>,
        job: &Job<'_>,
    ) -> Result<Self> {
        let own_values = (0..sources.len() as u32).map(|row| own_value(&*inner, sources, row));
        let diagonal: Vec<f64> = own_values.collect::<Result<_>>()?;
        let fits_single = diagonal.iter().copied().all(fits_single);
        let (sources, level) = (sources.clone(), job.level);
        Ok(Self { inner, normalization, sources, diagonal, fits_single, level })
    }

    /// What a row brings to the formula. Out of `f32`'s range it is NaN, which has the row redone.
    fn part<T: Float>(&self, own_value: f64) -> T {
        T::of(match self.normalization {
            _ if T::SINGLE && !fits_single(own_value) => f64::NAN,
            Normalization::Cosine if own_value > 0.0 => own_value.sqrt().recip(),
            Normalization::Cosine => 0.0,
            Normalization::Tanimoto if own_value > 0.0 => own_value,
            // The numerator is zero, so any positive number avoids 0/0.
            Normalization::Tanimoto => 1.0,
        })
    }

    fn pack<'s, T: Real>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        let mut parts = vec![T::ONE; T::padded(rows.len())];
        for (part, &row) in parts.iter_mut().zip(rows) {
            *part = self.part(match targets.is(&self.sources) {
                true => self.diagonal[row as usize],
                false => own_value(&*self.inner, targets, row)?,
            });
        }
        let inner = T::pack(&*self.inner, targets, rows)?;
        Ok(Box::new(NormalizedStrip { normalized: self, inner, parts }))
    }
}

impl Evaluator for Normalized<'_> {
    fn profile(&self) -> Profile {
        let inner = self.inner.profile();
        let error = 2.0 * (inner.error / inner.magnitude + f32::ROUNDING);
        let error = if self.fits_single && !error.is_nan() { error } else { f64::INFINITY };
        Profile { cost: inner.cost + 6.0, magnitude: 1.0, error, ..inner }
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        Ok(if own_value(&*self.inner, examples, row)? > 0.0 { 1.0 } else { 0.0 })
    }

    pack_in_both_precisions!();
}

struct NormalizedStrip<'s, T> {
    normalized: &'s Normalized<'s>,
    inner: Box<dyn Strip<T> + 's>,
    parts: Vec<T>,
}

impl<T: Float> Strip<T> for NormalizedStrip<'_, T> {
    fn fill(&self, sources: &[u32], out: &mut [T], scratch: &mut Scratch<T>) -> Result<()> {
        self.inner.fill(sources, out, scratch)?;
        let Normalized { normalization, diagonal, level, .. } = self.normalized;
        level.vectorize(
            #[inline(always)]
            || {
                for (&source, out) in sources.iter().zip(out.chunks_mut(self.parts.len())) {
                    let own: T = self.normalized.part(diagonal[source as usize]);
                    let values = out.iter_mut().zip(&self.parts);
                    match normalization {
                        Normalization::Cosine => values.for_each(|(k, &part)| *k *= own * part),
                        Normalization::Tanimoto => {
                            values.for_each(|(k, &part)| *k = *k / (own + part - *k))
                        }
                    }
                }
            },
        );
        Ok(())
    }
}
