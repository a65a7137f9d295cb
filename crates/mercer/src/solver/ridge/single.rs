//! K + Λ factorised in `f32`, which is enough to compare models, and twice as fast.

use mercer_kernels::{Job, Lease};

use super::System;
use crate::Result;
use crate::linalg::{BlockedCholesky, add_scaled};

pub struct Factored<'a> {
    pub(super) system: System<'a>,
    factor: BlockedCholesky<f32>,
    _lease: Lease,
}

impl<'a> Factored<'a> {
    pub fn bytes(rows: usize) -> usize {
        size_of::<f32>() * rows * rows
    }

    /// `None` if the matrix is not positive definite in `f32`.
    pub fn new(system: System<'a>, job: &Job<'_>) -> Result<Option<Self>> {
        let (len, lease) = (system.rows.len(), job.lease());
        lease.take_up_to(Self::bytes(len), 1);
        let mut square = system.lower_triangle(job)?;
        let diagonal = square.iter_mut().step_by(len + 1).zip(system.noises);
        diagonal.for_each(|(own, &noise)| *own += noise as f32);
        let factor = BlockedCholesky::new(square, len, job)?;
        Ok(factor.map(|factor| Self { system, factor, _lease: lease }))
    }

    pub fn solve(&self, targets: &[f64], job: &Job<'_>) -> Result<Vec<f64>> {
        let mut solved: Vec<f32> = targets.iter().map(|&target| target as f32).collect();
        self.factor.solve(&mut solved, job)?;
        Ok(solved.into_iter().map(f64::from).collect())
    }

    /// The solution, corrected once by its residual in `f64`; and the residual that is then left, as
    /// [`Solution::residual`](super::Solution::residual) measures it.
    pub fn refine(&self, targets: &[f64], job: &Job<'_>) -> Result<(Vec<f64>, f64)> {
        let residuals = |coefficients: &[f64]| self.system.residuals(targets, coefficients, job);
        let mut coefficients = self.solve(targets, job)?;
        let correction = self.solve(&residuals(&coefficients)?, job)?;
        add_scaled(&mut coefficients, 1.0, &correction);
        let residual = self.system.relative_size(&residuals(&coefficients)?, targets);
        Ok((coefficients, residual))
    }

    /// The residual of each row from `first` on, when it alone is left out; output by output.
    pub fn left_out(&self, targets: &[f64], first: usize, job: &Job<'_>) -> Result<Vec<f64>> {
        let coefficients = self.solve(targets, job)?;
        let diagonal = self.factor.inverse_diagonal(first, job)?;
        let outputs = coefficients.chunks(self.system.rows.len());
        let residuals = outputs.flat_map(|own| own[first..].iter().zip(&diagonal));
        Ok(residuals.map(|(coefficient, own)| coefficient / own).collect())
    }
}
