//! A quasi-Newton approximation of the Hessian: a sampled one, which each step corrects by the BFGS
//! formula (Nocedal and Wright, 2006, chapters 6 and 7).

use std::collections::VecDeque;

use mercer_kernels::Job;

use super::lasso;
use crate::Result;
use crate::linalg::{Cholesky, add_scaled, dot};
use crate::solver::secant::{LEAST_CURVATURE, Secant};

const MOST_CORRECTIONS: usize = 30;

pub enum Bfgs {
    /// L-BFGS, for the L2 penalty, which it includes: the sampled Hessian's factor, and the latest
    /// corrections.
    Limited(Cholesky, VecDeque<Correction>),
    /// For the L1 penalty: the Hessian of the loss itself, corrected in place.
    Dense(Vec<f64>),
}

/// A step, and the change in the gradient along it.
pub struct Correction {
    step: Vec<f64>,
    change: Vec<f64>,
}

impl Bfgs {
    /// From the loss's Hessian. `usual` is the curvature of one row that has any.
    pub fn new(mut hessian: Vec<f64>, usual: f64, is_l1: bool, job: &Job<'_>) -> Result<Self> {
        let (side, last) = (hessian.len().isqrt(), hessian.len() - 1);
        if hessian[last] == 0.0 {
            // Nothing else holds the intercept back.
            hessian[last] = usual;
        }
        if is_l1 {
            let diagonal = hessian.iter_mut().step_by(side + 1);
            diagonal.for_each(|value| *value += 1e-10 * (*value + usual));
            return Ok(Self::Dense(hessian));
        }
        let penalty = |at: usize| if at + 1 < side { 1.0 } else { f64::MIN_POSITIVE };
        Ok(Self::Limited(Cholesky::new(hessian, side, penalty, job)?, VecDeque::new()))
    }

    /// The step from `point` to the least of the model.
    pub fn step(&self, point: &[f64], gradient: &[f64], job: &Job<'_>) -> Result<Vec<f64>> {
        let (factor, corrections) = match self {
            Self::Dense(hessian) => return lasso::step(hessian, point, gradient, job),
            Self::Limited(factor, corrections) => (factor, corrections),
        };
        let mut direction: Vec<f64> = gradient.iter().map(|value| -value).collect();
        let mut shares = Vec::new();
        for Correction { step, change } in corrections.iter().rev() {
            let share = dot(step, &direction) / dot(step, change);
            add_scaled(&mut direction, -share, change);
            shares.push(share);
        }
        factor.solve(&mut direction);
        if let Some(Correction { step, change }) = corrections.back() {
            let mut expected = change.clone();
            factor.solve(&mut expected);
            let scale = dot(step, change) / dot(&expected, change);
            direction.iter_mut().for_each(|value| *value *= scale);
        }
        for (Correction { step, change }, share) in corrections.iter().zip(shares.into_iter().rev())
        {
            let share = share - dot(change, &direction) / dot(step, change);
            add_scaled(&mut direction, share, step);
        }
        Ok(direction)
    }

    pub fn correct(&mut self, step: Vec<f64>, change: Vec<f64>) {
        let bend = dot(&step, &change);
        match self {
            Self::Limited(_, corrections) if bend > f64::MIN_POSITIVE => {
                if corrections.len() == MOST_CORRECTIONS {
                    corrections.pop_front();
                }
                corrections.push_back(Correction { step, change });
            }
            Self::Limited(..) => {}
            Self::Dense(hessian) => {
                let secant = Secant::damped(hessian, &step, change);
                if secant.expected > f64::MIN_POSITIVE {
                    secant.update(hessian, bend.max(LEAST_CURVATURE * secant.expected));
                }
            }
        }
    }
}
