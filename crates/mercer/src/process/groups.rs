//! Conditioning on the means of groups of rows, when there are too many rows to condition on each.
//!
//! If S has a column of shares for each group, those means have the covariance SᵀCS, and the variance
//! that they leave is K(x, x) − kₓᵀS (SᵀCS)⁻¹ Sᵀkₓ. The means tell no more than the rows do, so this is
//! never below the true variance. With a row to a group it is the true variance.

use mercer_kernels::matrix::{Combination, Precision, Product};
use mercer_kernels::{Job, KernelMatrix};

use super::{Covariance, Observations, all_rows};
use crate::Result;
use crate::linalg::add_scaled;

/// The rows whose covariances with every group are held at once.
const ROWS_TOGETHER: usize = 512;

#[derive(Clone, Debug, Default)]
pub struct Groups {
    pub of_row: Vec<u32>,
    /// Each row's share in the mean of its group.
    pub shares: Vec<f64>,
}

impl Groups {
    pub fn singletons(len: usize) -> Self {
        Self { of_row: all_rows(len), shares: vec![1.0; len] }
    }

    /// At most `most` groups of neighbours, in which noisier rows count for less.
    pub fn of_neighbours(
        observations: &Observations<'_>,
        covariance: &Covariance,
        most: usize,
        job: &Job<'_>,
    ) -> Result<Self> {
        let (len, noises) = (observations.len(), observations.noises(covariance, job)?);
        let blocks = observations.neighbourhoods(&covariance.kernel(), len.div_ceil(most), job)?;
        let mut groups = Self::singletons(len);
        for (group, rows) in (0..).zip(blocks) {
            let least = rows.iter().map(|&row| noises[row]).fold(f64::INFINITY, f64::min);
            let precision =
                |row: usize| if noises[row] > least { least / noises[row] } else { 1.0 };
            let total: f64 = rows.iter().map(|&row| precision(row)).sum();
            for row in rows {
                (groups.of_row[row], groups.shares[row]) = (group, precision(row) / total);
            }
        }
        Ok(groups)
    }

    pub fn count(&self) -> usize {
        self.of_row.iter().max().map_or(0, |&last| last as usize + 1)
    }

    pub fn are_singletons(&self) -> bool {
        self.count() == self.of_row.len()
    }

    /// S, for a matrix whose sources are the rows.
    pub fn combination(&self, matrix: &KernelMatrix<'_>) -> Combination {
        let mut members = vec![Vec::new(); self.count()];
        for (row, (&group, &share)) in (0..).zip(self.of_row.iter().zip(&self.shares)) {
            members[group as usize].push((row, share));
        }
        Combination::new(members.into_iter().map(Vec::into_iter), self.of_row.len(), Some(matrix))
    }

    /// SᵀCS.
    pub fn square(
        &self,
        observations: &Observations<'_>,
        covariance: &Covariance,
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let (kernel, noises) = (covariance.kernel(), observations.noises(covariance, job)?);
        if self.are_singletons() {
            return observations.square(&kernel, &noises, job);
        }
        let matrix = observations.matrix(&kernel, Precision::Double, job)?;
        let (weights, count) = (&self.combination(&matrix), self.count());
        let mut square = mercer_simd::large_zeros(count * count);
        for targets in all_rows(observations.len()).chunks(ROWS_TOGETHER) {
            let sums =
                matrix.multiply(Product { weights, targets, precision: Precision::Double }, job)?;
            for (&row, sums) in targets.iter().zip(sums.chunks(count)) {
                let (group, share) =
                    (self.of_row[row as usize] as usize, self.shares[row as usize]);
                let line = &mut square[group * count..][..count];
                add_scaled(line, share, sums);
                line[group] += share * share * noises[row as usize];
            }
        }
        Ok(square)
    }
}
