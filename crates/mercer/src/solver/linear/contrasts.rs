//! The Hessian of the joint multiclass loss, as the outer products of a matrix's rows.
//!
//! An example with m free classes curves every direction among them that sums to zero. Helmert's
//! m − 1 orthogonal contrasts span those: each sets one class against all the earlier ones.

use std::ops::Range;

use super::matrix::Matrix;

pub struct Contrasts<'a, M> {
    matrix: &'a M,
    classes: usize,
    /// The free classes of each example in turn.
    free: Vec<usize>,
    /// (example, its classes' places in `free`)
    rows: Vec<(usize, Range<usize>)>,
    /// The number of classes in all the rows together.
    involved: usize,
    pub curvatures: Vec<f64>,
}

impl<'a, M: Matrix> Contrasts<'a, M> {
    pub fn new(matrix: &'a M, classes: usize) -> Self {
        Self {
            matrix,
            classes,
            free: Vec::new(),
            rows: Vec::new(),
            involved: 0,
            curvatures: Vec::new(),
        }
    }

    pub fn push(&mut self, example: usize, free: impl Iterator<Item = usize>, curvature: f64) {
        let start = self.free.len();
        self.free.extend(free);
        for count in 2..=self.free.len() - start {
            self.rows.push((example, start..start + count));
            self.curvatures.push(curvature / (count * (count - 1)) as f64);
            self.involved += count;
        }
    }

    /// (example, first column of a class, factor)
    fn blocks(&self, row: usize) -> impl Iterator<Item = (usize, usize, f64)> {
        let (example, places) = &self.rows[row];
        places.clone().map(move |at| {
            let factor = if at + 1 == places.end { 1.0 - places.len() as f64 } else { 1.0 };
            (*example, self.free[at] * self.matrix.width(), factor)
        })
    }
}

impl<M: Matrix> Matrix for Contrasts<'_, M> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn width(&self) -> usize {
        self.classes * self.matrix.width()
    }

    fn values_per_row(&self) -> f64 {
        self.matrix.values_per_row() * self.involved as f64 / self.len().max(1) as f64
    }

    fn for_each(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        for (example, first, factor) in self.blocks(row) {
            self.matrix.for_each(example, |column, value| visit(first + column, factor * value));
        }
    }

    fn dot(&self, row: usize, weights: &[f64]) -> f64 {
        let width = self.matrix.width();
        let term = |(example, first, factor): (usize, usize, f64)| {
            factor * self.matrix.dot(example, &weights[first..][..width])
        };
        self.blocks(row).map(term).sum()
    }

    fn add_to(&self, row: usize, scale: f64, totals: &mut [f64]) {
        let width = self.matrix.width();
        for (example, first, factor) in self.blocks(row) {
            self.matrix.add_to(example, scale * factor, &mut totals[first..][..width]);
        }
    }
}
