//! What a perceptron has done so far: enough to go on learning, and for the voted kind to predict.

use mercer_kernels::matrix::Sums;
use mercer_kernels::{Job, KernelMatrix};
use serde::{Deserialize, Serialize};

use super::decide::first_largest;
use super::{Description, Output, Parts};
use crate::container::{Array, Arrays};
use crate::{Error, Result};

/// The most kernel values that one task holds while it votes.
const MOST_VALUES: usize = 1 << 20;

/// Which of a perceptron's past weights predict, and when it updates them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Variant {
    /// The last weights.
    Plain,
    /// Each past w votes, with the number of examples that it survived.
    Voted,
    /// The mean of the past weights, by the same numbers.
    Averaged,
    /// It normalises the examples, and also updates when one's margin is below half the margin that
    /// it was given.
    Margin,
}

impl Variant {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Voted => "voted",
            Self::Averaged => "averaged",
            Self::Margin => "margin",
        }
    }
}

/// A perceptron's mistakes in training, beside the most that the theory allows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Mistakes {
    /// For [`Variant::Margin`], every update counts.
    pub count: u64,
    /// The examples that were presented, by their weights.
    pub presented: f64,
    /// The least ((R + D)/γ)² of Freund and Schapire (1999) over some margins γ, where the rows have
    /// length at most R, and D² sums their squared shortfalls from γ under the last weights. It is
    /// at most (R/γ)² if those separate the rows at γ. For [`Variant::Margin`] it is
    /// 8/γ² + 4/γ, which holds if the rows have the margin that was given. It is `None` after a
    /// second batch, with a budget or fractional weights, and if the kernel may not be one.
    pub bound: Option<f64>,
}

/// One stored example's push towards its own class, and away from another.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    pub place: u32,
    pub classes: [u32; 2],
    pub size: f64,
    /// The examples that were presented before it. Unless votes need them apart, repeats of an
    /// update are one, at their mean time.
    pub time: f64,
}

impl Update {
    /// The (function, change) pairs among this many functions. A single one favours the class 1.
    pub fn changes(&self, functions: usize) -> impl Iterator<Item = (usize, f64)> + use<> {
        let [own, other] = self.classes.map(|class| class as usize);
        let both = match functions {
            1 => [(0, if own == 1 { self.size } else { -self.size }); 2],
            _ => [(own, self.size), (other, -self.size)],
        };
        both.into_iter().take(functions)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct History {
    pub variant: Variant,
    pub bias: bool,
    pub mistakes: Mistakes,
    /// The rows of all the batches so far.
    pub rows: usize,
    /// ‖w‖² of the last weights, where the examples' own values were computed.
    pub squared_norm: f64,
    #[serde(skip)]
    pub updates: Vec<Update>,
    /// In their place, for the linear kernel: each function's bias and w, and then the same with
    /// each update multiplied by its time.
    #[serde(skip)]
    pub primal: Vec<f64>,
}

impl History {
    pub fn arrays(&self) -> Vec<(String, Array)> {
        let updates = self.updates.iter();
        let places = updates.clone().flat_map(|one| [one.place, one.classes[0], one.classes[1]]);
        let sizes = updates.flat_map(|one| [one.size, one.time]);
        vec![
            Array::named("history.places", &places.collect::<Vec<_>>()),
            Array::named("history.sizes", &sizes.collect::<Vec<_>>()),
            Array::named("history.primal", &self.primal),
        ]
    }

    pub fn with_arrays(self, arrays: &Arrays<'_>) -> Result<Self> {
        let (places, sizes) = (arrays.read("history.places")?, arrays.read("history.sizes")?);
        let update = |(&[place, own, other], &[size, time]): (&[u32; 3], &[f64; 2])| Update {
            place,
            classes: [own, other],
            size,
            time,
        };
        let updates = places.as_chunks().0.iter().zip(sizes.as_chunks().0).map(update).collect();
        Ok(Self { updates, primal: arrays.read("history.primal")?, ..self })
    }

    pub(super) fn suits(&self, parts: &Parts) -> bool {
        let Description { ref kernel, width, output, .. } = parts.description;
        let (classes, support) = (parts.description.classes.len(), parts.support.len());
        let has_rows = kernel.is_precomputed() || parts.examples.is_some();
        let is_sound = |update: &Update| {
            (update.place as usize) < support
                && update.classes.iter().all(|&class| (class as usize) < classes)
                && (update.size + update.time).is_finite()
        };
        let primal = width.saturating_add(1).saturating_mul(2 * parts.description.functions());
        output == Output::against_rest(classes)
            && has_rows == self.primal.is_empty()
            && (has_rows || self.variant != Variant::Voted)
            && (!kernel.is_precomputed() || self.rows == width)
            && self.mistakes.presented > 0.0
            && self.rows <= u32::MAX as usize
            && self.updates.iter().all(is_sound)
            && [0, primal].contains(&self.primal.len())
            && self.primal.iter().all(|value| value.is_finite())
    }

    /// Hands `finish` each few rows' shares of the votes, function by function. With one function,
    /// those are the votes for the second class less those for the first.
    pub fn vote<R: Clone + Default + Send>(
        &self,
        matrix: &KernelMatrix<'_>,
        parts: &Parts,
        rows: &[u32],
        per_row: usize,
        job: &Job<'_>,
        finish: impl Fn(Sums<'_>, &mut [R]) -> Result<()> + Sync,
    ) -> Result<Vec<R>> {
        let (support, functions) = (parts.support.len(), parts.intercepts.len());
        let sources: Vec<u32> = (0..support as u32).collect();
        let most = (MOST_VALUES / support.max(functions)).clamp(1, 64);
        let mut results = vec![R::default(); rows.len() * per_row];
        job.map(rows.chunks(most).zip(results.chunks_mut(most * per_row)), |(rows, results)| {
            let votes = self.tally(&matrix.block(&sources, rows, job)?, rows.len(), functions)?;
            finish(Sums { values: &votes, stride: rows.len(), targets: rows.len() }, results)
        })?;
        Ok(results)
    }

    fn tally(&self, values: &[f64], lanes: usize, functions: usize) -> Result<Vec<f64>> {
        let (mut scores, mut votes) = (vec![0.0; functions * lanes], vec![0.0; functions * lanes]);
        let (bias, mut since) = (f64::from(self.bias), 0.0);
        for update in self.updates.iter().map(Some).chain([None]) {
            let until = update.map_or(self.mistakes.presented, |update| update.time);
            let survived = until - std::mem::replace(&mut since, until);
            if functions == 1 {
                let pairs = votes.iter_mut().zip(&scores);
                pairs.for_each(|(votes, &x)| *votes += if x >= 0.0 { survived } else { -survived });
            } else {
                for lane in 0..lanes {
                    let winner = first_largest(scores[lane..].iter().step_by(lanes));
                    votes[winner * lanes + lane] += survived;
                }
            }
            let Some(update) = update else { break };
            for (function, change) in update.changes(functions) {
                let values = &values[update.place as usize * lanes..][..lanes];
                let pairs = scores[function * lanes..].iter_mut().zip(values);
                pairs.for_each(|(score, value)| *score += change * (value + bias));
            }
        }
        votes.iter_mut().for_each(|votes| *votes /= self.mistakes.presented);
        scores.iter().all(|score| score.is_finite()).then_some(votes).ok_or(Error::Overflow)
    }
}
