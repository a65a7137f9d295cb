//! The whole decomposition, for few rows or many eigenvalues.

use mercer_kernels::Job;

use super::block::{centre, descending, normalise};
use super::product::Multiplier;
use super::{Eigenpairs, Problem, Stop};
use crate::linalg::{Eigen, add_scaled};
use crate::solver::ridge::System;
use crate::{Error, Result};

/// The residuals that are computed at a time.
const BATCH: usize = 384;

impl Problem<'_> {
    pub(super) fn dense_bytes(&self) -> usize {
        (Eigen::SQUARES * size_of::<f64>() * self.len()).saturating_mul(self.len())
    }

    pub(super) fn decompose(&self, job: &Job<'_>) -> Result<Eigenpairs> {
        let (len, lease) = (self.len(), job.lease());
        lease.take_up_to(self.dense_bytes(), 1);
        let multiplier = Multiplier::new(self, job)?;
        let (rows, noises) = (&Vec::from_iter(0..len as u32), &vec![0.0; len]);
        let mut square = System { matrix: self.matrix, rows, noises }.square(job)?;
        let mean_of = |values: &[f64]| values.iter().sum::<f64>() / len as f64;
        let means: Vec<f64> = square.chunks(len).map(mean_of).collect();
        let grand_mean = mean_of(&means);
        for (row, own) in square.chunks_mut(len).zip(&means) {
            for (value, other) in row.iter_mut().zip(&means) {
                *value = (*value - own) - (other - grand_mean);
            }
        }
        if !square.iter().all(|value| value.is_finite()) {
            return Err(Error::Overflow);
        }
        let Eigen { mut values, mut vectors } = descending(square, job)?;
        let lowest = values[len - 1];
        let later_values = Some(values.split_off(self.count));
        vectors.truncate(self.count * len);
        // Rounding mixes the constant eigenvector into those of small eigenvalues.
        centre(&mut vectors, len);

        let mut residuals = Vec::new();
        for (vectors, values) in vectors.chunks(BATCH * len).zip(values.chunks(BATCH)) {
            let mut images = multiplier.multiply(vectors, job)?;
            centre(&mut images, len);
            for ((image, vector), value) in
                images.chunks_mut(len).zip(vectors.chunks(len)).zip(values)
            {
                add_scaled(image, -value, vector);
                residuals.push(normalise(image));
            }
        }
        Ok(Eigenpairs {
            values,
            vectors,
            residuals,
            means,
            lowest,
            later_values,
            iterations: 0,
            stop: Stop::Converged,
        })
    }
}
