//! The kernel `precomputed`: each target is a row of similarities, and each source one of its
//! columns. The matrix may be held in memory, or computed on demand by the caller's similarity.

use super::{Evaluator, Packed, Precision, Profile, Scratch, Strip, pack_in_both_precisions};
use crate::examples::Form;
use crate::vectors::Storage;
use crate::{Error, Examples, Result};

/// How far a square matrix is from its transpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symmetry {
    /// To rounding in `f64`.
    Exact,
    /// To rounding in `f32`, or in a text file.
    Close,
    None,
}

impl Symmetry {
    /// With the size of the largest value.
    pub fn of(len: usize, value: impl Fn(usize, usize) -> f64) -> (f64, Self) {
        const TILE: usize = 32;
        let (mut magnitude, mut difference) = (0f64, 0f64);
        let tiles = (0..len).step_by(TILE).flat_map(|i| (0..=i).step_by(TILE).map(move |j| (i, j)));
        for (top, left) in tiles {
            for i in top..len.min(top + TILE) {
                for j in left..len.min(left + TILE) {
                    let (below, above) = (value(i, j), value(j, i));
                    magnitude = magnitude.max(below.abs()).max(above.abs());
                    difference = difference.max((below - above).abs());
                }
            }
        }
        let within = |share: f64| difference <= share * magnitude;
        (
            magnitude,
            if within(1e-12) {
                Self::Exact
            } else if within(1e-5) {
                Self::Close
            } else {
                Self::None
            },
        )
    }
}

#[derive(Clone)]
pub struct Lookup {
    columns: Vec<u32>,
    profile: Profile,
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    /// The target's row, at the source's column.
    AsGiven,
    /// The source's row, which is the same in a symmetric matrix and lies together in memory.
    Transposed,
    /// The mean of the two.
    Symmetrized,
}

/// Writes the matrix's block at these rows and columns, row by row.
fn read(matrix: &Examples<'_>, rows: &[u32], columns: &[u32], out: &mut [f64]) -> Result<()> {
    match matrix.form() {
        Form::Vectors(_) | Form::Table(_) => {
            let vectors = matrix.vectors()?;
            for (&row, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
                let row = vectors.row(row as usize);
                out.iter_mut().zip(columns).for_each(|(out, &column)| *out = row.get(column));
            }
        }
        Form::Compared { block, .. } if !out.is_empty() => {
            block(rows, columns, out).map_err(Error::Similarity)?;
            if let Some(at) = out.iter().position(|value| !value.is_finite()) {
                let (value, column) = (out[at], columns[at % columns.len()]);
                let value = if value.is_nan() { "NaN" } else { "infinity" };
                let problem = format!("its similarity to training row {column} is {value}");
                return Err(Error::Row { row: rows[at / columns.len()] as usize, problem });
            }
        }
        Form::Compared { .. } => {}
    }
    Ok(())
}

impl Lookup {
    /// For prediction from `targets`, whose given columns are the sources.
    pub fn new(columns: Vec<u32>, targets: &Examples<'_>) -> Self {
        let held = Profile { cost: 32.0, strip_len: 256, run_len: 256, ..Profile::PLAIN };
        let profile = match targets.form() {
            // Large blocks spread the cost of a call into another language.
            Form::Compared { .. } => Profile { cost: 2e3, strip_len: 1024, costly: true, ..held },
            _ => held,
        };
        Self { columns, profile, reading: Reading::AsGiven }
    }

    /// For training on a square matrix in memory. The dual problem sees only its symmetric part.
    pub fn square(matrix: &Examples<'_>) -> Result<(Self, Symmetry)> {
        let (vectors, len) = (matrix.vectors()?, matrix.len());
        let (magnitude, symmetry) = match vectors.storage() {
            Storage::Dense(values) => Symmetry::of(len, |i, j| values[i * len + j]),
            _ => Symmetry::of(len, |i, j| vectors.row(i).get(j as u32)),
        };
        let mut lookup = Self::new((0..len as u32).collect(), matrix);
        lookup.profile.magnitude = magnitude;
        lookup.reading =
            if symmetry == Symmetry::Exact { Reading::Transposed } else { Reading::Symmetrized };
        Ok((lookup, symmetry))
    }

    fn pack<'s, T: Precision>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        Ok(Box::new(LookupStrip { lookup: self, matrix: targets.clone(), rows: rows.to_vec() }))
    }
}

impl Evaluator for Lookup {
    fn profile(&self) -> Profile {
        self.profile
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        let mut value = [0.0];
        read(examples, &[row], &[self.columns[row as usize]], &mut value).map(|()| value[0])
    }

    pack_in_both_precisions!();
}

struct LookupStrip<'s> {
    lookup: &'s Lookup,
    matrix: Examples<'s>,
    rows: Vec<u32>,
}

impl<T: Precision> Strip<T> for LookupStrip<'_> {
    fn fill(&self, sources: &[u32], out: &mut [T], _: &mut Scratch<T>) -> Result<()> {
        let Lookup { columns, reading, .. } = self.lookup;
        let columns: Vec<u32> = sources.iter().map(|&source| columns[source as usize]).collect();
        let (count, lanes) = (self.rows.len(), T::padded(self.rows.len()));
        let share = if *reading == Reading::Symmetrized { 0.5 } else { 1.0 };
        let mut block = vec![0.0; count * columns.len()];
        out.fill(T::ZERO);
        if *reading != Reading::AsGiven {
            read(&self.matrix, &columns, &self.rows, &mut block)?;
            for (out, values) in out.chunks_mut(lanes).zip(block.chunks(count)) {
                out.iter_mut().zip(values).for_each(|(out, value)| *out = T::of(share * value));
            }
        }
        if *reading != Reading::Transposed {
            read(&self.matrix, &self.rows, &columns, &mut block)?;
            for (lane, values) in block.chunks(columns.len().max(1)).enumerate() {
                for (out, value) in out.chunks_mut(lanes).zip(values) {
                    out[lane] += T::of(share * value);
                }
            }
        }
        Ok(())
    }
}
