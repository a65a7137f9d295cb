//! Sums of rows' outer products.

use mercer_kernels::Job;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Result;
use crate::linalg::{View, ViewMut, add_product, add_scaled};

/// The share by which a finished square's diagonal is raised.
pub const RIDGE: f64 = 1e-13;
/// Rows are gathered until there are this many, which makes their product efficient.
const GATHERED: usize = 256;

/// Σ curvature × vvᵀ, where v is a centred row followed by a 1 for the intercept.
pub struct Curvature {
    /// Row by row, and complete on and above the diagonal.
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
        let rows = View::new(&self.waiting, self.side);
        let columns = rows.transposed();
        let square = ViewMut::new(&mut self.square, self.side).upper();
        add_product(square, 1.0, View::new(&columns, rows.rows), rows, job)?;
        self.waiting.clear();
        Ok(())
    }

    /// Adds `share` times a square that has been flushed.
    pub(super) fn add_square(&mut self, share: f64, other: &Self) {
        add_scaled(&mut self.square, share, &other.square);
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
        let rows = self.square.chunks(self.side).enumerate();
        serializer.collect_seq(rows.map(|(at, row)| &row[at..]))
    }
}

impl<'de> Deserialize<'de> for Curvature {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let rows = Vec::<Vec<f64>>::deserialize(deserializer)?;
        let side = rows.len();
        let mut square = Vec::with_capacity(side * side);
        for (at, row) in rows.into_iter().enumerate() {
            square.resize(at * side + at, 0.0);
            square.extend(row);
        }
        square.resize(side * side, 0.0);
        Ok(Self { square, side, waiting: Vec::new() })
    }
}

/// Copies a square's upper triangle to its lower.
fn mirror(square: &mut [f64], side: usize) {
    for row in 0..side {
        (0..row).for_each(|column| square[row * side + column] = square[column * side + row]);
    }
}
