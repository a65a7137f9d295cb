//! From calibrated decision functions to a probability for each class.
//!
//! Pairs are coupled by the second method of Wu, Lin and Weng (2004): with rᵢⱼ the probability of i
//! against j, minimise Σ (rⱼᵢ pᵢ − rᵢⱼ pⱼ)² over the p that sum to 1. That is pᵀQp, so p is
//! proportional to (Q + 11ᵀ)⁻¹1, which is solved for directly.

use super::class_pairs;
use crate::linalg::Cholesky;

/// No pair is taken to be surer than this, which keeps the coupling well-conditioned.
const LEAST_PROBABILITY: f64 = 1e-7;

/// The positive class has probability 1 / (1 + exp(−slope × value − offset)).
#[derive(Clone, Copy, Debug)]
pub struct Sigmoid {
    pub slope: f64,
    pub offset: f64,
}

impl Sigmoid {
    /// With no slope, an offset of this size marks a contest against a class that had no rows.
    const CERTAIN: f64 = 1e3;

    /// Whatever the value, the positive class wins if `side` is 1, loses if −1, and draws if 0.
    pub fn foregone(side: f64) -> Self {
        Self { slope: 0.0, offset: side * Self::CERTAIN }
    }

    /// The probabilities, row by row, from each function's values in turn. There is a function for
    /// each of the `classes` against the rest, or one for two classes.
    pub fn against_rest(sigmoids: &[Self], values: &[Vec<f64>], classes: usize) -> Vec<f64> {
        let mut coupling = Coupling::new(sigmoids, classes, classes > 2);
        let mut probabilities = vec![0.0; values[0].len() * classes];
        for (row, out) in probabilities.chunks_mut(classes).enumerate() {
            coupling.probabilities(values.iter().map(|own| own[row]), out);
        }
        probabilities
    }

    fn is_foregone(self) -> bool {
        self.slope == 0.0 && self.offset.abs() >= Self::CERTAIN
    }

    pub(super) fn probability(self, value: f64) -> f64 {
        let probability = 1.0 / (1.0 + (-self.slope * value - self.offset).exp());
        if self.is_foregone() {
            probability
        } else {
            probability.clamp(LEAST_PROBABILITY, 1.0 - LEAST_PROBABILITY)
        }
    }
}

pub struct Coupling<'s> {
    sigmoids: &'s [Sigmoid],
    against_rest: bool,
    /// The lower triangle of Q + 11ᵀ.
    matrix: Vec<f64>,
    factor: Cholesky,
}

impl<'s> Coupling<'s> {
    pub fn new(sigmoids: &'s [Sigmoid], classes: usize, against_rest: bool) -> Self {
        Self {
            sigmoids,
            against_rest,
            matrix: vec![0.0; if against_rest { 0 } else { classes * classes }],
            factor: Cholesky::default(),
        }
    }

    pub fn probabilities(&mut self, values: impl Iterator<Item = f64>, out: &mut [f64]) {
        let mut positive =
            self.sigmoids.iter().zip(values).map(|(sigmoid, value)| sigmoid.probability(value));
        if self.against_rest {
            out.iter_mut().zip(positive).for_each(|(out, probability)| *out = probability);
        } else if let [earlier, later] = out {
            *later = positive.next().unwrap_or(0.5);
            *earlier = 1.0 - *later;
        } else {
            self.couple(positive, out);
        }
        let total: f64 = out.iter().sum();
        let uniform = 1.0 / out.len() as f64;
        out.iter_mut()
            .for_each(|share| *share = if total > 0.0 { *share / total } else { uniform });
    }

    fn couple(&mut self, of_later: impl Iterator<Item = f64>, out: &mut [f64]) {
        let (classes, matrix) = (out.len(), &mut self.matrix);
        matrix.fill(1.0);
        out.fill(1.0);
        for ((earlier, later), probability) in class_pairs(classes).zip(of_later) {
            matrix[earlier * classes + earlier] += probability * probability;
            matrix[later * classes + later] += (1.0 - probability) * (1.0 - probability);
            matrix[later * classes + earlier] -= probability * (1.0 - probability);
        }
        self.factor.clear();
        for (i, row) in matrix.chunks_mut(classes).enumerate() {
            let diagonal = row[i];
            let pivot = self.factor.pivot(&mut row[..i], diagonal);
            self.factor.push(&row[..i], pivot.max(1e-30));
        }
        self.factor.solve(out);
        // What is left of a class without rows is rounding.
        out.iter_mut().for_each(|share| *share = if *share > 1e-13 { *share } else { 0.0 });
    }
}
