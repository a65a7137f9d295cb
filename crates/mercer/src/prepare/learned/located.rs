//! Rows as positions in their fields, and the numbers that weights make of those.

use std::ops::Range;

use super::fields::{Field, Form, Heights};
use crate::Result;
use crate::prepare::encoded::Encoded;

/// Each field, with the span of its pieces among all the fields'.
pub fn spans(fields: &[Field]) -> impl Iterator<Item = (&Field, Range<usize>)> {
    fields.iter().scan(0, |next, field| {
        let first = std::mem::replace(next, *next + field.pieces());
        Some((field, first..*next))
    })
}

/// For each field, each row's position along its ramp, or its level.
pub struct Located(pub Vec<Vec<f64>>);

impl Located {
    /// There is an entry of `columns` for each column that is used.
    pub fn new(fields: &[Field], columns: &[Option<Encoded<'_>>], len: usize) -> Result<Self> {
        let locate = |field: &Field| match (&field.form, &columns[field.column]) {
            (Form::Ramp(ramp), Some(Encoded::Numbers { values, .. })) => {
                Ok(values.iter().map(|&value| ramp.position(value)).collect())
            }
            (Form::Levels(_), Some(Encoded::Flags(lookup))) => {
                let other = lookup.count() as u32;
                Ok((0..len).map(|row| lookup.place(row).unwrap_or(other).into()).collect())
            }
            _ => Err(crate::Error::Model("the model is inconsistent in its warps".into())),
        };
        fields.iter().map(locate).collect::<Result<_>>().map(Self)
    }

    pub fn select(&self, rows: &[u32]) -> Self {
        let select = |all: &Vec<f64>| rows.iter().map(|&row| all[row as usize]).collect();
        Self(self.0.iter().map(select).collect())
    }

    pub fn rows(&self) -> usize {
        self.0[0].len()
    }
}

/// A field with its pieces' weights.
pub enum Warp<'w> {
    Ramp(Heights),
    Levels(&'w [f64]),
}

impl<'w> Warp<'w> {
    pub fn all(fields: &[Field], weights: &'w [f64]) -> Vec<Self> {
        let warp = |(field, span): (&Field, Range<usize>)| match field.form {
            Form::Ramp(_) => Self::Ramp(Heights::new(&weights[span])),
            Form::Levels(_) => Self::Levels(&weights[span]),
        };
        spans(fields).map(warp).collect()
    }

    /// The one number of the field that is not zero: its place among the field's, and its value.
    #[inline]
    pub fn entry(&self, position: f64) -> (usize, f64) {
        match self {
            Self::Ramp(heights) => (0, heights.at(position)),
            Self::Levels(weights) => (position as usize, weights[position as usize]),
        }
    }

    /// The Manhattan distance between two positions.
    #[inline]
    pub fn distance(&self, a: f64, b: f64) -> f64 {
        Self::between(self.entry(a), self.entry(b))
    }

    /// The Manhattan distance between two entries.
    #[inline]
    pub fn between((place_a, a): (usize, f64), (place_b, b): (usize, f64)) -> f64 {
        if place_a == place_b { (a - b).abs() } else { a + b }
    }

    /// Adds to the derivative by each piece's weight, from that by the entry at each position.
    pub fn pull_back(&self, slopes: impl Iterator<Item = (f64, f32)>, by_piece: &mut [f64]) {
        // A ramp's entry has all of each earlier stretch's weight.
        let mut beyond = vec![0.0; by_piece.len()];
        for (position, slope) in slopes {
            let (piece, slope) = ((position as usize).min(by_piece.len() - 1), f64::from(slope));
            match self {
                Self::Ramp(_) => {
                    by_piece[piece] += slope * (position - piece as f64);
                    beyond[piece] += slope;
                }
                Self::Levels(_) => by_piece[piece] += slope,
            }
        }
        let mut later = 0.0;
        for (total, own) in by_piece.iter_mut().zip(beyond).rev() {
            *total += later;
            later += own;
        }
    }
}
