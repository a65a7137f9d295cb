//! The design matrix: the rows that have weight, the features that occur in them, and a constant.
//!
//! Its storage depends on the values alone, so every form of the same rows gives the same bits.

use mercer_kernels::Job;
use mercer_kernels::vectors::{Row, SparseRows, Storage, Vectors};

use crate::Result;
use crate::solver::linear::{Dense, Sparse};

/// A table with a place for every feature is worth this many places for each value that it serves.
const PLACES_PER_VALUE: usize = 4;

pub enum Stored {
    Dense(Dense),
    Sparse(Sparse),
}

pub struct Design {
    pub matrix: Stored,
    /// The feature in each column. One more column follows, which holds `constant`.
    features: Vec<u32>,
    constant: f64,
    /// The largest size of any value.
    pub magnitude: f64,
}

impl Design {
    pub fn new(
        vectors: &Vectors<'_>,
        rows: &[usize],
        constant: f64,
        job: &Job<'_>,
    ) -> Result<Self> {
        let held = vectors.values_per_row() * vectors.len() as f64;
        let has_table = vectors.width() <= PLACES_PER_VALUE * held as usize;
        let mut table = vec![0u32; if has_table { vectors.width() } else { 0 }];
        let (mut features, mut count, mut magnitude) = (Vec::new(), rows.len(), constant);
        for &row in rows {
            vectors.row(row).for_each_nonzero(|feature, value| {
                count += 1;
                if value.abs() > magnitude {
                    magnitude = value.abs();
                }
                match table.get_mut(feature as usize) {
                    Some(place) => *place = 1,
                    None => features.push(feature),
                }
            });
        }
        job.check()?;
        features.sort_unstable();
        features.dedup();
        for (feature, place) in table.iter_mut().enumerate().filter(|entry| *entry.1 == 1) {
            *place = features.len() as u32;
            features.push(feature as u32);
        }
        let column = |feature: u32| match table.get(feature as usize) {
            Some(&place) => place,
            None => features.partition_point(|&other| other < feature) as u32,
        };

        let width = features.len() + 1;
        let matrix = if rows.len().saturating_mul(width) <= 3 * count {
            let mut values = vec![0.0; rows.len() * width];
            for (&row, out) in rows.iter().zip(values.chunks_exact_mut(width)) {
                match features.len() == vectors.width() {
                    true => vectors.row(row).add_to(1.0, out),
                    false => {
                        vectors.row(row).for_each_nonzero(|at, x| out[column(at) as usize] = x)
                    }
                }
                out[width - 1] = constant;
            }
            Stored::Dense(Dense { values, width, level: job.level })
        } else {
            let (mut columns, mut values) = (Vec::with_capacity(count), Vec::with_capacity(count));
            let mut starts = vec![0];
            for &row in rows {
                vectors.row(row).for_each_nonzero(|feature, value| {
                    columns.push(column(feature));
                    values.push(value);
                });
                columns.push(features.len() as u32);
                values.push(constant);
                starts.push(values.len());
            }
            Stored::Sparse(Sparse { starts, columns, values, width })
        };
        Ok(Self { matrix, features, constant, magnitude })
    }

    pub fn width(&self) -> usize {
        self.features.len() + 1
    }

    pub fn intercept(&self, weights: &[f64]) -> f64 {
        weights[self.features.len()] * self.constant
    }

    /// Each function's weights for the columns, as weights for all `width` features.
    pub fn spread(&self, functions: &[Vec<f64>], width: usize) -> Result<Vectors<'static>> {
        let small = (1 << 20) / functions.len();
        if width > 0 && width <= small.max(PLACES_PER_VALUE * self.features.len()) {
            let mut values = vec![0.0; functions.len() * width];
            for (weights, out) in functions.iter().zip(values.chunks_mut(width)) {
                self.features.iter().zip(weights).for_each(|(&at, &w)| out[at as usize] = w);
            }
            return Vectors::new(Storage::Dense(values.into()), width);
        }
        let mut rows = SparseRows::default();
        for weights in functions {
            rows.push(Row::Sparse(&self.features, &weights[..self.features.len()]));
        }
        Ok(rows.finish(width))
    }
}
