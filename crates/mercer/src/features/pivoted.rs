//! Randomly pivoted Cholesky (Chen, Epperly, Tropp and Webber, 2022).
//!
//! With K ≈ FᵀF from the pivots so far, the next is drawn in proportion to the diagonal of the
//! residual K − FᵀF. Pivots are proposed a block at a time, and each is accepted with the share of
//! its residual that the earlier ones leave. That keeps the distribution, and turns the work into
//! matrix products (Epperly, Tropp and Webber, 2024).

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::landmarks::{Among, check_budget};
use crate::{Error, Result};

const PROPOSALS: usize = 64;
/// A residual below this share of a row's own value is rounding.
const SPANNED: f64 = 1e-12;

/// The places of at most `count` pivots, and at least one.
pub fn pivots(matrix: &Among<'_>, count: usize) -> Result<Vec<usize>> {
    let diagonal = matrix.diagonal()?;
    if !diagonal.iter().sum::<f64>().is_finite() {
        return Err(Error::Overflow);
    }
    let len = diagonal.len();
    check_budget(count, len, "choosing the landmarks by pivoting", matrix.job)?;
    let all: Vec<usize> = (0..len).collect();
    let mut random = ChaCha8Rng::seed_from_u64(matrix.job.seed());
    let mut residuals: Vec<f64> = diagonal.iter().map(|value| value.max(0.0)).collect();
    let (mut pivots, mut factor) = (Vec::new(), Vec::with_capacity(count * len));
    while pivots.len() < count {
        matrix.job.check()?;
        let proposals = propose(&residuals, &mut random);
        if proposals.is_empty() {
            break;
        }
        let known = MatRef::from_row_major_slice(&factor, pivots.len(), len);
        let columns = |places: &[usize]| {
            Mat::from_fn(known.nrows(), places.len(), |row, at| known[(row, places[at])])
        };

        let mut block = matrix.block(&proposals, &proposals)?;
        let mut block = MatMut::from_row_major_slice_mut(&mut block, PROPOSALS, PROPOSALS);
        let proposed = columns(&proposals);
        matmul(&mut block, Accum::Add, proposed.transpose(), &proposed, -1.0, Par::Seq);
        let mut accepted = Vec::new();
        for (at, &row) in proposals.iter().enumerate() {
            let (residual, draw) = (block[(at, at)], random.random::<f64>() * residuals[row]);
            if residual <= SPANNED * diagonal[row] {
                residuals[row] = 0.0;
            } else if (at == 0 || draw < residual) && pivots.len() + accepted.len() < count {
                eliminate(block.as_mut(), at);
                accepted.push(at);
            }
        }
        if accepted.is_empty() {
            continue;
        }

        let lower = Mat::from_fn(accepted.len(), accepted.len(), |row, column| {
            block[(accepted[row], accepted[column])]
        });
        let chosen: Vec<usize> = accepted.iter().map(|&at| proposals[at]).collect();
        let mut values = matrix.block(&chosen, &all)?;
        let mut new = MatMut::from_row_major_slice_mut(&mut values, chosen.len(), len);
        matmul(&mut new, Accum::Add, columns(&chosen).transpose(), known, -1.0, Par::Seq);
        solve_lower_triangular_in_place(lower.as_ref(), new, Par::Seq);
        for row in values.chunks(len) {
            for ((residual, value), own) in residuals.iter_mut().zip(row).zip(&diagonal) {
                let left = *residual - value * value;
                *residual = if left > SPANNED * own.abs() { left } else { 0.0 };
            }
        }
        chosen.iter().for_each(|&row| residuals[row] = 0.0);
        factor.extend(values);
        pivots.extend(chosen);
    }
    Ok(if pivots.is_empty() { vec![0] } else { pivots })
}

/// Independent draws in proportion to `residuals`; none if those are all zero.
fn propose(residuals: &[f64], random: &mut ChaCha8Rng) -> Vec<usize> {
    let Some(last) = residuals.iter().rposition(|&residual| residual > 0.0) else {
        return Vec::new();
    };
    let mut total = 0.0;
    let ends: Vec<f64> = residuals
        .iter()
        .map(|residual| {
            total += residual;
            total
        })
        .collect();
    let points = (0..PROPOSALS).map(|_| random.random::<f64>() * total);
    points.map(|point| ends.partition_point(|&end| end <= point).min(last)).collect()
}

/// One step of Cholesky's method on the lower triangle, which leaves the factor's column in place.
fn eliminate(mut block: MatMut<'_, f64>, pivot: usize) {
    let root = block[(pivot, pivot)].sqrt();
    (pivot..block.nrows()).for_each(|row| block[(row, pivot)] /= root);
    for row in pivot + 1..block.nrows() {
        for column in pivot + 1..=row {
            block[(row, column)] -= block[(row, pivot)] * block[(column, pivot)];
        }
    }
}
