//! The step d that minimises g·d + ½ dᵀHd + the L1 norm of the weights in point + d.
//!
//! Similarities to nearby landmarks are nearly collinear, which stalls coordinate descent, so this
//! is an active-set method (Osborne, Presnell and Turlach, 2000): solve for the non-zero weights
//! with their signs fixed, drop one that reaches zero, and else admit the one that is pulled hardest.

use mercer_kernels::Job;

use crate::Result;
use crate::linalg::{Cholesky, add_scaled};

pub fn step(hessian: &[f64], point: &[f64], gradient: &[f64], job: &Job<'_>) -> Result<Vec<f64>> {
    let (side, intercept) = (point.len(), point.len() - 1);
    let (mut next, mut gradient) = (point.to_vec(), gradient.to_vec());
    let mut active = Active { hessian, side, members: Vec::new(), factor: Cholesky::default() };
    active.admit(intercept, 0.0);
    for at in (0..intercept).filter(|&at| point[at] != 0.0) {
        job.check()?;
        active.admit(at, point[at].signum());
    }
    for _ in 0..20 * side {
        job.check()?;
        let mut moves: Vec<f64> =
            active.members.iter().map(|&(at, sign)| -gradient[at] - sign).collect();
        active.factor.solve(&mut moves);
        let crossings = active.members.iter().zip(&moves).enumerate();
        let blocked = crossings
            .filter(|(_, ((_, sign), change))| sign * **change < 0.0)
            .map(|(place, (&(at, _), change))| (place, (next[at] / change).abs()))
            .filter(|&(_, length)| length < 1.0)
            .min_by(|a, b| a.1.total_cmp(&b.1));
        let length = blocked.map_or(1.0, |(_, length)| length);
        for (&(at, _), change) in active.members.iter().zip(moves) {
            next[at] += length * change;
            add_scaled(&mut gradient, length * change, &hessian[at * side..][..side]);
        }
        if let Some((place, length)) = blocked {
            next[active.dismiss(place)] = 0.0;
            // Only rounding sends a newcomer the wrong way.
            if length == 0.0 && place == active.members.len() {
                break;
            }
            continue;
        }
        let mut is_outside = vec![true; side];
        active.members.iter().for_each(|&(at, _)| is_outside[at] = false);
        let pulled = (0..intercept).filter(|&at| is_outside[at] && gradient[at].abs() > 1.0 + 1e-9);
        match pulled.max_by(|&a, &b| gradient[a].abs().total_cmp(&gradient[b].abs())) {
            Some(at) => active.admit(at, -gradient[at].signum()),
            None => break,
        }
    }
    add_scaled(&mut next, -1.0, point);
    Ok(next)
}

/// The free unknowns with their signs, and the Cholesky factor of their part of the Hessian.
struct Active<'h> {
    hessian: &'h [f64],
    side: usize,
    members: Vec<(usize, f64)>,
    factor: Cholesky,
}

impl Active<'_> {
    fn admit(&mut self, at: usize, sign: f64) {
        let line = &self.hessian[at * self.side..];
        let mut row: Vec<f64> = self.members.iter().map(|member| line[member.0]).collect();
        let pivot = self.factor.pivot(&mut row, line[at]);
        self.factor.push(&row, pivot.max(1e-13 * line[at].abs()));
        self.members.push((at, sign));
    }

    fn dismiss(&mut self, place: usize) -> usize {
        self.factor.remove(place);
        self.members.remove(place).0
    }
}
