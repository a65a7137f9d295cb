//! The training rows that weigh most in a score.

use std::sync::Arc;

use mercer_kernels::matrix::Precision;
use mercer_kernels::{Job, KernelMatrix};

use super::score::Scorer;
use crate::{Examples, Result};

/// The most kernel values that are held at once.
const MOST_VALUES: usize = 1 << 22;
/// The learners whose coefficients are large and cancel. By similarity alone, the rows that were
/// hardest to fit would weigh most in every score.
const CANCELLING: [&str; 3] = ["auto", "gp", "ridge"];

/// What one training row adds to a decision value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Influence {
    /// Its place among the training rows, from 0. See [`Model::support`](crate::Model::support).
    pub row: usize,
    /// Its coefficient times its similarity. For ridge, a Gaussian process or an automatic fit of a
    /// table, that is only the similarity above its mean one to the background.
    pub weight: f64,
    /// The kernel's value between it and the row that is explained.
    pub similarity: f64,
    /// Its text, if the model keeps just one string of each row.
    pub text: Option<Arc<str>>,
}

/// Those for one score, and those against it.
pub type Sides = [Vec<Influence>; 2];

/// Up to `count` on each side, for each row and output; or none at all.
pub fn heaviest(
    scorer: &Scorer<'_>,
    prepared: &Examples<'_>,
    background: Option<&Examples<'_>>,
    count: usize,
    job: &Job<'_>,
) -> Result<Vec<Sides>> {
    let model = scorer.model;
    let (support, stored) = (model.support(), model.support_vectors());
    if count == 0 || support.is_empty() {
        return Ok(Vec::new());
    }
    let matrix = match stored {
        Some(stored) => {
            KernelMatrix::new(model.kernel(), stored, Precision::Double, job)?.against(prepared)
        }
        None => KernelMatrix::precomputed(model.kernel(), support, prepared, job)?,
    };
    let strings = stored.and_then(|stored| stored.as_strings().ok());
    let texts: Vec<Arc<str>> = strings.iter().flat_map(|all| all.iter().map(Arc::from)).collect();
    let coefficients = scorer.coefficients();
    let sources = Vec::from_iter(0..support.len() as u32);
    let background =
        background.filter(|_| stored.is_some() && CANCELLING.contains(&model.learner()));
    let usual =
        background.map(|rows| mean_similarities(&matrix, &sources, rows, job)).transpose()?;
    let mut all = Vec::new();
    for rows in Vec::from_iter(0..prepared.len() as u32).chunks(MOST_VALUES.div_ceil(sources.len()))
    {
        let block = matrix.block(&sources, rows, job)?;
        let sides = job.map(0..rows.len() * coefficients.len(), |at| {
            let (row, terms) = (at / coefficients.len(), &coefficients[at % coefficients.len()]);
            let similarity = |place: usize| block[place * rows.len() + row];
            let counted = |place: usize| match &usual {
                Some(usual) => (similarity(place) - usual[place]).max(0.0),
                None => similarity(place),
            };
            let weighed = terms.iter().map(|&(place, coefficient)| {
                (place as usize, coefficient * counted(place as usize))
            });
            let influence = |(place, weight): (usize, f64)| Influence {
                row: support[place] as usize,
                weight,
                similarity: similarity(place),
                text: texts.get(place).cloned(),
            };
            let (positive, negative) =
                weighed.filter(|term| term.1 != 0.0).partition(|term| term.1 > 0.0);
            Ok([positive, negative]
                .map(|side| largest(side, count).into_iter().map(influence).collect()))
        })?;
        all.extend(sides);
    }
    Ok(all)
}

/// Each source's, to some rows.
fn mean_similarities(
    matrix: &KernelMatrix<'_>,
    sources: &[u32],
    rows: &Examples<'_>,
    job: &Job<'_>,
) -> Result<Vec<f64>> {
    let (matrix, mut means) = (matrix.against(rows), vec![0.0; sources.len()]);
    for part in Vec::from_iter(0..rows.len() as u32).chunks(MOST_VALUES.div_ceil(sources.len())) {
        for (mean, values) in
            means.iter_mut().zip(matrix.block(sources, part, job)?.chunks(part.len()))
        {
            *mean += values.iter().sum::<f64>() / rows.len() as f64;
        }
    }
    Ok(means)
}

/// The (place, weight) terms of greatest size, in that order.
fn largest(mut terms: Vec<(usize, f64)>, count: usize) -> Vec<(usize, f64)> {
    let order =
        |a: &(usize, f64), b: &(usize, f64)| b.1.abs().total_cmp(&a.1.abs()).then(a.0.cmp(&b.0));
    if terms.len() > count {
        terms.select_nth_unstable_by(count, order);
        terms.truncate(count);
    }
    terms.sort_unstable_by(order);
    terms
}
