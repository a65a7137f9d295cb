//! Is it a good kernel? It is (α, γ)-good if some w has a normalised margin below γ on at most a
//! share α of the examples.

use serde::{Deserialize, Serialize};

use super::separator::{Problem, multipliers, operating_point, share_below, thresholds};
use super::{Bound, DELTA, EXTRA_ERROR};
use crate::{Guarantee, Result};

/// The margin bound holds for a γ that was fixed beforehand, so it is tried on 2^(−k/2) for k below this.
const FIXED_MARGINS: i32 = 20;

/// The held-out normalised margins of a w that was fitted on other rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Margins {
    /// Each γ of the curve, in ascending order.
    pub gamma: Vec<f64>,
    /// The share α of the rows whose margin is below it.
    pub alpha: Vec<f64>,
    /// The (α, γ) on it that gives up a twentieth of the rows beyond those that are wrong.
    pub good: Option<[f64; 2]>,
    /// 1/γ²: the most mistakes of the perceptron, on the rows that have that margin.
    pub mistake_bound: Option<Bound>,
    /// The error of w, from its margins on the rows that it was fitted on.
    pub margin_bound: Bound,
    /// The (ε, γ) of the good similarity that such a kernel is: (α + ε₁, ε₁γ² ÷ the larger prior).
    pub as_similarity: Option<[f64; 2]>,
    /// The landmarks that keep half of that margin.
    pub landmarks: Option<f64>,
}

impl Margins {
    pub(super) fn of(problem: &Problem<'_>, c: f64, population: usize) -> Result<Self> {
        let (fit, evaluation) = (&problem.hands.fit, &problem.hands.evaluation);
        let signs = problem.signs_of(fit);
        let alphas = multipliers(problem.among_fit, &signs, &vec![c; fit.len()], problem.job)?;
        let coefficients: Vec<f64> =
            alphas.iter().zip(&signs).map(|(alpha, sign)| alpha * sign).collect();
        let trained = problem.signed_sums(fit, fit, &coefficients);
        let squared_norm: f64 =
            trained.iter().zip(&alphas).map(|(score, alpha)| score * alpha).sum();
        let margins = |mut scores: Vec<f64>| {
            scores.iter_mut().for_each(|score| {
                *score = (*score / squared_norm.max(1e-300).sqrt()).clamp(-1.0, 1.0)
            });
            scores.sort_unstable_by(f64::total_cmp);
            scores
        };
        let (trained, held_out) =
            (margins(trained), margins(problem.signed_sums(evaluation, fit, &coefficients)));

        let rows = fit.len() as f64;
        let confidence = ((f64::from(FIXED_MARGINS) / DELTA).ln() / (2.0 * rows)).sqrt();
        let bound =
            |gamma: f64| share_below(&trained, gamma) + 2.0 / (gamma * rows.sqrt()) + confidence;
        let error = (0..FIXED_MARGINS)
            .map(|step| bound(0.5f64.sqrt().powi(step)))
            .fold(f64::INFINITY, f64::min);
        let larger_prior = 0.5 + (signs.iter().sum::<f64>() / rows).abs() / 2.0;

        let good = operating_point(&held_out, EXTRA_ERROR);
        let gamma = thresholds(&held_out);
        let mistakes = |[alpha, gamma]: [f64; 2]| Bound {
            value: gamma.powi(-2),
            vacuous: gamma.powi(-2) >= population as f64 || alpha >= 0.5,
        };
        let guarantee = |[_, gamma]: [f64; 2]| Guarantee::new(gamma, EXTRA_ERROR, DELTA);
        Ok(Self {
            alpha: gamma.iter().map(|&gamma| share_below(&held_out, gamma)).collect(),
            gamma,
            good,
            mistake_bound: good.map(mistakes),
            margin_bound: Bound { value: error, vacuous: error >= 1.0 - larger_prior },
            as_similarity: good.map(|[alpha, gamma]| {
                [(alpha + EXTRA_ERROR).min(1.0), EXTRA_ERROR * gamma * gamma / larger_prior]
            }),
            landmarks: good
                .map(guarantee)
                .transpose()?
                .map(|guarantee| guarantee.landmarks() as f64),
        })
    }
}
