//! Bringing a target to mean 0 and variance 1, at any scale.

use crate::learn::weighted::mean_and_deviation;
use crate::{Error, Result};

/// A label is `mean` + `scale` × its normalised value.
#[derive(Clone, Copy)]
pub struct Unit {
    pub mean: f64,
    pub scale: f64,
}

impl Unit {
    pub const SAME: Self = Self { mean: 0.0, scale: 1.0 };

    /// Normalises in place. A constant target keeps its scale, as in scikit-learn, unless it
    /// `trusts_constants`: then its scale, and so its spread, is that of rounding.
    pub fn normalize(target: &mut [f64], weights: &[f64], trusts_constants: bool) -> Result<Self> {
        let (mean, deviation) = mean_and_deviation(target, weights);
        if !(mean.is_finite() && deviation.is_finite()) {
            return Err(Error::Data(
                "the labels' range overflows double precision; scale them down".into(),
            ));
        }
        let rounding = (f64::EPSILON * mean.abs()).max(f64::MIN_POSITIVE);
        let of_constant = if trusts_constants { rounding } else { 1.0 };
        let scale = if deviation > 0.0 { deviation } else { of_constant };
        target.iter_mut().for_each(|label| *label = (*label - mean) / scale);
        Ok(Self { mean, scale })
    }
}
