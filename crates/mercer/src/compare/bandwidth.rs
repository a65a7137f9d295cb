//! The median heuristic: a kernel that falls with a distance is set to fall by a factor of about e
//! over the median distance between rows that differ.
//!
//! The default of a fit, which comes from the variance of all values, is far too small where columns
//! have different means.

use mercer_kernels::Job;
use mercer_kernels::defaults::settle;
use mercer_kernels::expression::{Falloff, Radial, Structure};
use mercer_kernels::vectors::Vectors;

use crate::{Error, Examples, Kernel, Result};

/// The median is among this many rows, evenly spaced.
const MEDIAN_ROWS: usize = 256;

/// One column's part of a distance.
type Term = fn(f64, f64) -> f64;

pub fn settled(kernel: &Kernel, rows: &Examples<'_>, job: &Job<'_>) -> Result<Kernel> {
    let gammas = omitted_gammas(kernel, rows, job)?;
    settle(&kernel.clone().or_gammas(&gammas)?, rows, None, job)
}

/// From left to right.
fn omitted_gammas(kernel: &Kernel, rows: &Examples<'_>, job: &Job<'_>) -> Result<Vec<f64>> {
    match kernel.structure() {
        _ if !kernel.omits_gamma() => Ok(Vec::new()),
        Structure::Sum(a, b) | Structure::Product(a, b) => {
            Ok([omitted_gammas(&a, rows, job)?, omitted_gammas(&b, rows, job)?].concat())
        }
        Structure::Scale(a, _) | Structure::Shift(a, _) | Structure::Power(a, _) => {
            omitted_gammas(&a, rows, job)
        }
        Structure::Radial(radial) if is_of_numbers(kernel, &radial) => {
            let seen = kernel.columns_seen(rows)?;
            let median = |term: Term| median_distance(seen.vectors()?, term, job);
            let length = match radial.falloff {
                Falloff::Gaussian => median(|x, y| (x - y) * (x - y))?,
                Falloff::Matern(_) => median(|x, y| (x - y) * (x - y))?.sqrt(),
                Falloff::Exponential if radial.is_by_column => median(|x, y| (x - y).abs())?,
                Falloff::Exponential => median(|x, y| (x - y) * (x - y) / (x + y))?,
            };
            length.recip().is_normal().then(|| vec![length.recip()]).ok_or(Error::Overflow)
        }
        // The default of an alignment is a median already.
        Structure::Radial(_) | Structure::Opaque => {
            Ok(kernel.omitted_gammas(&settle(kernel, rows, None, job)?))
        }
    }
}

fn is_of_numbers(kernel: &Kernel, radial: &Radial) -> bool {
    let is_chi_squared = kernel.needs_positive_values();
    radial.lengths.is_empty() && (radial.is_by_column || is_chi_squared)
}

/// It is 1 if the rows are all the same.
fn median_distance(vectors: &Vectors<'_>, term: Term, job: &Job<'_>) -> Result<f64> {
    let mut rows = Vec::new();
    for row in vectors.sample(MEDIAN_ROWS) {
        let mut entries = Vec::new();
        row.for_each_nonzero(|column, value| entries.push((column, value)));
        rows.push(entries);
    }
    let to_earlier = |at: usize| {
        let distances = rows[..at].iter().map(|earlier| distance(&rows[at], earlier, term));
        Ok(Vec::from_iter(distances.filter(|&distance| distance != 0.0)))
    };
    let mut distances = job.map(0..rows.len(), to_earlier)?.concat();
    distances.sort_unstable_by(f64::total_cmp);
    Ok(match distances.len() {
        0 => 1.0,
        len => distances[(len - 1) / 2].midpoint(distances[len / 2]),
    })
}

/// Between rows given as their (column, value) entries that are not zero.
fn distance(a: &[(u32, f64)], b: &[(u32, f64)], term: Term) -> f64 {
    let (mut others, mut sum) = (b.iter().peekable(), 0.0);
    for &(column, x) in a {
        while let Some(&(_, y)) = others.next_if(|other| other.0 < column) {
            sum += term(0.0, y);
        }
        sum += term(x, others.next_if(|other| other.0 == column).map_or(0.0, |other| other.1));
    }
    others.fold(sum, |sum, &(_, y)| sum + term(0.0, y))
}
