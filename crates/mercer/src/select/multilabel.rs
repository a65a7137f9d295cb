//! The metrics for rows that have any number of labels. Every row counts by its weight.

use std::collections::BTreeMap;

use super::Metric;
use super::formulas::{self, Tally, mean_of_defined};
use super::predictions::Labelled;
use crate::sorting::SortByRank;

/// Each row's own labels, as ascending places among `labels`.
pub struct Truth<'a> {
    pub of_row: &'a [Vec<u32>],
    pub labels: usize,
    pub weights: &'a [f64],
}

impl Truth<'_> {
    /// `None` if the metric is not for labels, or the predictions lack what it reads.
    pub fn score(&self, metric: Metric, predicted: &Labelled) -> Option<f64> {
        match metric {
            Metric::Auc => Some(self.auc(predicted.scores.as_ref()?)),
            Metric::LogLoss => Some(self.log_loss(predicted.probabilities.as_ref()?)),
            Metric::Accuracy => {
                let pairs = self.of_row.iter().zip(&predicted.of_row).zip(self.weights);
                let exact = pairs.filter(|((own, given), _)| own == given).map(|pair| pair.1);
                Some(exact.fold(0.0, |sum, weight| sum + weight) / self.total())
            }
            _ => self.of_tallies(metric, &self.tallies(&predicted.of_row)),
        }
    }

    /// The score of the best guess that is the same for every row, or NaN if it has none.
    pub fn constant_guess(&self, metric: Metric) -> f64 {
        let (total, nothing) = (self.total(), vec![Vec::new(); self.of_row.len()]);
        let mut tallies = self.tallies(&nothing);
        match metric {
            Metric::Auc | Metric::BalancedAccuracy => 0.5,
            Metric::LogLoss => mean_of_defined(tallies.iter().map(|tally| {
                formulas::entropy(&[tally.actual / total, 1.0 - tally.actual / total])
            })),
            Metric::Accuracy => {
                let mut totals = BTreeMap::<&[u32], f64>::new();
                for (own, weight) in self.of_row.iter().zip(self.weights) {
                    *totals.entry(own).or_default() += weight;
                }
                totals.into_values().fold(0.0, f64::max) / total
            }
            // The best guess is some number of the commonest labels.
            _ => {
                tallies.sort_by_rank(|tally| -tally.actual);
                let mut scores = Vec::from_iter(self.of_tallies(metric, &tallies));
                for at in 0..tallies.len() {
                    (tallies[at].predicted, tallies[at].correct) = (total, tallies[at].actual);
                    scores.extend(self.of_tallies(metric, &tallies));
                }
                let order = |a: &f64, b: &f64| metric.merit(*a).total_cmp(&metric.merit(*b));
                scores.into_iter().max_by(order).unwrap_or(f64::NAN)
            }
        }
    }

    fn total(&self) -> f64 {
        self.weights.iter().sum()
    }

    fn has(&self, row: usize, label: usize) -> bool {
        self.of_row[row].binary_search(&(label as u32)).is_ok()
    }

    fn tallies(&self, predicted: &[Vec<u32>]) -> Vec<Tally> {
        let mut tallies = vec![Tally::default(); self.labels];
        for (row, (given, weight)) in predicted.iter().zip(self.weights).enumerate() {
            self.of_row[row].iter().for_each(|&label| tallies[label as usize].actual += weight);
            for label in given.iter().map(|&label| label as usize) {
                tallies[label].predicted += weight;
                if self.has(row, label) {
                    tallies[label].correct += weight;
                }
            }
        }
        tallies
    }

    fn of_tallies(&self, metric: Metric, tallies: &[Tally]) -> Option<f64> {
        let sum = |term: fn(&Tally) -> f64| tallies.iter().map(term).sum::<f64>();
        let (correct, either) = (sum(|own| own.correct), sum(|own| own.actual + own.predicted));
        let total = self.total();
        // An F1 is 0, not NaN, if no row has or was given any label.
        match metric {
            Metric::MicroF1 => Some((2.0 * correct / either).max(0.0)),
            Metric::F1 => Some(mean_of_defined(tallies.iter().map(Tally::f1)).max(0.0)),
            Metric::HammingLoss => Some((either - 2.0 * correct) / (total * self.labels as f64)),
            Metric::BalancedAccuracy => Some(mean_of_defined(tallies.iter().map(|own| {
                let false_alarms = (own.predicted - own.correct) / (total - own.actual);
                (own.recall() + 1.0 - false_alarms) / 2.0
            }))),
            _ => None,
        }
    }

    /// The mean over the labels that have scores, and that some rows have and some lack.
    fn auc(&self, scores: &[f64]) -> f64 {
        let columns = scores.len() / self.of_row.len();
        mean_of_defined((0..columns).map(|label| {
            let score = |row: usize| scores[row * columns + label];
            formulas::area_under_curve(score, |row| self.has(row, label), self.weights)
        }))
    }

    /// The mean over the labels. One that the model lacks has the probability 0.
    fn log_loss(&self, probabilities: &[f64]) -> f64 {
        let rows = probabilities.chunks(probabilities.len() / self.of_row.len());
        let mut sum = 0.0;
        for (row, (of_row, weight)) in rows.zip(self.weights).enumerate() {
            for label in 0..self.labels {
                let present = of_row.get(label).copied().unwrap_or(0.0);
                let own = if self.has(row, label) { present } else { 1.0 - present };
                sum -= weight * own.max(f64::EPSILON).ln();
            }
        }
        sum / (self.total() * self.labels as f64)
    }
}
