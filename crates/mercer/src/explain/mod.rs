//! Why a model gave its scores: each column's share, and the training rows that weigh most.
//!
//! ```
//! use mercer::explain::Explainer;
//! use mercer::{Examples, Labels, Runtime, Svm};
//!
//! // Only the first column tells the classes apart.
//! let rows = Examples::dense(vec![0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0], 2)?;
//! let labels = Labels::classes(["no", "no", "yes", "yes"])?;
//! let runtime = Runtime::default();
//! let model = Svm::classifier(10.0).fit(&rows, &labels, &runtime)?;
//!
//! let explanation = Explainer::new(&model).background(&rows).explain(&rows, &runtime)?;
//! let (first, second) = (explanation.value(3, 0, 0), explanation.value(3, 1, 0));
//! assert!(first > 0.99 && second.abs() < 0.01);
//! let score = model.scores(&rows, &runtime)?[3];
//! assert!((explanation.base_values()[0] + first + second - score).abs() < 1e-9);
//! assert_eq!(explanation.rows_for(3, 0)[0].row, 3);
//! # Ok::<(), mercer::Error>(())
//! ```
//!
//! The shares are Shapley values. The worth of a set S of columns is the mean, over the background
//! rows b, of the score of a row that is x on S and b elsewhere. Values add over the background
//! rows and over the terms of a kernel, so each term is explained in the best way that it allows.

mod background;
mod coalitions;
mod columns;
mod explanation;
mod hybrids;
mod influence;
mod integrals;
mod own_kernel;
mod product;
mod quadrature;
mod score;
mod shares;
mod terms;

use mercer_kernels::Job;

pub use background::Background;
pub use explanation::{Cell, Explanation};
pub use influence::Influence;
#[doc(hidden)]
pub use own_kernel::OwnKernel;
pub use score::Score;

use crate::{Error, Examples, Model, Result, Runtime};
use coalitions::Game;
use columns::Columns;
use score::Scorer;
use shares::{Problem, Shares};

const MOST_PERMUTATIONS: usize = 1_000_000;
/// What a name and the bookkeeping of one column take.
const COLUMN_BYTES: usize = 100;

/// Explains a model's scores on some rows.
#[derive(Clone, Debug)]
pub struct Explainer<'a> {
    model: &'a Model,
    background: Option<Examples<'a>>,
    is_raw: bool,
    permutations: usize,
    influences: usize,
    own_kernel: Option<OwnKernel<'a>>,
}

impl<'a> Explainer<'a> {
    /// It explains [`Model::scores`], or for a regression [`Model::predict_values`]. A classifier
    /// that [`Auto`](crate::Auto) made has its [log-odds](Score::LogOdds) explained.
    pub fn new(model: &'a Model) -> Self {
        Self {
            model,
            background: None,
            is_raw: false,
            permutations: 200,
            influences: 5,
            own_kernel: None,
        }
    }

    /// The rows that stand in for the columns that are left out. All are used, and the time grows
    /// with their number. [`Background`] has the defaults.
    pub fn background(self, rows: &Examples<'a>) -> Self {
        Self { background: Some(rows.clone()), ..self }
    }

    /// Explains [`Model::decision_values`] instead: a value for each pair of classes in place of
    /// their votes, the root or logarithm that a regression was fitted to, or what precedes log-odds.
    pub fn raw(self, is_raw: bool) -> Self {
        Self { is_raw, ..self }
    }

    /// Where values must be sampled, the orders of the columns to try for each row: 200 by default,
    /// and at least 4 for each background row. Four times as many halve the error.
    pub fn permutations(self, permutations: usize) -> Self {
        Self { permutations, ..self }
    }

    /// How many training rows to list for each score, and as many against it: 5 by default.
    pub fn influences(self, influences: usize) -> Self {
        Self { influences, ..self }
    }

    #[doc(hidden)]
    pub fn own_kernel(self, kernel: OwnKernel<'a>) -> Self {
        Self { own_kernel: Some(kernel), ..self }
    }

