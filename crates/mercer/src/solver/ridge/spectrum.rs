//! The system in the basis of its eigenvectors, where it is solved for any further ridge at once.
//!
//! With S = Λ^−½ up to a factor, S (K + Λ) S = U D Uᵀ. Adding to every row's noise in proportion
//! only shifts D. So P = S U (D + shift)⁻¹ Uᵀ S, for the cost of one decomposition.

use mercer_kernels::Job;

use super::System;
use crate::Result;
use crate::linalg::{Eigen, View, ViewMut, add_product, add_scaled, dot, largest_size};

/// The eigenvectors that are squared at a time.
const BAND: usize = 256;

pub struct Spectrum {
    /// Its values are D ÷ `scale`.
    eigen: Eigen,
    scale: f64,
    /// S, which is 1 for the rows of least noise.
    roots: Vec<f64>,
}

impl Spectrum {
    pub fn new(system: &System<'_>, job: &Job<'_>) -> Result<Self> {
        let (len, mut square) = (system.rows.len(), system.square(job)?);
        let least = system.least_noise();
        let root = |noise: &f64| if least > 0.0 { (least / noise).sqrt() } else { 1.0 };
        let roots: Vec<f64> = system.noises.iter().map(root).collect();
        for (row, own) in square.chunks_mut(len).zip(&roots) {
            row.iter_mut().zip(&roots).for_each(|(value, other)| *value *= own * other);
        }
        let (eigen, scale) = Eigen::of_symmetric_part(square, len, job)?;
        Ok(Self { eigen, scale, roots })
    }

    /// The largest size of an eigenvalue.
    pub fn radius(&self) -> f64 {
        self.scale * largest_size(&self.eigen.values)
    }

    /// An eigenvalue of at most this size is rounding.
    fn negligible(&self) -> f64 {
        let share = 8.0 * f64::EPSILON * (self.roots.len() as f64).sqrt();
        (share * self.radius()).max(f64::MIN_POSITIVE)
    }

    fn values(&self) -> impl Iterator<Item = f64> {
        self.eigen.values.iter().map(|value| value * self.scale)
    }

    pub fn is_indefinite(&self) -> bool {
        // Enough to excuse a matrix that was computed in single precision.
        let excused = 1e-6 * self.radius();
        self.values().any(|value| value < -excused)
    }

    /// Uᵀ S y.
    pub fn coordinates(&self, target: &[f64]) -> Vec<f64> {
        let scaled: Vec<f64> = target.iter().zip(&self.roots).map(|(y, root)| y * root).collect();
        self.eigen.vectors.chunks(scaled.len()).map(|vector| dot(vector, &scaled)).collect()
    }

    /// The coefficients by the pseudo-inverse, for the target with these coordinates.
    pub fn least_squares(&self, coordinates: &[f64]) -> Vec<f64> {
        let (mut sum, negligible) = (vec![0.0; self.roots.len()], self.negligible());
        for (at, value) in self.values().enumerate().filter(|entry| entry.1.abs() > negligible) {
            add_scaled(&mut sum, coordinates[at] / value, self.eigen.vector(at));
        }
        sum.iter().zip(&self.roots).map(|(value, root)| value * root).collect()
    }

    /// For each shift in turn, each row's residual when it is left out. A shift is what is added
    /// to the least noise. Where that leaves no inverse, they are the limit of a vanishing ridge.
    pub fn left_out_residuals(
        &self,
        coordinates: &[f64],
        shifts: &[f64],
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let (len, negligible) = (self.roots.len(), self.negligible());
        // Only ratios matter, so the reciprocals are kept at 1 or less.
        let reciprocal =
            |value: f64| if value.abs() > negligible { negligible / value } else { 1.0 };
        let (mut sums, mut diagonals) =
            (vec![0.0; shifts.len() * len], vec![0.0; shifts.len() * len]);
        let values: Vec<f64> = self.values().collect();
        let bands = self.eigen.vectors.chunks(BAND * len).zip(values.chunks(BAND));
        for ((vectors, values), coordinates) in bands.zip(coordinates.chunks(BAND)) {
            let of_shift = |&shift: &f64| values.iter().map(move |value| reciprocal(value + shift));
            let reciprocals: Vec<f64> = shifts.iter().flat_map(of_shift).collect();
            let terms = reciprocals.iter().zip(coordinates.iter().cycle()).map(|(a, b)| a * b);
            let squares: Vec<f64> = vectors.iter().map(|entry| entry * entry).collect();
            let add = |totals: &mut [f64], factors: &[f64], rows: &[f64]| {
                let (factors, rows) = (View::new(factors, values.len()), View::new(rows, len));
                add_product(ViewMut::new(totals, len), 1.0, factors, rows, job)
            };
            add(&mut sums, &terms.collect::<Vec<_>>(), vectors)?;
            add(&mut diagonals, &reciprocals, &squares)?;
        }
        let entries = sums.iter().zip(diagonals).zip(self.roots.iter().cycle());
        Ok(entries.map(|((sum, diagonal), root)| sum / (diagonal * root)).collect())
    }
}
