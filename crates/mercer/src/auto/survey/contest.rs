//! Comparing settings by their predictions for the same held-out rows of a sample.
//!
//! The best of many scores flatters its setting. So the estimate predicts each fold by the setting
//! that the *other* folds prefer: it scores the whole procedure, choice included.

use std::sync::{Mutex, PoisonError};

use mercer_kernels::Job;

use super::setting::Setting;
use crate::model::Residuals;
use crate::select::predictions::Predictions;
use crate::select::{Metric, Score, Split, Trials, deal, hastened};
use crate::sorting::SortByRank;
use crate::{Error, Examples, Labels, Model, Result, Scaling};

/// A small sample has more folds, so that each fit has most of it.
const FOLDS: usize = 5;
const FOLDS_OF_SMALL_SAMPLE: usize = 10;
const SMALL_SAMPLE: usize = 300;
/// No more folds are held out once this many rows have been.
const ENOUGH_HELD_OUT: usize = 3000;

#[derive(Clone, Copy)]
pub struct Scoring {
    /// That of the estimate.
    pub metric: Metric,
    /// What the settings are ranked by.
    pub criterion: Metric,
}

pub struct Contest {
    /// The sample's rows, by their numbers among all.
    pub rows: Vec<usize>,
    pub examples: Examples<'static>,
    pub labels: Labels,
    pub splits: Vec<Split>,
    scoring: Scoring,
    entries: Vec<Entry>,
    pub leader: Option<Leader>,
    /// Why the first setting to fail did.
    pub failure: Option<Error>,
}

/// A setting that has been through every fold.
struct Entry {
    /// The place of its candidate among those that entered.
    candidate: usize,
    setting: Setting,
    predictions: Vec<Predictions>,
    score: f64,
}

/// The best entry so far.
pub struct Leader {
    candidate: usize,
    score: f64,
    pub setting: Setting,
    pub model: FoldModel,
}

/// What a setting has gathered so far.
struct Attempt {
    predictions: Vec<Option<Result<Predictions>>>,
    model: Option<FoldModel>,
}

/// A model of the first fold's training rows.
pub struct FoldModel {
    pub model: Model,
    /// Whether it numbers its support among the whole sample, or only among those rows.
    pub numbers_sample: bool,
}

impl Contest {
    /// On some `rows` of all the examples.
    pub fn new(
        examples: &Examples<'_>,
        labels: &Labels,
        rows: &[usize],
        scoring: Scoring,
        seed: u64,
    ) -> Result<Self> {
        let mut rows = rows.to_vec();
        rows.sort_unstable();
        let (examples, labels) = (examples.select(&rows)?, labels.select(&rows));
        let splits = splits(&labels, seed)?;
        Ok(Self {
            rows,
            examples,
            labels,
            splits,
            scoring,
            entries: Vec::new(),
            leader: None,
            failure: None,
        })
    }

    /// Takes one candidate's settings through the folds. Those that finish are kept, even if the
    /// job is cut short.
    pub fn enter(&mut self, settings: Vec<Setting>, job: &Job<'_>) -> Result<()> {
        let Self { examples, labels, splits, scoring: Scoring { metric, criterion }, .. } = &*self;
        let rows = splits.iter().map(|split| split.train.len()).min().unwrap_or(0);
        // The final model decides by weight × probability, which may be far from its values' signs.
        let probabilities = *metric == Metric::LogLoss || labels.class_weights.is_some();
        let learner = |one: &Setting| hastened(one.learner(labels, rows, probabilities), rows);
        let learners: Vec<_> = settings.iter().map(learner).collect();
        let attempt =
            |_| Attempt { predictions: splits.iter().map(|_| None).collect(), model: None };
        let attempts = Mutex::new(Vec::from_iter(settings.iter().map(attempt)));
        let trials = Trials { examples, labels, splits, scaling: Scaling::None };
        let ran = trials.run(&learners, job, &|cell| {
            let predictions = cell.predictions(&[*metric, *criterion]);
            let model = (cell.fold == 0).then(|| cell.model().ok()).flatten();
            let numbers_sample =
                cell.read_a_matrix() || learners[cell.setting].as_path_step().is_some();
            let model = model.map(|model| FoldModel { model, numbers_sample });
            job.check()?;
            let attempt =
                &mut attempts.lock().unwrap_or_else(PoisonError::into_inner)[cell.setting];
            attempt.predictions[cell.fold] = Some(predictions);
            attempt.model = attempt.model.take().or(model);
            Ok(())
        });
        let candidate = self.entries.last().map_or(0, |last| last.candidate + 1);
        let attempts = attempts.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (setting, Attempt { predictions, model }) in settings.into_iter().zip(attempts) {
            match (predictions.into_iter().collect::<Option<Result<Vec<_>>>>(), model) {
                (Some(Ok(predictions)), Some(model)) => {
                    self.admit(candidate, setting, predictions, model)
                }
                (Some(Err(error)), _) => self.note_failure(error),
                _ => {}
            }
        }
        ran
    }

