//! Learning the similarity of an ordinary table, and choosing what to fit on it.
//!
//! Each descent is denied a fold of the rows, and candidates are scored on those alone: a descent's own
//! leave-one-out loss is optimistic by its end. A small table has a descent for each fold, and the model
//! takes the mean of their parameters. A large one has a single fold, and is fitted to ever more of its
//! rows, so that a whole model is at hand whenever the time runs out.

mod head;
mod large;
mod partition;
mod similarity;
mod standing;

use std::time::Duration;

use mercer_kernels::Job;

use super::{Cutoff, Outcome, renumber_support, shuffled, unstoppable};
use crate::prepare::learned::{Parameters, Schedule, Study, descend};
use crate::select::{Metric, deal};
use crate::solver::ridge::Factored;
use crate::{Error, Examples, Labels, Result, Runtime, Warning, WarningKind};
use head::Head;
use large::MOST_CONTESTED;
use partition::Partition;
use similarity::{Similarity, Values};
use standing::Standings;

/// Up to this many rows are solved from their whole matrix.
const MOST_DIRECT: usize = 5000;
const FOLDS: usize = 4;
/// However small the budget, a matrix of this many bytes is factorised.
const LEAST_ROOM: usize = 1 << 22;
/// A fit's time grows with the square of its rows, so it takes a sample of any more than this.
const MOST_ROWS: usize = 500_000;
/// The rows of the model that is made at once, when the work is cut short before there is another.
const HASTY_ROWS: usize = 1000;
/// The part of a time limit that the descents get.
const SHARE_FOR_DESCENTS: f64 = 0.45;

/// The terms of a similarity.
#[derive(Clone, Copy, PartialEq)]
enum Candidate {
    Sharp,
    SharpAndSmooth,
}

impl Candidate {
    fn name(self) -> &'static str {
        match self {
            Self::Sharp => "warps",
            Self::SharpAndSmooth => "warps and mixing",
        }
    }
}

/// One descent.
struct Trial {
    candidate: Candidate,
    fold: usize,
    parameters: Parameters,
}

struct Search<'s> {
    examples: &'s Examples<'static>,
    labels: &'s Labels,
    metric: Option<Metric>,
    study: Study,
    heads: Vec<Head>,
    /// All the rows, in an order whose every start is a fair sample.
    order: Vec<usize>,
    /// Each row's fold.
    folds: Vec<usize>,
    is_direct: bool,
    /// Candidate by candidate, and the sharp one last.
    trials: Vec<Trial>,
    best: Option<Outcome>,
}

/// At the time limit, or if the monitor stops it, it gives the best model so far with a warning.
pub fn fit(
    examples: &Examples<'_>,
    labels: &Labels,
    metric: Option<Metric>,
    runtime: &Runtime,
) -> Result<Outcome> {
    let (seed, memory) = Job::run(runtime, 0.0, |job| Ok((job.seed(), job.memory())))?;
    let mut rows = shuffled(labels, seed);
    if rows.len() < 2 {
        return Err(Error::Data("one sample is too few: some rows must be held out".into()));
    }
    // A row is held as it came, located and prepared, and has some vectors for each class.
    let bytes = size_of::<f64>() * (6 * examples.width() + 12 * labels.class_names().len() + 32);
    let (all, affordable) = (rows.len(), (memory / bytes).max(HASTY_ROWS));
    rows.truncate(MOST_ROWS.min(affordable));
    rows.sort_unstable();
    let (examples, labels) = (&examples.select(&rows)?, &labels.select(&rows));

    let mut search = None;
    let ran = Job::run(runtime, f64::INFINITY, |job| {
        search.insert(Search::new(examples, labels, metric, job)?).run(job)
    });
    let (mut search, cutoff) = match (search, ran) {
        (Some(search), Ok(true)) => (search, None),
        (Some(search), Ok(false)) => (search, Some(Cutoff::TimeLimit)),
        (Some(search), Err(Error::Interrupted)) => (search, Some(Cutoff::Interruption)),
        (_, ran) => return Err(ran.err().unwrap_or(Error::Interrupted)),
    };
    let outcome = match search.best.take() {
        Some(outcome) => outcome,
        None => Job::run(&unstoppable(runtime), f64::INFINITY, |job| search.hasty_model(job))?,
    };
    let warning = match cutoff {
        Some(cutoff) => Some(cutoff.warning(outcome.model.support().len(), all)),
        None => (rows.len() < all).then(|| warning_of_sample(rows.len(), all)),
    };
    Outcome { cutoff, ..outcome }.amended(|parts| {
        renumber_support(parts, &rows);
        parts.description.warnings.extend(warning);
    })
}

