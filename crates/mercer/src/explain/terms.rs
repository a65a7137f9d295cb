//! Explaining decision functions one term of the kernel at a time.

use std::collections::BTreeMap;

use mercer_kernels::expression::{Shape, Term};
use mercer_kernels::matrix::{Combination, Precision, Product};
use mercer_kernels::vectors::Row;
use mercer_kernels::{Job, KernelMatrix};

use super::coalitions::Game;
use super::product::ProductTerm;
use super::shares::{Problem, Shares};
use crate::{Examples, Kernel, Result};

pub fn add(problem: &Problem<'_>, shares: &mut Shares, job: &Job<'_>) -> Result<()> {
    let (columns, model) = (problem.columns, problem.columns.model);
    if let Some(weights) = &model.parts().weights {
        let rows = Vec::from_iter((0..weights.len()).map(|function| weights.row(function)));
        return add_linear(&rows, problem, shares, job);
    }
    let Some(stored) = model.support_vectors().filter(|stored| !stored.is_empty()) else {
        return Ok(());
    };
    // The terms that have no formula, summed by the columns that they read.
    let mut others = BTreeMap::<Vec<bool>, Kernel>::new();
    for term in columns.terms()? {
        let Some(kernel) = term.kernel() else { continue };
        let players = columns.read_by(&term.factors)?;
        if players.iter().filter(|&&is_read| is_read).count() > 1 {
            if let Some(weights) = linear_weights(&term, problem, stored)? {
                let rows = Vec::from_iter(weights.iter().map(|weights| Row::Dense(weights)));
                add_linear(&rows, problem, shares, job)?;
                continue;
            } else if let Some(product) = ProductTerm::new(&term, columns, stored, job)? {
                product.add(problem, shares, job)?;
                continue;
            }
        }
        let sum = match others.remove(&players) {
            Some(earlier) => kernel.plus(earlier),
            None => kernel,
        };
        others.insert(players, sum);
    }
    for (players, kernel) in &others {
        let precision = Precision::Double;
        let matrix = KernelMatrix::new(kernel, stored, precision, job)?;
        let functions = model.parts().coefficients.functions();
        let weights = &Combination::new(functions, stored.len(), Some(&matrix));
        let worth = &|rows: &Examples<'_>, job: &Job<'_>| {
            let targets = &Vec::from_iter(0..rows.len() as u32);
            matrix.against(rows).multiply(Product { weights, targets, precision }, job)
        };
        Game { players, worth }.add(problem, shares, job)?;
    }
    Ok(())
}

/// Each function's weight for each number, if the term is linear.
fn linear_weights(
    term: &Term,
    problem: &Problem<'_>,
    stored: &Examples<'_>,
) -> Result<Option<Vec<Vec<f64>>>> {
    let (columns, model) = (problem.columns, problem.columns.model);
    let seen = match &term.factors[..] {
        [only] if matches!(only.shape, Shape::Linear) => columns.numbers_seen(only),
        _ => None,
    };
    let Some(seen) = seen else { return Ok(None) };
    let (vectors, width) = (stored.vectors()?, columns.owners.len());
    let weights = |function: usize| {
        let (mut all, mut own) = (vec![0.0; width], vec![0.0; width]);
        for (place, coefficient) in model.coefficients(function) {
            vectors.row(place as usize).add_to(term.weight * coefficient, &mut all);
        }
        seen.iter().for_each(|&at| own[at] = all[at]);
        own
    };
    Ok(Some((0..model.intercepts().len()).map(weights).collect()))
}

/// A number's value is its weight times its distance from the background's mean.
fn add_linear(
    weights: &[Row<'_>],
    problem: &Problem<'_>,
    shares: &mut Shares,
    job: &Job<'_>,
) -> Result<()> {
    let owners = &problem.columns.owners;
    let (rows, others) = (problem.rows.vectors()?, problem.others.vectors()?);
    let mut mean = vec![0.0; owners.len()];
    (0..others.len()).for_each(|other| others.row(other).add_to(1.0, &mut mean));
    mean.iter_mut().for_each(|sum| *sum /= others.len() as f64);
    let mut deviations = vec![0.0; owners.len()];
    for row in 0..rows.len() {
        job.check()?;
        deviations.iter_mut().zip(&mean).for_each(|(deviation, mean)| *deviation = -mean);
        rows.row(row).add_to(1.0, &mut deviations);
        for (function, weights) in weights.iter().enumerate() {
            weights.for_each_nonzero(|at, weight| {
                shares.values(row, owners[at as usize])[function] +=
                    weight * deviations[at as usize];
            });
        }
    }
    Ok(())
}
