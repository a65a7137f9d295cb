//! Many rows times one fixed matrix, in double precision.
//!
//! The matrix is packed once, in strips of columns. A strip leaves out its leading rows of zeros,
//! so a triangular matrix costs half as much as a full one.

use crate::vector::{Routine, Vector};
use crate::{Aligned, Level};

/// Rows whose sums are held in registers together.
const GROUP: usize = 6;
const STRIP: usize = 32;
/// This many lines of a strip stay in the first-level cache while every group of rows meets them.
const STRETCH: usize = 96;

/// The right factor of a product.
pub struct RightFactor {
    /// Each strip's first line, and its lines from there on.
    strips: Vec<(usize, Aligned<f64>)>,
    depth: usize,
    columns: usize,
}

impl RightFactor {
    /// From a matrix, row by row.
    pub fn new(values: &[f64], columns: usize) -> Self {
        let depth = values.len() / columns;
        let strip = |start: usize| {
            let lines = values.chunks(columns).map(|row| &row[start..columns.min(start + STRIP)]);
            let first = lines.clone().take_while(|line| line.iter().all(|&x| x == 0.0)).count();
            let mut packed = Aligned::zeros((depth - first) * STRIP);
            for (packed, line) in packed.chunks_mut(STRIP).zip(lines.skip(first)) {
                packed[..line.len()].copy_from_slice(line);
            }
            (first, packed)
        };
        Self { strips: (0..columns).step_by(STRIP).map(strip).collect(), depth, columns }
    }
}

/// The left factor of a product: a block of rows.
pub struct LeftFactor {
    lines: Vec<[f64; GROUP]>,
    depth: usize,
}

impl LeftFactor {
    pub fn zeros(rows: usize, depth: usize) -> Self {
        Self { lines: vec![[0.0; GROUP]; rows.div_ceil(GROUP) * depth], depth }
    }

    /// Sets a row's values from the column `start` on.
    #[inline]
    pub fn set(&mut self, row: usize, start: usize, values: impl Iterator<Item = f64>) {
        let lines = &mut self.lines[row / GROUP * self.depth..][start..self.depth];
        lines.iter_mut().zip(values).for_each(|(line, value)| line[row % GROUP] = value);
    }
}

struct Product<'a> {
    left: &'a LeftFactor,
    right: &'a RightFactor,
    out: &'a mut [f64],
}

/// Adds to `N` vectors of each row's sums at a time.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn add_stretch<V: Vector<f64>, const N: usize>(
    left: &[[f64; GROUP]],
    right: &[[f64; STRIP]],
    totals: &mut [[f64; STRIP]; GROUP],
) {
    for part in 0..STRIP / (N * V::LANES) {
        let lane = |n: usize| (part * N + n) * V::LANES;
        let mut sums = [[V::splat(0.0); N]; GROUP];
        for m in 0..GROUP {
            for n in 0..N {
                sums[m][n] = V::load(&totals[m][lane(n)..]);
            }
        }
        for (left, right) in left.iter().zip(right) {
            let mut vectors = [V::splat(0.0); N];
            for n in 0..N {
                vectors[n] = V::load(&right[lane(n)..]);
            }
            for m in 0..GROUP {
                let value = V::splat(left[m]);
                for n in 0..N {
                    sums[m][n] = V::mul_add(value, vectors[n], sums[m][n]);
                }
            }
        }
        for m in 0..GROUP {
            for n in 0..N {
                sums[m][n].store(&mut totals[m][lane(n)..]);
            }
        }
    }
}

impl Routine<f64> for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<f64>>(self) {
        let RightFactor { ref strips, depth, columns } = *self.right;
        let rows = self.out.len() / columns;
        assert!(self.left.depth == depth && rows * depth <= self.left.lines.len() * GROUP);
        let mut totals = Aligned::zeros(rows.next_multiple_of(GROUP) * STRIP);
        for (start, (first, strip)) in (0..).step_by(STRIP).zip(strips) {
            totals.fill(0.0);
            let stretches = strip.as_chunks().0.chunks(STRETCH);
            for (from, right) in (*first..).step_by(STRETCH).zip(stretches) {
                let groups = totals.as_chunks_mut().0.as_chunks_mut().0.iter_mut();
                for (totals, left) in groups.zip(self.left.lines.chunks(depth)) {
                    if V::PER_PANEL == 2 {
                        add_stretch::<V, 2>(&left[from..], right, totals);
                    } else {
                        add_stretch::<V, 4>(&left[from..], right, totals);
                    }
                }
            }
            let count = STRIP.min(columns - start);
            for (row, totals) in self.out.chunks_mut(columns).zip(totals.chunks(STRIP)) {
                row[start..start + count].copy_from_slice(&totals[..count]);
            }
        }
    }
}

impl Level {
    /// Writes as many rows of `left` × `right` as `out` has room for.
    pub fn product(self, left: &LeftFactor, right: &RightFactor, out: &mut [f64]) {
        self.dispatch(Product { left, right, out });
    }
}
