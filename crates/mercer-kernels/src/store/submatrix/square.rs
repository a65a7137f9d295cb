//! The values among a few rows of a submatrix.
//!
//! A solver often moves only a small part of its working set. Where values are cheap, a square can
//! therefore be *lazy*, and compute a row when it is first required.

use mercer_simd::Aligned;

use super::Submatrix;
use crate::Result;
use crate::evaluate::targets::Targets;
use crate::evaluate::{Real, Scratch};

/// A lone row shares neither its loads nor its work among threads. It pays while a value's cost,
/// times the share of the last square's rows that were required, is under this.
const MOST_LAZY_COST: f64 = 12.0;
/// The cost above which it beats computing to pick a value out of a cache line of its own.
const WORTH_PICKING: f64 = 400.0;
const ABSENT: usize = usize::MAX;

/// Its buffers are reused from one set of rows to the next.
#[derive(Default)]
pub struct Square<'m, T> {
    rows: Vec<u32>,
    values: Aligned<T>,
    /// Where each required row starts in `values`.
    starts: Vec<usize>,
    required: usize,
    diagonal: Aligned<T>,
    lazy: Option<Lazy<'m, T>>,
}

struct Lazy<'m, T> {
    sources: Vec<u32>,
    targets: Targets<'m, T>,
    scratch: Scratch<T>,
}

impl<T: Real> Square<'_, T> {
    /// Makes a row readable, and its entry in the diagonal equal to the row's to the bit.
    #[inline]
    pub fn require(&mut self, at: usize) -> Result<()> {
        if self.starts[at] == ABSENT { self.bring(at) } else { Ok(()) }
    }

    fn bring(&mut self, at: usize) -> Result<()> {
        let len = self.rows.len();
        self.starts[at] = at * len;
        if let Some(Lazy { sources, targets, scratch }) = &mut self.lazy {
            self.starts[at] = self.required * len;
            let row = &mut self.values[self.starts[at]..][..len];
            targets.fill_one(sources[at], row, scratch)?;
            self.diagonal[at] = row[at];
        }
        self.required += 1;
        Ok(())
    }

    /// A row that has been required.
    #[inline]
    pub fn row(&self, at: usize) -> &[T] {
        &self.values[self.starts[at]..][..self.rows.len()]
    }

    #[inline]
    pub fn diagonal(&self) -> &[T] {
        &self.diagonal
    }

    /// Cuts a square that is computed whole down to some of its rows, in place. `false` if they are
    /// not all there in order. Only the padding, which repeats the first row, may be out of order.
    fn narrow_to(&mut self, rows: &[u32]) -> bool {
        let (mut old, mut places) = (self.rows.iter().enumerate(), Vec::with_capacity(rows.len()));
        for (at, row) in rows.iter().enumerate() {
            let place = match places.first() {
                Some(&first) if *row == rows[0] => Some(first),
                _ => old.find(|entry| entry.1 == row).map(|entry| entry.0),
            };
            match place.filter(|&place| self.lazy.is_none() && (place >= at || *row == rows[0])) {
                Some(place) => places.push(place),
                None => return false,
            }
        }
        let (old_len, len) = (self.rows.len(), rows.len());
        if len > old_len {
            return false;
        }
        let mut line = vec![T::ZERO; len];
        for (at, &place) in places.iter().enumerate() {
            if at > 0 && rows[at] == rows[0] {
                line.copy_from_slice(&self.values[..len]);
            } else {
                let old = &self.values[place * old_len..][..old_len];
                line.iter_mut().zip(&places).for_each(|(value, &place)| *value = old[place]);
            }
            self.values[at * len..][..len].copy_from_slice(&line);
            self.diagonal[at] = line[at];
        }
        self.diagonal.reuse(len);
        (self.rows, self.starts, self.required) = (rows.to_vec(), vec![ABSENT; len], 0);
        true
    }

    /// The share of the rows that have been required.
    fn share_required(&self) -> f64 {
        self.required as f64 / self.rows.len().max(1) as f64
    }
}

