//! The two passes of one step of sequential minimal optimisation.
//!
//! Both look for the position of a maximum. They write each value's position into its lowest bits
//! and take a plain maximum, which gives up those bits of the comparison to save a second vector of
//! indices and a second reduction. A variable is ruled out by adding [`Scanner::barred`] to it.

use std::ops::Range;

use crate::vector::{Routine, Vector};
use crate::{Aligned, Float, Level};

/// Scans arrays of one length, a whole number of panels.
pub struct Scanner<T> {
    level: Level,
    positions: Aligned<T>,
    position_mask: u64,
}

/// The variable to lower while another is raised.
#[derive(Clone, Copy, Debug)]
pub struct Partner<T> {
    pub position: usize,
    /// The largest amount by which any candidate's slope lies below the raised variable's.
    pub gap: T,
}

impl<T: Float> Scanner<T> {
    pub fn new(level: Level, len: usize) -> Self {
        assert!(len.is_multiple_of(T::PANEL));
        let mut positions = Aligned::zeros(len);
        for (position, tag) in positions.iter_mut().enumerate() {
            *tag = T::with_bits(position as u64);
        }
        Self { level, positions, position_mask: len.next_power_of_two() as u64 - 1 }
    }

    /// The penalty of a variable that cannot move in some direction.
    pub fn barred() -> T {
        T::of(if T::SINGLE { -1e30 } else { -1e300 })
    }

    /// The penalty of one that can. It is not zero, so that a tagged sum is never subnormal.
    pub fn allowed() -> T {
        T::of(if T::SINGLE { 1e-30 } else { 1e-300 })
    }

    /// Within `range`, adds `step × (lowered − raised)` to `slopes`, and returns the position of
    /// the largest slope plus penalty.
    #[inline]
    pub fn step(
        &self,
        range: Range<usize>,
        slopes: &mut [T],
        (step, raised, lowered): (T, &[T], &[T]),
        penalties: &[T],
    ) -> usize {
        let best = self.level.dispatch(Step {
            slopes: &mut slopes[range.clone()],
            step,
            raised: &raised[range.clone()],
            lowered: &lowered[range.clone()],
            penalties: &penalties[range.clone()],
            positions: &self.positions[range],
            keep: T::with_bits(!self.position_mask),
        });
        (best.bits() & self.position_mask) as usize
    }

    /// Within `range`, finds the variable whose lowering gains most when `raised` rises: the largest
    /// (difference of slopes)² ÷ curvature. `row` is the raised variable's kernel row, and
    /// curvatures are taken to be at least `flattest`.
    #[inline]
    pub fn partner(
        &self,
        range: Range<usize>,
        slopes: &[T],
        (raised, row): (usize, &[T]),
        (diagonal, flattest): (&[T], T),
        penalties: &[T],
    ) -> Partner<T> {
        let (best, gap) = self.level.dispatch(FindPartner {
            raised_slope: slopes[raised],
            raised_diagonal: diagonal[raised],
            flattest,
            slopes: &slopes[range.clone()],
            row: &row[range.clone()],
            diagonal: &diagonal[range.clone()],
            penalties: &penalties[range.clone()],
            positions: &self.positions[range],
            keep: T::with_bits(!self.position_mask),
        });
        Partner { position: (best.bits() & self.position_mask) as usize, gap }
    }
}

/// Every slice has the length of `slopes`.
struct Step<'a, T> {
    slopes: &'a mut [T],
    step: T,
    raised: &'a [T],
    lowered: &'a [T],
    penalties: &'a [T],
    positions: &'a [T],
    keep: T,
}

impl<T: Float> Routine<T> for Step<'_, T> {
    type Output = T;

    #[inline(always)]
    fn run<V: Vector<T>>(self) -> T {
        let (step, keep) = (V::splat(self.step), V::splat(self.keep));
        let mut best = V::splat(T::of(f64::NEG_INFINITY));
        for at in (0..self.slopes.len() / V::LANES).map(|vector| vector * V::LANES) {
            // SAFETY: a vector from `at` lies within `slopes`, and the other slices are as long.
            unsafe {
                let lowered = V::read(self.lowered.as_ptr().add(at));
                let change = V::sub(lowered, V::read(self.raised.as_ptr().add(at)));
                let slope = V::mul_add(step, change, V::read(self.slopes.as_ptr().add(at)));
                slope.write(self.slopes.as_mut_ptr().add(at));
                let score = V::add(slope, V::read(self.penalties.as_ptr().add(at)));
                best = V::max(best, V::tag(score, keep, V::read(self.positions.as_ptr().add(at))));
            }
        }
        V::largest(best)
    }
}

/// Every slice has the length of `slopes`.
struct FindPartner<'a, T> {
    raised_slope: T,
    raised_diagonal: T,
    flattest: T,
    slopes: &'a [T],
    row: &'a [T],
    diagonal: &'a [T],
    penalties: &'a [T],
    positions: &'a [T],
    keep: T,
}

impl<T: Float> Routine<T> for FindPartner<'_, T> {
    type Output = (T, T);

    #[inline(always)]
    fn run<V: Vector<T>>(self) -> (T, T) {
        let (zero, keep) = (V::splat(T::ZERO), V::splat(self.keep));
        let (top, top_diagonal) = (V::splat(self.raised_slope), V::splat(self.raised_diagonal));
        let (flattest, minus_two) = (V::splat(self.flattest), V::splat(T::of(-2.0)));
        let (mut best, mut gap) = (zero, zero);
        for at in (0..self.slopes.len() / V::LANES).map(|vector| vector * V::LANES) {
            // SAFETY: a vector from `at` lies within `slopes`, and the other slices are as long.
            unsafe {
                let drop = V::sub(top, V::read(self.slopes.as_ptr().add(at)));
                let drop = V::max(zero, V::add(drop, V::read(self.penalties.as_ptr().add(at))));
                let sum = V::add(top_diagonal, V::read(self.diagonal.as_ptr().add(at)));
                let curvature = V::mul_add(minus_two, V::read(self.row.as_ptr().add(at)), sum);
                let gain = V::rough_div(V::mul(drop, drop), V::max(flattest, curvature));
                best = V::max(best, V::tag(gain, keep, V::read(self.positions.as_ptr().add(at))));
                gap = V::max(gap, drop);
            }
        }
        (V::largest(best), V::largest(gap))
    }
}
