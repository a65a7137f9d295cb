//! One problem's part of the kernel matrix, in one precision.

mod keep;
mod square;
mod whole;

use std::sync::Arc;

use super::{Block, Matrix};
use crate::evaluate::targets::{Targets, sum_blocks};
use crate::evaluate::{Profile, Real};
use crate::{Job, Result};
pub use square::Square;

/// Below this share of a problem's rows, picking their values out of stored segments is faster than
/// summing the segments whole.
const PICK_BELOW: f64 = 0.12;
/// The vector operations that it takes to pick a vector's values out of stored segments.
const PICKING_COST: f64 = 24.0;

pub struct Submatrix<'m, T> {
    matrix: &'m Matrix<'m>,
    /// The example number of each row.
    examples: Vec<u32>,
    groups: Vec<Group<'m, T>>,
    /// The linear kernel's sum of sources; zero between calls.
    collapsed: Vec<f64>,
    /// Each row's value with itself, or NaN until a lazy square has needed it.
    diagonal: Vec<T>,
}

struct Group<'m, T> {
    number: usize,
    rows: std::ops::Range<usize>,
    packed: Option<keep::Packed<'m, T>>,
    /// Against this group, the segments of each group's rows. Empty until values are stored.
    blocks: Vec<Arc<Block<T>>>,
}

/// Rows of a submatrix that serve as targets. They are packed when first needed.
pub struct Selection<'m, T> {
    rows: Vec<u32>,
    packed: Option<Targets<'m, T>>,
}

impl<T> Selection<'_, T> {
    pub fn new(rows: Vec<u32>) -> Self {
        Self { rows, packed: None }
    }

    pub fn rows(&self) -> &[u32] {
        &self.rows
    }
}

/// A row's segments against the first and the last group.
type Stored<'s, T> = [&'s [T]; 2];

impl<'m, T: Real> Submatrix<'m, T> {
    pub(super) fn new(matrix: &'m Matrix<'m>, numbers: &[usize]) -> Self {
        assert!(matches!(numbers.len(), 1 | 2));
        let (mut examples, mut groups) = (Vec::new(), Vec::new());
        for &number in numbers {
            let start = examples.len();
            examples.extend(&matrix.groups[number]);
            groups.push(Group {
                number,
                rows: start..examples.len(),
                packed: None,
                blocks: Vec::new(),
            });
        }
        Self { matrix, examples, groups, collapsed: Vec::new(), diagonal: Vec::new() }
    }

    pub fn matrix(&self) -> &'m Matrix<'m> {
        self.matrix
    }

    /// The example number of each row.
    pub fn examples(&self) -> &[u32] {
        &self.examples
    }

    fn example_numbers(&self, rows: impl IntoIterator<Item = u32>) -> Vec<u32> {
        rows.into_iter().map(|row| self.examples[row as usize]).collect()
    }