fn warning_of_sample(sampled: usize, all: usize) -> Warning {
    let message = match sampled {
        MOST_ROWS => format!(
            "the model is fitted to a sample of {sampled} of the {all} rows, which is the limit"
        ),
        _ => format!(
            "the memory budget has room for {sampled} of the {all} rows; raise it to fit them all"
        ),
    };
    Warning { kind: WarningKind::NotConverged, message }
}

impl<'s> Search<'s> {
    fn new(
        examples: &'s Examples<'static>,
        labels: &'s Labels,
        metric: Option<Metric>,
        job: &Job<'_>,
    ) -> Result<Self> {
        let len = examples.len();
        let mut heads = Head::all(labels)?;
        let study = Study::with_texts(examples, &heads[0].goal.weights, job)?;
        let is_direct = len <= MOST_DIRECT && Factored::bytes(len) <= job.memory().max(LEAST_ROOM);
        // The folds, and how many of them are held out in turn.
        let (hands, used) = match len {
            _ if is_direct => (FOLDS.min(len), FOLDS.min(len)),
            ..=MOST_CONTESTED => (5, 1),
            _ => (10, 1),
        };
        heads.retain(|head| is_direct || head.is_ridge());
        let mut folds = vec![0; len];
        for (fold, rows) in deal(labels, (0..len).collect(), hands, job.seed()).iter().enumerate() {
            rows.iter().for_each(|&row| folds[row] = fold);
        }
        let mut trials = Vec::new();
        for candidate in [Candidate::SharpAndSmooth, Candidate::Sharp] {
            let is_smooth = candidate == Candidate::SharpAndSmooth;
            if is_smooth && study.design.mixed.is_empty() {
                continue;
            }
            let parameters = Parameters::new(&study.design, &heads[0].goal, is_smooth);
            trials.extend((0..used).map(|fold| Trial {
                candidate,
                fold,
                parameters: parameters.clone(),
            }));
        }
        let order = shuffled(labels, job.seed());
        Ok(Self {
            examples,
            labels,
            metric,
            study,
            heads,
            order,
            folds,
            is_direct,
            trials,
            best: None,
        })
    }

    /// Tells whether there was time for everything.
    fn run(&mut self, job: &Job<'_>) -> Result<bool> {
        let finished = job.within_time_limit(Duration::ZERO, |job| {
            let was_unhurried = self.descend(job)?;
            let has_all_rows = match self.is_direct {
                true => self.fit_directly(job).map(|()| true)?,
                false => self.fit_iteratively(job)?,
            };
            Ok(was_unhurried && has_all_rows)
        })?;
        Ok(finished.unwrap_or(false))
    }

    /// The first `count` rows of the order, of which a fold's are held out.
    fn partition(&self, count: usize, fold: usize) -> Partition {
        let rows = self.order.iter().take(count).map(|&row| row as u32).collect();
        Partition::new(rows, &self.folds, fold)
    }

