//! Fitting with no setting from the user.

mod copies;
mod outliers;
mod survey;
mod table;

use std::time::Instant;

use mercer_kernels::{Job, lottery};

use crate::diagnose::shape::warning_of_odd_length;
use crate::model::{Parts, Recipe, Selection};
use crate::select::{Metric, Score};
use crate::sorting::SortByRank;
use crate::specification::{Parameters, Specification};
use crate::{Error, Examples, Kernel, Labels, Model, Result, Runtime, Task, Warning, WarningKind};
use survey::{Scoring, Suitability};

/// Learns the similarity as well as the model, from raw rows and with no setting.
///
/// A table gets a warp for each number, a weight for each category and a share for each text. For
/// strings, series, fingerprints and wide embeddings, it chooses among the kernels and learners that
/// suit those. The model gives probabilities or intervals, and [`Model::selection`] has an estimate
/// of its score.
///
/// At the time limit, or when the monitor stops it, it gives the best model so far with a warning.
///
/// ```
/// use mercer::{Auto, Column, Examples, Labels, Runtime};
///
/// let dose: Vec<f64> = (0..200).map(|row| f64::from(row % 50) / 5.0).collect();
/// let noise: Vec<f64> = (0..200).map(|row| f64::from(row * 37 % 101)).collect();
/// let labels = Labels::classes(dose.iter().map(|dose| (3.0..6.0).contains(dose)))?;
/// let rows = Examples::table([("noise", Column::numbers(noise)?), ("dose", Column::numbers(dose)?)])?;
///
/// let model = Auto::new().fit(&rows, &labels, &Runtime::default())?;
/// let selection = model.selection().unwrap();
/// assert!(selection.score > 0.95 && selection.constant_guess == 0.7);
/// assert_eq!(model.preparation().unwrap().column_weights()[0].0, "dose");
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Auto {
    metric: Option<Metric>,
}

/// What a search found.
struct Outcome {
    model: Model,
    estimate: Score,
    /// The rows that the estimate comes from.
    held_out: usize,
    criterion: Metric,
    /// Each one's score by the criterion, the best first.
    candidates: Vec<(String, f64)>,
    cutoff: Option<Cutoff>,
}

/// What ended a search early.
#[derive(Clone, Copy, PartialEq)]
enum Cutoff {
    Interruption,
    TimeLimit,
}

impl Auto {
    /// It classifies if the labels are classes, and otherwise regresses.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses by this metric, and reports it. The default reports accuracy or R².
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric: Some(metric) }
    }

    /// Trains a model that takes raw rows.
    pub fn fit(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        let classifies = !labels.class_names().is_empty();
        labels.check_kind(classifies)?;
        labels.weights(examples.len())?;
        let task = if classifies { Task::Classification } else { Task::Regression };
        let metric = Metric::for_task(self.metric, task)?;
        let labels = &metric.weigh_classes(labels.clone())?;
        let Outcome { model, estimate, held_out, criterion, candidates, .. } =
            self.search_distinct_rows(examples, labels, metric, runtime)?;
        let selection = Selection {
            metric: estimate.metric.name().into(),
            score: estimate.value,
            constant_guess: estimate.constant_guess,
            held_out,
            criterion: criterion.name().into(),
            candidates,
            is_metric_given: self.metric.is_some(),
        };
        let seed = Job::run(&runtime.without_time_limit(), 0.0, |job| Ok(job.seed()))?;
        let learner = Specification {
            name: "auto".into(),
            task,
            kernel: Kernel::default(),
            parameters: Parameters::default(),
        };
        model.amended(|parts| {
            let description = &mut parts.description;
            let class_weights = labels.class_weights.clone();
            description.recipe.get_or_insert(Recipe { learner, seed, class_weights });
            description.selection = Some(selection);
            description.warnings.extend(warning_of_odd_length(examples));
            description.warnings.extend(warning_of_rare_class(labels));
        })
    }

    /// Leaves out the rows that have no weight, and then those that are copies.
    fn search_distinct_rows(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        metric: Metric,
        runtime: &Runtime,
    ) -> Result<Outcome> {
        if (0..labels.len()).any(|row| labels.weight(row) == 0.0) {
            return among_weighted(examples, labels, |examples, labels| {
                self.search_distinct_rows(examples, labels, metric, runtime)
            });
        }
        let Some(weights) = copies::merged_weights(examples, labels) else {
            return self.search(examples, labels, metric, runtime);
        };
        let warning = copies::warning(weights.iter().filter(|&&weight| weight == 0.0).count());
        let merged = labels.clone().weighted(weights)?;
        let outcome = among_weighted(examples, &merged, |examples, labels| {
            self.search(examples, labels, metric, runtime)
        })?;
        outcome.amended(|parts| parts.description.warnings.push(warning))
    }

    fn search(
        &self,
        examples: &Examples<'_>,
        given: &Labels,
        metric: Metric,
        runtime: &Runtime,
    ) -> Result<Outcome> {
        let suitability = survey::suits(examples);
        // A table's candidates compete with stray labels and without them. A survey's cannot.
        let clipped = match suitability {
            Suitability::No => None,
            _ => outliers::without_codes(given),
        };
        let labels = clipped.as_ref().unwrap_or(given);
        let outcome = match suitability {
            Suitability::No => table::fit(examples, labels, self.metric, runtime)?,
            Suitability::Only => {
                survey::fit(examples, labels, self.scoring(metric, labels), runtime)?
            }
            Suitability::Perhaps => self.try_both(examples, labels, metric, runtime)?,
        };
        let warning = outliers::warning_of_strays(given, clipped.is_some());
        outcome.amended(|parts| parts.description.warnings.extend(warning))
    }

    /// With class weights, plain accuracy would favour the settings that heed them least.
    fn scoring(&self, metric: Metric, labels: &Labels) -> Scoring {
        let is_weighted = self.metric.is_none() && labels.class_weights.is_some();
        Scoring { metric, criterion: if is_weighted { Metric::BalancedAccuracy } else { metric } }
    }

    /// For rows that may be a table or not. The better estimate decides.
    fn try_both(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        metric: Metric,
        runtime: &Runtime,
    ) -> Result<Outcome> {
        let started = Instant::now();
        let limit = Job::run(runtime, 0.0, |job| Ok(job.time_left()))?;
        let half = runtime.clone().with_share_of_time_limit(0.5);
        let surveyed = survey::fit(examples, labels, self.scoring(metric, labels), &half)?;
        if surveyed.cutoff == Some(Cutoff::Interruption) {
            return Ok(surveyed);
        }
        let runtime = match limit {
            Some(limit) => runtime.clone().time_limit(limit.saturating_sub(started.elapsed())),
            None => runtime.clone(),
        };
        let learned = match table::fit(examples, labels, self.metric, &runtime) {
            Err(Error::Interrupted) => return Ok(surveyed),
            outcome => outcome?,
        };
        // Rows on which the metric is undefined were scored by another, and cannot compete.
        if learned.estimate.metric != surveyed.estimate.metric {
            return Ok(surveyed);
        }
        let merit = metric.merit(learned.estimate.value);
        let wins = merit > metric.merit(surveyed.estimate.value);
        // One list cannot hold scores by two criteria.
        if surveyed.criterion != metric {
            return Ok(if wins { learned } else { surveyed });
        }
        let mut candidates = surveyed.candidates.clone();
        if let Some((name, _)) = learned.candidates.first() {
            // The chosen one comes first, though a survey's scores may be above its estimate.
            let ahead = candidates.iter().filter(|other| metric.merit(other.1) >= merit).count();
            let place = if wins { 0 } else { ahead.max(1).min(candidates.len()) };
            candidates.insert(place, (name.clone(), learned.estimate.value));
        }
        let best = if wins { learned } else { surveyed };
        Ok(Outcome { criterion: metric, candidates, ..best })
    }
}

