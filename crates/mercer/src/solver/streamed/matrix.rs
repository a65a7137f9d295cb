//! A matrix that is read in passes, and the products of one strip of it.

use mercer_kernels::Job;
use mercer_simd::Level;

use super::Linear;
use crate::Result;

/// Sums are formed for blocks of this many rows, counted from the first, and then added in order.
/// So they are the same however the rows arrive, and whichever thread takes a block.
pub const BLOCK_ROWS: usize = 1024;
/// This many columns of a strip stay in the first-level cache while every function reads them.
const RUN: usize = 32;
pub const LANES: usize = 8;

pub trait Matrix {
    /// Starts a sum for each block, adds the block's strips to it, and merges the sums in order.
    /// A sum holds about `values` numbers until it is merged.
    fn pass<Sum: Send>(
        &mut self,
        values: usize,
        add: impl Fn(&mut Option<Sum>, &Strip<'_>) + Sync,
        merge: impl FnMut(Sum) -> Result<()>,
        job: &Job<'_>,
    ) -> Result<()>;
}

/// What is known of a row beside its values.
#[derive(Clone, Copy)]
pub struct Row {
    /// Its value, or the number of its class.
    pub label: f64,
    pub weight: f64,
    /// C times its weight, which is positive.
    pub cost: f64,
    /// Random bits that depend only on the seed and the row's number.
    pub lot: u64,
}

impl Row {
    pub fn set_c(&mut self, c: f64) {
        self.cost = (c * self.weight).max(f64::MIN_POSITIVE);
    }

    /// Whether the row is in a sample of this share of the rows. A larger one holds a smaller.
    pub fn is_among(&self, share: f64) -> bool {
        ((self.lot >> 32) as f64) < share * (1u64 << 32) as f64
    }

    pub fn fold(&self, folds: u32) -> u32 {
        self.lot as u32 % folds
    }
}

/// A few rows' values, column by column. Each column is padded with zeros to whole panels.
pub struct Strip<'s> {
    pub rows: &'s [Row],
    pub values: &'s [f64],
}

impl Strip<'_> {
    pub fn lanes(&self) -> usize {
        self.rows.len().next_multiple_of(LANES)
    }

    pub fn row(&self, lane: usize) -> impl Iterator<Item = f64> {
        self.values[lane..].iter().step_by(self.lanes()).copied()
    }

    /// Each function's value for every lane.
    pub fn scores<'f>(
        &self,
        functions: impl Iterator<Item = &'f Linear> + Clone,
        level: Level,
    ) -> Vec<f64> {
        let lanes = self.lanes();
        let intercepts = functions.clone().flat_map(|f| std::iter::repeat_n(f.intercept, lanes));
        let mut scores: Vec<f64> = intercepts.collect();
        for (first, run) in (0..).step_by(RUN).zip(self.values.chunks(RUN * lanes)) {
            for (function, scores) in functions.clone().zip(scores.chunks_mut(lanes)) {
                let coefficients = function.coefficients[first..].iter().copied();
                level.add_weighted(coefficients.zip(run.chunks_exact(lanes)), scores);
            }
        }
        scores
    }

    /// For each function, adds every column's product with its `factors` to that column's total.
    /// The totals are kept a vector wide, so that no sum across lanes is needed here.
    pub fn add_transposed(&self, factors: &[f64], totals: &mut [[f64; LANES]], level: Level) {
        let (lanes, columns) = (self.lanes(), self.values.len() / self.lanes());
        level.vectorize(
            #[inline(always)]
            || {
                for (first, run) in (0..).step_by(RUN).zip(self.values.chunks(RUN * lanes)) {
                    for (factors, totals) in factors.chunks(lanes).zip(totals.chunks_mut(columns)) {
                        add_products(run, factors, &mut totals[first..]);
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn add_products(columns: &[f64], factors: &[f64], totals: &mut [[f64; LANES]]) {
    let vectors = factors.as_chunks::<LANES>().0;
    for (column, total) in columns.chunks_exact(factors.len()).zip(totals) {
        let mut sum = *total;
        let pairs = column.as_chunks::<LANES>().0.iter().zip(vectors);
        // A full strip has a length that the compiler can unroll.
        if vectors.len() == 8 {
            pairs.take(8).for_each(|(values, factors)| add_product(&mut sum, values, factors));
        } else {
            pairs.for_each(|(values, factors)| add_product(&mut sum, values, factors));
        }
        *total = sum;
    }
}

#[inline(always)]
fn add_product(sum: &mut [f64; LANES], a: &[f64; LANES], b: &[f64; LANES]) {
    *sum = std::array::from_fn(|lane| sum[lane] + a[lane] * b[lane]);
}
