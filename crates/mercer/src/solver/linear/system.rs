//! Newton's equations, (I + Σ hᵢxᵢxᵢᵀ) step = descent, where hᵢ ≥ 0 is a row's curvature.
//!
//! Conjugate gradients run until they have cost as much as a factorisation, which then takes over:
//! of the Hessian if the matrix is narrow, or of the curved rows' inner products if those are few.
//! So neither easy nor ill-conditioned problems cost much more than by the best choice.

use mercer_kernels::Job;

use super::matrix::Matrix;
use crate::Result;
use crate::linalg::{Cholesky, MOST_FACTORED, add_scaled, dot, scale_and_add};

const MOST_CONJUGATE_STEPS: usize = 500;
/// A factorisation that costs no more than this many products is used from the start.
const FEWEST_CONJUGATE_STEPS: f64 = 12.0;
/// The share of the rows' diagonal in the preconditioner. All of it would scatter the many
/// eigenvalues of 1 that a wide matrix has.
const DIAGONAL_SHARE: f64 = 0.01;

/// What is kept from one step to the next.
#[derive(Default)]
pub struct System {
    /// Σ hᵢxᵢxᵢᵀ at the curvatures in `held`.
    hessian: Vec<f64>,
    held: Vec<f64>,
    /// The work that conjugate gradients needed when they were last tried.
    conjugate_cost: f64,
}

/// The work of summing `rows` outer products and factorising them. Dense loops run faster.
pub fn column_cost(matrix: &impl Matrix, rows: usize) -> f64 {
    let (width, values) = (matrix.width() as f64, matrix.values_per_row());
    match matrix.width() <= MOST_FACTORED {
        true if values >= width => rows as f64 * values * values / 8.0 + width.powi(3) / 18.0,
        true => rows as f64 * values * values / 2.0 + width.powi(3) / 18.0,
        false => f64::INFINITY,
    }
}

fn row_cost(matrix: &impl Matrix, rows: usize) -> f64 {
    match rows <= MOST_FACTORED && rows < matrix.width() {
        true => (rows as f64).powi(2) * (matrix.values_per_row() / 2.0 + rows as f64 / 18.0),
        false => f64::INFINITY,
    }
}

fn nonzero(values: impl Iterator<Item = f64>) -> Vec<(usize, f64)> {
    values.enumerate().filter(|term| term.1 != 0.0).collect()
}

impl System {
    /// To be called when the next matrix has other rows than the last.
    pub fn forget_rows(&mut self) {
        self.held.clear();
    }

    /// The step, to a relative residual of `accuracy` or better.
    pub fn solve(
        &mut self,
        matrix: &impl Matrix,
        curvatures: &[f64],
        descent: &[f64],
        accuracy: f64,
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let terms = nonzero(curvatures.iter().copied());
        let equations = Equations { matrix, terms: &terms, descent, job };
        let changes = (self.held.len() == curvatures.len())
            .then(|| nonzero(curvatures.iter().zip(&self.held).map(|(new, old)| new - old)))
            .filter(|changes| 2 * changes.len() < terms.len());
        let by_columns = column_cost(matrix, changes.as_ref().unwrap_or(&terms).len());
        let by_rows = row_cost(matrix, terms.len());
        let cost = by_columns.min(by_rows);
        let product = 2.0 * terms.len() as f64 * (matrix.values_per_row() + 4.0)
            + 4.0 * matrix.width() as f64;
        if cost > self.conjugate_cost.max(FEWEST_CONJUGATE_STEPS * product).max(1e5) {
            let most = ((cost / product) as usize).min(MOST_CONJUGATE_STEPS);
            let (step, taken) = equations.by_diagonal(accuracy, most)?;
            self.conjugate_cost = taken as f64 * product;
            if taken < most || cost.is_infinite() || job.is_out_of_time() {
                return Ok(step);
            }
            self.conjugate_cost = 2.0 * cost;
        }
        // Inner products lose small columns beside large ones, so they must save a good deal.
        if by_columns > (4.0 * by_rows).max(1e6) {
            return equations.by_rows();
        }
        if changes.is_none() {
            self.hessian = vec![0.0; matrix.width().pow(2)];
        }
        for batch in changes.as_ref().unwrap_or(&terms).chunks(256) {
            job.check()?;
            matrix.add_outer_products(batch, &mut self.hessian);
        }
        curvatures.clone_into(&mut self.held);
        let factor = Cholesky::new(self.hessian.clone(), matrix.width(), |_| 1.0, job)?;
        if factor.is_rough {
            self.forget_rows();
        }
        equations.by_factor(factor.is_rough, |x| factor.solve(x))
    }
}