    /// Explains each of these rows, which are as for [`Model::scores`].
    pub fn explain(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<Explanation> {
        if !(1..=MOST_PERMUTATIONS).contains(&self.permutations) {
            let expected = format!("from 1 to {MOST_PERMUTATIONS}");
            return Err(Error::parameter("permutations", self.permutations, expected));
        } else if examples.is_empty() {
            return Err(Error::Data("there are no rows to explain".into()));
        }
        let model = self.model;
        let terms = (model.support().len() + model.intercepts().len()) as f64;
        let work = 1e3 * model.kernel().work(examples, examples.len() as f64 * terms);
        Job::run(runtime, work, |job| self.run(examples, job))
    }

    fn run(&self, examples: &Examples<'_>, job: &Job<'_>) -> Result<Explanation> {
        let (model, scorer) = (self.model, Scorer::new(self.model, self.is_raw));
        let raw = model.read_by_schema(examples)?;
        let width = examples.width().max(self.background.as_ref().map_or(0, Examples::width));
        let count = if self.own_kernel.is_some() { width } else { Columns::count(model, width) };
        check_size(examples.len(), count, scorer.outputs(), job)?;
        let columns = match &self.own_kernel {
            Some(kernel) => Columns::of_own_kernel(model, kernel),
            None => Columns::new(model, count)?,
        };
        let rows = columns.separate(&raw, job)?;
        let (background, others) = background::choose(self.background.as_ref(), &columns, job)?;

        let prepared = columns.prepared(&rows)?;
        let scores = scorer.scores(&prepared, job)?;
        let usual = others.as_ref().map(|others| columns.prepared(others)).transpose()?;
        let base_values = match &usual {
            Some(usual) => shares::means(&scorer.scores(usual, job)?, scorer.outputs()),
            None => scorer.of_functions(model.intercepts().to_vec()),
        };
        let mut shares = Shares::zeros(rows.len(), count, scorer.outputs());
        match &others {
            Some(others) if count > 1 => {
                let permutations = self.permutations;
                let problem = Problem { columns: &columns, rows: &rows, others, permutations };
                add_values(&problem, &scorer, &mut shares, job)?;
            }
            _ => shares.add_differences(0, &scores, &base_values),
        }
        if model.zero_within() > 0.0 {
            shares.spread_remainders(&scores, base_values[0]);
        }
        let (values, standard_errors) = shares.finish()?;
        let influences =
            influence::heaviest(&scorer, &prepared, usual.as_ref(), self.influences, job)?;
        Ok(Explanation {
            influences,
            cells: columns.cells(&raw, &rows)?,
            feature_names: columns.names,
            output_names: scorer.output_names(),
            score: scorer.score(),
            background,
            values,
            standard_errors,
            base_values,
            scores,
        })
    }
}

/// Term by term if the scores are sums of the kernel's values, and otherwise as one game.
fn add_values(
    problem: &Problem<'_>,
    scorer: &Scorer<'_>,
    shares: &mut Shares,
    job: &Job<'_>,
) -> Result<()> {
    if scorer.is_additive() && problem.columns.own_kernel.is_none() {
        terms::add(problem, shares, job)?;
        shares.scale(|function| scorer.slope(function));
        return Ok(());
    }
    let worth = &|rows: &Examples<'_>, job: &Job<'_>| scorer.scores(rows, job);
    let players = &vec![true; shares.columns];
    Game { players, worth }.add(problem, shares, job)
}

/// The values are dense, however sparse the rows.
fn check_size(rows: usize, columns: usize, outputs: usize, job: &Job<'_>) -> Result<()> {
    let values = rows as f64 * columns as f64 * outputs as f64;
    if size_of::<f64>() as f64 * values + COLUMN_BYTES as f64 * columns as f64 > job.memory() as f64
    {
        return Err(Error::Resources(format!(
            "{rows} × {columns} × {outputs} values, for the rows, columns and outputs, exceed the \
             memory budget of {} MiB; explain fewer rows at a time",
            job.memory() >> 20
        )));
    }
    Ok(())
}