impl<'m, T: Real> Submatrix<'m, T> {
    /// Makes `square` that of `rows`, a whole number of panels.
    pub fn load_square(&mut self, rows: Vec<u32>, square: &mut Square<'m, T>) -> Result<()> {
        if rows == square.rows {
            return Ok(());
        }
        let (len, matrix) = (rows.len(), self.matrix);
        let likely_cost = square.share_required() * matrix.profile.cost;
        if square.narrow_to(&rows) {
            return Ok(());
        }
        square.values.reuse(len * len);
        square.diagonal.reuse(len);
        square.starts.clear();
        square.starts.resize(len, ABSENT);
        square.required = 0;
        square.lazy = None;
        if matrix.is_cheap() && likely_cost < MOST_LAZY_COST {
            for (own, &row) in square.diagonal.iter_mut().zip(&rows) {
                *own = self.own_value(row)?;
            }
            let (sources, targets) =
                (self.example_numbers(rows.iter().copied()), self.pack(&rows)?);
            square.lazy = Some(Lazy { sources, targets, scratch: Scratch::default() });
        } else {
            if 4 * len >= 3 * self.examples.len() {
                self.store_all()?;
            }
            self.fill_square(&rows, &mut square.values)?;
            let diagonal = square.values.iter().step_by(len + 1);
            square.diagonal.iter_mut().zip(diagonal).for_each(|(own, &value)| *own = value);
        }
        square.rows = rows;
        Ok(())
    }

    fn own_value(&mut self, row: u32) -> Result<T> {
        self.diagonal.resize(self.examples.len(), T::of(f64::NAN));
        let (own, matrix) = (&mut self.diagonal[row as usize], self.matrix);
        if own.widen().is_nan() {
            *own = T::of(matrix.evaluator.diagonal(matrix.examples, self.examples[row as usize])?);
        }
        Ok(*own)
    }

    /// Writes the square block among `rows` to `out`.
    fn fill_square(&self, rows: &[u32], out: &mut [T]) -> Result<()> {
        let (len, job) = (rows.len(), self.matrix.job);
        let compute = |rows: &[u32], out: &mut [T]| {
            let sources = self.example_numbers(rows.iter().copied());
            self.matrix.evaluator.expect(&sources, job)?;
            self.pack(rows)?.fill(&sources, out.chunks_mut(rows.len()).collect(), job)
        };
        let stored: Vec<_> = rows.iter().map(|&row| self.stored(row)).collect();
        let (missing, known): (Vec<usize>, Vec<_>) = (0..len).partition(|&at| stored[at].is_none());
        let is_scattered = self.examples.len() > 8 * len;
        if known.is_empty() || (is_scattered && self.matrix.profile.cost < WORTH_PICKING) {
            return compute(rows, out);
        }
        let batch = job.batch(len, 2.0 * len as f64);
        job.map(stored.chunks(batch).zip(out.chunks_mut(batch * len)), |(stored, out)| {
            for (at, out) in out.chunks_mut(len).enumerate() {
                if let Some(&Some(next)) = stored.get(at + 1).filter(|_| is_scattered) {
                    self.prefetch(next, rows);
                }
                if let Some(stored) = stored[at] {
                    self.pick(stored, rows, out);
                }
            }
            Ok(())
        })?;
        if missing.is_empty() {
            return Ok(());
        }
        // Values are symmetric to the bit, so only those between two missing rows are unknown.
        let mut block = vec![T::ZERO; missing.len() * missing.len()];
        compute(&missing.iter().map(|&at| rows[at]).collect::<Vec<_>>(), &mut block)?;
        for (&i, values) in missing.iter().zip(block.chunks(missing.len())) {
            known.iter().for_each(|&j| out[i * len + j] = out[j * len + i]);
            missing.iter().zip(values).for_each(|(&j, &value)| out[i * len + j] = value);
        }
        Ok(())
    }
}
