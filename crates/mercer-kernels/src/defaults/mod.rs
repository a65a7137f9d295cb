//! Kernel parameters that come from the training data when the expression omits them.

mod median;
mod spread;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::expression::{Base, Input};
use crate::frequencies::{Frequencies, Splitter};
use crate::vectors::{Row, Vectors, sum_pairs};
use crate::{Error, Examples, Job, Kernel, Result, Runtime};
use median::Median;
use spread::Spread;

/// The `gamma` for kernels on numbers that omit it: 1 ÷ (features × the variance of all values), with each row
/// counted by its weight. It is 1 when the values are all equal.
pub fn default_gamma(examples: &Examples<'_>, weights: Option<&[f64]>) -> Result<f64> {
    let vectors = examples.vectors()?;
    check_count(weights, vectors.len())?;
    // Starting from one of the values makes the variance of constant data exactly zero. It must be one
    // that counts, since any other may be far enough away to swallow their digits.
    let counted = (0..vectors.len()).find(|&row| weights.is_none_or(|weights| weights[row] > 0.0));
    let first = counted.map_or(0.0, |row| vectors.row(row).get(0));
    let mean = first + weighted_mean(vectors, weights, |x| x - first);
    let variance = weighted_mean(vectors, weights, |x| (x - mean) * (x - mean));
    if variance == 0.0 { Ok(1.0) } else { in_range(1.0 / (vectors.width() as f64 * variance)) }
}

fn in_range(gamma: f64) -> Result<f64> {
    if gamma.is_normal() { Ok(gamma) } else { Err(Error::Overflow) }
}

fn weighted_mean(vectors: &Vectors<'_>, weights: Option<&[f64]>, term: impl Fn(f64) -> f64) -> f64 {
    let (mut sum, mut total) = (0.0, 0.0);
    for row in 0..vectors.len() {
        let weight = weights.map_or(1.0, |weights| weights[row]);
        if weight > 0.0 {
            total += weight * vectors.width() as f64;
            sum += weight
                * match vectors.row(row) {
                    Row::Dense(values) => sum_pairs(values, values, |x, _| term(x)),
                    Row::DenseSingle(values) => sum_pairs(values, values, |x, _| term(x.into())),
                    Row::Sparse(_, values) => {
                        let zeros = (vectors.width() - values.len()) as f64;
                        sum_pairs(values, values, |x, _| term(x)) + zeros * term(0.0)
                    }
                };
        }
    }
    if total > 0.0 { sum / total } else { 0.0 }
}

fn check_count(weights: Option<&[f64]>, rows: usize) -> Result<()> {
    match weights.map(<[f64]>::len).filter(|&count| count != rows) {
        Some(count) => Err(Error::Data(format!("there are {count} weights for {rows} rows"))),
        None => Ok(()),
    }
}

impl Kernel {
    /// The kernel that a fit on these examples would use: with every omitted parameter filled in,
    /// the frequencies of `words`, and names for the columns of a table.
    pub fn settled(
        &self,
        examples: &Examples<'_>,
        weights: Option<&[f64]>,
        runtime: &Runtime,
    ) -> Result<Kernel> {
        check_count(weights, examples.len())?;
        self.check(examples)?;
        let work = if self.is_settled() { 0.0 } else { self.work(examples, 1e4) };
        Job::run(runtime, work, |job| settle(self, examples, weights, job))
    }

    /// With the omitted parameters that do not come from data filled in, and numbers of columns
    /// checked against the training rows.
    fn with_constants(&self, names: &[String], width: usize) -> Result<Kernel> {
        let mut kernel = match self.input() {
            Input::Columns if !names.is_empty() => self.resolved(names, width)?.0,
            _ => self.root.check_numbers(width).map(|()| self.clone())?,
        };
        kernel.root.for_each_base(&mut |base| *base = base.with_constants());
        Ok(kernel)
    }
}

/// As [`Kernel::settled`], for examples that have been checked.
pub fn settle(
    kernel: &Kernel,
    examples: &Examples<'_>,
    weights: Option<&[f64]>,
    job: &Job<'_>,
) -> Result<Kernel> {
    let mut kernel = kernel.with_constants(examples.column_names(), examples.width())?;
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let mut gammas = Vec::new();
    if kernel.omits_gamma() {
        kernel.root.visit(examples, &mut |base, seen| {
            if base.omits_gamma() && base.input() == Input::Numbers {
                gammas.push(base.default_gamma(default_gamma(seen, weights)?));
            } else if base.omits_gamma() {
                let mut median = Median::default();
                median.add(base, seen, 0, &weight, job)?;
                gammas.push(median.gamma(base, job)?);
            }
            Ok(())
        })?;
    }
    let mut frequencies = frequencies_to_learn(&kernel);
    count_words(&kernel, examples, &weight, &mut frequencies, job)?;
    kernel.frequencies.extend(frequencies.into_iter().map(Arc::new));
    Ok(kernel.or_gammas(&gammas)?)
}

