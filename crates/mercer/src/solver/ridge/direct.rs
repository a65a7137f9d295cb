//! The solution from the whole matrix: by Cholesky's method, or failing that by its eigenvectors.
//!
//! With P = (K + Λ)⁻¹, the residual of row i when it is left out is exactly aᵢ ÷ Pᵢᵢ.

use mercer_kernels::Job;

use super::{HeldOut, MOST_DIRECT, Solution, Spectrum, Stop, System, largest, spread};
use crate::Result;
use crate::linalg::{BlockedCholesky, Eigen, dot};
use crate::solver::GRACE;

impl System<'_> {
    fn square_bytes(&self) -> usize {
        size_of::<f64>() * self.rows.len().pow(2)
    }

    pub(super) fn has_room_to_factorise(&self, job: &Job<'_>) -> bool {
        self.square_bytes() <= job.memory()
    }

    /// `None` if it takes the eigenvectors, and the budget has no room for them.
    pub(super) fn solve_directly(
        &self,
        targets: &[f64],
        tolerance: f64,
        job: &Job<'_>,
    ) -> Result<Option<Solution>> {
        let (lease, bytes) = (job.lease(), Eigen::SQUARES * self.square_bytes());
        lease.take_up_to(bytes, 1);
        let has_room = self.rows.len() <= MOST_DIRECT || bytes <= job.memory();
        let solved =
            job.within_time_limit(GRACE, |job| match self.by_cholesky(targets, job)? {
                Some(solution) if solution.residual <= tolerance => Ok(Some(solution)),
                _ => has_room.then(|| self.by_eigenvectors(targets, tolerance, job)).transpose(),
            })?;
        Ok(solved.unwrap_or_else(|| Some(self.unsolved(targets))))
    }

    fn unsolved(&self, targets: &[f64]) -> Solution {
        Solution {
            coefficients: vec![0.0; targets.len()],
            residual: self.relative_size(targets, targets),
            iterations: 0,
            stop: Stop::TimeLimit,
            is_indefinite: false,
            held_out: None,
        }
    }

    /// `None` if the matrix is not positive definite.
    fn by_cholesky(&self, targets: &[f64], job: &Job<'_>) -> Result<Option<Solution>> {
        let Some(factor) = BlockedCholesky::new(self.square(job)?, self.rows.len(), job)? else {
            return Ok(None);
        };
        let mut coefficients = targets.to_vec();
        factor.solve(&mut coefficients, job)?;
        let diagonal = factor.inverse_diagonal(0, job)?;
        let left_out = coefficients.iter().zip(diagonal.iter().cycle()).map(|(a, own)| a / own);
        let left_out = left_out.collect();
        self.certified(targets, coefficients, left_out, job).map(Some)
    }

    fn by_eigenvectors(&self, targets: &[f64], tolerance: f64, job: &Job<'_>) -> Result<Solution> {
        let spectrum = Spectrum::new(self, job)?;
        let (mut coefficients, mut left_out) = (Vec::new(), Vec::new());
        for target in targets.chunks(self.rows.len()) {
            job.check()?;
            let coordinates = spectrum.coordinates(target);
            coefficients.extend(spectrum.least_squares(&coordinates));
            left_out.extend(spectrum.left_out_residuals(&coordinates, &[0.0], job)?);
        }
        let solution = self.certified(targets, coefficients, left_out, job)?;
        let stop = if solution.residual <= tolerance { Stop::Converged } else { Stop::Singular };
        Ok(Solution { stop, is_indefinite: spectrum.is_indefinite(), ..solution })
    }

    fn certified(
        &self,
        targets: &[f64],
        coefficients: Vec<f64>,
        left_out: Vec<f64>,
        job: &Job<'_>,
    ) -> Result<Solution> {
        let residuals = self.residuals(targets, &coefficients, job)?;
        Ok(Solution {
            residual: self.relative_size(&residuals, targets),
            coefficients,
            iterations: 0,
            stop: Stop::Converged,
            is_indefinite: false,
            held_out: Some(HeldOut { rows: self.rows.to_vec(), residuals: left_out }),
        })
    }

    pub(super) fn relative_size(&self, residuals: &[f64], targets: &[f64]) -> f64 {
        let outputs = residuals.chunks(self.rows.len()).zip(targets.chunks(self.rows.len()));
        largest(outputs.map(|(residual, target)| dot(residual, residual).sqrt() / spread(target)))
    }
}