struct Equations<'a, M> {
    matrix: &'a M,
    /// (row, curvature)
    terms: &'a [(usize, f64)],
    descent: &'a [f64],
    job: &'a Job<'a>,
}

impl<M: Matrix> Equations<'_, M> {
    fn by_diagonal(&self, accuracy: f64, most: usize) -> Result<(Vec<f64>, usize)> {
        let mut diagonal = vec![1.0; self.matrix.width()];
        for &(row, curvature) in self.terms {
            let share = DIAGONAL_SHARE * curvature;
            self.matrix.for_each(row, |column, value| diagonal[column] += share * value * value);
        }
        self.conjugate(accuracy, most, |x| x.iter_mut().zip(&diagonal).for_each(|(x, d)| *x /= d))
    }

    /// By Woodbury's identity, the inverse is I − Xᵀ(H⁻¹ + XXᵀ)⁻¹X.
    fn by_rows(&self) -> Result<Vec<f64>> {
        let (matrix, terms, len) = (self.matrix, self.terms, self.terms.len());
        let (mut products, mut spread) = (vec![0.0; len * len], vec![0.0; matrix.width()]);
        for (i, &(row, _)) in terms.iter().enumerate() {
            self.job.check()?;
            matrix.add_to(row, 1.0, &mut spread);
            (0..=i).for_each(|j| products[i * len + j] = matrix.dot(terms[j].0, &spread));
            matrix.for_each(row, |column, _| spread[column] = 0.0);
        }
        let is_stiff = (0..len).any(|i| products[i * len + i] * terms[i].1 > 1e6);
        let factor = Cholesky::new(products, len, |i| terms[i].1.recip(), self.job)?;
        self.by_factor(factor.is_rough || is_stiff, |x| {
            let mut shares: Vec<f64> = terms.iter().map(|term| matrix.dot(term.0, x)).collect();
            factor.solve(&mut shares);
            terms.iter().zip(shares).for_each(|(term, share)| matrix.add_to(term.0, -share, x));
        })
    }

    /// A rough inverse is still a good preconditioner.
    fn by_factor(&self, is_rough: bool, invert: impl Fn(&mut [f64])) -> Result<Vec<f64>> {
        if is_rough {
            return Ok(self.conjugate(1e-6, 30, invert)?.0);
        }
        let mut step = self.descent.to_vec();
        invert(&mut step);
        Ok(step)
    }

    /// Preconditioned conjugate gradients. Returns the solution and the number of steps.
    fn conjugate(
        &self,
        accuracy: f64,
        most: usize,
        precondition: impl Fn(&mut [f64]),
    ) -> Result<(Vec<f64>, usize)> {
        let (mut step, mut residual) = (vec![0.0; self.descent.len()], self.descent.to_vec());
        let (mut direction, mut scratch) = (residual.clone(), residual.clone());
        precondition(&mut direction);
        let mut size = dot(&residual, &direction);
        let enough = accuracy * accuracy * size;
        for taken in 0..most {
            self.job.check()?;
            if size <= enough || !size.is_finite() || self.job.is_out_of_time() {
                return Ok((step, taken));
            }
            scratch.copy_from_slice(&direction);
            for &(row, curvature) in self.terms {
                self.matrix.add_to(row, curvature * self.matrix.dot(row, &direction), &mut scratch);
            }
            let length = size / dot(&direction, &scratch);
            add_scaled(&mut step, length, &direction);
            add_scaled(&mut residual, -length, &scratch);
            scratch.copy_from_slice(&residual);
            precondition(&mut scratch);
            let previous = std::mem::replace(&mut size, dot(&residual, &scratch));
            scale_and_add(&mut direction, size / previous, &scratch);
        }
        Ok((step, most))
    }
}
