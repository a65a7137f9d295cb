//! A radial kernel and its derivative, from a distance in lengths.
//!
//! The *reach* u is the squared Euclidean distance for `rbf` and `matern`, and otherwise the distance
//! itself. It is a sum of one part uⱼ for each length ℓⱼ, and ∂K/∂log ℓⱼ = slope × uⱼ.

use std::f64::consts::LOG2_E;

use mercer_kernels::expression::Falloff;
use mercer_simd::{Float, Level};

/// Past this reach every kernel is nothing, and the polynomials must not overflow.
const FARTHEST: f64 = 1e6;
/// Smaller values count as zero, since their products would be subnormal, which is slow.
const VANISHING: f64 = 1e-60;

/// The kernel's values, and their slopes.
pub fn evaluate(falloff: Falloff, reaches: &[f64], level: Level) -> (Vec<f64>, Vec<f64>) {
    // Each kernel is a polynomial in some s, times e⁻ˢ.
    let mut exponents = reaches.to_vec();
    let mut decays = vec![0.0; f64::padded(reaches.len())];
    level.vectorize(
        #[inline(always)]
        || {
            let all = exponents.iter_mut();
            match falloff {
                Falloff::Gaussian => all.for_each(|u| *u *= 0.5),
                Falloff::Matern(nu) => all.for_each(|u| *u = (2.0 * nu * u.min(FARTHEST)).sqrt()),
                Falloff::Exponential => {}
            }
            decays.iter_mut().zip(&exponents).for_each(|(decay, s)| *decay = -LOG2_E * s);
        },
    );
    level.decay(&mut decays);
    decays.truncate(reaches.len());
    level.vectorize(
        #[inline(always)]
        || {
            decays
                .iter_mut()
                .for_each(|decay| *decay = if *decay < VANISHING { 0.0 } else { *decay });
            let (decays, exponents) = (&mut decays[..], &mut exponents[..]);
            match falloff {
                Falloff::Gaussian | Falloff::Exponential => exponents.copy_from_slice(decays),
                // Where the distance is zero so are its parts, whatever the slope.
                Falloff::Matern(0.5) => {
                    multiply(decays, exponents, |s| (1.0, 1.0 / s.max(VANISHING)))
                }
                Falloff::Matern(1.5) => multiply(decays, exponents, |s| (1.0 + s, 3.0)),
                Falloff::Matern(_) => multiply(decays, exponents, |s| {
                    (1.0 + s * (1.0 + s * (1.0 / 3.0)), 5.0 / 3.0 * (1.0 + s))
                }),
            }
        },
    );
    (decays, exponents)
}

/// Turns each e⁻ˢ into a value, and each s into a slope.
#[inline(always)]
fn multiply(decays: &mut [f64], exponents: &mut [f64], factors: impl Fn(f64) -> (f64, f64)) {
    for (decay, s) in decays.iter_mut().zip(exponents) {
        let (of_value, of_slope) = factors(*s);
        (*decay, *s) = (*decay * of_value, *decay * of_slope);
    }
}
