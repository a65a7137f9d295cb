//! The kernel `precomputed`: each target is a row of similarities, and each source one of its
//! columns. The matrix may be held in memory, or computed on demand by the caller's similarity.

use super::{Evaluator, Packed, Profile, Real, Scratch, Strip, pack_in_both_precisions};
use crate::examples::Form;
use crate::vectors::{Row, Storage};
use crate::{Error, Examples, Job, Result};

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
    pub fn of(
        len: usize,
        value: impl Fn(usize, usize) -> f64 + Sync,
        job: &Job<'_>,
    ) -> Result<(f64, Self)> {
        const TILE: usize = 64;
        let larger = |a: f64, b: f64| if b > a { b } else { a };
        let bands = job.map((0..len).step_by(TILE).rev(), |top| {
            // One maximum for each column of a tile, so that none waits for the last.
            let mut most = [[0f64; 2]; TILE];
            for left in (0..=top).step_by(TILE) {
                for i in top..len.min(top + TILE) {
                    for (j, [magnitude, difference]) in (left..len).zip(&mut most) {
                        let (below, above) = (value(i, j), value(j, i));
                        *magnitude = larger(*magnitude, larger(below.abs(), above.abs()));
                        *difference = larger(*difference, (below - above).abs());
                    }
                }
            }
            Ok(most)
        })?;
        let [magnitude, difference] =
            [0, 1].map(|at| bands.iter().flatten().map(|most| most[at]).fold(0.0, larger));
        let symmetry = match difference {
            _ if difference <= 1e-12 * magnitude => Self::Exact,
            _ if difference <= 1e-5 * magnitude => Self::Close,
            _ => Self::None,
        };
        Ok((magnitude, symmetry))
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

fn gather<T: Real>(row: Row<'_>, columns: &[u32], out: &mut [T]) {
    let places = out.iter_mut().zip(columns);
    match row {
        Row::Dense(values) => places
            .for_each(|(out, &at)| *out = T::of(values.get(at as usize).copied().unwrap_or(0.0))),
        _ => places.for_each(|(out, &at)| *out = T::of(row.get(at))),
    }
}

/// Writes the matrix's block at these rows and columns, row by row.
fn read(matrix: &Examples<'_>, rows: &[u32], columns: &[u32], out: &mut [f64]) -> Result<()> {
    match matrix.form() {
        Form::Vectors(_) | Form::Table(_) => {
            let vectors = matrix.vectors()?;
            for (&row, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
                gather(vectors.row(row as usize), columns, out);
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
    pub fn square(matrix: &Examples<'_>, job: &Job<'_>) -> Result<(Self, Symmetry)> {
        let (vectors, len) = (matrix.vectors()?, matrix.len());
        let (magnitude, symmetry) = match vectors.storage() {
            Storage::Dense(values) => Symmetry::of(len, |i, j| values[i * len + j], job)?,
            Storage::DenseSingle(values) => {
                Symmetry::of(len, |i, j| values[i * len + j].into(), job)?
            }
            _ => Symmetry::of(len, |i, j| vectors.row(i).get(j as u32), job)?,
        };
        let mut lookup = Self::new((0..len as u32).collect(), matrix);
        lookup.profile.magnitude = magnitude;
        lookup.reading = Reading::Symmetrized;
        if symmetry == Symmetry::Exact {
            // Memory is read fastest in long stretches.
            lookup.profile = Profile { strip_len: 1024, run_len: 8, ..lookup.profile };
            lookup.reading = Reading::Transposed;
        }
        Ok((lookup, symmetry))
    }

    fn pack<'s, T: Real>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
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

impl<T: Real> Strip<T> for LookupStrip<'_> {
    fn fill(&self, sources: &[u32], out: &mut [T], _: &mut Scratch<T>) -> Result<()> {
        let Lookup { columns, reading, .. } = self.lookup;
        let (count, lanes) = (self.rows.len(), T::padded(self.rows.len()));
        if *reading == Reading::Transposed {
            let vectors = self.matrix.vectors()?;
            for (&source, out) in sources.iter().zip(out.chunks_mut(lanes)) {
                gather(vectors.row(source as usize), &self.rows, out);
                out[count..].fill(T::ZERO);
            }
            return Ok(());
        }
        let columns: Vec<u32> = sources.iter().map(|&source| columns[source as usize]).collect();
        let share = if *reading == Reading::Symmetrized { 0.5 } else { 1.0 };
        let mut block = vec![0.0; count * columns.len()];
        out.fill(T::ZERO);
        if *reading == Reading::Symmetrized {
            read(&self.matrix, &columns, &self.rows, &mut block)?;
            for (out, values) in out.chunks_mut(lanes).zip(block.chunks(count)) {
                out.iter_mut().zip(values).for_each(|(out, value)| *out = T::of(share * value));
            }
        }
        read(&self.matrix, &self.rows, &columns, &mut block)?;
        for (lane, values) in block.chunks(columns.len().max(1)).enumerate() {
            for (out, value) in out.chunks_mut(lanes).zip(values) {
                out[lane] += T::of(share * value);
            }
        }
        Ok(())
    }
}
