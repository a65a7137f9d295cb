//! Learning the similarity of an ordinary table, and choosing what to fit on it.
//!
//! Each descent is denied a fold of the rows, and candidates are scored on those alone: a descent's own
//! leave-one-out loss is optimistic by its end. A small table has a descent for each fold, and the model
//! takes the mean of their parameters. A large one has a single fold, and is fitted to ever more of its
//! rows, so that a whole model is at hand whenever the time runs out.

mod head;
mod large;
mod similarity;
mod standing;

use std::time::Duration;

use mercer_kernels::Job;

use super::{INTERRUPTION, Outcome, TIME_LIMIT, cut_short, shuffled};
use crate::prepare::learned::{Parameters, Schedule, Study, descend};
use crate::select::{Metric, deal};
use crate::solver::ridge::Factored;
use crate::{Error, Examples, Labels, Result, Runtime, Warning, WarningKind};
use head::Head;
use large::MOST_CONTESTED;
use similarity::{Similarity, Values};
use standing::Standings;

/// Up to this many rows are solved from their whole matrix.
const MOST_DIRECT: usize = 5000;
const FOLDS: usize = 4;
/// A fit's time grows with the square of its rows, so it takes a sample of any more than this.
const MOST_ROWS: usize = 500_000;
/// The rows of the model that is made at once, when the work is cut short before there is another.
const HASTY_ROWS: usize = 1000;
/// The part of a time limit that the descents get.
const SHARE_FOR_DESCENTS: f64 = 0.45;

/// One descent.
struct Trial {
    /// Whether its similarity has the smooth term: 0 or 1.
    candidate: usize,
    fold: usize,
    parameters: Parameters,
}

const CANDIDATES: [&str; 2] = ["warps", "warps and mixing"];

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
    let (mut search, cause) = match (search, ran) {
        (Some(search), Ok(true)) => (search, None),
        (Some(search), Ok(false)) => (search, Some(TIME_LIMIT)),
        (Some(search), Err(Error::Interrupted)) => (search, Some(INTERRUPTION)),
        (_, ran) => return Err(ran.err().unwrap_or(Error::Interrupted)),
    };
    let mut outcome = match search.best.take() {
        Some(outcome) => outcome,
        None => {
            let unstoppable = Runtime::default().threads(runtime.most_threads());
            Job::run(&unstoppable, f64::INFINITY, |job| search.hasty_model(job))?
        }
    };
    let cut_short = cause.map(|cause| cut_short(cause, outcome.model.support().len(), all));
    outcome.model = outcome.model.amended(|parts| {
        parts.support.iter_mut().for_each(|row| *row = rows[*row as usize] as u32);
        parts.description.warnings.extend(warning_of_rows_left_out(cut_short, all, rows.len()));
    })?;
    Ok(outcome)
}

fn warning_of_rows_left_out(
    cut_short: Option<String>,
    all: usize,
    sampled: usize,
) -> Option<Warning> {
    let unfinished = match sampled {
        _ if cut_short.is_some() || sampled == all => cut_short,
        MOST_ROWS => Some(format!(
            "the model is fitted to a sample of {sampled} of the {all} rows, which is the limit"
        )),
        _ => Some(format!(
            "the memory budget has room for {sampled} of the {all} rows; raise it to fit them all"
        )),
    };
    unfinished.map(|message| Warning { kind: WarningKind::NotConverged, message })
}

