//! The passes over one batch, whichever way the weights are held, and the bound on their mistakes.

use std::time::Duration;

use mercer_kernels::{Job, lottery};

use super::Perceptron;
use crate::model::{History, Update, first_largest};
use crate::sorting::SortByRank;
use crate::{Error, Labels, Result, Variant};

/// The rows whose scores are brought up to date together.
pub const BLOCK: usize = 256;
/// The margins that are tried for the bound on rows that are not separated.
const TRIED_MARGINS: usize = 32;
/// The rows between two looks at the job.
const CHECKED_ROWS: usize = 32;

/// A perceptron's weights. They are asked about the rows of one block at a time.
pub trait Weights {
    /// K(x, x), without the bias.
    fn own_value(&self, row: u32) -> Result<f64>;

    fn enter(&mut self, block: usize) -> Result<()>;

    /// Each function's value for a row, which has this place in the block.
    fn scores(&self, lane: usize, row: u32, out: &mut Vec<f64>);

    /// The update's `place` is the row's number in the batch.
    fn add(&mut self, update: Update) -> Result<()>;

    /// Whether the bounds hold, since the similarity is a kernel.
    fn is_psd(&self) -> bool;
}

#[derive(Clone, Copy, Default)]
pub struct Outcome {
    pub passes: u64,
    pub last_mistakes: u64,
    pub out_of_time: bool,
}

pub struct Batch<'a> {
    pub perceptron: &'a Perceptron,
    labels: &'a Labels,
    classes: &'a [u32],
    /// The rows that have weight, as they are presented.
    pub order: Vec<u32>,
    passes: u64,
}

/// How an example enters an update.
#[derive(Clone, Copy)]
struct Step {
    factor: f64,
    /// That of the update, or 0 if nothing needs it.
    squared_length: f64,
}

/// How the weights do on one example.
struct Verdict {
    is_wrong: bool,
    /// The strongest other class, and by how much the example's own leads it.
    rival: u32,
    lead: f64,
}

impl Verdict {
    fn of(scores: &[f64], class: u32) -> Result<Self> {
        if !scores.iter().all(|score| score.is_finite()) {
            return Err(Error::Overflow);
        } else if let [score] = *scores {
            let lead = if class == 1 { score } else { -score };
            return Ok(Self { is_wrong: (score >= 0.0) != (class == 1), rival: 1 - class, lead });
        }
        let others =
            (0..).zip(scores).map(|(at, &x)| if at == class { f64::NEG_INFINITY } else { x });
        let rival = first_largest(others) as u32;
        let lead = scores[class as usize] - scores[rival as usize];
        Ok(Self { is_wrong: lead < 0.0 || (lead == 0.0 && rival < class), rival, lead })
    }
}

impl<'a> Batch<'a> {
    pub fn new(
        perceptron: &'a Perceptron,
        labels: &'a Labels,
        classes: &'a [u32],
        passes: u64,
        job: &Job<'_>,
    ) -> Self {
        let rows = 0..classes.len() as u32;
        let mut order: Vec<u32> = rows.filter(|&row| labels.weight(row as usize) > 0.0).collect();
        if perceptron.shuffle {
            order.sort_by_rank(|&row| lottery::lot(job.seed(), row as usize));
        }
        Self { perceptron, labels, classes, order, passes }
    }

    fn normalizes(&self) -> bool {
        self.perceptron.normalize || self.perceptron.variant == Variant::Margin
    }

    fn step(&self, weights: &impl Weights, row: u32) -> Result<Step> {
        if !self.normalizes() && !weights.is_psd() {
            return Ok(Step { factor: 1.0, squared_length: 0.0 });
        }
        let own = weights.own_value(row)? + f64::from(self.perceptron.bias);
        // With more than two classes, an update changes two functions.
        let squared = own * if self.labels.class_names().len() > 2 { 2.0 } else { 1.0 };
        match own {
            _ if !squared.is_finite() => Err(Error::Overflow),
            _ if !self.normalizes() => Ok(Step { factor: 1.0, squared_length: squared }),
            0.0 => Ok(Step { factor: 0.0, squared_length: 0.0 }),
            0.0.. => Ok(Step { factor: squared.sqrt().recip(), squared_length: 1.0 }),
            _ => {
                let problem = format!("its similarity to itself is {own}, so it has no length");
                Err(Error::Row { row: row as usize, problem })
            }
        }
    }

