//! Moving data that lies far from the origin, such as timestamps, for the linear kernel.
//!
//! The inner products of such rows lose what tells them apart. When the multipliers sum to zero, a
//! shift of the data changes only the intercept, so the problem is solved about the rows' centre.

use crate::sorting::SortByRank;
use crate::{Examples, Result};

/// The ratio of squared distance from the origin to variance above which the data is moved.
const FAR: f64 = 30.0;
const SAMPLE: usize = 512;
/// Sparse rows are shifted only in columns that are this full, so that they stay sparse.
const FULL: f64 = 0.9;

pub struct Recentred {
    pub examples: Examples<'static>,
    /// The ascending (column, value) entries of what was subtracted.
    pub centre: Vec<(u32, f64)>,
}

pub fn if_far_from_origin(examples: &Examples<'_>) -> Result<Option<Recentred>> {
    let vectors = examples.vectors()?;
    let sample = vectors.sample(SAMPLE);
    let count = sample.len() as f64;
    let mut entries = Vec::new();
    sample.for_each(|row| row.for_each_nonzero(|column, value| entries.push((column, value))));
    entries.sort_by_rank(|entry| entry.0);

    let (mut centre, mut distance, mut variance) = (Vec::new(), 0.0, 0.0);
    for column in entries.chunk_by(|a, b| a.0 == b.0) {
        let full = column.len() as f64 >= FULL * count;
        let mean = if full { column.iter().map(|entry| entry.1).sum::<f64>() / count } else { 0.0 };
        let zeros = count - column.len() as f64;
        variance += (column.iter().map(|entry| (entry.1 - mean).powi(2)).sum::<f64>()
            + zeros * mean * mean)
            / count;
        distance += mean * mean;
        centre.extend(full.then_some((column[0].0, mean)));
    }
    if distance <= FAR * variance || !(distance + variance).is_finite() {
        return Ok(None);
    }
    Ok(Some(Recentred { examples: vectors.minus(&centre).into(), centre }))
}