fn frequencies_to_learn(kernel: &Kernel) -> Vec<Frequencies> {
    let count = if kernel.lacks_frequencies() { kernel.root.count_of_words() } else { 0 };
    vec![Frequencies::default(); count]
}

/// Adds the texts that each `words` sees to its frequencies.
fn count_words(
    kernel: &Kernel,
    examples: &Examples<'_>,
    weight: &dyn Fn(usize) -> f64,
    frequencies: &mut [Frequencies],
    job: &Job<'_>,
) -> Result<()> {
    if frequencies.is_empty() {
        return Ok(());
    }
    let mut frequencies = frequencies.iter_mut();
    kernel.root.visit(examples, &mut |base, seen| {
        let own = if base == Base::Words { frequencies.next() } else { None };
        let Some(own) = own else { return Ok(()) };
        let (texts, mut splitter) = (seen.as_texts()?, Splitter::default());
        for row in (0..seen.len()).filter(|&row| weight(row) > 0.0) {
            job.check()?;
            own.add(&texts.get(row), weight(row), &mut splitter);
        }
        Ok(())
    })
}

/// As [`settle`], for rows that come in chunks. How they are cut plays no part.
#[derive(Serialize, Deserialize)]
pub struct Settling {
    kernel: Kernel,
    /// One for each base kernel that omits `gamma`.
    evidence: Vec<Evidence>,
    frequencies: Vec<Frequencies>,
}

/// What a base kernel has seen of the rows, as far as its `gamma` depends on them.
#[derive(Serialize, Deserialize)]
enum Evidence {
    /// `width` is the most numbers in a row.
    Numbers {
        spread: Spread,
        width: usize,
    },
    Distances(Median),
}

fn bases_without_gamma(kernel: &Kernel) -> impl Iterator<Item = Base> {
    kernel.root.bases().into_iter().filter(|base| base.omits_gamma())
}

impl Settling {
    pub fn new(kernel: &Kernel) -> Self {
        let evidence = bases_without_gamma(kernel).map(|base| match base.input() {
            Input::Numbers => Evidence::Numbers { spread: Spread::default(), width: 0 },
            _ => Evidence::Distances(Median::default()),
        });
        let frequencies = frequencies_to_learn(kernel);
        Self { kernel: kernel.clone(), evidence: evidence.collect(), frequencies }
    }

    pub fn add(
        &mut self,
        (examples, first_row): (&Examples<'_>, usize),
        weight: &dyn Fn(usize) -> f64,
        job: &Job<'_>,
    ) -> Result<()> {
        count_words(&self.kernel, examples, weight, &mut self.frequencies, job)?;
        if self.evidence.is_empty() {
            return Ok(());
        }
        let mut evidence = self.evidence.iter_mut();
        self.kernel.root.visit(examples, &mut |base, seen| {
            let own = if base.omits_gamma() { evidence.next() } else { None };
            match own {
                Some(Evidence::Numbers { spread, width }) => {
                    let vectors = seen.vectors()?;
                    *width = vectors.width().max(*width);
                    for row in 0..vectors.len() {
                        spread.add(first_row + row, vectors.row(row), weight(row));
                    }
                    Ok(())
                }
                Some(Evidence::Distances(median)) => median.add(base, seen, first_row, weight, job),
                None => Ok(()),
            }
        })
    }

    /// Takes in what was gathered from the rows that come next.
    pub fn merge(&mut self, later: Self) {
        for (frequencies, later) in self.frequencies.iter_mut().zip(&later.frequencies) {
            frequencies.merge(later);
        }
        for both in self.evidence.iter_mut().zip(later.evidence) {
            match both {
                (
                    Evidence::Numbers { spread, width },
                    Evidence::Numbers { spread: later, width: later_width },
                ) => {
                    spread.merge(later);
                    *width = later_width.max(*width);
                }
                (Evidence::Distances(median), Evidence::Distances(later)) => median.merge(later),
                _ => unreachable!("both were gathered for one kernel"),
            }
        }
    }

    /// The rows had `width` columns, with these names or none.
    pub fn finish(self, names: &[String], width: usize, job: &Job<'_>) -> Result<Kernel> {
        let mut gammas = Vec::new();
        for (base, evidence) in bases_without_gamma(&self.kernel).zip(self.evidence) {
            gammas.push(match evidence {
                Evidence::Numbers { spread, width } => base.default_gamma(spread.gamma(width)?),
                Evidence::Distances(median) => median.gamma(base, job)?,
            });
        }
        let mut kernel = self.kernel.with_constants(names, width)?;
        kernel.frequencies.extend(self.frequencies.into_iter().map(Arc::new));
        Ok(kernel.or_gammas(&gammas)?)
    }
}
