//! Predicting each row from a model that was trained without it.
//!
//! A held-out row is a row of weight 0, so no fold copies the data, every class keeps its place, and
//! a precomputed matrix keeps its shape.

use anyhow::{Context, Result, ensure};
use mercer::internal::deal;
use mercer::{Labels, Model, Task};

use crate::data::Data;
use crate::prediction::Predictions;
use crate::session::Session;

pub struct CrossValidation<'a> {
    pub data: &'a Data,
    pub labels: &'a Labels,
    pub task: Task,
    pub weights: &'a [f64],
    pub folds: usize,
}

/// One fold's training problem.
pub struct Fold {
    pub name: String,
    pub weights: Vec<f64>,
    /// The folds after this one.
    pub later: usize,
}

impl CrossValidation<'_> {
    /// The rows that have weight.
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        (0..self.weights.len()).filter(|&row| self.weights[row] > 0.0)
    }

    /// The prediction for each of [`CrossValidation::rows`].
    pub fn run(&self, session: &Session, fit: impl Fn(Fold) -> Result<Model>) -> Result<Vec<f64>> {
        let Self { data, folds, .. } = *self;
        let classes = data.labels().filter(|_| self.task == Task::Classification);
        let rows: Vec<usize> = self.rows().collect();
        let (name, count) = (&data.origin.name, rows.len());
        ensure!(count >= folds.max(2), "{name}: {count} rows are too few for {folds} folds");
        let hands = deal(self.labels, rows, folds, session.resources.seed);
        let mut predicted = vec![0.0; self.weights.len()];
        let mut warned = false;
        for (fold, held_out) in hands.into_iter().enumerate() {
            let mut weights = self.weights.to_vec();
            held_out.iter().for_each(|&row| weights[row] = 0.0);
            if let Some(classes) =
                classes.filter(|classes| only_class(classes, self.weights).is_none())
                && let Some(class) = only_class(classes, &weights)
            {
                held_out.iter().for_each(|&row| predicted[row] = class);
                continue;
            }
            let name = format!("fold {} of {folds}", fold + 1);
            let model = fit(Fold { name: name.clone(), weights, later: folds - fold - 1 })
                .with_context(|| format!("in {name}"))?;
            if !model.converged() && !std::mem::replace(&mut warned, true) {
                model
                    .warnings()
                    .iter()
                    .for_each(|warning| session.warn(format_args!("in {name}, {warning}")));
            }
            let examples = data.examples.select(&held_out)?;
            let predictions = Predictions::new(&model, &examples, &session.runtime(&name))
                .map_err(|error| data.origin.locate_among(&held_out, error))?;
            let values = predictions.numbers(&model, data.target.as_ref());
            held_out.iter().zip(values).for_each(|(&row, value)| predicted[row] = value);
        }
        Ok(self.rows().map(|row| predicted[row]).collect())
    }
}

/// The class of every row that has weight, if they share one.
fn only_class(classes: &[f64], weights: &[f64]) -> Option<f64> {
    let mut present = classes.iter().zip(weights).filter(|row| *row.1 > 0.0).map(|row| *row.0);
    present.next().filter(|&first| present.all(|class| class == first))
}
