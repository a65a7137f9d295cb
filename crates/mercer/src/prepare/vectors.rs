//! Scaling rows of numbers. Those that are mostly zero stay so, however they are stored.

use std::collections::HashMap;

use mercer_kernels::evaluate::check_width;
use mercer_kernels::vectors::{SparseRows, Storage, Vectors};
use serde::{Deserialize, Serialize};

use super::scale::{Affine, Moments, Scaler};
use crate::container::{Array, Arrays};
use crate::sorting::SortByRank;
use crate::{Error, Examples, Kernel, Result};

/// Below this share of non-zeros, rows are not shifted.
const SPARSE_DENSITY: f64 = 0.3;
const ARRAYS: [&str; 3] = ["preparation.columns", "preparation.offsets", "preparation.spreads"];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VectorPlan {
    width: usize,
    /// The columns that change, in ascending order.
    #[serde(skip)]
    columns: Vec<(u32, Affine)>,
}

impl VectorPlan {
    pub fn fit(
        vectors: &Vectors<'_>,
        kernel: &Kernel,
        weights: &[f64],
        mut scaler: Scaler,
    ) -> Result<Self> {
        let width = vectors.width();
        // Very wide rows have far fewer values than columns.
        let listed = width.min((vectors.values_per_row() * vectors.len() as f64) as usize);
        let (mut first, mut rest) = (vec![(0, Moments::NONE); listed], HashMap::new());
        let (mut rows, mut total, mut nonzeros) = (0usize, 0.0, 0.0);
        for (row, &weight) in weights.iter().enumerate().filter(|row| *row.1 > 0.0) {
            (rows, total) = (rows + 1, total + weight);
            vectors.row(row).for_each_nonzero(|column, value| {
                let (count, moments) = match first.get_mut(column as usize) {
                    Some(entry) => entry,
                    None => rest.entry(column).or_insert((0, Moments::NONE)),
                };
                *count += 1;
                nonzeros += weight;
                moments.add(value, weight);
            });
        }
        scaler.centres &= nonzeros > SPARSE_DENSITY * total * width as f64;
        let mut columns = Vec::new();
        for (column, (count, mut moments)) in (0..).zip(first).chain(rest) {
            if count > 0 && !kernel.reads_as_series(column) {
                if count < rows {
                    moments.add(0.0, (total - moments.weight).max(f64::MIN_POSITIVE));
                }
                columns.push((column, scaler.affine(moments, kernel.needs_raw_feature(column))?));
            }
        }
        columns.sort_by_rank(|entry| entry.0);
        Ok(Self { width, columns })
    }

    pub fn apply(&self, examples: &Examples<'_>) -> Result<Examples<'static>> {
        check_width(examples, self.width)?;
        let (vectors, width) = (examples.vectors()?, self.width.max(examples.width()));
        let shifts = self.columns.iter().any(|entry| entry.1.offset != 0.0);
        if !vectors.is_sparse() || (shifts && width == self.width) {
            let mut values = vec![0.0; vectors.len() * width];
            for (row, out) in values.chunks_mut(width).enumerate() {
                vectors.row(row).add_to(1.0, out);
                for &(column, affine) in &self.columns {
                    out[column as usize] = affine.of(out[column as usize]);
                }
            }
            return Vectors::new(Storage::Dense(values.into()), width).map(Into::into);
        }
        let (mut rows, mut entries) = (SparseRows::default(), Vec::new());
        let affine = |column| self.columns.binary_search_by_key(&column, |entry| entry.0).ok();
        for row in 0..vectors.len() {
            entries.clear();
            if shifts {
                let scaled =
                    |&(at, affine): &(u32, Affine)| (at, affine.of(vectors.row(row).get(at)));
                entries.extend(self.columns.iter().map(scaled));
            }
            vectors.row(row).for_each_nonzero(|column, value| match affine(column) {
                Some(_) if shifts => {}
                Some(at) => entries.push((column, self.columns[at].1.of(value))),
                None => entries.push((column, value)),
            });
            if entries.iter().any(|entry| !entry.1.is_finite()) {
                return Err(Error::Overflow);
            }
            rows.push_unordered(&mut entries);
        }
        Ok(rows.finish(width).into())
    }

    pub fn changes_nothing(&self) -> bool {
        self.columns.iter().all(|entry| entry.1 == Affine::SAME)
    }

    pub fn scaled_columns(&self) -> impl Iterator<Item = (u32, f64, f64)> {
        self.columns.iter().map(|&(column, affine)| (column, affine.offset, affine.spread))
    }

    pub fn affine(&self, width: usize) -> Option<Vec<(f64, f64)>> {
        let mut all = (width == self.width).then(|| vec![(0.0, 1.0); width])?;
        for &(column, Affine { offset, spread }) in &self.columns {
            all[column as usize] = (offset, spread);
        }
        Some(all)
    }

    pub fn arrays(&self) -> Vec<(String, Array)> {
        let (columns, affines): (Vec<u32>, Vec<Affine>) = self.columns.iter().copied().unzip();
        let (offsets, spreads): (Vec<f64>, Vec<f64>) =
            affines.iter().map(|affine| (affine.offset, affine.spread)).unzip();
        vec![
            Array::named(ARRAYS[0], &columns),
            Array::named(ARRAYS[1], &offsets),
            Array::named(ARRAYS[2], &spreads),
        ]
    }

    /// Tells whether the arrays fit together.
    pub fn read(&mut self, arrays: &Arrays<'_>) -> Result<bool> {
        let columns: Vec<u32> = arrays.read(ARRAYS[0])?;
        let (offsets, spreads): (Vec<f64>, Vec<f64>) =
            (arrays.read(ARRAYS[1])?, arrays.read(ARRAYS[2])?);
        let affines =
            offsets.iter().zip(&spreads).map(|(&offset, &spread)| Affine { offset, spread });
        self.columns = columns.iter().copied().zip(affines).collect();
        // Only rows that are mostly non-zero are shifted, and so stored densely.
        let may_shift = columns.len() as f64 >= SPARSE_DENSITY * self.width as f64;
        Ok([offsets.len(), spreads.len()] == [columns.len(); 2]
            && (1..=u32::MAX as usize).contains(&self.width)
            && columns.is_sorted_by(|a, b| a < b)
            && columns.last().is_none_or(|&last| (last as usize) < self.width)
            && self.columns.iter().all(|entry| entry.1.is_sound())
            && (may_shift || offsets.iter().all(|&offset| offset == 0.0)))
    }
}
