//! The kernel `precomputed`: each target is a row of similarities, and each source one of its
//! columns. The matrix may be held in memory, or computed on demand by the caller's similarity.

use super::{Evaluator, Packed, Precision, Profile, Scratch, Strip, pack_in_both_precisions};
use crate::examples::Form;
use crate::{Error, Examples, Result};

/// Rows of the training matrix that are sampled to judge its size and symmetry.
const SAMPLE: usize = 64;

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
        Form::Vectors(vectors) => {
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
    pub const RUN_LEN: usize = 256;

    /// For prediction from `targets`, whose given columns are the sources.
    pub fn new(columns: Vec<u32>, targets: &Examples<'_>) -> Self {
        let profile = match targets.form() {
            Form::Vectors(_) => Profile { cost: 32.0, strip_len: 256, ..Profile::PLAIN },
            // Large blocks spread the cost of a call into another language.
            Form::Compared { .. } => {
                Profile { cost: 2e3, strip_len: 1024, run_len: Self::RUN_LEN, ..Profile::PLAIN }
            }
        };
        Self { columns, profile, reading: Reading::AsGiven }
    }

    /// For training on a square matrix. The dual problem sees only its symmetric part.
    pub fn square(matrix: &Examples<'_>) -> Result<Self> {
        let (len, width) = (matrix.len(), matrix.width());
        if len != width {
            return Err(Error::Data(format!(
                "a precomputed kernel must be a square matrix to train on, but this one is {len} × {width}"
            )));
        }
        let (magnitude, asymmetry) = Self::survey(matrix)?;
        let symmetric = asymmetry <= 1e-12 * magnitude;
        let mut lookup = Self::new((0..len as u32).collect(), matrix);
        lookup.profile.magnitude = magnitude;
        lookup.reading = if symmetric { Reading::Transposed } else { Reading::Symmetrized };
        Ok(lookup)
    }

    /// In a sample of a square matrix, the largest value, and the largest difference across the
    /// diagonal.
    pub fn survey(matrix: &Examples<'_>) -> Result<(f64, f64)> {
        let count = matrix.len().min(SAMPLE);
        let sample: Vec<u32> = (0..count).map(|at| (at * matrix.len() / count) as u32).collect();
        let mut block = vec![0.0; count * count];
        read(matrix, &sample, &sample, &mut block)?;
        let largest = |of: &dyn Fn(usize) -> f64| (0..block.len()).map(of).fold(0.0, f64::max);
        let mirrored = |at: usize| block[at % count * count + at / count];
        Ok((largest(&|at| block[at].abs()), largest(&|at| (block[at] - mirrored(at)).abs())))
    }

    fn pack<'s, T: Precision>(&'s self, targets: &'s Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        Ok(Box::new(LookupStrip { lookup: self, matrix: targets, rows: rows.to_vec() }))
    }
}

impl Evaluator for Lookup {
    fn profile(&self) -> Profile {
        self.profile
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        let mut value = [0.0];
        read(examples, &[row], &[row], &mut value).map(|()| value[0])
    }

    pack_in_both_precisions!();
}

struct LookupStrip<'s> {
    lookup: &'s Lookup,
    matrix: &'s Examples<'s>,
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
            read(self.matrix, &columns, &self.rows, &mut block)?;
            for (out, values) in out.chunks_mut(lanes).zip(block.chunks(count)) {
                out.iter_mut().zip(values).for_each(|(out, value)| *out = T::of(share * value));
            }
        }
        if *reading != Reading::Transposed {
            read(self.matrix, &self.rows, &columns, &mut block)?;
            for (lane, values) in block.chunks(columns.len().max(1)).enumerate() {
                for (out, value) in out.chunks_mut(lanes).zip(values) {
                    out[lane] += T::of(share * value);
                }
            }
        }
        Ok(())
    }
}
