//! A costly similarity among the training rows, of which no pair is evaluated twice.
//!
//! A solver says which rows it is about to use, and each is then completed against all the others:
//! by evaluating the pairs that are new, and copying the rest from the rows that hold them. Rows are
//! kept until the budget is spent. Values for those that come later are evaluated as they are needed.

use std::sync::OnceLock;

use mercer_simd::Float;

use super::lookup::Symmetry;
use super::targets::Targets;
use super::{Evaluator, Packed, Profile, Real, Scratch, Strip, pack_in_both_precisions};
use crate::{Examples, Job, Lease, Result};

/// The rows that are completed first, to judge the similarity's size and symmetry.
const SAMPLE: usize = 64;
/// Both orders of a pair are evaluated among rows that are completed together, so those are few.
const FEWEST_TOGETHER: usize = 64;
const MOST_TOGETHER: usize = 512;

pub struct Memo<'a> {
    inner: Box<dyn Evaluator + 'a>,
    examples: Examples<'a>,
    /// The rows that training uses.
    wanted: Vec<u32>,
    rows: Vec<OnceLock<Vec<f64>>>,
    lease: Lease,
    symmetric: bool,
    profile: Profile,
}

impl<'a> Memo<'a> {
    /// Unless `inner` is known to be `symmetric`, a sample decides. The values are the symmetric part.
    pub fn new(
        inner: Box<dyn Evaluator + 'a>,
        examples: &Examples<'a>,
        wanted: &[u32],
        symmetric: bool,
        job: &Job<'_>,
    ) -> Result<(Self, Symmetry)> {
        let room = job.memory() / (size_of::<f64>() * examples.len().max(1));
        let mut profile = Profile { error: f64::INFINITY, remembered: true, ..inner.profile() };
        profile.work_to_remember = profile.work(1, wanted.len());
        if room >= wanted.len() {
            profile.cost = Profile::READING;
        }
        let mut memo = Self {
            inner,
            examples: examples.clone(),
            wanted: wanted.to_vec(),
            rows: (0..examples.len()).map(|_| OnceLock::new()).collect(),
            lease: job.lease(),
            symmetric,
            profile,
        };
        if symmetric {
            return Ok((memo, Symmetry::Exact));
        }
        let count = wanted.len().min(SAMPLE);
        let sample: Vec<u32> = (0..count).map(|at| wanted[at * wanted.len() / count]).collect();
        let square = memo.block(&sample, &sample, job)?;
        let (magnitude, symmetry) = Symmetry::of(&square, count, job)?;
        (memo.profile.magnitude, memo.symmetric) = (magnitude, symmetry == Symmetry::Exact);
        if memo.reserve(count) == count {
            memo.complete(&sample, &square, job)?;
        }
        Ok((memo, symmetry))
    }

    /// Takes up to `count` rows from the budget.
    fn reserve(&self, count: usize) -> usize {
        self.lease.take_up_to(count, size_of::<f64>() * self.rows.len())
    }

    /// The values as they are given, source by source.
    fn block(&self, sources: &[u32], targets: &[u32], job: &Job<'_>) -> Result<Vec<f64>> {
        Targets::block(&*self.inner, sources, &self.examples, targets, job)
    }

    /// Stores some ascending rows, given the `square` among them.
    fn complete(&self, new: &[u32], square: &[f64], job: &Job<'_>) -> Result<()> {
        let mut is_new = vec![false; self.rows.len()];
        new.iter().for_each(|&row| is_new[row as usize] = true);
        let (mut known, mut others) = (Vec::new(), Vec::new());
        for &row in self.wanted.iter().filter(|&&row| !is_new[row as usize]) {
            match self.rows[row as usize].get() {
                Some(values) => known.push((row as usize, values)),
                None => others.push(row),
            }
        }
        let mut block = self.block(new, &others, job)?;
        if !self.symmetric {
            for (at, value) in self.block(&others, new, job)?.into_iter().enumerate() {
                let own = &mut block[at % new.len() * others.len() + at / new.len()];
                *own = 0.5 * *own + 0.5 * value;
            }
        }
        let batch = job.batch(new.len(), self.rows.len() as f64).max(8);
        job.map(new.chunks(batch).enumerate(), |(number, batch_rows)| {
            let mut rows = vec![vec![0.0; self.rows.len()]; batch_rows.len()];
            for (at, row) in (number * batch..).zip(&mut rows) {
                let values = others.iter().zip(&block[at * others.len()..]);
                values.for_each(|(&other, &value)| row[other as usize] = value);
                for (place, &other) in new.iter().enumerate() {
                    let both = [square[at * new.len() + place], square[place * new.len() + at]];
                    row[other as usize] = 0.5 * both[0] + 0.5 * both[1];
                }
            }
            for &(other, values) in &known {
                for (row, &at) in rows.iter_mut().zip(batch_rows) {
                    row[other] = values[at as usize];
                }
            }
            // A problem on another thread may have stored the same values first.
            for (&at, row) in batch_rows.iter().zip(rows) {
                drop(self.rows[at as usize].set(row));
            }
            Ok(())
        })
        .map(drop)
    }

