//! Turning rows into columns, a square of vectors at a time.

use crate::vector::{Routine, Vector};
use crate::{Float, Level};

/// The lanes of the widest vector.
const MOST_LANES: usize = 16;

struct Transpose<'a, T> {
    rows: &'a [&'a [T]],
    len: usize,
    out: &'a mut [T],
    stride: usize,
}

impl<T: Float> Routine<T> for Transpose<'_, T> {
    type Output = ();

    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn run<V: Vector<T>>(self) {
        let Self { rows, len, out, stride } = self;
        let (whole_rows, whole_len) = (rows.len() / V::LANES * V::LANES, len / V::LANES * V::LANES);
        for column in (0..whole_len).step_by(V::LANES) {
            for row in (0..whole_rows).step_by(V::LANES) {
                let mut square = [V::splat(T::ZERO); MOST_LANES];
                for at in 0..V::LANES {
                    square[at] = V::load(&rows[row + at][column..]);
                }
                // A perfect shuffle rotates the bits of each value's place by one.
                for _ in 0..V::LANES.ilog2() {
                    let before = square;
                    for at in 0..V::LANES / 2 {
                        [square[2 * at], square[2 * at + 1]] =
                            V::interleave(before[at], before[at + V::LANES / 2]);
                    }
                }
                for at in 0..V::LANES {
                    square[at].store(&mut out[(column + at) * stride + row..]);
                }
            }
        }
        for (row, values) in rows.iter().enumerate() {
            for column in if row < whole_rows { whole_len } else { 0 }..len {
                out[column * stride + row] = values[column];
            }
        }
    }
}

impl Level {
    /// Writes the first `len` columns of the `rows` to `out`, as rows that are `stride` apart.
    pub fn transpose<T: Float>(self, rows: &[&[T]], len: usize, out: &mut [T], stride: usize) {
        self.dispatch(Transpose { rows, len, out, stride });
    }
}
