//! Many targets packed as strips, and the threaded operations on them.

use super::{Evaluator, Profile, Real, Scratch, Strip, WeightedSum};
use crate::{Examples, Job, Result};

/// The most sums that a task holds before they are added up.
const MOST_PARTIAL_SUMS: usize = 1 << 14;

pub struct Targets<'s, T> {
    strips: Vec<Box<dyn Strip<T> + 's>>,
    len: usize,
    profile: Profile,
}

impl<'s, T: Real> Targets<'s, T> {
    pub fn pack(
        evaluator: &'s dyn Evaluator,
        examples: &Examples<'s>,
        rows: &[u32],
        job: &Job<'_>,
    ) -> Result<Self> {
        let profile = evaluator.profile();
        let strip_len = profile.strip_len;
        let batch =
            job.batch(rows.len().div_ceil(strip_len), 4.0 * profile.cost * strip_len as f64);
        let batches = job.map(rows.chunks(batch * strip_len), |rows| {
            rows.chunks(strip_len)
                .map(|rows| T::pack(evaluator, examples, rows))
                .collect::<Result<Vec<_>>>()
        })?;
        Ok(Self { strips: batches.into_iter().flatten().collect(), len: rows.len(), profile })
    }

    /// The values of some sources with some targets, source by source.
    pub fn block(
        evaluator: &'s dyn Evaluator,
        sources: &[u32],
        examples: &Examples<'s>,
        rows: &[u32],
        job: &Job<'_>,
    ) -> Result<Vec<T>> {
        let mut block = vec![T::ZERO; sources.len() * rows.len()];
        if !block.is_empty() {
            let targets = Self::pack(evaluator, examples, rows, job)?;
            targets.fill(sources, block.chunks_mut(rows.len()).collect(), job)?;
        }
        Ok(block)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn profile(&self) -> Profile {
        self.profile
    }

    /// The number of targets, rounded up to whole panels.
    pub fn lanes(&self) -> usize {
        T::padded(self.len)
    }

    pub(crate) fn strip(&self, number: usize) -> &dyn Strip<T> {
        &*self.strips[number]
    }

    /// Writes each source's values to its row of `rows`, which have room for every target.
    pub fn fill(&self, sources: &[u32], rows: Vec<&mut [T]>, job: &Job<'_>) -> Result<()> {
        let Profile { strip_len, mut run_len, costly, .. } = self.profile;
        if sources.is_empty() {
            return Ok(());
        }
        if costly && job.threads() > 1 && self.strips.len() < 2 * job.threads() {
            run_len = run_len.min(sources.len().div_ceil(2 * job.threads()).max(8));
        }
        // Threads share out the strips if there are enough, and else the sources too.
        let batch = job.batch(self.strips.len(), self.profile.work(sources.len(), strip_len));
        let columns = self.strips.len().div_ceil(batch).max(1);
        let runs = sources.len().div_ceil(run_len);
        let height = match columns < 2 * job.threads() {
            true => run_len * job.batch(runs, self.profile.work(run_len, batch * strip_len)),
            false => sources.len(),
        };
        let mut pieces: Vec<Vec<&mut [T]>> = Vec::new();
        pieces.resize_with(sources.len().div_ceil(height) * columns, || {
            Vec::with_capacity(height.min(sources.len()))
        });
        for (at, row) in rows.into_iter().enumerate() {
            let pieces = &mut pieces[at / height * columns..];
            for (piece, part) in pieces.iter_mut().zip(row.chunks_mut(batch * strip_len)) {
                piece.push(part);
            }
        }
        job.map(pieces.into_iter().enumerate(), |(number, mut rows)| {
            let sources = &sources[number / columns * height..][..rows.len()];
            let width = rows.first().map_or(0, |row| row.len());
            let strips = &self.strips[number % columns * batch..];
            let mut scratch = Scratch::default();
            for (strip, start) in strips.iter().zip((0..width).step_by(strip_len)) {
                let count = strip_len.min(width - start);
                let lanes = T::padded(count);
                for (sources, rows) in sources.chunks(run_len).zip(rows.chunks_mut(run_len)) {
                    self.profile.check(job)?;
                    scratch.with(sources.len() * lanes, |block, scratch| {
                        strip.fill(sources, block, scratch).map(|()| {
                            for (row, values) in rows.iter_mut().zip(block.chunks(lanes)) {
                                row[start..start + count].copy_from_slice(&values[..count]);
                            }
                        })
                    })?;
                }
            }
            Ok(())
        })
        .map(drop)
    }

    /// Writes one source's values to `out`, which has [`Targets::lanes`], on this thread.
    pub(crate) fn fill_one(
        &self,
        source: u32,
        out: &mut [T],
        scratch: &mut Scratch<T>,
    ) -> Result<()> {
        let mut parts = self.strips.iter().zip(out.chunks_mut(self.profile.strip_len));
        parts.try_for_each(|(strip, out)| strip.fill(&[source], out, scratch))
    }

    /// Adds Σ weight × K(source, target) to each target's total. No value leaves the cache.
    pub fn accumulate(
        &self,
        sources: &[u32],
        weights: &[T],
        totals: &mut [f64],
        job: &Job<'_>,
    ) -> Result<()> {
        sum_blocks(&self.profile, sources, weights, totals, job, |strip, _, sum, scratch| {
            self.strips[strip].add_weighted(sum, scratch)
        })
    }
}

/// Adds the sources' weighted rows to `totals`, one block at a time. `add` is given a strip's number,
/// and the place of the first source of a run. Each run is summed in `T`, and the runs in `f64`.
pub(crate) fn sum_blocks<T: Real>(
    profile: &Profile,
    sources: &[u32],
    weights: &[T],
    totals: &mut [f64],
    job: &Job<'_>,
    add: impl Fn(usize, usize, WeightedSum<'_, T>, &mut Scratch<T>) -> Result<()> + Sync,
) -> Result<()> {
    let Profile { strip_len, run_len, .. } = *profile;
    let add_run = |strip: usize, run: usize, totals: &mut [f64], scratch: &mut Scratch<T>| {
        let run = run * run_len..weights.len().min((run + 1) * run_len);
        let (sources, weights) = (&sources[run.clone()], &weights[run.clone()]);
        profile.check(job)?;
        add(strip, run.start, WeightedSum { sources, weights, totals, level: job.level }, scratch)
    };
    let (strips, runs) = (totals.len().div_ceil(strip_len), weights.len().div_ceil(run_len));
    let batch = job.batch(runs, profile.work(run_len, totals.len()));
    if job.threads() > 1
        && (1..2 * job.threads()).contains(&strips)
        && runs >= 2 * job.threads() * batch
    {
        // With too few strips to go round, threads take runs, whose sums are then added in order.
        let batch = batch.min(MOST_PARTIAL_SUMS / totals.len()).max(1);
        let firsts: Vec<usize> = (0..runs).step_by(batch).collect();
        for wave in firsts.chunks(8 * job.threads()) {
            let (lanes, add_run) = (totals.len(), &add_run);
            let sums = job.map(wave, |&first| {
                let mut sums = vec![0.0; batch.min(runs - first) * lanes];
                let mut scratch = Scratch::default();
                for (run, sums) in (first..).zip(sums.chunks_mut(lanes)) {
                    for (strip, sums) in sums.chunks_mut(strip_len).enumerate() {
                        add_run(strip, run, sums, &mut scratch)?;
                    }
                }
                Ok(sums)
            })?;
            for sums in sums.iter().flat_map(|sums| sums.chunks(lanes)) {
                totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
            }
        }
        return Ok(());
    }
    let batch = job.batch(strips, profile.work(weights.len(), strip_len));
    job.map(totals.chunks_mut(batch * strip_len).enumerate(), |(number, totals)| {
        let mut scratch = Scratch::default();
        for (strip, totals) in (number * batch..).zip(totals.chunks_mut(strip_len)) {
            (0..runs).try_for_each(|run| add_run(strip, run, totals, &mut scratch))?;
        }
        Ok(())
    })
    .map(drop)
}
