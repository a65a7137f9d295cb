//! Scaling one column of numbers.

use serde::{Deserialize, Serialize};

use crate::{Error, Kernel, Result};

/// How each column of numbers is scaled. Mostly zero rows, and rows for `chi2`, are not shifted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Scaling {
    /// Not at all.
    None,
    /// To mean 0 and variance 1; for `chi2`, to a mean square of 1.
    Standard,
    /// To run from −1 to 1.
    Range,
    /// As `Standard`, but a column that `tanimoto`, `minmax`, `cosine` or `chi2` reads stays as it is, since
    /// scaling would change what they mean. This is the default for a table.
    Auto,
    /// Each number gets a rising warp, and each category a weight for each level, learned from the
    /// labels. They suit `laplacian` best, whose `gamma` then defaults to 1.
    Learned,
}

/// x becomes (x − offset) ÷ spread.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Affine {
    pub offset: f64,
    pub spread: f64,
}

impl Affine {
    pub const SAME: Self = Self { offset: 0.0, spread: 1.0 };

    #[inline]
    pub fn of(self, value: f64) -> f64 {
        (value - self.offset) / self.spread
    }

    pub fn is_sound(self) -> bool {
        self.offset.is_finite() && self.spread.is_finite() && self.spread > 0.0
    }
}

/// A column's weighted values so far.
#[derive(Clone, Copy)]
pub struct Moments {
    pub weight: f64,
    pub mean: f64,
    squares: f64,
    pub least: f64,
    pub most: f64,
}

impl Moments {
    pub const NONE: Self = Self {
        weight: 0.0,
        mean: 0.0,
        squares: 0.0,
        least: f64::INFINITY,
        most: f64::NEG_INFINITY,
    };

    /// The standard deviation.
    pub fn deviation(self) -> f64 {
        (self.squares / self.weight).sqrt()
    }

    /// The weight is above zero.
    #[inline]
    pub fn add(&mut self, value: f64, weight: f64) {
        self.weight += weight;
        let shift = value - self.mean;
        self.mean += shift * (weight / self.weight);
        self.squares += weight * shift * (value - self.mean);
        (self.least, self.most) = (self.least.min(value), self.most.max(value));
    }
}

#[derive(Clone, Copy)]
pub struct Scaler {
    pub scaling: Scaling,
    pub centres: bool,
    /// Whether a standard column has a mean square of 1, and not a variance, so that one far from
    /// zero does not outweigh the rest.
    keeps_positive: bool,
}

impl Scaler {
    pub fn new(scaling: Scaling, kernel: &Kernel) -> Self {
        // By default, the columns that must stay positive are not scaled at all.
        let keeps_positive = kernel.needs_positive_values() && scaling != Scaling::Auto;
        Self { scaling, centres: !keeps_positive, keeps_positive }
    }

    /// `is_wanted_raw` says whether the kernel's meaning rests on the column's own values.
    pub fn affine(self, column: Moments, is_wanted_raw: bool) -> Result<Affine> {
        let Moments { mean, least, most, .. } = column;
        let (offset, spread) = match self.scaling {
            Scaling::None | Scaling::Learned => return Ok(Affine::SAME),
            Scaling::Auto if is_wanted_raw => return Ok(Affine::SAME),
            _ if least >= most => (mean, 1.0),
            Scaling::Standard if self.keeps_positive => (0.0, column.deviation().hypot(mean)),
            Scaling::Standard | Scaling::Auto => (mean, column.deviation()),
            Scaling::Range if self.centres => (least / 2.0 + most / 2.0, most / 2.0 - least / 2.0),
            Scaling::Range => (0.0, most.max(-least)),
        };
        let spread = if spread == 0.0 { most - least } else { spread };
        let affine = Affine { offset: if self.centres { offset } else { 0.0 }, spread };
        affine.is_sound().then_some(affine).ok_or(Error::Overflow)
    }
}
