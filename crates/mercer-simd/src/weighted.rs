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

impl Level {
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
