//! Kernel logistic regression, on the factor that ridge has already paid for.
//!
//! It minimises Σ wᵢ ℓ(yᵢ, b + fᵢ) + μ aᵀKa / 2, where f = Ka and ℓ is the cross-entropy. The gradient is
//! Kr, with r = w(p − y) + μa. Conjugate gradients take the direction d = −(K + Λ)⁻¹(r/w), and its image
//! Kd = −r/w − Λd comes free, so a step costs one solve and no kernel values.

use mercer_kernels::Job;

use super::Factored;
use crate::Result;
use crate::linalg::{add_scaled, dot, scale_and_add};

/// The share of the first gradient's size at which a problem is solved.
const TOLERANCE: f64 = 3e-3;
const MOST_STEPS: usize = 60;
const LINE_STEPS: usize = 8;

/// One class against the rest.
pub struct Logistic {
    is_positive: Vec<bool>,
    /// μ
    penalty: f64,
    /// b + f
    logits: Vec<f64>,
    pub coefficients: Vec<f64>,
    /// The gradient's size, as a share of the first.
    pub gap: f64,
    direction: Vec<f64>,
    image: Vec<f64>,
    earlier: Option<Earlier>,
}

/// What the next direction needs of the steps so far.
struct Earlier {
    /// −r at the last step.
    weighted_pulls: Vec<f64>,
    /// The rate at which the loss fell along that step's own direction.
    fall: f64,
    /// The same at the first step.
    first_fall: f64,
}

fn probability(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

impl Logistic {
    pub fn new(is_positive: Vec<bool>, intercept: f64, penalty: f64) -> Self {
        let zeros = vec![0.0; is_positive.len()];
        Self {
            logits: vec![intercept; zeros.len()],
            coefficients: zeros.clone(),
            direction: zeros.clone(),
            image: zeros,
            gap: 1.0,
            earlier: None,
            is_positive,
            penalty,
        }
    }

    /// Solves them side by side. The system's noises are in inverse proportion to the `weights`.
    pub fn solve_all(
        problems: &mut [Self],
        factored: &Factored<'_>,
        weights: &[f64],
        job: &Job<'_>,
    ) -> Result<()> {
        for _ in 0..MOST_STEPS {
            let mut active: Vec<_> =
                problems.iter_mut().filter(|own| own.gap > TOLERANCE).collect();
            let pulls: Vec<f64> = active.iter().flat_map(|own| own.pulls(weights)).collect();
            if pulls.is_empty() {
                break;
            }
            let directions = factored.solve(&pulls, job)?;
            let steps = pulls.chunks(weights.len()).zip(directions.chunks(weights.len()));
            for (problem, (pulls, direction)) in active.iter_mut().zip(steps) {
                problem.turn(pulls, direction, factored.system.noises, weights);
                problem.advance(weights);
            }
        }
        Ok(())
    }

    /// −r/w
    fn pulls(&self, weights: &[f64]) -> Vec<f64> {
        let pull = |row: usize| {
            let miss = f64::from(self.is_positive[row]) - probability(self.logits[row]);
            miss - self.penalty * self.coefficients[row] / weights[row]
        };
        (0..weights.len()).map(pull).collect()
    }

    /// Takes a new direction, with as much of the last as Polak and Ribière's rule keeps.
    fn turn(&mut self, pulls: &[f64], direction: &[f64], noises: &[f64], weights: &[f64]) {
        let image = (0..pulls.len()).map(|row| pulls[row] - noises[row] * direction[row]);
        let image: Vec<f64> = image.collect();
        let weighted: Vec<f64> = pulls.iter().zip(weights).map(|(pull, w)| pull * w).collect();
        let fall = dot(&weighted, &image).abs().max(f64::MIN_POSITIVE);
        let (mut kept, mut first_fall) = (0.0, fall);
        if let Some(earlier) = &self.earlier {
            kept = ((fall - dot(&earlier.weighted_pulls, &image)) / earlier.fall).max(0.0);
            first_fall = earlier.first_fall;
        }
        scale_and_add(&mut self.direction, kept, direction);
        scale_and_add(&mut self.image, kept, &image);
        self.gap = (fall / first_fall).sqrt();
        self.earlier = Some(Earlier { weighted_pulls: weighted, fall, first_fall });
    }

    /// Moves to the least loss along the direction, by Newton's steps within a bracket.
    fn advance(&mut self, weights: &[f64]) {
        let own_slope = self.penalty * dot(&self.coefficients, &self.image);
        let own_curvature = self.penalty * dot(&self.direction, &self.image).max(0.0);
        let (mut length, mut bracket) = (0.0, [f64::NEG_INFINITY, f64::INFINITY]);
        for _ in 0..LINE_STEPS {
            let (mut slope, mut curvature) = (own_slope + length * own_curvature, own_curvature);
            for (row, (&change, weight)) in self.image.iter().zip(weights).enumerate() {
                let p = probability(self.logits[row] + length * change);
                slope += weight * (p - f64::from(self.is_positive[row])) * change;
                curvature += weight * p * (1.0 - p) * change * change;
            }
            bracket[usize::from(slope > 0.0)] = length;
            let mut next = length - slope / curvature;
            if !(bracket[0]..=bracket[1]).contains(&next) {
                next = (bracket[0] + bracket[1]) / 2.0;
            }
            if !next.is_finite() {
                break;
            }
            let is_settled = (next - length).abs() < 0.05 * next.abs();
            length = next;
            if is_settled {
                break;
            }
        }
        add_scaled(&mut self.coefficients, length, &self.direction);
        add_scaled(&mut self.logits, length, &self.image);
    }
}

#[cfg(test)]
mod tests {
    use mercer_kernels::KernelMatrix;
    use mercer_kernels::lottery::lot;
    use mercer_kernels::matrix::Precision;

    use super::super::System;
    use super::*;
    use crate::{Examples, Runtime};

    /// At the optimum each coefficient is w(y − p)/μ, with p from the kernel's own values.
    #[test]
    fn the_solution_is_stationary_in_double_precision() {
        let uniform = |stream| (0..200).map(move |row| (lot(stream, row) % 1000) as f64 / 1000.0);
        let examples = Examples::dense(Vec::from_iter(uniform(1)), 1).unwrap();
        let is_positive = Vec::from_iter(uniform(1).zip(uniform(2)).map(|(x, draw)| draw < x * x));
        let weights = Vec::from_iter(uniform(3).map(|share| 0.5 + share));
        let (rows, noises) =
            (Vec::from_iter(0..200), Vec::from_iter(weights.iter().map(|w| 0.3 / w)));
        let check = |job: &Job<'_>| {
            let kernel = "laplacian(gamma=3)".parse()?;
            let matrix = &KernelMatrix::new(&kernel, &examples, Precision::Double, job)?;
            let factored = Factored::new(System { matrix, rows: &rows, noises: &noises }, job)?;
            let mut problems = [0.03, 0.3].map(|mu| Logistic::new(is_positive.clone(), -0.7, mu));
            Logistic::solve_all(&mut problems, &factored.unwrap(), &weights, job)?;
            let square = matrix.block(&rows, &rows, job)?;
            for Logistic { coefficients, penalty, .. } in &problems {
                for (row, values) in square.chunks(200).enumerate() {
                    let miss =
                        f64::from(is_positive[row]) - probability(dot(values, coefficients) - 0.7);
                    assert!((penalty * coefficients[row] - weights[row] * miss).abs() < 0.03);
                }
            }
            Ok(())
        };
        Job::run(&Runtime::default(), 0.0, check).unwrap();
    }
}