    pub fn run(
        &self,
        weights: &mut impl Weights,
        history: &mut History,
        job: &Job<'_>,
    ) -> Result<Outcome> {
        let steps =
            self.order.iter().map(|&row| job.check().and_then(|()| self.step(weights, row)));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        let (mut outcome, mut scores) = (Outcome::default(), Vec::new());
        job.progress().problems = self.passes as usize;
        while outcome.passes < self.passes && !outcome.out_of_time {
            let before = history.mistakes.count;
            for (block, (rows, steps)) in
                self.order.chunks(BLOCK).zip(steps.chunks(BLOCK)).enumerate()
            {
                outcome.out_of_time = history.mistakes.presented > 0.0 && job.is_out_of_time();
                if outcome.out_of_time {
                    break;
                }
                weights.enter(block)?;
                for (lane, (&row, &step)) in rows.iter().zip(steps).enumerate() {
                    if lane % CHECKED_ROWS == 0 {
                        job.check()?;
                    }
                    self.present((lane, row), step, weights, history, &mut scores, job)?;
                }
            }
            outcome.passes += 1;
            outcome.last_mistakes = history.mistakes.count - before;
            job.progress().solved += 1;
            if outcome.last_mistakes == 0 {
                break;
            }
        }
        let bound = |job: &Job<'_>| self.bound(weights, &steps, history, outcome, job);
        history.mistakes.bound = job.within_time_limit(Duration::ZERO, bound)?.flatten();
        history.rows += self.classes.len();
        Ok(outcome)
    }

    /// Presents a row as many times as its weight, the last time perhaps in part.
    fn present(
        &self,
        (lane, row): (usize, u32),
        Step { factor, squared_length }: Step,
        weights: &mut impl Weights,
        history: &mut History,
        scores: &mut Vec<f64>,
        job: &Job<'_>,
    ) -> Result<()> {
        let (class, mut left) = (self.classes[row as usize], self.labels.weight(row as usize));
        let mut last_lead = f64::NEG_INFINITY;
        while left > 0.0 {
            weights.scores(lane, row, scores);
            let Verdict { is_wrong, rival, lead } = Verdict::of(scores, class)?;
            let wanted = self.perceptron.margin / 2.0 * history.squared_norm.max(0.0).sqrt();
            let is_close =
                history.variant == Variant::Margin && (lead * factor < wanted || lead <= 0.0);
            // An example of no length, or a similarity that is no kernel, may never come right.
            if !(is_wrong || is_close) || lead <= last_lead {
                break;
            }
            let (share, time) = (left.min(1.0), history.mistakes.presented);
            weights.add(Update {
                place: row,
                classes: [class, rival],
                size: share * factor,
                time,
            })?;
            history.squared_norm += share * (2.0 * factor * lead + share * squared_length);
            history.mistakes.count += 1;
            history.mistakes.presented += share;
            (left, last_lead) = (left - share, lead);
            if left > 0.0 {
                job.check()?;
            }
        }
        history.mistakes.presented += left;
        Ok(())
    }

    /// ((R + D)/γ)², where D² sums the squares by which the examples fall short of the margin γ.
    fn bound(
        &self,
        weights: &mut impl Weights,
        steps: &[Step],
        history: &History,
        outcome: Outcome,
        job: &Job<'_>,
    ) -> Result<Option<f64>> {
        let weight = |row: u32| self.labels.weight(row as usize);
        let is_whole = self.order.iter().all(|&row| weight(row).fract() == 0.0);
        let is_first = history.rows == 0;
        if !(is_first && is_whole && weights.is_psd()) || self.perceptron.budget.is_some() {
            return Ok(None);
        } else if history.variant == Variant::Margin {
            return Ok(Some(8.0 / self.perceptron.margin.powi(2) + 4.0 / self.perceptron.margin));
        } else if outcome.out_of_time {
            return Ok(None);
        }
        let (norm, mut scores, mut margins) = (history.squared_norm.sqrt(), Vec::new(), Vec::new());
        for (block, (rows, steps)) in self.order.chunks(BLOCK).zip(steps.chunks(BLOCK)).enumerate()
        {
            weights.enter(block)?;
            for (lane, (&row, step)) in rows.iter().zip(steps).enumerate() {
                if lane % CHECKED_ROWS == 0 {
                    job.check()?;
                }
                weights.scores(lane, row, &mut scores);
                let lead = Verdict::of(&scores, self.classes[row as usize])?.lead;
                margins.push((lead * step.factor / norm, weight(row)));
            }
        }
        margins.sort_by_rank(|entry| entry.0);
        let radius = steps.iter().map(|step| step.squared_length).fold(0.0, f64::max).sqrt();
        let bound = |&(margin, _): &(f64, f64)| {
            let short = margins.iter().take_while(|entry| entry.0 < margin);
            let squares: f64 = short.map(|(own, weight)| weight * (margin - own).powi(2)).sum();
            ((radius + (outcome.passes as f64 * squares).sqrt()) / margin).powi(2)
        };
        let tried = margins.iter().filter(|entry| entry.0 > 0.0);
        let bounds = tried.step_by(margins.len().div_ceil(TRIED_MARGINS).max(1)).map(bound);
        Ok(bounds.filter(|bound| bound.is_finite()).min_by(f64::total_cmp))
    }
}
