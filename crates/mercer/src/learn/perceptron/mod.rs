//! The perceptron (Rosenblatt, 1958), in a kernel's feature space.
//!
//! With two classes it predicts the second when w·φ(x) ≥ 0, and on a mistake adds ±φ(x) to w. With
//! more, each class has a w, and a mistake adds φ(x) to the right one and takes it from the one that
//! won. A bias is one more feature, which is always 1, and normalising comes after it.

mod dual;
mod passes;
mod primal;
mod specification;

use mercer_kernels::Job;
use mercer_kernels::defaults::settle;

use super::algorithm::recipe;
use super::checks;
use crate::model::{Description, History, Output};
use crate::{
    Error, Examples, Kernel, Labels, Mistakes, Model, Result, Runtime, Variant, Warning,
    WarningKind,
};
use dual::Dual;
use passes::{Batch, Outcome};
use primal::Primal;

/// A perceptron, ready to be fitted. It takes the rows in their order, with no bias.
///
/// ```
/// use mercer::{Examples, Labels, Perceptron, Runtime};
///
/// let rows = Examples::dense(vec![-72.0, -54.0, -0.8, 0.6], 2)?;
/// let (labels, runtime) = (Labels::classes([-1, 1])?, Runtime::default());
/// let perceptron = Perceptron::new("linear".parse()?);
/// let count = |model: mercer::Model| model.mistakes().map(|mistakes| mistakes.count);
/// assert_eq!(count(perceptron.fit(&rows, &labels, &runtime)?), Some(27));
/// assert_eq!(count(perceptron.normalize(true).fit(&rows, &labels, &runtime)?), Some(2));
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Perceptron {
    kernel: Kernel,
    variant: Variant,
    margin: f64,
    bias: bool,
    normalize: bool,
    shuffle: bool,
    budget: Option<usize>,
    epochs: u64,
}

/// What the earlier batches left.
#[derive(Clone, Copy)]
struct Earlier<'a> {
    model: &'a Model,
    history: &'a History,
}

impl Perceptron {
    /// The plain perceptron, with no bias.
    pub fn new(kernel: Kernel) -> Self {
        Self {
            kernel,
            variant: Variant::Plain,
            margin: 0.1,
            bias: false,
            normalize: false,
            shuffle: false,
            budget: None,
            epochs: 100,
        }
    }

    /// Replaces the similarity.
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// The default is [`Variant::Plain`].
    pub fn variant(self, variant: Variant) -> Self {
        Self { variant, ..self }
    }

    /// The normalised margin that [`Variant::Margin`] reaches half of. The default is 0.1.
    pub fn margin(self, margin: f64) -> Self {
        Self { margin, ..self }
    }

    /// Whether to add a feature that is always 1.
    pub fn bias(self, bias: bool) -> Self {
        Self { bias, ..self }
    }

    /// Whether each example is scaled to length 1 in the feature space.
    pub fn normalize(self, normalize: bool) -> Self {
        Self { normalize, ..self }
    }

