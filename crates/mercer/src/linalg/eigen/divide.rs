//! The eigenvectors of a symmetric tridiagonal matrix, by divide and conquer (Cuppen, 1981).
//!
//! The matrix is two halves plus a matrix of rank one that couples them. In the basis of the halves'
//! eigenvectors it is therefore D + zzᵀ, which [`Secular`] solves, and a matrix product changes the
//! basis back. Eigenvectors that the coupling does not reach are *deflated*: they pass unchanged.

use std::ops::Range;

use mercer_kernels::Job;

use super::Eigen;
use super::secular::Secular;
use crate::Result;
use crate::linalg::{View, ViewMut, add_product};
use crate::sorting::SortByRank;

/// An eigenvalue and eigenvector of the uncoupled halves.
struct Pair {
    value: f64,
    /// Its entry of z.
    weight: f64,
    /// The vector's part in each half; empty where that is zero.
    parts: [Vec<f64>; 2],
}

/// The eigenvalues are in no order. An error below `negligible` is allowed in any part.
pub fn solve(
    diagonal: &mut [f64],
    off_diagonal: &[f64],
    negligible: f64,
    job: &Job<'_>,
) -> Result<Eigen> {
    let (len, middle) = (diagonal.len(), diagonal.len() / 2);
    if len <= 1 {
        return Ok(Eigen { values: diagonal.to_vec(), vectors: vec![1.0; len] });
    }
    let coupling = off_diagonal[middle - 1];
    diagonal[middle - 1] -= coupling.abs();
    diagonal[middle] -= coupling.abs();
    let (upper, lower) = diagonal.split_at_mut(middle);
    let problems = [(upper, &off_diagonal[..middle - 1]), (lower, &off_diagonal[middle..])];

    let root = coupling.abs().sqrt();
    let mut pairs = Vec::with_capacity(len);
    for (half, (diagonal, off_diagonal)) in problems.into_iter().enumerate() {
        let eigen = solve(diagonal, off_diagonal, negligible, job)?;
        for (at, &value) in eigen.values.iter().enumerate() {
            let vector = eigen.vector(at).to_vec();
            pairs.push(match half {
                0 => Pair { value, weight: root * vector[middle - 1], parts: [vector, vec![]] },
                _ => {
                    let weight = root.copysign(coupling) * vector[0];
                    Pair { value, weight, parts: [vec![], vector] }
                }
            });
        }
    }
    pairs.sort_by_rank(|entry| entry.value);

    let norm = pairs.iter().fold(coupling.abs(), |most, pair| most.max(pair.value.abs()));
    let tolerance = negligible.max(2.0 * f64::EPSILON * norm);
    let (coupled, deflated) = deflate(pairs, tolerance);
    merge(&coupled, &deflated, [0..middle, middle..len], job)
}

/// Splits ascending pairs into those that are coupled, whose values then differ, and the others.
fn deflate(pairs: Vec<Pair>, tolerance: f64) -> (Vec<Pair>, Vec<Pair>) {
    let length = pairs.iter().map(|pair| pair.weight * pair.weight).sum::<f64>().sqrt();
    let (mut coupled, mut deflated) = (Vec::<Pair>::new(), Vec::new());
    for mut pair in pairs {
        if pair.weight.abs() * length <= tolerance {
            deflated.push(pair);
            continue;
        }
        if let Some(previous) = coupled.last_mut() {
            let weight = previous.weight.hypot(pair.weight);
            let (cos, sin) = (pair.weight / weight, previous.weight / weight);
            // A rotation gives one of them all the weight, and leaves this between them.
            if ((pair.value - previous.value) * cos * sin).abs() <= tolerance {
                rotate(previous, &mut pair, cos, sin);
                pair.weight = weight;
                deflated.extend(coupled.pop());
            }
        }
        coupled.push(pair);
    }
    (coupled, deflated)
}

fn rotate(first: &mut Pair, second: &mut Pair, cos: f64, sin: f64) {
    let shift = (second.value - first.value) * sin * sin;
    (first.value, second.value) = (first.value + shift, (second.value - shift).max(first.value));
    for (first, second) in first.parts.iter_mut().zip(&mut second.parts) {
        let len = first.len().max(second.len());
        first.resize(len, 0.0);
        second.resize(len, 0.0);
        for (a, b) in first.iter_mut().zip(second) {
            (*a, *b) = (cos * *a - sin * *b, sin * *a + cos * *b);
        }
    }
}

fn merge(
    coupled: &[Pair],
    deflated: &[Pair],
    halves: [Range<usize>; 2],
    job: &Job<'_>,
) -> Result<Eigen> {
    let len = halves[1].end;
    let (poles, weights): (_, Vec<f64>) = coupled.iter().map(|p| (p.value, p.weight)).unzip();
    let secular = Secular::solve(poles, &weights, job)?;
    let mut vectors = vec![0.0; len * len];
    let (mixed, unchanged) = vectors.split_at_mut(coupled.len() * len);
    for (half, columns) in halves.into_iter().enumerate() {
        for (row, pair) in unchanged.chunks_mut(len).zip(deflated) {
            let part = &pair.parts[half];
            row[columns.start..][..part.len()].copy_from_slice(part);
        }
        let present: Vec<usize> =
            (0..coupled.len()).filter(|&at| !coupled[at].parts[half].is_empty()).collect();
        if present.is_empty() {
            continue;
        }
        let parts: Vec<&[f64]> = present.iter().map(|&at| &coupled[at].parts[half][..]).collect();
        let (basis, coordinates) = (parts.concat(), secular.vectors(&present, job)?);
        let out = ViewMut::new(mixed, len).columns_from(columns.start);
        let coordinates = View::new(&coordinates, present.len());
        add_product(out, 1.0, coordinates, View::new(&basis, columns.len()), job)?;
    }
    let values = secular.values().chain(deflated.iter().map(|pair| pair.value)).collect();
    Ok(Eigen { values, vectors })
}
