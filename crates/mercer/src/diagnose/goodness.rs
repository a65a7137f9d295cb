//! Is it a good similarity? It is (ε, γ)-good if all but a share ε of the examples have a *gap* of γ:
//! their mean similarity to their own class, less that to the other. Under a weighting, each example
//! y in those means counts w(y) K(x, y), for some w in [0, 1].
//!
//! A weighting comes from the SVM with no bias (Balcan and Blum, 2006): with αᵢ at most C times the
//! row's mass, w is α's share of that limit, and C aims at a gap of 1/C. A reference row takes the
//! weight of the most similar fit row of its class, so w is a function that applies to new rows.

use mercer_kernels::Job;
use serde::{Deserialize, Serialize};

use super::sample::Square;
use super::separator::{Problem, multipliers, operating_point, share_below, thresholds};
use super::{DELTA, EXTRA_ERROR};
use crate::{Guarantee, Result};

/// The gaps that weightings aim at. The bands allow for a choice among these and no weighting.
const AIMS: [f64; 3] = [0.1, 0.02, 0.004];

/// How much more the rows are like their own class than the other: their gaps.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Goodness {
    /// With every reference row counted alike.
    pub unweighted: GapCurve,
    /// With a weighting of the reference rows that was fitted.
    pub weighted: GapCurve,
    /// The landmarks, of both sides together, that the weighted gap asks for.
    pub landmarks: Option<f64>,
}

/// The distribution of the gaps.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GapCurve {
    /// Each γ, in ascending order.
    pub gamma: Vec<f64>,
    /// The share ε of the evaluation rows whose gap is below it.
    pub epsilon: Vec<f64>,
    /// The lower edge of a 95% band for that share, which allows for the evaluation rows being a sample.
    pub lower: Vec<f64>,
    /// Its upper edge.
    pub upper: Vec<f64>,
    /// An upper bound that allows for the reference rows being one too. It is vacuous where it is 1.
    pub bound: Vec<f64>,
    /// The (ε, γ) that gives up a twentieth of the rows beyond those that are wrong.
    pub good: Option<[f64; 2]>,
}

/// Each row's share of its class's mass, signed.
fn class_shares(signs: &[f64], masses: &[f64]) -> Vec<f64> {
    let total = |side: f64| {
        signs.iter().zip(masses).filter(|row| *row.0 == side).map(|row| row.1).sum::<f64>()
    };
    let totals = [total(-1.0), total(1.0)];
    signs
        .iter()
        .zip(masses)
        .map(|(&sign, mass)| sign * mass / totals[usize::from(sign > 0.0)])
        .collect()
}

/// The weighting that aims at a gap of 1 ÷ (C × the larger class's mass).
fn weighting(
    square: &Square,
    signs: &[f64],
    masses: &[f64],
    c: f64,
    job: &Job<'_>,
) -> Result<Vec<f64>> {
    let limits: Vec<f64> = masses.iter().map(|mass| c * mass).collect();
    let priors: Vec<f64> = masses
        .iter()
        .zip(class_shares(signs, masses))
        .map(|(mass, share)| mass / share.abs())
        .collect();
    let larger = priors.iter().copied().fold(0.0, f64::max);
    let alphas = multipliers(square, signs, &limits, job)?;
    Ok((0..square.len).map(|at| alphas[at] / limits[at] * priors[at] / larger).collect())
}

impl Goodness {
    pub(super) fn of(problem: &Problem<'_>) -> Result<Self> {
        let Problem { square, signs, hands, .. } = *problem;
        let (fit_signs, reference_signs) =
            (problem.signs_of(&hands.fit), problem.signs_of(&hands.reference));
        let shares = class_shares(&reference_signs, &vec![1.0; reference_signs.len()]);
        let gaps = |rows: &[usize], weights: &[f64]| {
            let coefficients: Vec<f64> =
                shares.iter().zip(weights).map(|(share, w)| share * w).collect();
            let mut gaps = problem.signed_sums(rows, &hands.reference, &coefficients);
            gaps.sort_unstable_by(f64::total_cmp);
            gaps
        };
        let cell = |&row: &usize| {
            let own_class = (0..hands.fit.len()).filter(|&at| fit_signs[at] == signs[row]);
            let similarity = |at: &usize| square.row(row)[hands.fit[*at]];
            own_class.max_by(|a, b| similarity(a).total_cmp(&similarity(b))).unwrap_or(0)
        };
        let cells: Vec<usize> = hands.reference.iter().map(cell).collect();
        let masses: Vec<f64> =
            class_shares(&fit_signs, &vec![1.0; fit_signs.len()]).iter().map(|x| x.abs()).collect();

        let plain = vec![1.0; shares.len()];
        let wrong = |weights: &[f64]| share_below(&gaps(&hands.fit, weights), f64::MIN_POSITIVE);
        let mut best = (wrong(&plain), plain.clone());
        for aim in AIMS {
            let fitted =
                weighting(problem.among_fit, &fit_signs, &masses, aim.recip(), problem.job)?;
            let mut weights: Vec<f64> = cells.iter().map(|&at| fitted[at]).collect();
            let heaviest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
            weights.iter_mut().for_each(|weight| *weight /= heaviest);
            let error = wrong(&weights);
            if error < best.0 {
                best = (error, weights);
            }
        }

        let inverse_sizes: f64 = shares.iter().map(|share| share * share).sum();
        let curve =
            |weights: &[f64]| GapCurve::of(&gaps(&hands.evaluation, weights), inverse_sizes);
        let weighted = curve(&best.1);
        let guarantee = |[_, gap]: [f64; 2]| Guarantee::new(gap.min(1.0), EXTRA_ERROR, DELTA);
        let landmarks = weighted
            .good
            .map(guarantee)
            .transpose()?
            .map(|sizes| 2.0 * sizes.landmarks_per_class() as f64);
        Ok(Self { unweighted: curve(&plain), weighted, landmarks })
    }
}

