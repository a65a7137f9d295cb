//! Finding an outlier that a one-class SVM calls an inlier.
//!
//! A row that is like no other scores α K(x, x) − ρ. If ν is small, so is ρ, and an α below its
//! bound lifts that score to 0. The fit is optimal, but it has drawn an island around the very row
//! that it should leave out.

use mercer_kernels::{Job, KernelMatrix};

use super::Function;
use super::plan::Plan;
use crate::sorting::SortByRank;
use crate::{Result, Warning, WarningKind};

/// The free support vectors that are examined. An isolated one has about the largest coefficient.
const CANDIDATES: usize = 32;
/// Another row is on a row's island if it has this share of the row's similarity to itself.
const NEAR: f64 = 0.5;
/// A row is isolated if the support vectors off its island give it less than this share of ρ.
const LEAST_SUPPORT: f64 = 0.01;
/// An island with more than this share of the weight is a cluster, whatever ν is.
const LARGEST_ISLAND: f64 = 0.05;

pub fn warning(
    nu: f64,
    function: &Function,
    matrix: &KernelMatrix<'_>,
    plan: &Plan<'_>,
    job: &Job<'_>,
) -> Result<Option<Warning>> {
    let weight = |row: u32| plan.weights[row as usize];
    let rows = plan.present();
    // A share ν of the rows may be outliers, and a part of a row counts as one.
    let share = nu.min(LARGEST_ISLAND) + 1.0 / rows.len() as f64;
    let largest_island = share * plan.weights.iter().sum::<f64>();

    for (row, own) in unsupported(function, matrix, plan, job)? {
        let values = matrix.block(&rows, &[row], job)?;
        let island = rows.iter().zip(values).filter(|&(_, value)| value >= NEAR * own);
        if island.map(|(&other, _)| weight(other)).sum::<f64>() <= largest_island {
            let message = format!(
                "the fit is degenerate: training row {row} (counted from 0) is far from nearly all \
                 the others, yet it is an inlier, since at nu = {nu} a row's similarity to itself \
                 is enough; raise nu, or lower gamma"
            );
            return Ok(Some(Warning { kind: WarningKind::Degenerate, message }));
        }
    }
    Ok(None)
}

/// The free support vectors that owe their score to their own island, each with its similarity to
/// itself.
fn unsupported(
    function: &Function,
    matrix: &KernelMatrix<'_>,
    plan: &Plan<'_>,
    job: &Job<'_>,
) -> Result<Vec<(u32, f64)>> {
    let mut free = function.terms.clone();
    free.retain(|&(row, alpha)| alpha < plan.weights[row as usize]);
    free.sort_by_rank(|entry| -entry.1);
    let candidates: Vec<u32> = free.iter().take(CANDIDATES).map(|&(row, _)| row).collect();
    let rho = -function.intercept;
    if candidates.is_empty() || rho <= 0.0 {
        return Ok(Vec::new());
    }
    let support: Vec<u32> = function.terms.iter().map(|&(row, _)| row).collect();
    let (block, own) = (matrix.block(&support, &candidates, job)?, matrix.diagonal(&candidates)?);
    let mut from_afar = vec![0.0; candidates.len()];
    for (&(_, alpha), values) in function.terms.iter().zip(block.chunks(candidates.len())) {
        for (place, &value) in values.iter().enumerate() {
            if value < NEAR * own[place] {
                from_afar[place] += alpha * value.abs();
            }
        }
    }
    let places = (0..candidates.len()).filter(|&place| from_afar[place] < LEAST_SUPPORT * rho);
    Ok(places.map(|place| (candidates[place], own[place])).collect())
}
