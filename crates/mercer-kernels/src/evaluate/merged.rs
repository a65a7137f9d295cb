//! A distance between very wide sparse rows with huge values, one pair at a time.
//!
//! Sizes and overlaps would cancel on such rows, so each pair's columns are merged and subtracted.

use std::cmp::Ordering;

use super::measure::Scaled;
use super::{Evaluator, Packed, Profile, Real, Scratch, Strip, pack_in_both_precisions};
use crate::{Examples, Result};

type Entries = Vec<(u32, f64)>;

pub struct Merged {
    scaled: Scaled,
    sources: Vec<Entries>,
}

impl Merged {
    pub fn new(scaled: Scaled, sources: &Examples<'_>) -> Result<Self> {
        let vectors = sources.vectors()?;
        Ok(Self {
            scaled,
            sources: (0..vectors.len()).map(|row| vectors.row(row).entries()).collect(),
        })
    }

    fn value(&self, mut a: &[(u32, f64)], mut b: &[(u32, f64)]) -> f64 {
        let measure = self.scaled.measure;
        let mut sum = 0.0;
        while let ([(left, x), a_rest @ ..], [(right, y), b_rest @ ..]) = (a, b) {
            match left.cmp(right) {
                Ordering::Less => {
                    sum += measure.term(*x, 0.0);
                    a = a_rest;
                }
                Ordering::Greater => {
                    sum += measure.term(0.0, *y);
                    b = b_rest;
                }
                Ordering::Equal => {
                    sum += measure.term(*x, *y);
                    (a, b) = (a_rest, b_rest);
                }
            }
        }
        let rest: f64 = a.iter().chain(b).map(|entry| measure.term(entry.1, 0.0)).sum();
        self.scaled.scale * (sum + rest)
    }

    fn pack<'s, T: Real>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        let vectors = targets.vectors()?;
        let targets = rows.iter().map(|&row| vectors.row(row as usize).entries()).collect();
        Ok(Box::new(MergedStrip { merged: self, targets }))
    }
}

impl Evaluator for Merged {
    fn profile(&self) -> Profile {
        let nonzeros: usize = self.sources.iter().map(Vec::len).sum();
        Profile {
            cost: 200.0 * nonzeros as f64 / self.sources.len().max(1) as f64,
            ..Profile::PLAIN
        }
    }

    fn diagonal(&self, _: &Examples<'_>, _: u32) -> Result<f64> {
        Ok(0.0)
    }

    pack_in_both_precisions!();
}

struct MergedStrip<'s> {
    merged: &'s Merged,
    targets: Vec<Entries>,
}

impl<T: Real> Strip<T> for MergedStrip<'_> {
    fn fill(&self, sources: &[u32], out: &mut [T], _: &mut Scratch<T>) -> Result<()> {
        for (&source, out) in sources.iter().zip(out.chunks_mut(T::padded(self.targets.len()))) {
            for (target, out) in self.targets.iter().zip(out) {
                *out = T::of(self.merged.value(&self.merged.sources[source as usize], target));
            }
        }
        Ok(())
    }
}
