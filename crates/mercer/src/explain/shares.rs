//! What every way of explaining starts from, and the sums that it adds to.

use super::columns::Columns;
use crate::{Error, Examples, Result};

/// The rows to explain and those of the background, both with their columns separate.
pub struct Problem<'c> {
    pub columns: &'c Columns<'c>,
    pub rows: &'c Examples<'c>,
    pub others: &'c Examples<'c>,
    pub permutations: usize,
}

/// Shapley values so far: rows × columns × outputs.
pub struct Shares {
    pub columns: usize,
    pub outputs: usize,
    values: Vec<f64>,
    /// Empty until something is sampled.
    variances: Vec<f64>,
}

impl Shares {
    pub fn zeros(rows: usize, columns: usize, outputs: usize) -> Self {
        Self {
            columns,
            outputs,
            values: vec![0.0; rows * columns * outputs],
            variances: Vec::new(),
        }
    }

    /// One for each output.
    pub fn values(&mut self, row: usize, column: u32) -> &mut [f64] {
        let first = self.first(row, column);
        &mut self.values[first..][..self.outputs]
    }

    pub fn variances(&mut self, row: usize, column: u32) -> &mut [f64] {
        self.variances.resize(self.values.len(), 0.0);
        let first = self.first(row, column);
        &mut self.variances[first..][..self.outputs]
    }

    fn first(&self, row: usize, column: u32) -> usize {
        (row * self.columns + column as usize) * self.outputs
    }

    /// For scores that depend on one column alone.
    pub fn add_differences(&mut self, column: u32, scores: &[f64], base: &[f64]) {
        for (row, scores) in scores.chunks(self.outputs).enumerate() {
            for ((value, score), base) in self.values(row, column).iter_mut().zip(scores).zip(base)
            {
                *value += score - base;
            }
        }
    }

    /// Multiplies each output's values by its factor.
    pub fn scale(&mut self, factor: impl Fn(usize) -> f64) {
        let factors = Vec::from_iter((0..self.outputs).map(factor));
        self.values.iter_mut().zip(factors.iter().cycle()).for_each(|(value, by)| *value *= by);
        for (variance, by) in self.variances.iter_mut().zip(factors.iter().cycle()) {
            *variance *= by * by;
        }
    }

    /// A novelty score that is nearly zero counts as zero. The columns share that slight change by
    /// their sizes, so that they still add up.
    pub fn spread_remainders(&mut self, scores: &[f64], base: f64) {
        for (values, score) in self.values.chunks_mut(self.columns).zip(scores) {
            let remainder = score - base - values.iter().sum::<f64>();
            let size: f64 = values.iter().map(|value| value.abs()).sum();
            if size > 0.0 {
                values.iter_mut().for_each(|value| *value += remainder * (value.abs() / size));
            }
        }
    }

    /// The values, and their standard errors if any was sampled.
    pub fn finish(mut self) -> Result<(Vec<f64>, Option<Vec<f64>>)> {
        if !self.values.iter().chain(&self.variances).all(|value| value.is_finite()) {
            return Err(Error::Overflow);
        }
        self.variances.iter_mut().for_each(|variance| *variance = variance.sqrt());
        Ok((self.values, (!self.variances.is_empty()).then_some(self.variances)))
    }
}

/// Of each place in some rows of this width. That of equal values is exactly theirs.
pub fn means(rows: &[f64], width: usize) -> Vec<f64> {
    let count = (rows.len() / width) as f64;
    let mean = |at: usize| {
        rows[at] + rows[at..].iter().step_by(width).map(|x| (x - rows[at]) / count).sum::<f64>()
    };
    (0..width).map(mean).collect()
}
