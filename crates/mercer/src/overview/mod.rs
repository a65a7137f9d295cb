//! The figures of a model's page: how well it does on some rows, what it goes by, and why it gave
//! some of them their answers.

mod answers;
mod calibration;
mod cases;
mod effects;
mod performance;
mod trend;

pub use answers::Answer;
pub use calibration::{Calibration, Claim};
pub use cases::{Case, Reason};
pub use effects::{Effect, Level, Shape};
pub use performance::{OfClasses, OfTarget, Performance};
pub use trend::Bin;

use crate::explain::{Explanation, Score};
use crate::model::class_pairs;
use crate::sorting::SortByRank;
use crate::{Class, Error, Examples, Labels, Model, Result, Runtime, Task};
use answers::Answers;

/// The columns whose effects are worked out.
const MOST_EFFECTS: usize = 6;

/// A model, some rows, and an explanation of all or some of them.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// What is judged and explained.
    pub model: &'a Model,
    /// Raw rows.
    pub examples: &'a Examples<'a>,
    /// A row of weight 0 has no label, and every other counts once.
    pub labels: Option<&'a Labels>,
    /// By the same model.
    pub explanation: &'a Explanation,
    /// The place among the `examples` of each row of the explanation, unless it is of them all.
    pub explained: Option<&'a [usize]>,
    /// The rows of the explanation to make cases of. By default, some telling ones.
    pub chosen: Option<&'a [usize]>,
}

/// All that a page shows, beside the explanation's own values.
pub struct Overview {
    /// The model's classes, then any others that the labels have. A one-class model has two.
    pub classes: Vec<Class>,
    /// How many of those the model can predict.
    pub known: usize,
    /// How many rows were given each of those.
    pub predicted: Vec<usize>,
    /// For each output that is of two classes, those. It is positive for the second.
    pub pairs: Vec<(usize, usize)>,
    /// On all the rows that have a label, if any has.
    pub performance: Option<Performance>,
    /// Each column with the mean size of its values, the largest first.
    pub importances: Vec<(usize, f64)>,
    /// Of the most important columns.
    pub effects: Vec<Effect>,
    /// Some of the explained rows.
    pub cases: Vec<Case>,
}

impl Overview {
    /// Predicts all the rows, and sums the explanation up.
    pub fn new(subject: &Subject<'_>, runtime: &Runtime) -> Result<Self> {
        if subject.model.is_multilabel() {
            let problem = "a multi-label model has no page; its values can be printed or saved";
            return Err(Error::Data(problem.into()));
        }
        subject.check()?;
        let answers = Answers::new(subject, runtime)?;
        let mut importances =
            Vec::from_iter(subject.explanation.importances().into_iter().enumerate());
        importances.sort_by_rank(|entry| -entry.1);
        let important = importances.iter().take(MOST_EFFECTS).filter(|entry| entry.1 > 0.0);
        Ok(Self {
            predicted: answers.counts(),
            pairs: subject.pairs().unwrap_or_default(),
            performance: Performance::new(subject, &answers, runtime)?,
            effects: important
                .filter_map(|entry| Effect::new(subject.explanation, entry.0))
                .collect(),
            cases: cases::of(subject, &answers),
            importances,
            known: answers.known,
            classes: answers.classes,
        })
    }
}

impl Subject<'_> {
    /// Where each output sets two classes against each other, those: it is positive for the second.
    fn pairs(&self) -> Option<Vec<(usize, usize)>> {
        let classes =
            if self.model.task() == Task::Novelty { 2 } else { self.model.classes().len() };
        let is_by_pairs =
            self.explanation.score() == Score::Decision && !self.model.is_one_against_rest();
        (is_by_pairs || classes == 2).then(|| class_pairs(classes).collect())
    }

    /// The place among the examples of a row of the explanation.
    fn place(&self, row: usize) -> usize {
        self.explained.map_or(row, |places| places[row])
    }

    fn check(&self) -> Result<()> {
        let (all, rows) = (self.examples.len(), self.explanation.rows());
        let expected = self.explained.map_or(all, <[usize]>::len);
        if rows != expected {
            return Err(Error::Data(format!("the explanation is of {rows} rows, not {expected}")));
        }
        let outputs = self
            .pairs()
            .map_or(self.model.classes().len().max(self.model.targets()), |pairs| pairs.len());
        if outputs != self.explanation.output_names().len() {
            return Err(Error::Data("the explanation is of another model".into()));
        }
        if let Some(labels) = self.labels {
            labels.check_len(all)?;
        }
        for (name, list, end) in
            [("an explained row", self.explained, all), ("a chosen row", self.chosen, rows)]
        {
            if let Some(row) = list.into_iter().flatten().find(|&&row| row >= end) {
                return Err(Error::parameter(name, row, format!("below {end}")));
            }
        }
        Ok(())
    }
}
