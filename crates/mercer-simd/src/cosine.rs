//! The cosine, in place, on whole panels.
//!
//! With r the distance of x/2π from a whole number, cos x = sin 2π(¼ − r), which a series gives.

use std::f64::consts::TAU;

use crate::vector::{Routine, Vector};
use crate::{Float, Level};

/// The Taylor series of sin(2πt)/t in t², whose remainder for |t| ≤ ¼ is below one rounding.
const SERIES: [f64; 11] = {
    let mut series = [TAU; 11];
    let mut term = 1;
    while term < series.len() {
        series[term] = -series[term - 1] * TAU * TAU / (2 * term * (2 * term + 1)) as f64;
        term += 1;
    }
    series
};

struct Cosine<'a>(&'a mut [f64]);

impl Routine<f64> for Cosine<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<f64>>(self) {
        assert!(self.0.len().is_multiple_of(f64::PANEL));
        for values in self.0.chunks_exact_mut(V::LANES) {
            let turns = V::mul(V::load(values), V::splat(1.0 / TAU));
            let rest = V::sub(V::splat(0.25), V::abs(V::sub(turns, V::round(turns))));
            let square = V::mul(rest, rest);
            let mut sum = V::splat(SERIES[SERIES.len() - 1]);
            for term in (0..SERIES.len() - 1).rev() {
                sum = V::mul_add(sum, square, V::splat(SERIES[term]));
            }
            V::mul(sum, rest).store(values);
        }
    }
}

impl Level {
    /// x ← cos x, with an error like that of rounding x.
    pub fn cos(self, values: &mut [f64]) {
        self.dispatch(Cosine(values));
    }
}
