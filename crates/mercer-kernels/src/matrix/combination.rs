//! Several weighted sums of kernel values at once, each value computed once: the work of prediction.

use std::ops::Range;

use crate::evaluate::{Evaluator, Precision, Scratch};
use crate::{Examples, Job, Result};

/// The most sums to hold for one strip of targets.
const MOST_TOTALS: usize = 1 << 20;

/// A sparse matrix of weights, outputs by sources, arranged by runs of sources.
pub struct Combination {
    outputs: usize,
    sources: Vec<u32>,
    run_len: usize,
    /// For each run, the outputs that it adds to and their terms.
    runs: Vec<Vec<(usize, Range<usize>)>>,
    /// (position in the run, weight)
    terms: Vec<(u32, f64)>,
}

impl Combination {
    /// From each output's (source, weight) terms.
    pub fn new<Terms: Iterator<Item = (u32, f64)>>(
        outputs: impl Iterator<Item = Terms>,
        sources: usize,
        run_len: usize,
    ) -> Self {
        let mut by_run = vec![Vec::new(); sources.div_ceil(run_len)];
        let mut count = 0;
        for terms in outputs {
            for (source, weight) in terms {
                by_run[source as usize / run_len].push((count, source % run_len as u32, weight));
            }
            count += 1;
        }
        let (mut runs, mut terms) = (Vec::new(), Vec::new());
        for run in by_run {
            let outputs = run.chunk_by(|a, b| a.0 == b.0).map(|entries| {
                terms.extend(entries.iter().map(|entry| (entry.1, entry.2)));
                (entries[0].0, terms.len() - entries.len()..terms.len())
            });
            runs.push(outputs.collect());
        }
        Self { outputs: count, sources: (0..sources as u32).collect(), run_len, runs, terms }
    }

    /// Computes the outputs for the given rows of `targets`, and has `finish` turn each strip's
    /// into `per_row` results for each of its rows. It gets them output by output, and the stride.
    pub fn apply<T: Precision, R: Clone + Default + Send>(
        &self,
        evaluator: &dyn Evaluator,
        (targets, rows): (&Examples<'_>, &[u32]),
        per_row: usize,
        job: &Job<'_>,
        finish: impl Fn(&[f64], usize, &mut [R]) -> Result<()> + Sync,
    ) -> Result<Vec<R>> {
        let profile = evaluator.profile();
        let mut most = MOST_TOTALS / self.outputs.max(1);
        if profile.costly && job.threads() > 1 {
            most = most.min(rows.len().div_ceil(2 * job.threads()).next_multiple_of(16));
        }
        let strip_len = profile.strip_len.min(T::padded(most.max(1)));
        let work = profile.work(self.sources.len() + 32, strip_len)
            + (self.terms.len() * strip_len / 16) as f64;
        let batch = strip_len * job.batch(rows.len().div_ceil(strip_len), work);
        let mut results = vec![R::default(); rows.len() * per_row];
        job.map(rows.chunks(batch).zip(results.chunks_mut(batch * per_row)), |(rows, results)| {
            let (mut scratch, mut values) = (Scratch::<T>::default(), Vec::new());
            for (rows, results) in
                rows.chunks(strip_len).zip(results.chunks_mut(strip_len * per_row))
            {
                let (strip, lanes) = (T::pack(evaluator, targets, rows)?, T::padded(rows.len()));
                values.clear();
                values.resize(self.outputs * lanes, 0.0);
                for (sources, outputs) in self.sources.chunks(self.run_len).zip(&self.runs) {
                    profile.check(job)?;
                    scratch.with(sources.len() * lanes, |block, scratch| {
                        strip.fill(sources, block, scratch)?;
                        for (output, terms) in outputs {
                            let row = |&(at, weight): &(u32, f64)| {
                                (T::of(weight), &block[at as usize * lanes..][..lanes])
                            };
                            let totals = &mut values[output * lanes..][..lanes];
                            job.level
                                .add_weighted(self.terms[terms.clone()].iter().map(row), totals);
                        }
                        Ok::<_, crate::Error>(())
                    })?;
                }
                finish(&values, lanes, results)?;
            }
            Ok(())
        })?;
        Ok(results)
    }
}