impl Outcome {
    fn amended(self, amend: impl FnOnce(&mut Parts)) -> Result<Self> {
        Ok(Self { model: self.model.amended(amend)?, ..self })
    }
}

impl Cutoff {
    fn warning(self, fitted: usize, rows: usize) -> Warning {
        let cause = match self {
            Self::Interruption => "an interruption",
            Self::TimeLimit => "the time limit",
        };
        let message = format!(
            "{cause} ended the search early; this is the best model so far, fitted to {fitted} of the {rows} rows"
        );
        Warning { kind: WarningKind::NotConverged, message }
    }
}

/// Class weights put a rare class's threshold at about its share, which so few rows cannot settle.
fn warning_of_rare_class(labels: &Labels) -> Option<Warning> {
    const ENOUGH_ROWS: usize = 10;
    let (names, of_row) = labels.as_classes().ok().filter(|_| labels.class_weights.is_some())?;
    let mut counts = vec![0; names.len()];
    labels.rows_with_weight().into_iter().for_each(|row| counts[of_row[row] as usize] += 1);
    let (name, count) =
        names.iter().zip(counts).find(|(_, count)| (1..ENOUGH_ROWS).contains(count))?;
    let message = format!(
        "the class {name} has only {count} of the rows, too few to settle how often to predict it \
         under class weights, so the estimate may be far out; rank new rows by their probabilities"
    );
    Some(Warning { kind: WarningKind::FewRows, message })
}

/// Runs a search on the rows that have weight. Its model and its errors number them as all rows are.
fn among_weighted(
    examples: &Examples<'_>,
    labels: &Labels,
    search: impl FnOnce(&Examples<'_>, &Labels) -> Result<Outcome>,
) -> Result<Outcome> {
    let rows = labels.rows_with_weight();
    let outcome = search(&examples.select(&rows)?, &labels.select(&rows))
        .map_err(|error| error.among(&rows))?;
    outcome.amended(|parts| renumber_support(parts, &rows))
}

/// Makes a model of some `rows` number its support among all.
fn renumber_support(parts: &mut Parts, rows: &[usize]) {
    parts.support.iter_mut().for_each(|row| *row = rows[*row as usize] as u32);
}

/// For what is left after a [`Cutoff`], which is quick and must not be stopped in its turn.
fn unstoppable(runtime: &Runtime) -> Runtime {
    Runtime::default().threads(runtime.most_threads())
}

/// The rows that have weight, at random, but so that the first few or many of them have their share
/// of each class, and at least one.
fn shuffled(labels: &Labels, seed: u64) -> Vec<usize> {
    let rows = lottery::draw(labels.rows_with_weight(), usize::MAX, seed);
    let Ok((names, of_row)) = labels.as_classes() else { return rows };
    let (mut sizes, mut seen) = (vec![0.0; names.len()], vec![0.0; names.len()]);
    rows.iter().for_each(|&row| sizes[of_row[row] as usize] += 1.0);
    let mut keyed = Vec::with_capacity(rows.len());
    for row in rows {
        let class = of_row[row] as usize;
        // A class's first two rows come at the very start, so that one can be held out.
        let place: f64 = if seen[class] < 2.0 { 0.0 } else { seen[class] / sizes[class] };
        keyed.push((place, row));
        seen[class] += 1.0;
    }
    keyed.sort_by_rank(|entry| entry.0);
    keyed.into_iter().map(|(_, row)| row).collect()
}
