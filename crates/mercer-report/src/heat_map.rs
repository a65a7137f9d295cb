//! A search's scores as a table for each kernel: gamma down the side, and C, nu or alpha across.

use mercer::internal::SortByRank;
use mercer::select::{Metric, Outcome, Trial};

use crate::number::Significant;

pub struct HeatMap {
    pub title: String,
    pub corner: String,
    pub columns: Vec<String>,
    pub rows: Vec<(String, Vec<Cell>)>,
}

pub struct Cell {
    pub text: String,
    /// From 0 to 1, by the score's place among all the scores.
    pub heat: f64,
    pub is_best: bool,
}

/// Each of these values once, in ascending order.
fn distinct(values: impl Iterator<Item = Option<f64>>) -> Vec<Option<f64>> {
    let mut all: Vec<_> = values.collect();
    all.sort_by_rank(|value| value.unwrap_or(0.0));
    all.dedup();
    all
}

fn label(value: Option<f64>) -> String {
    let written = |value: f64| Significant(value, if value < 1e3 { 3 } else { 6 }).to_string();
    value.map_or(String::new(), written)
}

/// Of those that have one.
pub fn best_score<'t>(metric: Metric, trials: impl Iterator<Item = &'t Trial>) -> Option<f64> {
    let scores = trials.filter_map(|trial| trial.score);
    scores.max_by(|&a, &b| metric.merit(a).total_cmp(&metric.merit(b)))
}

impl Cell {
    /// The best of some trials. `merits` has those of all that have a score, in ascending order.
    fn new(trials: &[&Trial], outcome: &Outcome, merits: &[f64]) -> Self {
        let metric = outcome.metric;
        let best = best_score(metric, trials.iter().copied());
        let text = match best {
            Some(score) if score.abs() < 10.0 => format!("{score:.4}"),
            Some(score) => Significant(score, 5).to_string(),
            None if trials.is_empty() => String::new(),
            None if trials.iter().any(|trial| trial.error.is_some()) => "x".into(),
            None => "-".into(),
        };
        let place =
            best.map_or(0, |best| merits.partition_point(|&other| other <= metric.merit(best)));
        let is_best = trials.iter().any(|&trial| std::ptr::eq(trial, outcome.best()));
        Self { text, heat: (place as f64 / merits.len() as f64).powi(2), is_best }
    }
}

impl HeatMap {
    pub const KEY: &str = "A cell is the best mean score over any other parameter; - was dropped or not reached, and x failed.";

    pub fn all(outcome: &Outcome) -> Vec<Self> {
        let merit = |trial: &Trial| trial.score.map(|score| outcome.metric.merit(score));
        let mut merits: Vec<f64> = outcome.trials.iter().filter_map(merit).collect();
        merits.sort_by_rank(|&merit| merit);
        let families = outcome.trials.iter().map(|trial| trial.family + 1).max().unwrap_or(0);
        (0..families).filter_map(|family| Self::of_family(outcome, family, &merits)).collect()
    }

    /// `None` if that kernel has no trials.
    fn of_family(outcome: &Outcome, family: usize, merits: &[f64]) -> Option<Self> {
        let trials = || outcome.trials.iter().filter(move |trial| trial.family == family);
        let first = trials().next()?;
        let across = |trial: &Trial| trial.c.or(trial.nu).or(trial.alpha);
        let gammas = distinct(trials().map(|trial| trial.gamma));
        let columns = distinct(trials().map(across));
        let row = |&gamma: &Option<f64>| {
            let cell = |&column: &Option<f64>| {
                let own = trials().filter(|trial| trial.gamma == gamma && across(trial) == column);
                Cell::new(&Vec::from_iter(own), outcome, merits)
            };
            (label(gamma), columns.iter().map(cell).collect())
        };
        let top = [("C", first.c), ("nu", first.nu), ("alpha", first.alpha)]
            .into_iter()
            .find_map(|(name, value)| value.map(|_| name));
        let axes = first.gamma.map(|_| "gamma").into_iter().chain(top);
        Some(Self {
            title: outcome.kernels[family].to_string(),
            corner: Vec::from_iter(axes).join(" \\ "),
            rows: gammas.iter().map(row).collect(),
            columns: columns.iter().copied().map(label).collect(),
        })
    }

    /// As rows of text, with the best cell starred.
    pub fn into_text(self) -> Vec<Vec<String>> {
        let text = |cell: Cell| if cell.is_best { cell.text + "*" } else { cell.text };
        let mut table = vec![[vec![self.corner], self.columns].concat()];
        for (heading, cells) in self.rows {
            table.push([heading].into_iter().chain(cells.into_iter().map(text)).collect());
        }
        table
    }
}
