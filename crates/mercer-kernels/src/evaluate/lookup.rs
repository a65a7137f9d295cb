//! The kernel `precomputed`: each target is a row of similarities, and each source one of its
//! columns. The matrix may be held in memory, or computed on demand by the caller's similarity.

use mercer_simd::{Float, prefetch};

use super::{Evaluator, Packed, Profile, Real, Scratch, Strip, pack_in_both_precisions};
use crate::examples::Form;
use crate::vectors::{Storage, TILE, Tile, Vectors, prefetch_row};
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
    /// Of a dense matrix of `len` rows, with the size of its largest value.
    pub fn of<T: Float>(values: &[T], len: usize, job: &Job<'_>) -> Result<(f64, Self)> {
        const ROWS_AHEAD: usize = 4;
        let larger = |a: T, b: T| if b > a { b } else { a };
        let size = |value: T| larger(value, -value);
        let span = |first: usize| first..len.min(first + TILE);
        let part = |row: usize, left: usize| &values[row * len..][span(left)];
        let bands = job.map((0..len).step_by(TILE).rev(), |top| {
            // One maximum for each column of a tile, so that none waits for the last.
            let (mut magnitudes, mut differences) = ([T::ZERO; TILE], [T::ZERO; TILE]);
            let mut tile = Tile::default();
            for left in (0..=top).step_by(TILE) {
                let columns = tile.transpose(span(left).map(|row| part(row, top)), job.level);
                job.level.vectorize(
                    #[inline(always)]
                    || {
                        for (row, column) in span(top).zip(columns) {
                            prefetch_row(part((row + ROWS_AHEAD).min(len - 1), left));
                            let pairs = part(row, left).iter().zip(column);
                            let most = magnitudes.iter_mut().zip(&mut differences);
                            for ((&below, &above), (magnitude, difference)) in pairs.zip(most) {
                                *magnitude = larger(*magnitude, larger(size(below), size(above)));
                                *difference = larger(*difference, size(below - above));
                            }
                        }
                    },
                );
            }
            Ok([magnitudes, differences].map(|most| most.into_iter().fold(T::ZERO, larger).widen()))
        })?;
        Ok(Self::judge(&bands))
    }

    fn of_sparse(matrix: &Vectors<'_>, job: &Job<'_>) -> Result<(f64, Self)> {
        let bands = job.map((0..matrix.len()).step_by(TILE), |top| {
            let (mut magnitude, mut difference) = (0f64, 0f64);
            for row in top..matrix.len().min(top + TILE) {
                matrix.row(row).for_each_nonzero(|column, value| {
                    let opposite = matrix.row(column as usize).get(row as u32);
                    magnitude = magnitude.max(value.abs());
                    difference = difference.max((value - opposite).abs());
                });
            }
            Ok([magnitude, difference])
        })?;
        Ok(Self::judge(&bands))
    }

    /// From each band's largest value, and its largest difference from the transpose.
    fn judge(bands: &[[f64; 2]]) -> (f64, Self) {
        let [magnitude, difference] =
            [0, 1].map(|at| bands.iter().map(|most| most[at]).fold(0.0, f64::max));
        let symmetry = match difference {
            _ if difference <= 1e-12 * magnitude => Self::Exact,
            _ if difference <= 1e-5 * magnitude => Self::Close,
            _ => Self::None,
        };
        (magnitude, symmetry)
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

/// As [`read`], for a dense matrix. It follows several rows at once and prefetches the next ones,
/// so that their waits for memory overlap.
#[inline(always)]
fn gather<S: Float>(
    values: &[S],
    width: usize,
    rows: &[u32],
    columns: &[u32],
    mut put: impl FnMut(usize, usize, f64),
) {
    const TOGETHER: usize = 4;
    let row = |row: u32| &values[row as usize * width..][..width];
    let value = |row: &[S], column: u32| row.get(column as usize).map_or(0.0, |x| x.widen());
    let (groups, rest) = rows.as_chunks::<TOGETHER>();
    for (number, group) in groups.iter().enumerate() {
        let group: [&[S]; TOGETHER] = std::array::from_fn(|member| row(group[member]));
        let next = groups.get(number + 1).map(|next| next.map(row));
        for (j, &column) in columns.iter().enumerate() {
            if let Some(next) = next {
                next.iter().filter_map(|row| row.get(column as usize)).for_each(prefetch);
            }
            for (member, row) in group.iter().enumerate() {
                put(number * TOGETHER + member, j, value(row, column));
            }
        }
    }
    for (i, row) in (rows.len() - rest.len()..).zip(rest.iter().map(|&at| row(at))) {
        columns.iter().enumerate().for_each(|(j, &column)| put(i, j, value(row, column)));
    }
}

/// Gives `put` each value of the matrix's block at these rows and columns, after its place there.
fn read(
    matrix: &Examples<'_>,
    rows: &[u32],
    columns: &[u32],
    mut put: impl FnMut(usize, usize, f64),
) -> Result<()> {
    match matrix.form() {
        Form::Vectors(_) | Form::Table(_) => {
            let vectors = matrix.vectors()?;
            match vectors.storage() {
                Storage::Dense(values) => gather(values, vectors.width(), rows, columns, put),
                Storage::DenseSingle(values) => gather(values, vectors.width(), rows, columns, put),
                Storage::Sparse { .. } => {
                    for (i, row) in rows.iter().map(|&row| vectors.row(row as usize)).enumerate() {
                        columns.iter().enumerate().for_each(|(j, &at)| put(i, j, row.get(at)));
                    }
                }
            }
        }
        Form::Compared { block, .. } if !rows.is_empty() && !columns.is_empty() => {
            let mut out = vec![0.0; rows.len() * columns.len()];
            block(rows, columns, &mut out).map_err(Error::Similarity)?;
            if let Some(at) = out.iter().position(|value| !value.is_finite()) {
                let (value, column) = (out[at], columns[at % columns.len()]);
                let value = if value.is_nan() { "NaN" } else { "infinity" };
                let problem = format!("its similarity to training row {column} is {value}");
                return Err(Error::Row { row: rows[at / columns.len()] as usize, problem });
            }
            for (i, values) in out.chunks(columns.len()).enumerate() {
                values.iter().enumerate().for_each(|(j, &value)| put(i, j, value));
            }
        }
        Form::Compared { .. } => {}
    }
    Ok(())
}

impl Lookup {
    /// For prediction from `targets`, whose given columns are the sources.
    pub fn new(columns: Vec<u32>, targets: &Examples<'_>) -> Self {
        let held =
            Profile { cost: Profile::READING, strip_len: 32, run_len: 256, ..Profile::PLAIN };
        let profile = match targets.form() {
            // Large blocks spread the cost of a call into another language.
            Form::Compared { .. } => {
                Profile { cost: Profile::CALLING, strip_len: 1024, costly: true, ..held }
            }
            _ => held,
        };
        Self { columns, profile, reading: Reading::AsGiven }
    }

    /// For training on a square matrix in memory. The dual problem sees only its symmetric part.
    pub fn square(matrix: &Examples<'_>, job: &Job<'_>) -> Result<(Self, Symmetry)> {
        let (vectors, len) = (matrix.vectors()?, matrix.len());
        let (magnitude, symmetry) = match vectors.storage() {
            Storage::Dense(values) => Symmetry::of(values, len, job)?,
            Storage::DenseSingle(values) => Symmetry::of(values, len, job)?,
            Storage::Sparse { .. } => Symmetry::of_sparse(vectors, job)?,
        };
        let mut lookup = Self::new((0..len as u32).collect(), matrix);
        lookup.profile = Profile { magnitude, strip_len: 256, ..lookup.profile };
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
        let mut own = 0.0;
        read(examples, &[row], &[self.columns[row as usize]], |_, _, value| own = value)?;
        Ok(own)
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
        let (matrix, rows) = (&self.matrix, &self.rows[..]);
        out.chunks_mut(lanes.max(1)).for_each(|out| out[count..].fill(T::ZERO));
        match reading {
            Reading::AsGiven => {
                let columns: Vec<u32> = sources.iter().map(|&at| columns[at as usize]).collect();
                read(matrix, rows, &columns, move |i, j, x| out[j * lanes + i] = T::of(x))
            }
            Reading::Transposed => {
                read(matrix, sources, rows, move |i, j, x| out[i * lanes + j] = T::of(x))
            }
            Reading::Symmetrized => {
                read(matrix, sources, rows, |i, j, x| out[i * lanes + j] = T::of(0.5 * x))?;
                read(matrix, rows, sources, move |i, j, x| out[j * lanes + i] += T::of(0.5 * x))
            }
        }
    }
}
