//! Exponentials and the hyperbolic tangent, in place, on whole panels.
//!
//! Each splits its argument as n + r with n whole and |r| ≤ ½, and takes 2ʳ − 1 from a polynomial.

use std::f64::consts::{LN_2, LOG2_E};

use crate::vector::{Routine, Vector};
use crate::{Float, Level};

/// (2ʳ − 1)/r, lowest degree first: a minimax fit with a relative error of 1e-7 in 2ʳ.
#[allow(clippy::approx_constant)]
const SINGLE_SERIES: [f64; 5] =
    [0.693_147, 0.240_222_42, 0.055_507_336, 0.009_671_513, 0.001_326_472_7];

/// The same in double precision: the Taylor series, whose remainder is below one rounding.
const DOUBLE_SERIES: [f64; 12] = {
    let mut series = [LN_2; 12];
    let mut degree = 1;
    while degree < series.len() {
        series[degree] = series[degree - 1] * LN_2 / (degree + 1) as f64;
        degree += 1;
    }
    series
};

/// Returns n, r and (2ʳ − 1)/r.
#[inline(always)]
fn split<T: Float, V: Vector<T>>(exponent: V) -> (V, V, V) {
    let whole = V::round(exponent);
    let rest = V::sub(exponent, whole);
    let series: &[f64] = if T::SINGLE { &SINGLE_SERIES } else { &DOUBLE_SERIES };
    let mut sum = V::splat(T::of(series[series.len() - 1]));
    for degree in (0..series.len() - 1).rev() {
        sum = V::mul_add(sum, rest, V::splat(T::of(series[degree])));
    }
    (whole, rest, sum)
}

#[inline(always)]
fn exp2<T: Float, V: Vector<T>>(exponent: V) -> V {
    let (whole, rest, quotient) = split(exponent);
    V::times_power_of_two(V::mul_add(quotient, rest, V::splat(T::ONE)), whole)
}

#[inline(always)]
fn clamp<T: Float, V: Vector<T>>(value: V, low: f64, high: f64) -> V {
    V::min(V::splat(T::of(high)), V::max(V::splat(T::of(low)), value))
}

/// As [`Level::decay`]. The floors keep later products clear of subnormal numbers, which are slow.
#[inline(always)]
pub(crate) fn decay<T: Float, V: Vector<T>>(exponent: V) -> V {
    if T::SINGLE {
        return exp2(V::max(V::splat(T::of(-80.0)), exponent));
    }
    let floor = V::splat(T::of(f64::from_bits((1023 - 900) << 52)));
    V::sub(exp2(clamp(exponent, -900.0, 0.0)), floor)
}

const DECAY: u8 = 0;
const EXP: u8 = 1;
const TANH: u8 = 2;

struct Map<'a, T, const FUNCTION: u8>(&'a mut [T]);

impl<T: Float, const FUNCTION: u8> Routine<T> for Map<'_, T, FUNCTION> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<T>>(self) {
        assert!(self.0.len().is_multiple_of(T::PANEL));
        let one = V::splat(T::ONE);
        for values in self.0.chunks_exact_mut(V::LANES) {
            let x = V::load(values);
            let y = match FUNCTION {
                DECAY => decay(x),
                EXP => {
                    let exponent = V::mul(x, V::splat(T::of(LOG2_E)));
                    exp2(clamp(exponent, 3.0 - T::OVERFLOW, T::OVERFLOW))
                }
                _ => {
                    let exponent = V::mul(x, V::splat(T::of(2.0 * LOG2_E)));
                    let (whole, rest, quotient) = split(clamp(exponent, -60.0, 60.0));
                    let power = V::times_power_of_two(one, whole);
                    let minus_one = V::mul_add(V::mul(quotient, rest), power, V::sub(power, one));
                    V::div(minus_one, V::add(minus_one, V::add(one, one)))
                }
            };
            y.store(values);
        }
    }
}

impl Level {
    /// x ← 2ˣ for x ≤ 0. Results below 2⁻⁸⁰ in `f32` are raised to that; below 2⁻⁹⁰⁰ in `f64`, zero.
    pub fn decay<T: Float>(self, values: &mut [T]) {
        self.dispatch(Map::<T, DECAY>(values));
    }

    /// x ← eˣ, infinite on overflow.
    pub fn exp<T: Float>(self, values: &mut [T]) {
        self.dispatch(Map::<T, EXP>(values));
    }

    /// x ← tanh x.
    pub fn tanh<T: Float>(self, values: &mut [T]) {
        self.dispatch(Map::<T, TANH>(values));
    }
}
