//! What a map of principal components found.

use super::FeatureMap;
use super::map::Spectrum;

/// The spectrum of a map that [`KernelPca`](crate::KernelPca) made.
#[derive(Clone, Copy, Debug)]
pub struct Components<'m> {
    spectrum: &'m Spectrum,
    weights: &'m [f64],
}

impl FeatureMap {
    /// `None` unless the map's columns are principal components.
    pub fn components(&self) -> Option<Components<'_>> {
        let spectrum = self.parts.description.spectrum.as_ref()?;
        Some(Components { spectrum, weights: self.weights() })
    }
}

impl<'m> Components<'m> {
    /// Those of the centred matrix, one for each column, descending. None is below 0.
    pub fn eigenvalues(&self) -> &'m [f64] {
        &self.spectrum.eigenvalues
    }

    /// A row for each training row, and a column for each eigenvalue. That of 0 is all zeros, and the
    /// others have the length 1.
    pub fn eigenvectors(&self) -> Vec<f64> {
        self.weights_times(&Vec::from_iter(self.eigenvalues().iter().map(|value| value.sqrt())))
    }

    /// The features of the training rows, row by row, with no further comparing.
    pub fn coordinates(&self) -> Vec<f64> {
        self.weights_times(self.eigenvalues())
    }

    /// Each component's share of the variance. `None` if there is none, or the similarity showed
    /// negative eigenvalues.
    pub fn shares(&self) -> Option<Vec<f64>> {
        let trace = self.spectrum.trace?;
        Some(self.eigenvalues().iter().map(|value| value / trace).collect())
    }

    /// The largest ‖Kv − λv‖ ÷ λ among the components, with K the centred matrix in `f64`.
    pub fn residual(&self) -> f64 {
        self.spectrum.residual
    }

    /// The passes over the matrix, or 0 if it was decomposed whole.
    pub fn iterations(&self) -> u64 {
        self.spectrum.iterations
    }

    fn weights_times(&self, factors: &[f64]) -> Vec<f64> {
        self.weights.iter().zip(factors.iter().cycle()).map(|(a, b)| a * b).collect()
    }
}