    /// Whether to take the rows in a random order, the same in every pass.
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self { shuffle, ..self }
    }

    /// The most examples to store. The oldest then makes room, as if it had never been learnt.
    pub fn budget(self, examples: usize) -> Self {
        Self { budget: Some(examples), ..self }
    }

    /// The most passes of [`Perceptron::fit`], which ends after one without a mistake. The default
    /// is 100.
    pub fn epochs(self, epochs: u64) -> Self {
        Self { epochs, ..self }
    }

    /// Checks the parameters, as [`Perceptron::fit`] does first.
    pub fn check(&self) -> Result<()> {
        checks::fraction("the margin", self.margin)?;
        match self.budget {
            Some(0) => Err(Error::parameter("the budget", 0, "at least 1")),
            Some(budget) if self.variant == Variant::Margin => {
                Err(Error::parameter("the budget", budget, "absent for the margin perceptron"))
            }
            _ if self.epochs == 0 => Err(Error::parameter("the number of passes", 0, "at least 1")),
            _ => Ok(()),
        }
    }

    /// Trains a model. A row of weight 2 is presented twice running.
    pub fn fit(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        labels.weights(examples.len())?;
        self.run(None, examples, labels, false, runtime)
    }

    /// Goes on from an earlier model, or starts one, with one pass over these rows. The labels list
    /// every class each time, as [`Labels::numbered`] can. The kernel stays that of the first batch,
    /// which settles an omitted `gamma`. A precomputed matrix has a column for each row of every
    /// batch so far, and of this one.
    pub fn partial_fit(
        &self,
        earlier: Option<&Model>,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        let Some(model) = earlier else {
            return self.run(None, examples, labels, true, runtime);
        };
        let is_same =
            |history: &&History| (history.variant, history.bias) == (self.variant, self.bias);
        let Some(history) = model.parts().history.as_ref().filter(is_same) else {
            let problem = "the earlier model is not a perceptron of this variant and bias";
            return Err(Error::Data(problem.into()));
        };
        if model.classes() != labels.class_names() {
            return Err(Error::Data("the classes are not those of the earlier batches".into()));
        }
        let examples = match model.kernel().is_precomputed() {
            true => examples.clone(),
            false => model.conform(examples, runtime)?,
        };
        let continued = self.clone().kernel(model.specification().kernel);
        let earlier = Some(Earlier { model, history });
        let mut updated = continued.run(earlier, &examples, labels, true, runtime)?;
        if let Some(preparation) = model.preparation() {
            updated = updated.prepared_by(preparation.clone());
        }
        if let Some(schema) = model.schema() {
            updated = updated.with_schema(schema.clone());
        }
        Ok(updated)
    }

    fn run(
        &self,
        earlier: Option<Earlier<'_>>,
        examples: &Examples<'_>,
        labels: &Labels,
        online: bool,
        runtime: &Runtime,
    ) -> Result<Model> {
        self.check()?;
        let (names, of_row) = labels.as_classes()?;
        let mut history = earlier.map_or_else(|| self.start(), |earlier| earlier.history.clone());
        self.check_batch(examples, labels, history.rows)?;
        let stored = earlier.map_or(0, |earlier| earlier.model.support().len());
        let pairs = examples.len() as f64 * (examples.len() + stored) as f64;
        let work = if self.kernel.is_linear() { 0.0 } else { self.kernel.work(examples, pairs) };
        Job::run(runtime, work, |job| {
            let kernel = match earlier {
                Some(earlier) => earlier.model.kernel().clone(),
                None => settle(&self.kernel, examples, labels.row_weights.as_deref(), job)?,
            };
            let width = examples.width().max(earlier.map_or(0, |earlier| earlier.model.width()));
            let recipe = recipe(self, labels.class_weights.clone(), job.seed());
            let output = Output::against_rest(names.len());
            let description = Description {
                classes: names.to_vec(),
                support_counts: vec![0; names.len()],
                ..Description::new(recipe, self.main_parameters(), kernel, width, output)
            };
            let described = |outcome: Outcome| Description {
                iterations: vec![outcome.passes; description.functions()],
                warnings: self.warning(outcome).filter(|_| !online).into_iter().collect(),
                ..description.clone()
            };
            let passes = if online { 1 } else { self.epochs };
            let batch = Batch::new(self, labels, of_row, passes, job);
            let is_primal = match earlier {
                Some(_) => !history.primal.is_empty(),
                None => self.suits_primal(&description),
            };
            Model::new(if is_primal {
                let mut weights = Primal::new(&description, examples, &history)?;
                let outcome = batch.run(&mut weights, &mut history, job)?;
                weights.finish(described(outcome), history)?
            } else {
                Dual::with(&description, examples, earlier, &batch, job, |mut weights| {
                    let outcome = batch.run(&mut weights, &mut history, job)?;
                    weights.finish(described(outcome), history)
                })?
            })
        })
    }

    fn start(&self) -> History {
        History {
            variant: self.variant,
            bias: self.bias,
            mistakes: Mistakes { count: 0, presented: 0.0, bound: None },
            rows: 0,
            squared_norm: 0.0,
            updates: Vec::new(),
            primal: Vec::new(),
        }
    }

    fn check_batch(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        earlier_rows: usize,
    ) -> Result<()> {
        labels.check_len(examples.len())?;
        let all = earlier_rows + examples.len();
        let total: f64 = (0..labels.len()).map(|row| labels.weight(row)).sum();
        let problem = if labels.class_names().len() < 2 {
            "there is only one class, and a classifier needs two; list them all".into()
        } else if !total.is_finite() || all > u32::MAX as usize {
            "the rows or their weights are too many to count".into()
        } else if total == 0.0 && earlier_rows == 0 {
            "there are no rows with weight to train on".into()
        } else if self.kernel.is_precomputed() && examples.width() != all {
            let width = examples.width();
            format!(
                "a precomputed kernel needs a column for each of the {all} rows so far, not {width}"
            )
        } else {
            return if earlier_rows == 0 { self.kernel.check(examples) } else { Ok(()) };
        };
        Err(Error::Data(problem))
    }

    /// Whether w itself can stand in for the stored examples.
    fn suits_primal(&self, description: &Description) -> bool {
        description.kernel.is_linear()
            && self.variant != Variant::Voted
            && self.budget.is_none()
            && Primal::has_room(description)
    }

    fn main_parameters(&self) -> Vec<(&'static str, f64)> {
        let mut parameters = vec![("bias", self.bias.into()), ("normalize", self.normalize.into())];
        parameters.extend((self.variant == Variant::Margin).then_some(("margin", self.margin)));
        parameters.extend(self.budget.map(|budget| ("budget", budget as f64)));
        parameters
    }

    /// Votes and averages are meant for rows that no w separates.
    fn warning(&self, outcome: Outcome) -> Option<Warning> {
        let Outcome { passes, last_mistakes, out_of_time } = outcome;
        let message = match self.variant {
            _ if out_of_time => "the fit did not converge: the time limit was reached".into(),
            Variant::Plain | Variant::Margin if last_mistakes > 0 => format!(
                "the fit did not converge: pass {passes} still made {last_mistakes} updates, so the \
                 classes may not be separable in this way; try the averaged variant, a bias, or \
                 shuffled rows"
            ),
            _ => return None,
        };
        Some(Warning { kind: WarningKind::NotConverged, message })
    }
}
