//! A Cholesky factor L, grown a row at a time, so that each caller decides what a bad pivot means.

use mercer_kernels::Job;

use super::{BlockedCholesky, add_scaled, dot};
use crate::Result;

/// The most unknowns to factorise.
pub const MOST_FACTORED: usize = 2048;

#[derive(Default)]
pub struct Cholesky {
    /// Each row in turn, as far as its diagonal.
    lower: Vec<f64>,
    len: usize,
    /// Whether cancellation has left some pivot with only a few digits.
    pub is_rough: bool,
}

impl Cholesky {
    /// Factorises the lower triangle of a row-major square, plus a positive `ridge` on its diagonal.
    /// It survives a matrix that rounding has made singular.
    pub fn new(
        mut square: Vec<f64>,
        len: usize,
        ridge: impl Fn(usize) -> f64,
        job: &Job<'_>,
    ) -> Result<Self> {
        let mut factor = Self { lower: Vec::with_capacity(len * (len + 1) / 2), ..Self::default() };
        for i in 0..len {
            job.check()?;
            let diagonal = square[i * len + i].abs() * (1.0 + 1e-14) + ridge(i);
            let row = &mut square[i * len..][..i];
            let pivot = job.level.vectorize(
                #[inline(always)]
                || factor.pivot(row, diagonal),
            );
            factor.is_rough |= pivot < 1e-11 * diagonal;
            factor.push(row, pivot.abs().max(ridge(i)).max(1e-14 * diagonal));
        }
        Ok(factor)
    }

    /// Turns the matrix's next row, up to its diagonal, into the factor's, and returns its pivot.
    #[inline(always)]
    pub fn pivot(&self, row: &mut [f64], diagonal: f64) -> f64 {
        self.solve_lower(row, 0);
        diagonal - dot(row, row)
    }

    /// Takes on such a row, with a positive pivot.
    #[inline(always)]
    pub fn push(&mut self, row: &[f64], pivot: f64) {
        self.lower.extend_from_slice(row);
        self.lower.push(pivot.sqrt());
        self.len += 1;
    }

    /// Leaves an unknown out. Each later row is then one too long, which rotations of columns mend.
    pub fn remove(&mut self, place: usize) {
        let later = self.lower.split_off(place * (place + 1) / 2);
        let (mut start, mut rotations) = (place + 1, Vec::<(f64, f64)>::new());
        self.len -= 1;
        for last in place..self.len {
            let first = self.lower.len();
            self.lower.extend_from_slice(&later[start..][..last + 2]);
            start += last + 2;
            let row = &mut self.lower[first..];
            for (at, (cos, sin)) in (place..).zip(&rotations) {
                (row[at], row[at + 1]) =
                    (cos * row[at] + sin * row[at + 1], cos * row[at + 1] - sin * row[at]);
            }
            let length = row[last].hypot(row[last + 1]);
            rotations.push((row[last] / length, row[last + 1] / length));
            row[last] = length;
            self.lower.pop();
        }
    }

    pub fn clear(&mut self) {
        self.lower.clear();
        self.len = 0;
    }

    /// As far as its diagonal.
    #[inline(always)]
    pub fn row(&self, i: usize) -> &[f64] {
        &self.lower[i * (i + 1) / 2..][..=i]
    }

    /// x ← L⁻¹x, for an x that is zero before `first`.
    #[inline(always)]
    pub fn solve_lower(&self, x: &mut [f64], first: usize) {
        for i in first..self.len {
            let row = self.row(i);
            x[i] = (x[i] - dot(&row[first..i], &x[first..i])) / row[i];
        }
    }

    /// x ← L⁻ᵀx.
    #[inline(always)]
    pub fn solve_upper(&self, x: &mut [f64]) {
        for i in (0..self.len).rev() {
            let row = self.row(i);
            x[i] /= row[i];
            let solved = x[i];
            add_scaled(&mut x[..i], -solved, row);
        }
    }

    /// x ← (LLᵀ)⁻¹x.
    pub fn solve(&self, x: &mut [f64]) {
        self.solve_lower(x, 0);
        self.solve_upper(x);
    }
}

/// The same factor in half the memory, for solving one vector at a time.
impl From<BlockedCholesky<f64>> for Cholesky {
    fn from(factor: BlockedCholesky<f64>) -> Self {
        let rows: Vec<&[f64]> = factor.rows().collect();
        Self { lower: rows.concat(), len: rows.len(), is_rough: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn factor_among(unknowns: &[usize]) -> Cholesky {
        let value = |i: usize, j: usize| 1.0 / (1.0 + i.abs_diff(j) as f64);
        let mut factor = Cholesky::default();
        for (at, &i) in unknowns.iter().enumerate() {
            let mut row: Vec<f64> = unknowns[..at].iter().map(|&j| value(i, j)).collect();
            let pivot = factor.pivot(&mut row, value(i, i));
            factor.push(&row, pivot);
        }
        factor
    }

    #[test]
    fn removing_an_unknown_leaves_the_factor_of_the_others() {
        for place in 0..5 {
            let mut unknowns = vec![0, 1, 3, 4, 8];
            let mut factor = factor_among(&unknowns);
            factor.remove(place);
            unknowns.remove(place);
            let expected = factor_among(&unknowns);
            assert_eq!((factor.len, factor.lower.len()), (4, 10));
            assert!(factor.lower.iter().zip(expected.lower).all(|(a, b)| (a - b).abs() < 1e-14));
        }
    }
}