    fn admit(
        &mut self,
        candidate: usize,
        setting: Setting,
        predictions: Vec<Predictions>,
        model: FoldModel,
    ) {
        let score = match self.score(self.scoring.criterion, predictions.iter().enumerate()) {
            Ok(score) => score.value,
            Err(error) => return self.note_failure(error),
        };
        if self.leader.as_ref().is_none_or(|leader| self.beats(score, leader.score)) {
            self.leader = Some(Leader { candidate, score, setting: setting.clone(), model });
        }
        self.entries.push(Entry { candidate, setting, predictions, score });
    }

    pub fn note_failure(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    /// Sums of the same weights in another order differ by rounding.
    fn beats(&self, score: f64, other: f64) -> bool {
        let criterion = self.scoring.criterion;
        criterion.merit(score) > criterion.merit(other) + 1e-12 * other.abs()
    }

    /// Of the predictions for some folds, all together.
    fn score<'p>(
        &self,
        metric: Metric,
        folds: impl Iterator<Item = (usize, &'p Predictions)> + Clone,
    ) -> Result<Score> {
        let rows = folds.clone().flat_map(|(fold, _)| self.splits[fold].test.iter().copied());
        let labels = self.labels.select(&Vec::from_iter(rows));
        metric.score_predictions(&Predictions::join(folds.map(|fold| fold.1)), &labels)
    }

    /// The score to expect of the leader, of which there is one.
    pub fn estimate(&self) -> Result<Score> {
        self.score(self.scoring.metric, self.impartial_predictions().into_iter().enumerate())
    }

    /// The residuals to expect of the leader in a regression.
    pub fn residuals(&self) -> Residuals {
        let rows = Vec::from_iter(self.splits.iter().flat_map(|split| &split.test).copied());
        residuals(Predictions::join(self.impartial_predictions()), &rows, &self.labels)
    }

    /// For each fold, those of the setting that the other folds prefer.
    fn impartial_predictions(&self) -> Vec<&Predictions> {
        let chosen_without = |fold: usize| {
            let mut best: Option<(&Entry, f64)> = None;
            for entry in &self.entries {
                let others = entry.predictions.iter().enumerate().filter(|other| other.0 != fold);
                let Ok(Score { value, .. }) = self.score(self.scoring.criterion, others) else {
                    continue;
                };
                if best.is_none_or(|(_, so_far)| self.beats(value, so_far)) {
                    best = Some((entry, value));
                }
            }
            &best.map_or(&self.entries[0], |(entry, _)| entry).predictions[fold]
        };
        (0..self.splits.len()).map(chosen_without).collect()
    }

    pub fn held_out(&self) -> usize {
        self.splits.iter().map(|split| split.test.len()).sum()
    }

    /// Each candidate's best setting, and its score.
    pub fn standings(&self) -> Vec<(String, f64)> {
        let candidates = self.entries.chunk_by(|a, b| a.candidate == b.candidate);
        let best = candidates.filter_map(|entries| {
            entries
                .iter()
                .reduce(|best, next| if self.beats(next.score, best.score) { next } else { best })
        });
        let mut best = Vec::from_iter(best);
        let leader = self.leader.as_ref().map(|leader| leader.candidate);
        best.sort_by_rank(|entry| -self.scoring.criterion.merit(entry.score));
        best.sort_by_rank(|entry| Some(entry.candidate) != leader);
        best.into_iter().map(|entry| (entry.setting.to_string(), entry.score)).collect()
    }
}

/// Those of the estimates for some `rows`.
pub fn residuals(predictions: Predictions, rows: &[usize], labels: &Labels) -> Residuals {
    let Predictions::Values(estimates) = predictions else { return Residuals::default() };
    let residual = |(&row, estimate): (&usize, f64)| labels.target.value(row) - estimate;
    let residuals: Vec<f64> = rows.iter().zip(estimates).map(residual).collect();
    Residuals::new(&residuals, &Vec::from_iter(rows.iter().map(|&row| row as u32)), labels)
}

/// The only row of a class is never held out, so every fit has every class.
fn splits(labels: &Labels, seed: u64) -> Result<Vec<Split>> {
    let mut rows: Vec<usize> = (0..labels.len()).collect();
    if let Ok((names, of_row)) = labels.as_classes() {
        let mut counts = vec![0; names.len()];
        of_row.iter().for_each(|&class| counts[class as usize] += 1);
        rows.retain(|&row| counts[of_row[row] as usize] > 1);
    }
    if rows.len() < 2 {
        return Err(Error::Data(
            "there are too few rows to hold any out: it takes two, of one class if there are classes".into(),
        ));
    }
    let folds =
        if rows.len() <= SMALL_SAMPLE { FOLDS_OF_SMALL_SAMPLE.min(rows.len()) } else { FOLDS };
    let used = (ENOUGH_HELD_OUT * folds).div_ceil(rows.len());
    let split = |mut test: Vec<usize>| {
        test.sort_unstable();
        let train = (0..labels.len()).filter(|row| test.binary_search(row).is_err()).collect();
        Split { train, test }
    };
    Ok(deal(labels, rows, folds, seed).into_iter().take(used).map(split).collect())
}
