//! Weighted sums of rows of kernel values.

use crate::output::add_to_totals;
use crate::vector::{Routine, Vector};
use crate::{Float, Level};

struct WeightedSum<'a, Rows> {
    rows: Rows,
    totals: &'a mut [f64],
}

impl<Rows> WeightedSum<'_, Rows> {
    #[inline(always)]
    fn sweep<'r, T: Float, V: Vector<T>, const N: usize>(&mut self, mut lane: usize) -> usize
    where
        Rows: Iterator<Item = (T, &'r [T])> + Clone,
    {
        let width = N * V::LANES;
        while lane + width <= self.totals.len() {
            let mut sums = [V::splat(T::ZERO); N];
            for (weight, row) in self.rows.clone() {
                let (weight, row) = (V::splat(weight), &row[lane..lane + width]);
                for (vector, sum) in sums.iter_mut().enumerate() {
                    *sum = V::mul_add(weight, V::load(&row[vector * V::LANES..]), *sum);
                }
            }
            add_to_totals(&sums, &mut self.totals[lane..]);
            lane += width;
        }
        lane
    }
}

impl<'r, T: Float, Rows: Iterator<Item = (T, &'r [T])> + Clone> Routine<T>
    for WeightedSum<'_, Rows>
{
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<T>>(mut self) {
        assert!(self.totals.len().is_multiple_of(T::PANEL));
        let lane = self.sweep::<T, V, 8>(0);
        let lane = self.sweep::<T, V, 4>(lane);
        self.sweep::<T, V, 1>(lane);
    }
}

struct InnerProducts<'a, T, const N: usize> {
    rows: &'a [[T; N]],
    weights: &'a [T; N],
    out: &'a mut [T],
}

impl<T: Float, const N: usize> Routine<T> for InnerProducts<'_, T, N> {
    type Output = ();

    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn run<V: Vector<T>>(self) {
        let Self { rows, weights, out } = self;
        assert!(N.is_multiple_of(T::PANEL) && rows.len().is_multiple_of(T::PANEL));
        for (rows, out) in rows.chunks_exact(V::LANES).zip(out.chunks_exact_mut(V::LANES)) {
            let mut sums = [V::splat(T::ZERO); 16];
            for vector in 0..N / V::LANES {
                let weight = V::load(&weights[vector * V::LANES..]);
                for at in 0..V::LANES {
                    sums[at] =
                        V::mul_add(V::load(&rows[at][vector * V::LANES..]), weight, sums[at]);
                }
            }
            // Each round halves the vectors, and the lanes that a row's sum is spread over.
            for round in 1..V::LANES.ilog2() + 1 {
                let half = V::LANES >> round;
                for at in 0..half {
                    let [low, high] = V::interleave(sums[at], sums[at + half]);
                    sums[at] = V::add(low, high);
                }
            }
            sums[0].store(out);
        }
    }
}

impl Level {
    /// Writes each row's inner product with the `weights`. Both sides of the block are whole panels.
    #[inline]
    pub fn inner_products<T: Float, const N: usize>(
        self,
        rows: &[[T; N]],
        weights: &[T; N],
        out: &mut [T],
    ) {
        self.dispatch(InnerProducts { rows, weights, out });
    }

    /// Adds Σ weight × row to `totals`, a whole number of panels. The sum is formed in `T`, so
    /// callers keep it short.
    #[inline]
    pub fn add_weighted<'r, T: Float>(
        self,
        rows: impl Iterator<Item = (T, &'r [T])> + Clone,
        totals: &mut [f64],
    ) {
        self.dispatch(WeightedSum { rows, totals });
    }
}
