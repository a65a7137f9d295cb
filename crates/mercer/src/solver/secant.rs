//! What the quasi-Newton methods share: Wolfe's conditions on a step, and the damped BFGS update of a
//! whole matrix B by that step.

use crate::linalg::{add_scaled, dot};

/// A step must gain this share of what its slope promises (Armijo's condition).
pub const SUFFICIENT: f64 = 1e-4;
/// A step is too short if this share of its slope remains (Wolfe's condition).
pub const STILL_STEEP: f64 = 0.9;
/// A step that finds less than this share of the expected curvature is damped, which keeps B positive
/// definite (Powell's rule).
pub const LEAST_CURVATURE: f64 = 0.2;

/// What a step s shows of the curvature, beside what B expected.
pub struct Secant {
    /// y, the change in the gradient.
    pub change: Vec<f64>,
    /// Bs
    image: Vec<f64>,
    /// sᵀBs
    pub expected: f64,
}

impl Secant {
    /// Mixes Bs into the `change` as far as Powell's rule asks.
    pub fn damped(hessian: &[f64], step: &[f64], mut change: Vec<f64>) -> Self {
        let image: Vec<f64> = hessian.chunks(step.len()).map(|row| dot(row, step)).collect();
        let (found, expected) = (dot(step, &change), dot(step, &image));
        if found < LEAST_CURVATURE * expected {
            let kept = (1.0 - LEAST_CURVATURE) * expected / (expected - found);
            change.iter_mut().for_each(|value| *value *= kept);
            add_scaled(&mut change, 1.0 - kept, &image);
        }
        Self { change, image, expected }
    }

    /// B ← B + yyᵀ ÷ sᵀy − Bs(Bs)ᵀ ÷ sᵀBs, where `found` is sᵀy after damping.
    pub fn update(&self, hessian: &mut [f64], found: f64) {
        let Self { change, image, expected } = self;
        for (at, row) in hessian.chunks_mut(change.len()).enumerate() {
            add_scaled(row, change[at] / found, change);
            add_scaled(row, -image[at] / expected, image);
        }
    }
}
