//! The reduction of a symmetric matrix to a tridiagonal one with the same eigenvalues.
//!
//! Each step reflects a row and a column onto the band, which changes the rest by −vwᵀ − wvᵀ. A
//! panel of such changes is held back, and then made by one matrix product (Dongarra, Hammarling and
//! Sorensen, 1989). The other half of the work multiplies the matrix by a vector, at the speed of
//! memory, so only the upper triangle is read.

use mercer_kernels::Job;

use super::householder::{Reflections, make_reflection};
use super::{View, ViewMut, add_product, add_scaled, dot};
use crate::Result;

/// The steps whose changes are held back.
const PANEL: usize = 32;
/// A task takes this many rows, whatever the number of threads.
const BAND: usize = 192;
/// Rows that share one reading of the vectors.
const GROUP: usize = 4;
const LANES: usize = 8;

/// T = QᵀAQ. The `reflections` take a vector x to Qᵀx, and undoing them takes it back.
pub struct Tridiagonal {
    pub diagonal: Vec<f64>,
    pub off_diagonal: Vec<f64>,
    pub reflections: Reflections,
}

/// A change of −vwᵀ − wvᵀ that has not been made yet. Both vectors have the matrix's full length.
struct Change {
    v: Vec<f64>,
    w: Vec<f64>,
}

impl Tridiagonal {
    /// Reads the upper triangle of a row-major square.
    pub fn reduce(mut square: Vec<f64>, len: usize, job: &Job<'_>) -> Result<Self> {
        let (mut diagonal, mut off_diagonal) = (Vec::new(), Vec::new());
        let mut held: Vec<Change> = Vec::new();
        for step in 0..len {
            let next = step + 1;
            let row = &mut square[step * len..][..len];
            job.level.vectorize(
                #[inline(always)]
                || {
                    for Change { v, w } in &held {
                        add_scaled(&mut row[step..], -v[step], &w[step..]);
                        add_scaled(&mut row[step..], -w[step], &v[step..]);
                    }
                },
            );
            diagonal.push(row[step]);
            // The row is finished, so it can hold its reflection.
            row[..next].fill(0.0);
            if next == len {
                break;
            }
            off_diagonal.push(make_reflection(&mut row[next..]));
            let v = row.to_vec();
            held.push(Change::new(v, next, &square, &held, job)?);
            if held.len() == PANEL {
                make_changes(&mut square, next, &held, job)?;
                held.clear();
            }
        }
        Ok(Self { diagonal, off_diagonal, reflections: Reflections::new(square, len) })
    }
}

impl Change {
    /// What reflecting by `v` does from row and column `first` on: w = Av − ½ (vᵀAv) v.
    fn new(
        v: Vec<f64>,
        first: usize,
        square: &[f64],
        held: &[Change],
        job: &Job<'_>,
    ) -> Result<Self> {
        let mut w = symmetric_product(square, &v, first, job)?;
        job.level.vectorize(
            #[inline(always)]
            || {
                let (v, w) = (&v[first..], &mut w[first..]);
                for change in held {
                    let (old_v, old_w) = (&change.v[first..], &change.w[first..]);
                    add_scaled(w, -dot(old_w, v), old_v);
                    add_scaled(w, -dot(old_v, v), old_w);
                }
                add_scaled(w, -0.5 * dot(w, v), v);
            },
        );
        Ok(Self { v, w })
    }
}

/// Changes the upper triangle from row `first` on.
fn make_changes(square: &mut [f64], first: usize, held: &[Change], job: &Job<'_>) -> Result<()> {
    let len = held[0].v.len();
    let (mut left, mut right) = (Vec::<f64>::new(), Vec::<f64>::new());
    for Change { v, w } in held {
        left.extend(v[first..].iter().chain(&w[first..]));
        right.extend(w[first..].iter().chain(&v[first..]));
    }
    let left = View::new(&left, len - first).transposed();
    let rest = ViewMut::new(&mut square[first * len..], len).columns_from(first).upper();
    add_product(rest, -1.0, View::new(&left, 2 * held.len()), View::new(&right, len - first), job)
}

/// Av, for the part of the symmetric matrix from row and column `first` on.
fn symmetric_product(square: &[f64], v: &[f64], first: usize, job: &Job<'_>) -> Result<Vec<f64>> {
    let len = v.len();
    let bands = square[first * len..].chunks(BAND * len).enumerate();
    let parts = job.map(bands, |(band, rows)| {
        let mut part = vec![0.0; len];
        job.level.vectorize(
            #[inline(always)]
            || {
                for (group, rows) in rows.chunks(GROUP * len).enumerate() {
                    add_group(rows, first + band * BAND + group * GROUP, v, &mut part);
                }
            },
        );
        Ok(part)
    })?;
    let mut product = vec![0.0; len];
    for part in parts {
        add_scaled(&mut product[first..], 1.0, &part[first..]);
    }
    Ok(product)
}

/// Adds what a few rows of the upper triangle, from number `first` on, and their mirror images give.
#[inline(always)]
fn add_group(rows: &[f64], first: usize, v: &[f64], product: &mut [f64]) {
    let len = v.len();
    // Whole vectors of columns lie from here on, all to the right of the diagonal.
    let start = len - len.saturating_sub(first + GROUP) / LANES * LANES;
    for (i, row) in (first..).zip(rows.chunks(len)) {
        product[i] += row[i] * v[i];
        for j in i + 1..start {
            product[i] += row[j] * v[j];
            product[j] += row[j] * v[i];
        }
    }
    if start == len {
        return;
    }
    let (entries, totals) = (v[start..].as_chunks::<LANES>().0, product[start..].as_chunks_mut().0);
    let lines: [&[[f64; LANES]]; GROUP] =
        std::array::from_fn(|row| &rows[row * len + start..].as_chunks().0[..entries.len()]);
    let factors: [f64; GROUP] = std::array::from_fn(|row| v[first + row]);
    let mut sums = [[0.0; LANES]; GROUP];
    for (at, (entries, totals)) in entries.iter().zip(totals).enumerate() {
        let mut total: [f64; LANES] = *totals;
        for row in 0..GROUP {
            let values = lines[row][at];
            sums[row] = std::array::from_fn(|lane| sums[row][lane] + values[lane] * entries[lane]);
            total = std::array::from_fn(|lane| total[lane] + values[lane] * factors[row]);
        }
        *totals = total;
    }
    for (total, sums) in product[first..].iter_mut().zip(sums) {
        *total += sums.iter().sum::<f64>();
    }
}