impl<'s> Search<'s> {
    fn new(
        examples: &'s Examples<'static>,
        labels: &'s Labels,
        metric: Option<Metric>,
        job: &Job<'_>,
    ) -> Result<Self> {
        let (len, mut heads) = (examples.len(), Head::all(labels)?);
        let study = Study::with_texts(examples, &heads[0].goal.weights, job)?;
        let is_direct = len <= MOST_DIRECT && Factored::bytes(len) <= job.memory().max(1 << 22);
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
        for candidate in (0..=usize::from(!study.design.mixed.is_empty())).rev() {
            let parameters = Parameters::new(&study.design, &heads[0].goal, candidate == 1);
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

    /// The first `count` rows of the order, with a fold's last; and the place of the first of those.
    fn split(&self, count: usize, fold: usize) -> (Vec<u32>, usize) {
        let mut rows: Vec<u32> = self.order.iter().take(count).map(|&row| row as u32).collect();
        rows.sort_by_key(|&row| (self.folds[row as usize] == fold, row));
        let first = rows.partition_point(|&row| self.folds[row as usize] != fold);
        (rows, first)
    }

    /// Tells whether every descent took all its steps.
    fn descend(&mut self, job: &Job<'_>) -> Result<bool> {
        let (len, count) = (self.order.len(), self.trials.len());
        let splits = Vec::from_iter(self.trials.iter().map(|trial| self.split(len, trial.fold)));
        let turns = count.div_ceil(job.threads()) as f64;
        let time = job.time_left().map(|left| left.mul_f64(SHARE_FOR_DESCENTS / turns));
        let schedule = Schedule::new(len, !self.is_direct, time);
        // The fits that follow are reckoned at half as long as the descents.
        job.progress().problems = 3 * count * schedule.steps / 2;
        let (design, goal) = (&self.study.design, &self.heads[0].goal);
        let steps = job.map(self.trials.iter_mut().zip(splits), |(trial, (rows, first))| {
            let (serial, seed) = (job.serial(), job.seed().wrapping_mul(8) + trial.fold as u64);
            let job = if count >= job.threads() { &serial } else { job };
            descend((design, goal), &rows[..first], &mut trial.parameters, schedule, seed, job)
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
            let (rows, first) = self.split(len, trial.fold);
            let similarity = self.similarity(&trial.parameters, job)?;
            Ok((rows[first..].to_vec(), similarity.hold_out(&self.heads, &rows, first, job)?))
        };
        let scored = match job.threads() * Factored::bytes(len) <= job.memory() {
            true => job.map(&self.trials, |trial| score(trial, &job.serial()))?,
            false => self.trials.iter().map(|trial| score(trial, job)).collect::<Result<_>>()?,
        };
        let folds = 1 + self.trials.iter().map(|trial| trial.fold).max().unwrap_or(0);
        let held_out = scored[..folds].iter().flat_map(|(rows, _)| rows).copied().collect();
        let mut standings = Standings::new(self.labels, self.metric, held_out);
        for (trials, scored) in self.trials.chunks(folds).zip(scored.chunks(folds)).rev() {
            let candidate = trials[0].candidate;
            let values = pooled(scored.iter().map(|(_, values)| values));
            standings.enter((candidate, CANDIDATES[candidate]), &self.heads, &values)?;
        }
        let leader = standings.leader();
        let own = self.trials.iter().filter(|trial| trial.candidate == leader.similarity);
        let parameters = Parameters::mean(&Vec::from_iter(own.map(|trial| &trial.parameters)));
        let (similarity, rows) =
            (self.similarity(&parameters, job)?, Vec::from_iter(0..len as u32));
        let expansion = similarity.fit(&self.heads[leader.head], &rows, job)?;
        self.best = Some(standings.outcome(&similarity, &expansion, &rows)?);
        Ok(())
    }

    /// Ridge on a few rows, with the first descent as far as it got.
    fn hasty_model(&self, job: &Job<'_>) -> Result<Outcome> {
        let trial = &self.trials[0];
        let (rows, first) =
            self.split(HASTY_ROWS.max(3 * self.labels.class_names().len()), trial.fold);
        let similarity = self.similarity(&trial.parameters, job)?;
        let mut standings = Standings::new(self.labels, self.metric, rows[first..].to_vec());
        let values = similarity.hold_out(&self.heads[..1], &rows, first, job)?;
        standings.enter((0, CANDIDATES[trial.candidate]), &self.heads, &values)?;
        standings.outcome(&similarity, &similarity.fit(&self.heads[0], &rows, job)?, &rows)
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
