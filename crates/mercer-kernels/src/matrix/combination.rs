//! Several weighted sums of kernel values at once, each value computed once: the work of prediction.

use std::ops::Range;

use mercer_simd::Level;

use super::{KernelMatrix, Sums};
use crate::evaluate::{Evaluator, Real, Scratch, Strip, WeightedSum, in_precision};
use crate::{Examples, Job, Result};

/// The most sums to hold for one strip of targets.
const MOST_TOTALS: usize = 1 << 20;
/// The columns of a precomputed matrix that are read at a time.
const COLUMNS_AT_A_TIME: usize = 256;

/// A sparse matrix of weights, outputs by sources, arranged by runs of sources.
pub struct Combination {
    outputs: usize,
    sources: Vec<u32>,
    run_len: usize,
    /// For each run, the outputs that it adds to and their terms.
    runs: Vec<Vec<(usize, Range<usize>)>>,
    /// (position in the run, weight)
    terms: Vec<(u32, f64)>,
    /// If there is one output, with a weight for each source, those in each precision.
    only: Option<(Vec<f32>, Vec<f64>)>,
}

impl Combination {
    /// From each output's (source, weight) terms, for the sources of a matrix, or else of any that
    /// is precomputed.
    pub fn new<Terms: Iterator<Item = (u32, f64)>>(
        outputs: impl Iterator<Item = Terms>,
        sources: usize,
        matrix: Option<&KernelMatrix<'_>>,
    ) -> Self {
        let run_len = matrix.map_or(COLUMNS_AT_A_TIME, |matrix| matrix.profile().run_len);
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
        let is_plain = count == 1
            && terms.iter().map(|term| term.0 as usize).eq((0..sources).map(|at| at % run_len));
        let only = is_plain.then(|| terms.iter().map(|term| (term.1 as f32, term.1)).unzip());
        Self { outputs: count, sources: (0..sources as u32).collect(), run_len, runs, terms, only }
    }

    /// From a dense matrix, with a weight for each output in the row of each of these sources.
    pub fn dense(sources: &[u32], weights: &[f64], matrix: &KernelMatrix<'_>) -> Self {
        let outputs = weights.len() / sources.len().max(1);
        let terms = |output| (0..).zip(weights[output..].iter().step_by(outputs).copied());
        let combination = Self::new((0..outputs).map(terms), sources.len(), Some(matrix));
        Self { sources: sources.to_vec(), ..combination }
    }

    pub fn outputs(&self) -> usize {
        self.outputs
    }

    pub fn sources(&self) -> &[u32] {
        &self.sources
    }

    /// Computes the outputs for the given rows of `targets`, a strip at a time.
    pub(super) fn apply<T: Real>(
        &self,
        evaluator: &dyn Evaluator,
        targets: &Examples<'_>,
        rows: &[u32],
        job: &Job<'_>,
        deliver: &(dyn Fn(usize, Sums<'_>) -> Result<()> + Sync),
    ) -> Result<()> {
        let profile = evaluator.profile();
        let mut most = MOST_TOTALS / self.outputs.max(1);
        if job.threads() > 1 {
            let shares = if profile.costly { 2 * job.threads() } else { job.threads() };
            most = most.min(rows.len().div_ceil(shares).next_multiple_of(16));
        }
        let strip_len = profile.strip_len.min(T::padded(most.max(1)));
        let work = profile.work(self.sources.len() + 32, strip_len)
            + (self.terms.len() * strip_len / 16) as f64;
        let batch = strip_len * job.batch(rows.len().div_ceil(strip_len), work);
        job.map(rows.chunks(batch).enumerate(), |(number, rows)| {
            let (mut scratch, mut values) = (Scratch::<T>::default(), Vec::new());
            for (first, rows) in (number * batch..).step_by(strip_len).zip(rows.chunks(strip_len)) {
                let strip = T::pack(evaluator, targets, rows)?;
                let lanes = T::padded(rows.len());
                values.clear();
                values.resize(self.outputs * lanes, 0.0);
                for run in 0..self.runs.len() {
                    profile.check(job)?;
                    self.add_run(run, &*strip, lanes, &mut values, &mut scratch, job.level)?;
                }
                deliver(first, Sums { values: &values, stride: lanes, targets: rows.len() })?;
            }
            Ok(())
        })
        .map(drop)
    }

    /// Adds one run's terms to the `totals`, which have a strip's `lanes` for each output.
    fn add_run<T: Real>(
        &self,
        run: usize,
        strip: &dyn Strip<T>,
        lanes: usize,
        totals: &mut [f64],
        scratch: &mut Scratch<T>,
        level: Level,
    ) -> Result<()> {
        let places = run * self.run_len..self.sources.len().min((run + 1) * self.run_len);
        let sources = &self.sources[places.clone()];
        if let Some(only) = &self.only {
            let weights = &in_precision::<Vec<T>>(only)[places];
            return strip.add_weighted(WeightedSum { sources, weights, totals, level }, scratch);
        }
        scratch.with(sources.len() * lanes, |block, scratch| {
            strip.fill(sources, block, scratch)?;
            let row = |&(at, weight): &(u32, f64)| {
                (T::of(weight), &block[at as usize * lanes..][..lanes])
            };
            for (output, terms) in &self.runs[run] {
                let totals = &mut totals[output * lanes..][..lanes];
                level.add_weighted(self.terms[terms.clone()].iter().map(row), totals);
            }
            Ok(())
        })
    }
}
