//! Which of a model's numbers is explained.

use std::fmt;

use mercer_kernels::Job;

use crate::model::{Link, Sigmoid, class_pairs, class_scores};
use crate::sorting::SortByRank;
use crate::{Examples, Model, Result, Task, Variant};

/// What a row's values add up to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Score {
    /// A classifier's or a novelty detector's decision value.
    Decision,
    /// The automatic learner's calibrated decision value. Its logistic function is the class's
    /// probability, or with more than two classes is proportional to it.
    LogOdds,
    /// The pairs that a class wins, plus under a third for their strength.
    Votes,
    /// A regression's estimate, in the labels' own units.
    Estimate,
    /// The root of the estimate.
    Root,
    /// The logarithm of the estimate, which is first shifted if some label was 0.
    Logarithm,
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Decision => "the decision value",
            Self::LogOdds => "the log-odds",
            Self::Votes => "the votes for each class",
            Self::Estimate => "the estimate",
            Self::Root => "the root of the estimate",
            Self::Logarithm => "the logarithm of the estimate",
        })
    }
}

pub struct Scorer<'m> {
    pub model: &'m Model,
    has_pairs: bool,
    counts_votes: bool,
    /// What is undone after the decision functions.
    link: Link,
    /// One for each function if the scores are log-odds, and otherwise none.
    sigmoids: &'m [Sigmoid],
}

impl<'m> Scorer<'m> {
    pub fn new(model: &'m Model, is_raw: bool) -> Self {
        let has_pairs = model.classes().len() > 2 && !model.is_one_against_rest();
        let link = if is_raw { Link::Identity } else { model.parts().description.link };
        // The automatic learner decides by its probabilities, so its raw values' signs may mislead.
        let is_calibrated = model.selection().is_some() && !has_pairs && !is_raw;
        let sigmoids = if is_calibrated { &model.parts().sigmoids[..] } else { &[] };
        Self { model, has_pairs, counts_votes: has_pairs && !is_raw, link, sigmoids }
    }

    pub fn score(&self) -> Score {
        match self.model.parts().description.link {
            _ if self.counts_votes => Score::Votes,
            _ if !self.sigmoids.is_empty() => Score::LogOdds,
            _ if self.model.task() != Task::Regression => Score::Decision,
            Link::Root if self.link.is_identity() => Score::Root,
            Link::Logarithm { .. } if self.link.is_identity() => Score::Logarithm,
            _ => Score::Estimate,
        }
    }

    /// What a function's value is multiplied by.
    pub fn slope(&self, function: usize) -> f64 {
        self.sigmoids.get(function).map_or(1.0, |sigmoid| sigmoid.slope)
    }

    /// Whether each score is its slope times a sum over the stored rows, plus a constant.
    pub fn is_additive(&self) -> bool {
        !self.counts_votes
            && self.link.is_identity()
            && self.model.variant() != Some(Variant::Voted)
    }

    pub fn outputs(&self) -> usize {
        if self.counts_votes { self.model.classes().len() } else { self.model.intercepts().len() }
    }

    pub fn output_names(&self) -> Vec<String> {
        let (model, classes) = (self.model, self.model.classes());
        let label = model.schema().and_then(|schema| schema.label());
        match model.task() {
            Task::Novelty => vec!["inlier".into()],
            Task::Regression if model.targets() == 1 => vec![label.unwrap_or("estimate").into()],
            Task::Regression => model.target_names(),
            _ if self.has_pairs && !self.counts_votes => {
                let name = |(a, b): (usize, usize)| format!("{} vs {}", classes[b], classes[a]);
                class_pairs(classes.len()).map(name).collect()
            }
            _ => {
                classes[classes.len() - self.outputs()..].iter().map(ToString::to_string).collect()
            }
        }
    }

    /// For rows as the kernel sees them, row by row.
    pub fn scores(&self, prepared: &Examples<'_>, job: &Job<'_>) -> Result<Vec<f64>> {
        Ok(self.of_functions(self.model.values_of_prepared(prepared, job)?))
    }

    /// From some rows' decision values.
    pub fn of_functions(&self, mut values: Vec<f64>) -> Vec<f64> {
        if !self.counts_votes {
            let zero_within = self.model.zero_within();
            for value in &mut values {
                *value = self.link.estimate(if value.abs() <= zero_within { 0.0 } else { *value });
            }
            for (value, sigmoid) in values.iter_mut().zip(self.sigmoids.iter().cycle()) {
                *value = sigmoid.slope * *value + sigmoid.offset;
            }
            return values;
        }
        let rows = values.chunks(self.model.intercepts().len());
        let mut scores = vec![0.0; rows.len() * self.outputs()];
        for (row, out) in rows.zip(scores.chunks_mut(self.outputs())) {
            class_scores(row.iter().copied(), out);
        }
        scores
    }

    /// For each output, the (place, coefficient) of each stored row that bears on it. A class that
    /// is voted for takes the mean of its pairs.
    pub fn coefficients(&self) -> Vec<Vec<(u32, f64)>> {
        let model = self.model;
        if !self.counts_votes {
            let terms = |output: usize| {
                let scaled =
                    |(place, coefficient): (u32, f64)| (place, self.slope(output) * coefficient);
                model.coefficients(output).map(scaled).collect()
            };
            return (0..self.outputs()).map(terms).collect();
        }
        let (mut terms, share) =
            (vec![Vec::new(); self.outputs()], 1.0 / (self.outputs() - 1) as f64);
        for (function, (earlier, later)) in class_pairs(self.outputs()).enumerate() {
            for (place, coefficient) in model.coefficients(function) {
                terms[later].push((place, share * coefficient));
                terms[earlier].push((place, -share * coefficient));
            }
        }
        let merged = |mut terms: Vec<(u32, f64)>| {
            terms.sort_by_rank(|term| term.0);
            let places = terms.chunk_by(|a, b| a.0 == b.0);
            places.map(|same| (same[0].0, same.iter().map(|term| term.1).sum())).collect()
        };
        terms.into_iter().map(merged).collect()
    }
}
