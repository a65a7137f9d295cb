//! Sums of rows' outer products, and the threaded matrix product that forms them.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use mercer_kernels::Job;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Result;

/// The share by which a finished square's diagonal is raised.
pub const RIDGE: f64 = 1e-13;
/// Rows are gathered until there are this many, which makes their product efficient.
const GATHERED: usize = 256;
/// A task takes this many of a product's columns, whatever the number of threads.
const TASK_COLUMNS: usize = 96;

/// Σ curvature × vvᵀ, where v is a centred row followed by a 1 for the intercept.
pub struct Curvature {
    /// Column by column, and complete on and above the diagonal.
    square: Vec<f64>,
    side: usize,
    waiting: Vec<f64>,
}

impl Curvature {
    pub(super) fn new(columns: usize) -> Self {
        let side = columns + 1;
        Self { square: vec![0.0; side * side], side, waiting: Vec::new() }
    }

    pub(super) fn add(
        &mut self,
        row: &[f64],
        centre: &[f64],
        curvature: f64,
        job: &Job<'_>,
    ) -> Result<()> {
        let root = curvature.sqrt();
        self.waiting.extend(row.iter().zip(centre).map(|(x, c)| root * (x - c)).chain([root]));
        if self.waiting.len() == GATHERED * self.side { self.flush(job) } else { Ok(()) }
    }

    pub(super) fn flush(&mut self, job: &Job<'_>) -> Result<()> {
        let count = self.waiting.len() / self.side;
        let rows = MatRef::from_column_major_slice(&self.waiting, self.side, count);
        add_product(&mut self.square, rows, rows.transpose(), Part::Upper, job)?;
        self.waiting.clear();
        Ok(())
    }

    /// Adds `share` times a square that has been flushed.
    pub(super) fn add_square(&mut self, share: f64, other: &Self) {
        self.square.iter_mut().zip(&other.square).for_each(|(sum, other)| *sum += share * other);
    }

    /// The whole of this flushed square plus `share` times another, with its diagonal raised by
    /// more than its rounding, so that no change of basis can make it indefinite.
    pub(super) fn finish(mut self, share: f64, other: &Self) -> Vec<f64> {
        self.add_square(share, other);
        let Self { mut square, side, .. } = self;
        mirror(&mut square, side);
        square.iter_mut().step_by(side + 1).for_each(|diagonal| *diagonal *= 1.0 + RIDGE);
        square
    }
}

/// A flushed square travels as its upper triangle.
impl Serialize for Curvature {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let columns = self.square.chunks(self.side).enumerate();
        serializer.collect_seq(columns.map(|(at, column)| &column[..=at]))
    }
}

impl<'de> Deserialize<'de> for Curvature {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let columns = Vec::<Vec<f64>>::deserialize(deserializer)?;
        let side = columns.len();
        let mut square = Vec::with_capacity(side * side);
        for (count, column) in (1..).zip(columns) {
            square.extend(column);
            square.resize(count * side, 0.0);
        }
        Ok(Self { square, side, waiting: Vec::new() })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    /// At least the diagonal and what is above it.
    Upper,
}

/// Adds `left` × `right` to a matrix that is stored column by column.
pub fn add_product(
    out: &mut [f64],
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
    part: Part,
    job: &Job<'_>,
) -> Result<()> {
    let height = left.nrows();
    // The tallest parts go first, which balances the threads.
    let tasks = out.chunks_mut(TASK_COLUMNS * height).enumerate().rev();
    job.map(tasks, |(task, out)| {
        let (first, count) = (task * TASK_COLUMNS, out.len() / height);
        let rows = if part == Part::Upper { first + count } else { height };
        let out = MatMut::from_column_major_slice_mut(out, height, count).subrows_mut(0, rows);
        matmul(out, Accum::Add, left.subrows(0, rows), right.subcols(first, count), 1.0, Par::Seq);
        Ok(())
    })
    .map(drop)
}

/// Copies a square's upper triangle to its lower.
pub fn mirror(square: &mut [f64], side: usize) {
    for column in 0..side {
        (0..column).for_each(|row| square[row * side + column] = square[column * side + row]);
    }
}
