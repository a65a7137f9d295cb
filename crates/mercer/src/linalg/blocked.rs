//! The Cholesky factor L of a whole matrix A = L Lᵀ, at the speed of a matrix product.
//!
//! Everything is one operation: substitution on a strip of right-hand sides. A new row of L is such
//! a solution against the rows above it, and so is a column of the inverse.

use mercer_kernels::Job;
use mercer_simd::{Float, STRIP_WIDTH};

use super::product::{Strip, View, mirror_lower};
use crate::Result;

/// The rows of L that are found together, a strip to a task.
const WAVE: usize = 8 * STRIP_WIDTH;
/// The unknowns that a substitution takes from the earlier ones in one product.
const BAND: usize = 24;

pub struct BlockedCholesky<T> {
    /// L, and above the diagonal Lᵀ.
    square: Vec<T>,
    len: usize,
}

impl<T: Float> BlockedCholesky<T> {
    /// From the lower triangle of a square. `None` if a pivot is not positive beyond rounding.
    pub fn new(mut square: Vec<T>, len: usize, job: &Job<'_>) -> Result<Option<Self>> {
        let noise = |value: &T| 8.0 * T::ROUNDING * value.widen().abs();
        let floors: Vec<f64> = square.iter().step_by(len + 1).map(noise).collect();
        if !factorize(&mut square, len, &floors, WAVE, job)? {
            return Ok(None);
        }
        mirror_lower(&mut square, len);
        Ok(Some(Self { square, len }))
    }

    fn view(&self) -> View<'_, T> {
        View::new(&self.square, self.len)
    }

    /// Each row of L, as far as its diagonal.
    pub fn rows(&self) -> impl Iterator<Item = &[T]> {
        (0..self.len).map(|row| &self.view().row(row)[..=row])
    }

    /// The logarithm of A's determinant.
    pub fn log_determinant(&self) -> f64 {
        self.square.iter().step_by(self.len + 1).map(|pivot| 2.0 * pivot.widen().ln()).sum()
    }

    /// Replaces each row x with L⁻¹x.
    pub fn solve_lower(&self, rows: &mut [T], job: &Job<'_>) -> Result<()> {
        self.for_each_strip(rows, job, |strip| forward(self.view(), strip.lines_mut(), job))
    }

    /// Replaces each row x with A⁻¹x.
    pub fn solve(&self, rows: &mut [T], job: &Job<'_>) -> Result<()> {
        self.for_each_strip(rows, job, |strip| {
            forward(self.view(), strip.lines_mut(), job)?;
            backward(self.view(), strip.lines_mut(), job)
        })
    }

    fn for_each_strip(
        &self,
        rows: &mut [T],
        job: &Job<'_>,
        solve: impl Fn(&mut Strip<T>) -> Result<()> + Sync,
    ) -> Result<()> {
        job.map(rows.chunks_mut(STRIP_WIDTH * self.len.max(1)), |rows| {
            let mut strip = Strip::of_rows(View::new(rows, self.len), job);
            solve(&mut strip).map(|()| strip.write_rows(rows, self.len, job))
        })
        .map(drop)
    }

    /// The diagonal of A⁻¹ from the row `from` on. The later the row, the less it costs.
    pub fn inverse_diagonal(&self, from: usize, job: &Job<'_>) -> Result<Vec<f64>> {
        let parts = job.map((from..self.len).step_by(STRIP_WIDTH), |first| {
            let mut squares = [0.0; STRIP_WIDTH];
            for line in self.inverse_columns(first, job)?.lines() {
                squares.iter_mut().zip(line).for_each(|(sum, x)| *sum += x.widen() * x.widen());
            }
            Ok(squares)
        })?;
        Ok(parts.as_flattened()[..self.len - from].to_vec())
    }

    /// A⁻¹, row by row.
    pub fn inverse(&self, job: &Job<'_>) -> Result<Vec<T>> {
        let len = self.len;
        let strips = job.map((0..len).step_by(STRIP_WIDTH), |first| {
            let mut strip = self.inverse_columns(first, job)?;
            backward(self.trailing(first), strip.lines_mut(), job).map(|()| strip)
        })?;
        let mut inverse = vec![T::ZERO; len * len];
        for (first, strip) in (0..).step_by(STRIP_WIDTH).zip(strips) {
            let count = STRIP_WIDTH.min(len - first);
            for (row, line) in inverse.chunks_mut(len).skip(first).zip(strip.lines()) {
                row[first..][..count].copy_from_slice(&line[..count]);
            }
        }
        mirror_lower(&mut inverse, len);
        Ok(inverse)
    }

    /// A strip of the columns of L⁻¹ from `first`, without the zeros above that row.
    pub fn inverse_columns(&self, first: usize, job: &Job<'_>) -> Result<Strip<T>> {
        let mut strip = Strip::zeros(self.len - first);
        for (lane, line) in strip.lines_mut().iter_mut().take(STRIP_WIDTH).enumerate() {
            line[lane] = T::ONE;
        }
        forward(self.trailing(first), strip.lines_mut(), job).map(|()| strip)
    }

    fn trailing(&self, first: usize) -> View<'_, T> {
        let (values, rest) = (&self.square[first * (self.len + 1)..], self.len - first);
        View { values, rows: rest, columns: rest, stride: self.len }
    }
}

