//! Householder reflections of a matrix's rows, and the LQ factorisation that is made of them.
//!
//! A reflection is I − vvᵀ, where v has length √2 or is zero. A run of them is applied as two matrix
//! products, in the WY form (Bischof and Van Loan, 1987).

use mercer_kernels::Job;

use super::{View, ViewMut, add_product, add_scaled, dot, largest_size, product};
use crate::Result;

/// This many reflections are applied at a time.
const RUN: usize = 96;

/// Turns x into the v that reflects it onto the first axis, and returns where on that axis it lands.
#[inline(always)]
pub fn make_reflection(x: &mut [f64]) -> f64 {
    let head = x[0];
    let largest = largest_size(&x[1..]);
    if largest < f64::MIN_POSITIVE {
        x.fill(0.0);
        return head;
    }
    let scale = largest.max(head.abs());
    x.iter_mut().for_each(|value| *value /= scale);
    let length = dot(x, x).sqrt().copysign(head);
    x[0] += length;
    let factor = (length * x[0]).sqrt().recip();
    x.iter_mut().for_each(|value| *value *= factor);
    -length * scale
}

/// Reflects each of some rows, which are as long as `vector`.
fn reflect_rows(rows: &mut [f64], vector: &[f64], job: &Job<'_>) -> Result<()> {
    job.check()?;
    job.level.vectorize(
        #[inline(always)]
        || {
            for row in rows.chunks_mut(vector.len()) {
                add_scaled(row, -dot(row, vector), vector);
            }
        },
    );
    Ok(())
}

/// A sequence of reflections, whose product is an orthogonal matrix.
pub struct Reflections {
    /// A row for each v. That of number i is zero before column i.
    vectors: Vec<f64>,
    width: usize,
}

impl Reflections {
    pub(super) fn new(vectors: Vec<f64>, width: usize) -> Self {
        Self { vectors, width }
    }

    fn len(&self) -> usize {
        self.vectors.len() / self.width.max(1)
    }

    fn vector(&self, number: usize) -> &[f64] {
        &self.vectors[number * self.width..][..self.width]
    }

    /// Reflects each row by them all in turn.
    #[cfg(test)]
    pub fn apply(&self, rows: &mut [f64], job: &Job<'_>) -> Result<()> {
        let numbers: Vec<usize> = (0..self.len()).collect();
        numbers.chunks(RUN).try_for_each(|run| self.apply_run(run, rows, job))
    }

    /// Reflects each row by them all, the last first.
    pub fn undo(&self, rows: &mut [f64], job: &Job<'_>) -> Result<()> {
        let numbers: Vec<usize> = (0..self.len()).rev().collect();
        numbers.chunks(RUN).try_for_each(|run| self.apply_run(run, rows, job))
    }

    /// X ← X − (X Vᵀ) W, where W has each row of V as the later ones leave it.
    fn apply_run(&self, run: &[usize], rows: &mut [f64], job: &Job<'_>) -> Result<()> {
        let first = run[0].min(run[run.len() - 1]);
        let (count, width) = (rows.len() / self.width, self.width - first);
        let vectors: Vec<&[f64]> = run.iter().map(|&at| &self.vector(at)[first..]).collect();
        let vectors = vectors.concat();
        let mut reflected = vectors.clone();
        for (at, vector) in vectors.chunks(width).enumerate() {
            reflect_rows(&mut reflected[..at * width], vector, job)?;
        }
        let before =
            View { values: &rows[first..], rows: count, columns: width, stride: self.width };
        let transposed = View::new(&vectors, width).transposed();
        let shares = product(before, View::new(&transposed, run.len()), job)?;
        let after = ViewMut::new(rows, self.width).columns_from(first);
        add_product(after, -1.0, View::new(&shares, run.len()), View::new(&reflected, width), job)
    }
}

/// Reflects the rows of A until it is a lower triangular L, so that LLᵀ = AAᵀ.
pub fn triangularise(matrix: &mut [f64], width: usize, job: &Job<'_>) -> Result<Reflections> {
    let steps = width.min(matrix.len() / width);
    let mut reflections = Reflections::new(Vec::with_capacity(steps * width), width);
    for first in (0..steps).step_by(RUN) {
        let run = first..steps.min(first + RUN);
        let (panel, later) = matrix[first * width..].split_at_mut(run.len() * width);
        for step in run.clone() {
            let (row, below) = panel[(step - first) * width..].split_at_mut(width);
            let mut vector = vec![0.0; width];
            row[step..].swap_with_slice(&mut vector[step..]);
            row[step] = make_reflection(&mut vector[step..]);
            reflect_rows(below, &vector, job)?;
            reflections.vectors.extend(vector);
        }
        if !later.is_empty() {
            reflections.apply_run(&run.collect::<Vec<_>>(), later, job)?;
        }
    }
    Ok(reflections)
}

/// The rows that Gram–Schmidt would make of these, up to their signs. There are at most `width`.
pub fn orthonormalise(mut rows: Vec<f64>, width: usize, job: &Job<'_>) -> Result<Vec<f64>> {
    let reflections = triangularise(&mut rows, width, job)?;
    rows.fill(0.0);
    rows.iter_mut().step_by(width + 1).for_each(|diagonal| *diagonal = 1.0);
    reflections.undo(&mut rows, job)?;
    Ok(rows)
}
