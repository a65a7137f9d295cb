//! Kernel parameters that come from the training data when the expression omits them.

use crate::vectors::{Row, Vectors, sum_pairs};
use crate::{Error, Examples, Kernel, Result};

/// The `gamma` for kernels that omit it: 1 ÷ (features × the variance of all values), with each row
/// counted by its weight. It is 1 when the values are all equal.
pub fn default_gamma(examples: &Examples<'_>, weights: Option<&[f64]>) -> Result<f64> {
    let vectors = examples.vectors()?;
    if let Some(weights) = weights.filter(|weights| weights.len() != vectors.len()) {
        let (weights, rows) = (weights.len(), vectors.len());
        return Err(Error::Data(format!("there are {weights} weights for {rows} rows")));
    }
    // Starting from one of the values makes the variance of constant data exactly zero.
    let first =
        if vectors.is_empty() || vectors.width() == 0 { 0.0 } else { vectors.row(0).get(0) };
    let mean = first + weighted_mean(vectors, weights, |x| x - first);
    let variance = weighted_mean(vectors, weights, |x| (x - mean) * (x - mean));
    match 1.0 / (vectors.width() as f64 * variance) {
        _ if variance == 0.0 => Ok(1.0),
        gamma if gamma.is_normal() => Ok(gamma),
        _ => Err(Error::Overflow),
    }
}

fn weighted_mean(vectors: &Vectors<'_>, weights: Option<&[f64]>, term: impl Fn(f64) -> f64) -> f64 {
    let (mut sum, mut total) = (0.0, 0.0);
    for row in 0..vectors.len() {
        let weight = weights.map_or(1.0, |weights| weights[row]);
        if weight > 0.0 {
            total += weight * vectors.width() as f64;
            sum += weight
                * match vectors.row(row) {
                    Row::Dense(values) => sum_pairs(values, values, |x, _| term(x)),
                    Row::DenseSingle(values) => sum_pairs(values, values, |x, _| term(x.into())),
                    Row::Sparse(_, values) => {
                        let zeros = (vectors.width() - values.len()) as f64;
                        sum_pairs(values, values, |x, _| term(x)) + zeros * term(0.0)
                    }
                };
        }
    }
    if total > 0.0 { sum / total } else { 0.0 }
}

/// The kernel with every omitted parameter filled in for these training examples.
pub fn settle(kernel: &Kernel, examples: &Examples<'_>, weights: Option<&[f64]>) -> Result<Kernel> {
    let kernel = kernel.clone().or_degree(3)?.or_coef0(0.0)?;
    Ok(if kernel.omits_gamma() {
        kernel.or_gamma(default_gamma(examples, weights)?)?
    } else {
        kernel
    })
}