    /// As [`Memo::block`], on this thread.
    fn evaluate(&self, sources: &[u32], targets: &[u32]) -> Result<Vec<f64>> {
        let Profile { strip_len, .. } = self.inner.profile();
        let (mut block, mut scratch) =
            (vec![0.0; sources.len() * targets.len()], Scratch::default());
        for (first, part) in (0..).step_by(strip_len).zip(targets.chunks(strip_len)) {
            let lanes = f64::padded(part.len());
            scratch.with(sources.len() * lanes, |values, scratch| {
                self.inner.pack_double(&self.examples, part)?.fill(sources, values, scratch)?;
                for (row, values) in block.chunks_mut(targets.len()).zip(values.chunks(lanes)) {
                    row[first..][..part.len()].copy_from_slice(&values[..part.len()]);
                }
                Ok::<_, crate::Error>(())
            })?;
        }
        Ok(block)
    }

    /// The targets are the training rows themselves.
    fn pack<'s, T: Real>(&'s self, _: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        Ok(Box::new(MemoStrip { memo: self, targets: rows.to_vec() }))
    }
}

impl Evaluator for Memo<'_> {
    fn profile(&self) -> Profile {
        self.profile
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        self.inner.diagonal(examples, row)
    }

    fn expect(&self, sources: &[u32], job: &Job<'_>) -> Result<()> {
        let is_new = |row: &u32| self.rows[*row as usize].get().is_none();
        let mut new: Vec<u32> = sources.iter().copied().filter(is_new).collect();
        new.sort_unstable();
        new.dedup();
        new.truncate(self.reserve(new.len()));
        let together =
            (self.wanted.len() / 16).next_multiple_of(16).clamp(FEWEST_TOGETHER, MOST_TOGETHER);
        new.chunks(together)
            .try_for_each(|new| self.complete(new, &self.block(new, new, job)?, job))
    }

    pack_in_both_precisions!();
}

struct MemoStrip<'s> {
    memo: &'s Memo<'s>,
    targets: Vec<u32>,
}

impl<T: Real> Strip<T> for MemoStrip<'_> {
    fn fill(&self, sources: &[u32], out: &mut [T], _: &mut Scratch<T>) -> Result<()> {
        let Self { memo, targets } = self;
        let (mut missing, mut places) = (Vec::new(), Vec::new());
        for (&source, out) in sources.iter().zip(out.chunks_mut(T::padded(targets.len()))) {
            out[targets.len()..].fill(T::ZERO);
            if let Some(row) = memo.rows[source as usize].get() {
                out.iter_mut().zip(targets).for_each(|(out, &at)| *out = T::of(row[at as usize]));
            } else {
                missing.push(source);
                places.push(out);
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        let given = memo.evaluate(&missing, targets)?;
        let reversed = (!memo.symmetric).then(|| memo.evaluate(targets, &missing)).transpose()?;
        for (at, (out, given)) in places.into_iter().zip(given.chunks(targets.len())).enumerate() {
            for (lane, (out, &value)) in out.iter_mut().zip(given).enumerate() {
                let other = reversed.as_ref().map_or(value, |all| all[lane * missing.len() + at]);
                *out = T::of(0.5 * value + 0.5 * other);
            }
        }
        Ok(())
    }
}
