//! A model's separating hyperplanes: their normals, and their margins.

use mercer_kernels::matrix::{Combination, Precision, Product};
use mercer_kernels::{Job, KernelMatrix};

use super::Model;
use crate::{Error, Result, Runtime};

impl Model {
    /// For the linear kernel, the non-zero (feature, weight) entries of a decision function's w.
    pub fn weights(&self, function: usize) -> Option<Vec<(u32, f64)>> {
        let weights = self.parts.weights.as_ref().filter(|weights| function < weights.len())?;
        let mut entries = Vec::new();
        weights.row(function).for_each_nonzero(|column, value| entries.push((column, value)));
        Some(entries)
    }

    /// Each decision function's geometric margin: 1 ÷ ‖w‖, the distance in the kernel's feature space
    /// from where the function is 0 to where it is 1. It is `None` where ‖w‖² is not positive.
    ///
    /// This takes a kernel value for each pair of a function's support vectors.
    pub fn margins(&self, runtime: &Runtime) -> Result<Vec<Option<f64>>> {
        let margin =
            |squared: f64| (squared > 0.0 && squared.is_finite()).then(|| squared.sqrt().recip());
        if let Some(weights) = &self.parts.weights {
            return Ok((0..weights.len())
                .map(|function| margin(weights.row(function).sum_nonzero(|w| w * w)))
                .collect());
        }
        let Some(examples) = self.support_vectors() else {
            return Err(Error::Data(
                "a model with a precomputed kernel does not hold the values that its margin needs"
                    .into(),
            ));
        };
        let work = 2.0 * self.kernel().work(examples, (examples.len() as f64).powi(2));
        Job::run(runtime, work, |job| {
            let precision = Precision::Double;
            let matrix = KernelMatrix::new(self.kernel(), examples, precision, job)?;
            job.map(0..self.intercepts().len(), |function| {
                let (places, coefficients): (Vec<u32>, Vec<f64>) =
                    self.coefficients(function).unzip();
                let weights = &Combination::dense(&places, &coefficients, &matrix);
                let scores =
                    matrix.multiply(Product { weights, targets: &places, precision }, job)?;
                Ok(margin(coefficients.iter().zip(scores).map(|(a, score)| a * score).sum()))
            })
        })
    }
}
