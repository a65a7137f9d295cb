//! The inside of a Gaussian process, for reports and scikit-learn's fitted attributes.

use mercer_kernels::Job;

use crate::process::Covariance;
use crate::{Error, Examples, Input, Model, Result, Runtime};

/// JSON with its covariance, θ, its targets' scales and its noise's standard deviations.
pub fn summary(model: &Model) -> Result<String> {
    let process = model.process()?;
    let summary = serde_json::json!({
        "covariance": process.covariance,
        "theta": process.covariance.theta(),
        "scales": process.scales,
        "noise_deviations": process.noise_deviations(),
    });
    Ok(summary.to_string())
}

/// The name and length of each prepared feature, if one kernel has a length for each of them.
pub fn named_lengths(model: &Model) -> Option<Vec<(String, f64)>> {
    let leaves = model.process().ok()?.covariance.leaves();
    let names = model.preparation()?.feature_names();
    let mut radial = leaves.into_iter().filter(|leaf| matches!(leaf, Covariance::Radial { .. }));
    let (Some(Covariance::Radial { kernel, lengths }), None) = (radial.next(), radial.next())
    else {
        return None;
    };
    let is_each = kernel.input() == Input::Numbers && lengths.len() == names.len();
    is_each.then(|| names.into_iter().zip(lengths.iter().map(|length| length.value)).collect())
}

/// Its training labels once they are normalised, target by target.
pub fn targets(model: &Model) -> Result<&[f64]> {
    Ok(&model.process()?.targets)
}

/// The square L of its training rows' covariance L Lᵀ.
pub fn factor(model: &Model, runtime: &Runtime) -> Result<Vec<f64>> {
    let len = model.support().len();
    if !model.process()?.groups.are_singletons() {
        return Err(Error::Data(format!("the covariance of {len} rows was never factorised")));
    }
    Job::run(runtime, (len as f64).powi(3), |job| {
        let mut square = vec![0.0; len * len];
        for (at, row) in model.factor(job)?.rows().enumerate() {
            square[at * len..][..=at].copy_from_slice(row);
        }
        Ok(square)
    })
}

/// Its log likelihood at θ, with the gradient if that is wanted. `None` where the covariance is not
/// positive definite. A precomputed kernel needs its training `matrix`.
pub fn log_likelihood(
    model: &Model,
    theta: &[f64],
    with_gradient: bool,
    matrix: Option<&Examples<'_>>,
    runtime: &Runtime,
) -> Result<Option<(f64, Vec<f64>)>> {
    model.log_likelihood_at(theta, with_gradient, matrix, runtime)
}