/// Factorises in place a square with a row for each of the pivots' `floors`, and tells if it could.
fn factorize<T: Float>(
    square: &mut [T],
    stride: usize,
    floors: &[f64],
    wave: usize,
    job: &Job<'_>,
) -> Result<bool> {
    for (first, floors) in (0..).step_by(wave).zip(floors.chunks(wave)) {
        let (above, rest) = square.split_at_mut(first * stride);
        let end = rest.len().min(floors.len() * stride);
        let rows = &mut rest[..end];
        if first > 0 {
            eliminate(View { values: above, rows: first, columns: first, stride }, rows, job)?;
        }
        let corner = &mut rows[first..];
        let is_positive = if wave > STRIP_WIDTH {
            factorize(corner, stride, floors, STRIP_WIDTH, &job.serial())?
        } else {
            factorize_small(corner, stride, floors)
        };
        if !is_positive {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Finds the part of some `rows` of L that lies under the `known` ones, and takes its products from
/// the square to its right.
fn eliminate<T: Float>(known: View<'_, T>, rows: &mut [T], job: &Job<'_>) -> Result<()> {
    let View { columns, stride, .. } = known;
    let strips = job.map(rows.chunks_mut(STRIP_WIDTH * stride), |rows| {
        let count = rows.len().div_ceil(stride);
        let mut strip = Strip::of_rows(View { values: rows, rows: count, columns, stride }, job);
        forward(known, strip.lines_mut(), job)?;
        strip.write_rows(rows, stride, job);
        Ok(strip)
    })?;
    let solved = View { values: rows, rows: rows.len().div_ceil(stride), columns, stride };
    let products = job.map(strips.iter().enumerate(), |(number, strip)| {
        strip.times(solved.rows_from(number * STRIP_WIDTH, usize::MAX), job)
    })?;
    for (first, products) in (0..).step_by(STRIP_WIDTH).zip(products) {
        for (row, line) in rows.chunks_mut(stride).skip(first).zip(products.lines()) {
            let count = STRIP_WIDTH.min(products.lines().len());
            let values = &mut row[columns + first..][..count];
            values.iter_mut().zip(line).for_each(|(value, &product)| *value += -product);
        }
    }
    Ok(())
}

/// At most a strip's width of rows, a column at a time.
fn factorize_small<T: Float>(square: &mut [T], stride: usize, floors: &[f64]) -> bool {
    let len = floors.len();
    let mut column = [T::ZERO; STRIP_WIDTH];
    for (at, &floor) in floors.iter().enumerate() {
        let pivot = square[at * stride + at].widen();
        if !(pivot > floor && pivot.is_finite()) {
            return false;
        }
        square[at * stride + at] = T::of(pivot.sqrt());
        for row in at + 1..len {
            let values = &mut square[row * stride..][..=row];
            let factor = values[at] * T::of(pivot.sqrt().recip());
            (values[at], column[row]) = (factor, factor);
            let later = values[at + 1..].iter_mut().zip(&column[at + 1..]);
            later.for_each(|(value, &other)| *value += -(factor * other));
        }
    }
    true
}

/// X ← L⁻¹X.
fn forward<T: Float>(
    factor: View<'_, T>,
    lines: &mut [[T; STRIP_WIDTH]],
    job: &Job<'_>,
) -> Result<()> {
    let from = |row: usize, column: usize| &factor.values[row * factor.stride + column..];
    for first in (0..lines.len()).step_by(BAND) {
        job.check()?;
        let (solved, rest) = lines.split_at_mut(first);
        let count = BAND.min(rest.len());
        let band = &mut rest[..count];
        job.level.add_product(-T::ONE, from(first, 0), factor.stride, solved, band);
        job.level.vectorize(
            #[inline(always)]
            || {
                for at in 0..count {
                    let row = from(first + at, first);
                    band[at] = substituted(band[at], &row[..at], &band[..at], row[at]);
                }
            },
        );
    }
    Ok(())
}

/// X ← L⁻ᵀX.
fn backward<T: Float>(
    factor: View<'_, T>,
    lines: &mut [[T; STRIP_WIDTH]],
    job: &Job<'_>,
) -> Result<()> {
    let from = |row: usize, column: usize| &factor.values[row * factor.stride + column..];
    for first in (0..lines.len()).step_by(BAND).rev() {
        job.check()?;
        let count = BAND.min(lines.len() - first);
        let (band, solved) = lines[first..].split_at_mut(count);
        job.level.add_product(-T::ONE, from(first, first + count), factor.stride, solved, band);
        job.level.vectorize(
            #[inline(always)]
            || {
                for at in (0..count).rev() {
                    let row = from(first + at, first);
                    band[at] = substituted(band[at], &row[at + 1..count], &band[at + 1..], row[at]);
                }
            },
        );
    }
    Ok(())
}

/// (line − Σ coefficient × solved) ÷ pivot.
#[inline(always)]
fn substituted<T: Float>(
    mut line: [T; STRIP_WIDTH],
    coefficients: &[T],
    solved: &[[T; STRIP_WIDTH]],
    pivot: T,
) -> [T; STRIP_WIDTH] {
    for (&coefficient, solved) in coefficients.iter().zip(solved) {
        for lane in 0..STRIP_WIDTH {
            line[lane] = line[lane] - coefficient * solved[lane];
        }
    }
    let reciprocal = T::ONE / pivot;
    for value in &mut line {
        *value *= reciprocal;
    }
    line
}

#[cfg(test)]
mod tests {
    use super::super::{inner_products, symmetric_inner_products};
    use super::*;
    use crate::Runtime;

    /// The covariance of a Markov chain, whose inverse is tridiagonal and known.
    fn chain(len: usize, ratio: f64) -> Vec<f64> {
        (0..len * len).map(|at| ratio.powi((at / len).abs_diff(at % len) as i32)).collect()
    }

    #[test]
    fn the_inverse_and_determinant_of_a_chain_are_exact_at_every_shape() {
        for (len, threads) in [(2, 1), (23, 1), (33, 2), (70, 1), (257, 3), (300, 1), (550, 2)] {
            Job::run(&Runtime::default().threads(threads), f64::INFINITY, |job| {
                let (ratio, square) = (0.95, chain(len, 0.95));
                let rest = 1.0 - ratio * ratio;
                let factor = BlockedCholesky::new(square.clone(), len, job)?.unwrap();
                assert!((factor.log_determinant() - (len - 1) as f64 * f64::ln(rest)).abs() < 1e-9);
                let exact = |i: usize, j: usize| match i.abs_diff(j) {
                    0 if i == 0 || i == len - 1 => 1.0 / rest,
                    0 => (1.0 + ratio * ratio) / rest,
                    1 => -ratio / rest,
                    _ => 0.0,
                };
                let (inverse, diagonal) = (factor.inverse(job)?, factor.inverse_diagonal(0, job)?);
                let (a, b) = (View::new(&square, len), View::new(&inverse, len));
                let identities = [inner_products(a, b, job)?, symmetric_inner_products(a, b, job)?];
                let mut solved = square.clone();
                factor.solve(&mut solved, job)?;
                for (at, i, j) in (0..len * len).map(|at| (at, at / len, at % len)) {
                    assert!((inverse[at] - exact(i, j)).abs() < 1e-9);
                    assert!((diagonal[i] - exact(i, i)).abs() < 1e-9);
                    for one in [solved[at], identities[0][at], identities[1][at]] {
                        assert!((one - f64::from(i == j)).abs() < 1e-9);
                    }
                }
                Ok(())
            })
            .unwrap();
        }
    }

    #[test]
    fn a_singular_or_indefinite_matrix_has_no_factor() {
        for square in [chain(300, 1.0), chain(300, 1.001), vec![f64::NAN; 300 * 300]] {
            let factor =
                Job::run(&Runtime::default(), 0.0, |job| BlockedCholesky::new(square, 300, job));
            assert!(factor.unwrap().is_none());
        }
    }
}
