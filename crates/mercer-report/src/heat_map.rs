//! A search's scores as a table for each kernel: gamma down the side, and C, nu or alpha across.

use mercer::select::{Outcome, Trial};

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
    all.sort_by(|a, b| a.unwrap_or(0.0).total_cmp(&b.unwrap_or(0.0)));
    all.dedup();
    all
}

impl HeatMap {
    pub const KEY: &str = "A cell is the best mean score over any other parameter; - was dropped or not reached, and x failed.";

    pub fn all(outcome: &Outcome) -> Vec<Self> {
        let merit = |trial: &Trial| trial.score.map(|score| outcome.metric.merit(score));
        let mut merits: Vec<f64> = outcome.trials.iter().filter_map(merit).collect();
        merits.sort_by(f64::total_cmp);
        let cell = |trials: Vec<&Trial>| {
            let best = trials
                .iter()
                .filter_map(|trial| merit(trial).zip(trial.score))
                .max_by(|a, b| a.0.total_cmp(&b.0));
            let text = match best {
                Some((_, score)) if score.abs() < 10.0 => format!("{score:.4}"),
                Some((_, score)) => Significant(score, 5).to_string(),
                None if trials.iter().any(|trial| trial.error.is_some()) => "x".into(),
                None => if trials.is_empty() { "" } else { "-" }.into(),
            };
            let place = best.map_or(0, |best| merits.partition_point(|&other| other <= best.0));
            let is_best = trials.iter().any(|&trial| std::ptr::eq(trial, outcome.best()));
            Cell { text, heat: (place as f64 / merits.len() as f64).powi(2), is_best }
        };
        let label = |value: &Option<f64>| {
            value.map_or(String::new(), |value| {
                Significant(value, if value < 1e3 { 3 } else { 6 }).to_string()
            })
        };
        let families = outcome.trials.iter().map(|trial| trial.family + 1).max().unwrap_or(0);
        let map = |family: usize| {
            let trials = || outcome.trials.iter().filter(move |trial| trial.family == family);
            let (first, across) =
                (trials().next()?, |trial: &Trial| trial.c.or(trial.nu).or(trial.alpha));
            let (gammas, columns) =
                (distinct(trials().map(|trial| trial.gamma)), distinct(trials().map(across)));
            let row = |gamma: &Option<f64>| {
                let at = |column: &Option<f64>| {
                    trials()
                        .filter(|trial| (trial.gamma, across(trial)) == (*gamma, *column))
                        .collect()
                };
                (label(gamma), columns.iter().map(at).map(cell).collect())
            };
            let side = if first.gamma.is_some() { "gamma \\ " } else { "" };
            let top = [("C", first.c), ("nu", first.nu), ("alpha", first.alpha)]
                .into_iter()
                .find_map(|(name, value)| value.map(|_| name))
                .unwrap_or("");
            let title = outcome.kernels[family].to_string();
            Some(Self {
                title,
                corner: format!("{side}{top}").trim_end_matches([' ', '\\']).into(),
                rows: gammas.iter().map(row).collect(),
                columns: columns.iter().map(label).collect(),
            })
        };
        (0..families).filter_map(map).collect()
    }

    /// As rows of text, with the best cell starred.
    pub fn into_text(self) -> Vec<Vec<String>> {
        let text = |cell: Cell| format!("{}{}", cell.text, if cell.is_best { "*" } else { "" });
        let rows = self.rows.into_iter().map(|(heading, cells)| {
            [heading].into_iter().chain(cells.into_iter().map(text)).collect()
        });
        [[self.corner].into_iter().chain(self.columns).collect()].into_iter().chain(rows).collect()
    }
}
