//! Arithmetic on a few long vectors, whose entries the threads share out.

use mercer_kernels::Job;

use crate::Result;
use crate::linalg::{Eigen, View, add_scaled, dot, inner_products, product, unit};

/// Sums over a vector have this many parts on any number of threads, which fixes their order.
const PARTS: usize = 8;
/// The entries of each vector that are combined at a time.
const STRETCH: usize = 512;
/// A direction of which less than this squared length is left is mostly rounding.
const DEPENDENT: f64 = 1e-10;

/// Takes its mean from each vector.
pub fn centre(block: &mut [f64], len: usize) {
    for vector in block.chunks_mut(len) {
        let mean = vector.iter().sum::<f64>() / len as f64;
        vector.iter_mut().for_each(|value| *value -= mean);
    }
}

/// Scales a vector to the length 1, unless it is zero, and gives the length that it had.
pub fn normalise(vector: &mut [f64]) -> f64 {
    let unit = unit(vector);
    vector.iter_mut().for_each(|value| *value /= unit);
    let length = dot(vector, vector).sqrt();
    if length > 0.0 {
        vector.iter_mut().for_each(|value| *value /= length);
    }
    length * unit
}

/// At most `count` entries of each vector, from `first`.
fn entries(block: &[f64], len: usize, first: usize, count: usize) -> View<'_, f64> {
    let (rows, columns) = (block.len() / len, count.min(len - first));
    View { values: &block[first..], rows, columns, stride: len }
}

/// For each vector of `a`, its inner product with each of `b`. Neither is empty.
pub fn overlaps(a: &[f64], b: &[f64], len: usize, job: &Job<'_>) -> Result<Vec<f64>> {
    let (size, part_len) = ((a.len() / len) * (b.len() / len), len.div_ceil(PARTS));
    let parts = job.map((0..len).step_by(part_len), |start| {
        let (mut sums, end) = (vec![0.0; size], len.min(start + part_len));
        for first in (start..end).step_by(STRETCH) {
            let [a, b] = [a, b].map(|block| entries(block, len, first, STRETCH.min(end - first)));
            add_scaled(&mut sums, 1.0, &inner_products(a, b, &job.serial())?);
        }
        Ok(sums)
    })?;
    let mut totals = vec![0.0; size];
    parts.iter().for_each(|part| add_scaled(&mut totals, 1.0, part));
    Ok(totals)
}

/// A weighted sum of the block's vectors for each row of `weights`. The block is not empty.
pub fn combine(weights: &[f64], block: &[f64], len: usize, job: &Job<'_>) -> Result<Vec<f64>> {
    let weights = View::new(weights, block.len() / len);
    let mut sums = vec![0.0; weights.rows * len];
    let mut stretches = Vec::from_iter((0..len).step_by(STRETCH).map(|first| (first, Vec::new())));
    for sum in sums.chunks_mut(len) {
        stretches.iter_mut().zip(sum.chunks_mut(STRETCH)).for_each(|(own, out)| own.1.push(out));
    }
    job.map(stretches, |(first, outs)| {
        let entries = entries(block, len, first, STRETCH);
        let part = product(weights, entries, &job.serial())?;
        for (out, values) in outs.into_iter().zip(part.chunks(entries.columns)) {
            out.copy_from_slice(values);
        }
        Ok(())
    })?;
    Ok(sums)
}

/// The eigenvalues of a small symmetric matrix in descending order, and a row for each one's vector.
pub fn descending(square: Vec<f64>, job: &Job<'_>) -> Result<Eigen> {
    let len = square.len().isqrt();
    let (Eigen { values, mut vectors }, scale) = Eigen::of_symmetric_part(square, len, job)?;
    vectors.reverse();
    vectors.chunks_mut(len).for_each(<[f64]>::reverse);
    Ok(Eigen { values: values.iter().rev().map(|value| value * scale).collect(), vectors })
}

/// Orthonormal vectors that span what the block adds to an orthonormal `basis` and to the constants.
/// There may be fewer of them. The second round removes the rounding that the first has magnified.
pub fn beyond(basis: &[f64], mut block: Vec<f64>, len: usize, job: &Job<'_>) -> Result<Vec<f64>> {
    block.chunks_mut(len).for_each(|vector| _ = normalise(vector));
    for _ in 0..2 {
        if block.is_empty() {
            break;
        }
        centre(&mut block, len);
        if !basis.is_empty() {
            let spanned = combine(&overlaps(&block, basis, len, job)?, basis, len, job)?;
            add_scaled(&mut block, -1.0, &spanned);
        }
        let gram = descending(overlaps(&block, &block, len, job)?, job)?;
        let mut weights = Vec::new();
        for (at, value) in gram.values.iter().enumerate().filter(|entry| *entry.1 > DEPENDENT) {
            weights.extend(gram.vector(at).iter().map(|weight| weight / value.sqrt()));
        }
        block = combine(&weights, &block, len, job)?;
    }
    Ok(block)
}
