//! The `gamma` of a kernel on numbers, from rows that come in chunks.
//!
//! Rows are joined in pairs, those in pairs, and so on, along a tree that their numbers fix. So the
//! result is the same to the last bit wherever they are cut, even if the parts are read apart.

use serde::{Deserialize, Serialize};

use super::in_range;
use crate::Result;
use crate::vectors::Row;

/// Consecutive rows, as the largest whole subtrees that they fill.
#[derive(Default, Serialize, Deserialize)]
pub struct Spread(Vec<Subtree>);

#[derive(Serialize, Deserialize)]
struct Subtree {
    first_row: usize,
    /// A power of two.
    len: usize,
    moments: Moments,
}

/// The weighted mean and variance of the non-zero values. The zeros join at the end, when the width
/// is known.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Moments {
    /// The first value. Measuring from it keeps the digits of values that are far from zero.
    origin: f64,
    weight: f64,
    mean: f64,
    squares: f64,
    /// The weight of the zeros in the first `width` columns, and that of the rows.
    zeros: f64,
    width: f64,
    row_weight: f64,
}

impl Spread {
    /// Takes every row in turn, those of weight 0 too.
    pub fn add(&mut self, number: usize, row: Row<'_>, weight: f64) {
        let moments = if weight > 0.0 { Moments::of(row, weight) } else { Moments::default() };
        self.push(Subtree { first_row: number, len: 1, moments });
    }

    /// Takes in the rows that come next.
    pub fn merge(&mut self, later: Self) {
        later.0.into_iter().for_each(|subtree| self.push(subtree));
    }

    #[inline]
    fn push(&mut self, mut right: Subtree) {
        while let Some(left) =
            self.0.pop_if(|left| left.len == right.len && left.first_row & left.len == 0)
        {
            let moments = left.moments.join(right.moments);
            right = Subtree { first_row: left.first_row, len: 2 * left.len, moments };
        }
        self.0.push(right);
    }

    /// As `default_gamma`.
    pub fn gamma(self, width: usize) -> Result<f64> {
        let all = self.0.iter().fold(Moments::default(), |all, next| all.join(next.moments));
        let all = all.join(Moments { weight: all.zeros_in(width as f64), ..Moments::default() });
        if all.squares == 0.0 { Ok(1.0) } else { in_range(all.row_weight / all.squares) }
    }
}

impl Moments {
    fn of(row: Row<'_>, row_weight: f64) -> Self {
        let (mut first, mut width, mut sum, mut squares) = (None, 0.0, 0.0, 0.0);
        row.for_each_nonzero(|_, value| {
            let offset = value - *first.get_or_insert(value);
            width += 1.0;
            sum += offset;
            squares += offset * offset;
        });
        let Some(origin) = first else { return Self { row_weight, ..Self::default() } };
        let (weight, mean) = (row_weight * width, sum / width);
        let squares = row_weight * (squares - sum * mean);
        Self { origin, weight, mean, squares, zeros: 0.0, width, row_weight }
    }

    fn zeros_in(&self, width: f64) -> f64 {
        self.zeros + self.row_weight * (width - self.width)
    }

    #[inline]
    fn join(self, other: Self) -> Self {
        let mut both = if self.weight > 0.0 { self } else { other };
        if self.weight > 0.0 && other.weight > 0.0 {
            both.weight += other.weight;
            let shift = (other.origin - self.origin) + (other.mean - self.mean);
            let share = other.weight / both.weight;
            both.squares += other.squares + shift * shift * self.weight * share;
            both.mean += shift * share;
        }
        let width = self.width.max(other.width);
        let zeros = self.zeros_in(width) + other.zeros_in(width);
        Self { zeros, width, row_weight: self.row_weight + other.row_weight, ..both }
    }
}