impl GapCurve {
    /// From the ascending gaps, and 1/n₊ + 1/n₋ for the reference rows.
    fn of(gaps: &[f64], inverse_sizes: f64) -> Self {
        let (rows, gamma) = (gaps.len() as f64, thresholds(gaps));
        // The inequalities of Dvoretzky, Kiefer and Wolfowitz, and of Hoeffding.
        let band = ((2.0 / DELTA).ln() / (2.0 * rows)).sqrt();
        let shift =
            (2.0 * inverse_sizes * (2.0 * rows * (AIMS.len() + 1) as f64 / DELTA).ln()).sqrt();
        let curve = |shift: f64, band: f64| {
            gamma
                .iter()
                .map(|gamma| (share_below(gaps, gamma + shift) + band).clamp(0.0, 1.0))
                .collect()
        };
        let good = operating_point(gaps, EXTRA_ERROR);
        Self {
            epsilon: curve(0.0, 0.0),
            lower: curve(0.0, -band),
            upper: curve(0.0, band),
            bound: curve(shift, band),
            good,
            gamma,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Runtime;

    fn gaps(square: &Square, signs: &[f64], masses: &[f64], weights: &[f64]) -> Vec<f64> {
        let shares = class_shares(signs, masses);
        let gap = |row: usize| {
            (0..square.len)
                .map(|at| signs[row] * shares[at] * weights[at] * square.row(row)[at])
                .sum()
        };
        (0..square.len).map(gap).collect()
    }

    #[test]
    fn a_weighting_mends_a_similarity_that_is_not_broad_enough() {
        let square =
            Square { values: vec![1.0, -0.5, 0.5, -0.5, 1.0, -1.0, 0.5, -1.0, 1.0], len: 3 };
        let gaps =
            |weights: [f64; 3]| gaps(&square, &[1.0, 1.0, -1.0], &[0.25, 0.25, 0.5], &weights);
        assert_eq!(gaps([1.0, 1.0, 1.0]), [-0.25, 1.25, 1.25]);
        assert_eq!(gaps([1.0, 0.0, 1.0]), [0.0, 0.75, 0.75]);
        assert_eq!(gaps([1.0, 0.0, 0.5]), [0.25; 3]);
        let weightings =
            (0..729).map(|at| [at % 9, at / 9 % 9, at / 81].map(|step| f64::from(step) / 8.0));
        let least_gaps = weightings.map(|weights| gaps(weights).into_iter().fold(1.0, f64::min));
        assert_eq!(least_gaps.fold(0.0, f64::max), 0.25);
    }

    #[test]
    fn a_good_kernel_is_a_good_similarity_but_for_the_mass_that_the_theory_allows() {
        let square =
            Square { values: (0..256).map(|at| f64::from(at % 17 == 0)).collect(), len: 16 };
        let signs = [[1.0, -1.0]; 8].concat();
        let masses = [[0.012; 8], [0.113; 8]].concat();
        for (extra_error, violating) in [(0.19, 0.0), (0.20, 0.096)] {
            let aim = extra_error / 16.0;
            let fit = |job: &Job<'_>| weighting(&square, &signs, &masses, 1.0 / aim, job);
            let weights = Job::run(&Runtime::default(), 0.0, fit).unwrap();
            let gaps = gaps(&square, &signs, &masses, &weights).into_iter().zip(&masses);
            let short: f64 =
                gaps.filter(|(gap, _)| *gap < aim / 0.5 - 1e-12).map(|row| row.1).sum();
            assert!((short - violating).abs() < 1e-12, "{short}");
        }
    }
}
