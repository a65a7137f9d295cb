//! Ranking candidates on held-out rows, and making the winner a model.

use super::Candidate;
use super::head::{Calibrated, Head, Method};
use super::similarity::{Expansion, Similarity, Values};
use crate::auto::Outcome;
use crate::model::{Description, Output, Parts};
use crate::select::{Metric, Score};
use crate::sorting::SortByRank;
use crate::{Labels, Model, Result, Task, Warning, WarningKind};

/// Held-out strays swamp every candidate's loss. One that is fitted to them must cut it by this factor.
const WORTH_FITTING_STRAYS: f64 = 1.02;

/// A similarity with a head, and how they did.
pub struct Entry {
    pub candidate: Candidate,
    pub head: usize,
    name: String,
    calibrated: Calibrated,
    /// By the criterion, if that is defined on the rows.
    score: Option<f64>,
    /// It breaks ties.
    loss: Option<f64>,
}

pub struct Standings<'s> {
    labels: &'s Labels,
    metric: Option<Metric>,
    /// The rows that were held out.
    rows: Vec<u32>,
    held_out: Labels,
    /// The best first.
    entries: Vec<Entry>,
}

impl<'s> Standings<'s> {
    pub fn new(labels: &'s Labels, metric: Option<Metric>, rows: Vec<u32>) -> Self {
        let held_out = labels.select(&Vec::from_iter(rows.iter().map(|&row| row as usize)));
        Self { labels, metric, rows, held_out, entries: Vec::new() }
    }

    fn task(&self) -> Task {
        if self.labels.class_names().is_empty() { Task::Regression } else { Task::Classification }
    }

    /// It is less noisy than accuracy, and defined on any rows.
    fn loss(&self) -> Metric {
        if self.task() == Task::Regression { Metric::Rmse } else { Metric::LogLoss }
    }

    /// Adds each head on one similarity, given their values on the held-out rows.
    pub fn enter(&mut self, candidate: Candidate, heads: &[Head], all: &[Values]) -> Result<()> {
        let loss = self.loss();
        let criterion = self.metric.unwrap_or(loss);
        for (at, (head, values)) in heads.iter().zip(all).enumerate() {
            let calibrated = head.calibrate(values, &self.rows, self.labels, criterion);
            self.entries.push(Entry {
                candidate,
                head: at,
                name: format!("{}, {}", candidate.name(), head.method),
                score: criterion.of(&calibrated.predictions, &self.held_out)?,
                loss: loss.of(&calibrated.predictions, &self.held_out)?,
                calibrated,
            });
        }
        let merit = |by: Metric, score: Option<f64>| score.map_or(f64::MIN, |own| by.merit(own));
        let merits = |entry: &Entry| [merit(criterion, entry.score), merit(loss, entry.loss)];
        self.entries.sort_by(|a, b| merits(b).partial_cmp(&merits(a)).expect("scores are finite"));
        if let Some(least) = self.leader().loss {
            self.entries.sort_by_rank(|own| {
                let is_close = own.loss.is_some_and(|loss| loss <= WORTH_FITTING_STRAYS * least);
                !(is_close && heads[own.head].method == Method::Clipped { strays: true })
            });
        }
        Ok(())
    }

    /// Puts a candidate's best entry first, if its loss is at most `slack` times the leader's.
    pub fn prefer(&mut self, candidate: Candidate, slack: f64) {
        let Some(at) = self.entries.iter().position(|own| own.candidate == candidate) else {
            return;
        };
        let losses = self.entries[at].loss.zip(self.leader().loss);
        if losses.is_some_and(|(own, least)| own <= slack * least) {
            self.entries[..=at].rotate_right(1);
        }
    }

    /// The metric that the entries are ranked by, and each one's name and score.
    pub fn ranking(&self) -> (Metric, Vec<(String, f64)>) {
        let asked = self.metric.filter(|_| self.leader().score.is_some());
        let named = |own: &Entry| {
            let score = if asked.is_some() { own.score } else { own.loss };
            Some((own.name.clone(), score?))
        };
        (asked.unwrap_or(self.loss()), self.entries.iter().filter_map(named).collect())
    }

    /// Something has been entered.
    pub fn leader(&self) -> &Entry {
        &self.entries[0]
    }

    /// The leader's score. Rows on which the metric is undefined are scored by the loss.
    fn estimate(&self) -> Result<Score> {
        let predictions = &self.leader().calibrated.predictions;
        let usual = Metric::for_task(self.metric, self.task())?;
        usual
            .score_predictions(predictions, &self.held_out)
            .or_else(|_| self.loss().score_predictions(predictions, &self.held_out))
    }

    /// The leader, as it was fitted to some `rows`.
    pub fn outcome(
        &self,
        similarity: &Similarity,
        expansion: &Expansion,
        rows: &[u32],
    ) -> Result<Outcome> {
        let Calibrated { sigmoids, scale, shift, link, residuals, .. } = &self.leader().calibrated;
        let Similarity { kernel, examples, ridge, .. } = similarity;
        let classes = self.labels.class_names().to_vec();
        let output =
            if classes.is_empty() { Output::Value } else { Output::against_rest(classes.len()) };
        let mut description = Description {
            support_counts: vec![0; classes.len()],
            classes,
            link: *link,
            gap: expansion.gap,
            iterations: vec![expansion.iterations; expansion.intercepts.len()],
            ..Description::without_recipe("auto", kernel.clone(), examples.width(), output)
        };
        description.parameters.insert("alpha".into(), Some(*ridge).into());
        if !expansion.has_converged {
            let message = format!("the solver stopped at a residual of {:.1e}", expansion.gap);
            description.warnings.push(Warning { kind: WarningKind::NotConverged, message });
        }
        let intercepts = expansion.intercepts.iter().map(|value| scale * value + shift).collect();
        let coefficients = Vec::from_iter(expansion.coefficients.iter().map(|value| scale * value));
        let parts = Parts::of_dense(description, (examples, rows), intercepts, &coefficients)?;
        let parts = Parts { sigmoids: sigmoids.clone(), residuals: residuals.clone(), ..parts };
        let (criterion, candidates) = self.ranking();
        Ok(Outcome {
            model: Model::new(parts)?.prepared_by(similarity.preparation.clone()),
            estimate: self.estimate()?,
            held_out: self.rows.len(),
            criterion,
            candidates,
            cutoff: None,
        })
    }
}
