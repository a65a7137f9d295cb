//! The `gamma` of a kernel on numbers, from rows that come in chunks.

use crate::vectors::Row;
use crate::{Error, Result};

/// The weighted mean and variance of the non-zero values, updated row by row so that chunks play no
/// part. The zeros join at the end, when the width is known.
#[derive(Default)]
pub struct Spread {
    /// The first value. Measuring from it keeps the digits of values that are far from zero.
    origin: Option<f64>,
    weight: f64,
    mean: f64,
    squares: f64,
    /// The weight of the zeros in the first `width` columns, and that of the rows.
    zeros: f64,
    width: f64,
    row_weight: f64,
}

impl Spread {
    pub fn add(&mut self, row: Row<'_>, weight: f64) {
        let (mut first, mut count, mut sum, mut squares) = (None, 0.0, 0.0, 0.0);
        row.for_each_nonzero(|_, value| {
            let offset = value - *first.get_or_insert(value);
            count += 1.0;
            sum += offset;
            squares += offset * offset;
        });
        self.widen(count);
        self.zeros += weight * (self.width - count);
        self.row_weight += weight;
        if let Some(first) = first {
            let mean = first - *self.origin.get_or_insert(first) + sum / count;
            self.merge(weight * count, mean, weight * (squares - sum * sum / count));
        }
    }

    fn widen(&mut self, width: f64) {
        if width > self.width {
            self.zeros += self.row_weight * (width - self.width);
            self.width = width;
        }
    }

    fn merge(&mut self, weight: f64, mean: f64, squares: f64) {
        let (shift, share) = (mean - self.mean, weight / (self.weight + weight));
        self.squares += squares + shift * shift * self.weight * share;
        self.mean += shift * share;
        self.weight += weight;
    }

    /// As `default_gamma`.
    pub fn gamma(mut self, width: usize) -> Result<f64> {
        self.widen(width as f64);
        if let Some(origin) = self.origin.filter(|_| self.zeros > 0.0) {
            self.merge(self.zeros, -origin, 0.0);
        }
        match self.row_weight / self.squares {
            _ if self.squares == 0.0 => Ok(1.0),
            gamma if gamma.is_normal() => Ok(gamma),
            _ => Err(Error::Overflow),
        }
    }
}