    fn pack(&self, rows: &[u32]) -> Result<Targets<'m, T>> {
        let Matrix { evaluator, examples, job, .. } = *self.matrix;
        Targets::pack(evaluator, examples, &self.example_numbers(rows.iter().copied()), job)
    }

    /// A row's group, and its position there.
    #[inline]
    fn locate(&self, row: u32) -> (usize, usize) {
        let boundary = self.groups[0].rows.end;
        let group = usize::from(row as usize >= boundary);
        (group, row as usize - group * boundary)
    }

    fn stored(&self, row: u32) -> Option<Stored<'_, T>> {
        let (group, position) = self.locate(row);
        let against = |other: usize| self.groups[other].blocks.get(group)?.get(position);
        Some([against(0)?, against(self.groups.len() - 1)?])
    }

    /// Asks memory for the values that [`Submatrix::pick`] will want.
    #[inline]
    fn prefetch(&self, stored: Stored<'_, T>, targets: &[u32]) {
        for (group, position) in targets.iter().map(|&target| self.locate(target)) {
            mercer_simd::prefetch(&stored[group][position]);
        }
    }

    #[inline]
    fn pick(&self, stored: Stored<'_, T>, targets: &[u32], out: &mut [T]) {
        for (out, &target) in out.iter_mut().zip(targets) {
            let (group, position) = self.locate(target);
            *out = stored[group][position];
        }
    }

    /// Σ weight × K(source, target) for each target, over distinct (source, weight) terms. With
    /// `keep`, the sources are likely to come again, and their values may be stored.
    pub fn sum(
        &mut self,
        terms: &[(u32, f64)],
        targets: &mut Selection<'m, T>,
        keep: bool,
    ) -> Result<Vec<f64>> {
        let (job, count) = (self.matrix.job, targets.rows.len());
        if terms.is_empty() || count == 0 {
            return Ok(vec![0.0; count]);
        }
        if self.matrix.collapses {
            return self.sum_collapsed(terms, &targets.rows, job);
        }
        let rows: Vec<u32> = terms.iter().map(|term| term.0).collect();
        let weights: Vec<T> = terms.iter().map(|term| T::of(term.1)).collect();
        if keep && self.matrix.keeps_segments() {
            self.store(&rows)?;
        }
        let stored: Vec<_> = rows.iter().map(|&row| self.stored(row)).collect();
        let all_stored = stored.iter().all(Option::is_some);
        if all_stored && count as f64 >= PICK_BELOW * self.examples.len() as f64 {
            let stored: Vec<_> = stored.into_iter().flatten().collect();
            return self.sum_whole_segments(&stored, &weights, &targets.rows, job);
        }
        if !all_stored && targets.packed.is_none() {
            targets.packed = Some(self.pack(&targets.rows)?);
        }
        let sources = self.example_numbers(rows);
        self.matrix.evaluator.expect(&sources, job)?;
        let mut totals = vec![0.0; T::padded(count)];
        match &targets.packed {
            Some(packed) if stored.iter().all(Option::is_none) => {
                packed.accumulate(&sources, &weights, &mut totals, job)?;
            }
            _ => self.sum_partly_stored(&sources, &stored, &weights, targets, &mut totals)?,
        }
        totals.truncate(count);
        Ok(totals)
    }

    fn sum_whole_segments(
        &self,
        stored: &[Stored<'_, T>],
        weights: &[T],
        targets: &[u32],
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        const LANES: usize = 128;
        let run_len = self.matrix.profile.run_len;
        let mut totals =
            Vec::from_iter((0..self.groups.len()).map(|group| vec![0.0; stored[0][group].len()]));
        // Memory is read fastest in long stretches, so each thread takes few.
        let count = self.examples.len().div_ceil(LANES);
        let shortest = job.batch(count, (stored.len() * LANES / 4) as f64);
        let stretch = LANES * shortest.max(count.div_ceil(2 * job.threads()) + 1);
        let stretches = totals.iter_mut().enumerate().flat_map(|(group, totals)| {
            (0..).step_by(stretch).zip(totals.chunks_mut(stretch)).map(move |own| (group, own))
        });
        job.map(stretches, |(group, (first, totals))| {
            for (stored, weights) in stored.chunks(run_len).zip(weights.chunks(run_len)) {
                let rows = stored.iter().map(|segments| &segments[group][first..]);
                job.level.add_weighted(weights.iter().copied().zip(rows), totals);
            }
            Ok(())
        })?;
        let places = targets.iter().map(|&target| self.locate(target));
        Ok(places.map(|(group, position)| totals[group][position]).collect())
    }

    fn sum_partly_stored(
        &self,
        sources: &[u32],
        stored: &[Option<Stored<'_, T>>],
        weights: &[T],
        targets: &Selection<'m, T>,
        totals: &mut [f64],
    ) -> Result<()> {
        let missing = stored.iter().filter(|stored| stored.is_none()).count();
        let cost = PICKING_COST + self.matrix.profile.cost * missing as f64 / stored.len() as f64;
        let profile = Profile { cost, ..self.matrix.profile };
        let job = self.matrix.job;
        sum_blocks(&profile, sources, weights, totals, job, |strip, first, sum, scratch| {
            let (lanes, stored) = (sum.totals.len(), &stored[first..][..sum.sources.len()]);
            sum.of_block(scratch, |sources, block, scratch| {
                let missing = sources.iter().zip(stored).filter(|entry| entry.1.is_none());
                let missing: Vec<u32> = missing.map(|entry| *entry.0).collect();
                if let Some(packed) = targets.packed.as_ref().filter(|_| !missing.is_empty()) {
                    packed.strip(strip).fill(
                        &missing,
                        &mut block[..missing.len() * lanes],
                        scratch,
                    )?;
                }
                // Working backwards moves each computed row to its place before that is overwritten.
                let mut computed = missing.len();
                for (at, stored) in stored.iter().enumerate().rev() {
                    match stored {
                        Some(stored) => {
                            let rows = &targets.rows[strip * profile.strip_len..];
                            self.pick(*stored, rows, &mut block[at * lanes..][..lanes]);
                        }
                        None => {
                            computed -= 1;
                            block.copy_within(computed * lanes..(computed + 1) * lanes, at * lanes);
                        }
                    }
                }
                Ok(())
            })
        })
    }

    /// Σ weight × (source · target) = (Σ weight × source) · target, in `f64`.
    fn sum_collapsed(
        &mut self,
        terms: &[(u32, f64)],
        targets: &[u32],
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let vectors = self.matrix.examples.vectors()?;
        let row = |row: u32| vectors.row(self.examples[row as usize] as usize);
        let sum = &mut self.collapsed;
        sum.resize(vectors.width(), 0.0);
        terms.iter().for_each(|&(source, weight)| row(source).add_to(weight, sum));
        let batch = job.batch(targets.len(), vectors.values_per_row() + 10.0);
        let totals = job.map(targets.chunks(batch), |targets| {
            Ok(targets.iter().map(|&target| row(target).dot(sum)).collect::<Vec<_>>())
        })?;
        if vectors.is_sparse() {
            terms.iter().for_each(|term| {
                row(term.0).for_each_nonzero(|column, _| sum[column as usize] = 0.0)
            });
        } else {
            sum.fill(0.0);
        }
        Ok(totals.concat())
    }
}