    /// Tells whether every descent took all its steps.
    fn descend(&mut self, job: &Job<'_>) -> Result<bool> {
        let (len, count) = (self.order.len(), self.trials.len());
        let partitions =
            Vec::from_iter(self.trials.iter().map(|trial| self.partition(len, trial.fold)));
        let turns = count.div_ceil(job.threads()) as f64;
        let time = job.time_left().map(|left| left.mul_f64(SHARE_FOR_DESCENTS / turns));
        let schedule = Schedule::new(len, !self.is_direct, time);
        // The fits that follow are reckoned at half as long as the descents.
        job.progress().problems = 3 * count * schedule.steps / 2;
        let (design, goal) = (&self.study.design, &self.heads[0].goal);
        let steps = job.map(self.trials.iter_mut().zip(partitions), |(trial, rows)| {
            let (serial, seed) = (job.serial(), job.seed().wrapping_mul(8) + trial.fold as u64);
            let job = if count >= job.threads() { &serial } else { job };
            descend((design, goal), rows.kept(), &mut trial.parameters, schedule, seed, job)
        })?;
        Ok(steps.iter().all(|&taken| taken == schedule.steps))
    }

    fn similarity(&self, parameters: &Parameters, job: &Job<'_>) -> Result<Similarity> {
        Similarity::new(&self.study, parameters, self.examples, job)
    }

    /// Scores every trial on its fold, and fits the best candidate to all the rows.
    fn fit_directly(&mut self, job: &Job<'_>) -> Result<()> {
        let len = self.order.len();
        let score = |trial: &Trial, job: &Job<'_>| {
            let rows = self.partition(len, trial.fold);
            let similarity = self.similarity(&trial.parameters, job)?;
            Ok((rows.held_out().to_vec(), similarity.hold_out(&self.heads, &rows, job)?))
        };
        let scored = match job.threads() * Factored::bytes(len) <= job.memory() {
            true => job.map(&self.trials, |trial| score(trial, &job.serial()))?,
            false => self.trials.iter().map(|trial| score(trial, job)).collect::<Result<_>>()?,
        };
        let folds = 1 + self.trials.iter().map(|trial| trial.fold).max().unwrap_or(0);
        let held_out = scored[..folds].iter().flat_map(|(rows, _)| rows).copied().collect();
        let mut standings = Standings::new(self.labels, self.metric, held_out);
        for (trials, scored) in self.trials.chunks(folds).zip(scored.chunks(folds)).rev() {
            let values = pooled(scored.iter().map(|(_, values)| values));
            standings.enter(trials[0].candidate, &self.heads, &values)?;
        }
        let leader = standings.leader();
        let own = self.trials.iter().filter(|trial| trial.candidate == leader.candidate);
        let parameters = Parameters::mean(&Vec::from_iter(own.map(|trial| &trial.parameters)));
        let similarity = self.similarity(&parameters, job)?;
        let rows = Vec::from_iter(0..len as u32);
        let expansion = similarity.fit(&self.heads[leader.head], &rows, job)?;
        self.best = Some(standings.outcome(&similarity, &expansion, &rows)?);
        Ok(())
    }

    /// Ridge on a few rows, with the first descent as far as it got.
    fn hasty_model(&self, job: &Job<'_>) -> Result<Outcome> {
        let trial = &self.trials[0];
        let rows = self.partition(HASTY_ROWS.max(3 * self.labels.class_names().len()), trial.fold);
        let similarity = self.similarity(&trial.parameters, job)?;
        let mut standings = Standings::new(self.labels, self.metric, rows.held_out().to_vec());
        let values = similarity.hold_out(&self.heads[..1], &rows, job)?;
        standings.enter(trial.candidate, &self.heads, &values)?;
        let expansion = similarity.fit(&self.heads[0], rows.all(), job)?;
        standings.outcome(&similarity, &expansion, rows.all())
    }
}

/// Each head's values on several folds, one after another.
fn pooled<'v>(mut folds: impl Iterator<Item = &'v Vec<Values>>) -> Vec<Values> {
    let mut all = folds.next().cloned().unwrap_or_default();
    for fold in folds {
        all.iter_mut().flatten().zip(fold.iter().flatten()).for_each(|(all, own)| all.extend(own));
    }
    all
}
