//! Rows of a matrix times a narrow strip: the step that dense factorisations are made of.

use super::{Float, Level, Routine, Vector};

/// The columns of a strip. A strip is stored line by line.
pub const STRIP_WIDTH: usize = 32;
/// This many bytes of a strip stay in the first-level cache while every row meets them.
const STRETCH_BYTES: usize = 24 << 10;

struct AddProduct<'a, T> {
    scale: T,
    left: &'a [T],
    stride: usize,
    right: &'a [[T; STRIP_WIDTH]],
    out: &'a mut [[T; STRIP_WIDTH]],
}

/// `M` rows of `left` against `N` vectors of each line at a time, held in registers.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn add_rows<T: Float, V: Vector<T>, const M: usize, const N: usize>(
    scale: T,
    left: &[T],
    stride: usize,
    right: &[[T; STRIP_WIDTH]],
    out: &mut [[T; STRIP_WIDTH]],
) {
    let mut rows = [left.as_ptr(); M];
    for m in 0..M {
        rows[m] = left[m * stride..][..right.len()].as_ptr();
    }
    for lane in (0..STRIP_WIDTH / (N * V::LANES)).map(|part| part * N * V::LANES) {
        let mut sums = [[V::splat(T::ZERO); N]; M];
        for (depth, line) in right.iter().enumerate() {
            let mut vectors = [V::splat(T::ZERO); N];
            for n in 0..N {
                vectors[n] = V::load(&line[lane + n * V::LANES..]);
            }
            for m in 0..M {
                // SAFETY: the row was sliced to a value for each line above.
                let value = V::splat(unsafe { *rows[m].add(depth) });
                for n in 0..N {
                    sums[m][n] = V::mul_add(value, vectors[n], sums[m][n]);
                }
            }
        }
        for m in 0..M {
            for n in 0..N {
                let totals = &mut out[m][lane + n * V::LANES..];
                V::mul_add(sums[m][n], V::splat(scale), V::load(totals)).store(totals);
            }
        }
    }
}

impl<T: Float> AddProduct<'_, T> {
    #[inline(always)]
    fn sweep<V: Vector<T>, const N: usize>(self) {
        let Self { scale, left, stride, right, out } = self;
        let stretch = STRETCH_BYTES / size_of::<[T; STRIP_WIDTH]>();
        for (depth, right) in (0..).step_by(stretch).zip(right.chunks(stretch)) {
            let mut row = 0;
            while row < out.len() {
                let (left, out) = (&left[row * stride + depth..], &mut out[row..]);
                row += if out.len() >= 6 {
                    add_rows::<T, V, 6, N>(scale, left, stride, right, out);
                    6
                } else if out.len() >= 2 {
                    add_rows::<T, V, 2, N>(scale, left, stride, right, out);
                    2
                } else {
                    add_rows::<T, V, 1, N>(scale, left, stride, right, out);
                    1
                };
            }
        }
    }
}

impl<T: Float> Routine<T> for AddProduct<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<T>>(self) {
        // Four vectors of six rows need 32 registers, which only the level with two to a panel lacks.
        if V::PER_PANEL == 2 || 4 * V::LANES > STRIP_WIDTH {
            self.sweep::<V, 2>();
        } else {
            self.sweep::<V, 4>();
        }
    }
}

/// Compiled here once for each precision, rather than in every crate that multiplies.
pub trait Multiply: Sized {
    #[doc(hidden)]
    fn add_product(
        level: Level,
        scale: Self,
        left: &[Self],
        stride: usize,
        right: &[[Self; STRIP_WIDTH]],
        out: &mut [[Self; STRIP_WIDTH]],
    );
}

macro_rules! multiply {
    ($($float:ty),*) => {$(
        impl Multiply for $float {
            fn add_product(
                level: Level,
                scale: Self,
                left: &[Self],
                stride: usize,
                right: &[[Self; STRIP_WIDTH]],
                out: &mut [[Self; STRIP_WIDTH]],
            ) {
                level.dispatch(AddProduct { scale, left, stride, right, out });
            }
        }
    )*};
}

multiply!(f32, f64);

impl Level {
    /// `out` += `scale` × `left` × `right`. The rows of `left` are `stride` apart: there is one for
    /// each line of `out`, with a value for each line of `right`.
    #[inline]
    pub fn add_product<T: Float>(
        self,
        scale: T,
        left: &[T],
        stride: usize,
        right: &[[T; STRIP_WIDTH]],
        out: &mut [[T; STRIP_WIDTH]],
    ) {
        T::add_product(self, scale, left, stride, right, out);
    }
}
