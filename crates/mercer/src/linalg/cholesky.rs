//! A Cholesky factorisation that survives a matrix which rounding has made singular.

use mercer_kernels::Job;

use super::matrix::{add_scaled, dot};
use crate::Result;

/// The most unknowns to factorise.
pub const MOST_FACTORED: usize = 2048;

pub struct Cholesky {
    lower: Vec<f64>,
    len: usize,
    /// Whether cancellation has left some pivot with only a few digits.
    pub is_rough: bool,
}

impl Cholesky {
    /// Factorises the lower triangle of a row-major square, plus a positive `ridge` on its diagonal.
    pub fn new(
        mut lower: Vec<f64>,
        len: usize,
        ridge: impl Fn(usize) -> f64,
        job: &Job<'_>,
    ) -> Result<Self> {
        let mut is_rough = false;
        for i in 0..len {
            job.check()?;
            let (earlier, rest) = lower.split_at_mut(i * len);
            let row = &mut rest[..=i];
            job.level.vectorize(
                #[inline(always)]
                || forward(earlier, len, &mut row[..i]),
            );
            let diagonal = row[i].abs() * (1.0 + 1e-14) + ridge(i);
            let pivot = diagonal - dot(&row[..i], &row[..i]);
            is_rough |= pivot < 1e-11 * diagonal;
            row[i] = pivot.abs().max(ridge(i)).max(1e-14 * diagonal).sqrt();
        }
        Ok(Self { lower, len, is_rough })
    }

    /// x ← (LLᵀ)⁻¹x.
    pub fn solve(&self, x: &mut [f64]) {
        forward(&self.lower, self.len, x);
        for i in (0..self.len).rev() {
            let row = &self.lower[i * self.len..][..=i];
            x[i] /= row[i];
            let solved = x[i];
            add_scaled(&mut x[..i], -solved, row);
        }
    }
}

#[inline(always)]
fn forward(lower: &[f64], stride: usize, x: &mut [f64]) {
    for i in 0..x.len() {
        let row = &lower[i * stride..][..=i];
        x[i] = (x[i] - dot(&row[..i], &x[..i])) / row[i];
    }
}
