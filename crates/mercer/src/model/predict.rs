//! Evaluating a model's decision functions on new rows.
//!
//! Every number that a model returns is computed in `f64`. Only when the answer is a class are the
//! rows first tried in `f32`; those whose class its rounding could change are then done again. So a
//! row's result never depends on the rows around it.

use mercer_kernels::evaluate::Profile;
use mercer_kernels::matrix::{Combination, Precision, Product, Sums};
use mercer_kernels::vectors::Vectors;
use mercer_kernels::{Job, KernelMatrix};

use super::decide::{self, Values};
use super::{Coefficients, History, Model, Output, Variant, probability};
use crate::{Error, Examples, Result, Runtime, Task};

/// A value is in doubt within this many times a bound on its noise's standard deviation.
const DEVIATIONS: f64 = 7.0;
/// With errors of half the margin, so many rows would be done again that `f32` saves nothing.
const MOST_MEAN_ERROR: f64 = 0.5;

/// What prediction keeps from call to call.
pub struct Engine {
    /// Among the support vectors, unless the kernel is precomputed.
    matrix: Option<KernelMatrix<'static>>,
    combination: Combination,
    /// How far each function's value may be out in `f32`, if that is worth trying.
    single_errors: Option<Vec<f64>>,
}

/// Turns the values of some rows into as many results, or a fixed number for each.
type Finish<'f, R> = &'f (dyn Fn(&Values<'_>, &mut [R]) + Sync);

/// Decides for some rows, given how far each function's value may be out. `None` is a doubt.
type Decide<'d> = &'d (dyn Fn(&Values<'_>, Option<&[f64]>, &mut [Option<u32>]) + Sync);

impl Model {
    /// Each row's class, as its place in [`Model::classes`]. If the model gives probabilities, it
    /// is the most probable class, or with [`Model::class_weights`] the one with the largest
    /// weight × probability. Otherwise it is as [`Model::vote`].
    pub fn classify(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<u32>> {
        if self.parts.sigmoids.is_empty() || self.is_multilabel() {
            return self.vote(examples, runtime);
        }
        let probabilities = self.probabilities(examples, runtime)?;
        let equal = vec![1.0; self.classes().len()];
        let weights = self.class_weights().unwrap_or(&equal);
        let class = |row: &[f64]| {
            let merits = row.iter().zip(weights).map(|(probability, weight)| weight * probability);
            decide::first_largest(merits) as u32
        };
        Ok(probabilities.chunks(weights.len()).map(class).collect())
    }

    /// Each row's class by the decision functions alone: the one that wins most pairs, or has the
    /// highest value against the rest. A tie goes to the earlier class.
    pub fn vote(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<u32>> {
        if self.task() != Task::Classification {
            return Err(Error::Data(format!(
                "the {} model predicts values, not classes",
                self.learner()
            )));
        } else if self.is_multilabel() {
            let problem = "the model gives a row any number of labels, not one class; use \
                           predict_labels, or `mercer predict`";
            return Err(Error::Data(problem.into()));
        }
        self.decisions(examples, runtime, 1, &|values, errors, out| {
            decide::classes(&self.parts.description, values, errors, out)
        })
    }

    /// Each row's labels, as ascending places in [`Model::classes`], if the model
    /// [is multi-label](Model::is_multilabel). They are those whose decision value is positive. If the
    /// model gives probabilities, they are those that are likelier than not, once the
    /// [class weights](Model::class_weights) have multiplied both sides.
    pub fn predict_labels(
        &self,
        examples: &Examples<'_>,
        runtime: &Runtime,
    ) -> Result<Vec<Vec<u32>>> {
        if !self.is_multilabel() {
            let problem = "the model was not trained on rows with several labels";
            return Err(Error::Data(problem.into()));
        }
        let labels = self.classes().len();
        let flags = if self.parts.sigmoids.is_empty() {
            self.decisions(examples, runtime, labels, &decide::labels)?
        } else {
            let weights = self.class_weights().map_or(&[[1.0; 2]][..], |all| all.as_chunks().0);
            let flag = |(probability, [lacks, has]): (f64, &[f64; 2])| {
                u32::from(has * probability > lacks * (1.0 - probability))
            };
            let probabilities = self.probabilities(examples, runtime)?;
            probabilities.into_iter().zip(weights.iter().cycle()).map(flag).collect()
        };
        let places = |row: &[u32]| (0..labels as u32).filter(|&at| row[at as usize] == 1).collect();
        Ok(flags.chunks(labels).map(places).collect())
    }

    /// So many decisions for each row, in `f32` where none of a row's is left in doubt.
    fn decisions(
        &self,
        examples: &Examples<'_>,
        runtime: &Runtime,
        per_row: usize,
        decide: Decide<'_>,
    ) -> Result<Vec<u32>> {
        self.run(examples, runtime, |examples, job| {
            let mut rows: Vec<u32> = (0..examples.len() as u32).collect();
            let mut all = vec![None; rows.len() * per_row];
            if let Some(errors) = self.engine(job)?.and_then(|engine| engine.single_errors.as_ref())
            {
                let finish = |values: &Values<'_>, out: &mut [_]| decide(values, Some(errors), out);
                all = self.evaluate(examples, &rows, Precision::Single, per_row, job, &finish)?;
                rows.retain(|&row| all[row as usize * per_row..][..per_row].contains(&None));
            }
            let finish = |values: &Values<'_>, out: &mut [_]| decide(values, None, out);
            let exact = self.evaluate(examples, &rows, Precision::Double, per_row, job, &finish)?;
            for (&row, own) in rows.iter().zip(exact.chunks(per_row)) {
                all[row as usize * per_row..][..per_row].copy_from_slice(own);
            }
            all.into_iter().map(|decision| decision.ok_or(Error::Overflow)).collect()
        })
    }

    /// Each row's predicted value: a regression's estimate, or 1 for an inlier and −1 for an outlier.
    /// With several [targets](Model::targets), a row has an estimate of each.
    pub fn predict_values(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<f64>> {
        if self.task() == Task::Classification {
            return Err(Error::Data(format!(
                "the {} model predicts classes, not values",
                self.learner()
            )));
        }
        let mut values = self.decision_values(examples, runtime)?;
        if self.task() == Task::Novelty {
            // A model from LIBSVM allows nothing for precision, so that its 0 is an outlier.
            let boundary = -self.zero_within();
            values.iter_mut().for_each(|value| *value = if *value > boundary { 1.0 } else { -1.0 });
        }
        values.iter_mut().for_each(|value| *value = self.parts.description.link.estimate(*value));
        Ok(values)
    }

    /// The value of every decision function, row by row.
    pub fn decision_values(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<f64>> {
        let (functions, zero_within) = (self.intercepts().len(), self.zero_within());
        self.numbers(examples, runtime, functions, &|values, out| {
            for (row, out) in out.chunks_mut(functions).enumerate() {
                let snapped = values
                    .of_row(row)
                    .map(|value| if value.abs() <= zero_within { 0.0 } else { value });
                out.iter_mut().zip(snapped).for_each(|(out, value)| *out = value);
            }
        })
    }

    /// A decision value of at most this size is zero.
    pub(crate) fn zero_within(&self) -> f64 {
        match self.parts.description.output {
            Output::Inlier { precision } => precision,
            _ => 0.0,
        }
    }

    /// With more than two classes, or with several labels for a row, a score for each, row by row;
    /// otherwise the one decision value. Between pairs, a class scores its votes, plus under a third
    /// for their strength.
    pub fn scores(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<f64>> {
        let classes = self.classes().len();
        if classes <= 2 || self.is_one_against_rest() {
            return self.decision_values(examples, runtime);
        }
        self.numbers(examples, runtime, classes, &|values, out| {
            out.chunks_mut(classes)
                .enumerate()
                .for_each(|(row, out)| decide::class_scores(values.of_row(row), out));
        })
    }

    /// The probability of each class, row by row. Those of a multi-label model need not sum to 1.
    pub fn probabilities(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<f64>> {
        let (sigmoids, classes) = (&self.parts.sigmoids, self.classes().len());
        if sigmoids.is_empty() {
            return Err(Error::Data("the model was not trained to give probabilities".into()));
        } else if self.is_multilabel() {
            let mut values = self.decision_values(examples, runtime)?;
            for (value, sigmoid) in values.iter_mut().zip(sigmoids.iter().cycle()) {
                *value = sigmoid.probability(*value);
            }
            return Ok(values);
        }
        let finish = |values: &Values<'_>, out: &mut [f64]| {
            let mut coupling =
                probability::Coupling::new(sigmoids, classes, self.is_one_against_rest());
            out.chunks_mut(classes)
                .enumerate()
                .for_each(|(row, out)| coupling.probabilities(values.of_row(row), out));
        };
        self.numbers(examples, runtime, classes, &finish)
    }

    fn numbers(
        &self,
        examples: &Examples<'_>,
        runtime: &Runtime,
        per_row: usize,
        finish: Finish<'_, f64>,
    ) -> Result<Vec<f64>> {
        let rows: Vec<u32> = (0..examples.len() as u32).collect();
        self.run(examples, runtime, |examples, job| {
            self.evaluate(examples, &rows, Precision::Double, per_row, job, finish)
        })
    }

    /// Raw rows as the kernel sees them, checked.
    pub(crate) fn conform<'a>(
        &self,
        examples: &Examples<'a>,
        runtime: &Runtime,
    ) -> Result<Examples<'a>> {
        self.attachments.conform(examples, self.kernel_input(), runtime)
    }

    pub(crate) fn read_by_schema<'a>(&self, examples: &Examples<'a>) -> Result<Examples<'a>> {
        self.attachments.read_by_schema(examples, self.kernel_input())
    }

    /// The value of every decision function, for rows as the kernel sees them.
    pub(crate) fn values_of_prepared(
        &self,
        examples: &Examples<'_>,
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let (rows, functions) = (Vec::from_iter(0..examples.len() as u32), self.intercepts().len());
        self.evaluate(examples, &rows, Precision::Double, functions, job, &|values, out| {
            for (row, out) in out.chunks_mut(functions).enumerate() {
                out.iter_mut().zip(values.of_row(row)).for_each(|(out, value)| *out = value);
            }
        })
    }

    fn run<R: Send>(
        &self,
        examples: &Examples<'_>,
        runtime: &Runtime,
        task: impl FnOnce(&Examples<'_>, &Job<'_>) -> Result<R> + Send,
    ) -> Result<R> {
        let examples = &self.conform(examples, runtime)?;
        let sources =
            if self.is_linear() { 8 * self.intercepts().len() } else { self.support().len() };
        let work = self.kernel().work(examples, examples.len() as f64 * sources as f64);
        Job::run(runtime, work, |job| task(examples, job))
    }

    fn voters(&self) -> Option<&History> {
        self.parts.history.as_ref().filter(|history| history.variant == Variant::Voted)
    }

    fn is_linear(&self) -> bool {
        self.parts.weights.is_some() && self.voters().is_none()
    }

    /// `None` for a linear model, which needs none.
    fn engine(&self, job: &Job<'_>) -> Result<Option<&Engine>> {
        if self.is_linear() {
            return Ok(None);
        } else if let Some(engine) = self.engine.get() {
            return Ok(Some(engine));
        }
        let single = self.task() == Task::Classification && self.voters().is_none();
        let precision = if single { Precision::Rounded } else { Precision::Double };
        let bind = |rows| KernelMatrix::new(self.kernel(), rows, precision, job);
        let matrix = self.support_vectors().map(bind).transpose()?;
        let profile = matrix.as_ref().map(KernelMatrix::profile);
        let functions = self.parts.coefficients.functions();
        let combination = Combination::new(functions, self.support().len(), matrix.as_ref());
        let single_errors = profile
            .filter(|_| single)
            .and_then(|profile| single_errors(&profile, &self.parts.coefficients));
        Ok(Some(self.engine.get_or_init(|| Engine { matrix, combination, single_errors })))
    }

    fn evaluate<R: Clone + Default + Send>(
        &self,
        examples: &Examples<'_>,
        rows: &[u32],
        precision: Precision,
        per_row: usize,
        job: &Job<'_>,
        finish: Finish<'_, R>,
    ) -> Result<Vec<R>> {
        let no_intercepts = self.voters().map(|_| vec![0.0; self.intercepts().len()]);
        let intercepts = no_intercepts.as_deref().unwrap_or(self.intercepts());
        let checked = |sums: Sums<'_>, out: &mut [R]| {
            let values = Values { sums, intercepts };
            if precision == Precision::Double && !values.are_finite() {
                return Err(Error::Overflow);
            }
            finish(&values, out);
            Ok(())
        };
        let Some(engine) = self.engine(job)? else {
            let weights = self.parts.weights.as_ref().expect("only linear models have no engine");
            return inner_products(weights, examples.vectors()?, rows, per_row, job, checked);
        };
        let matrix = match &engine.matrix {
            Some(matrix) => matrix.against(examples),
            None => KernelMatrix::precomputed(self.kernel(), self.support(), examples, job)?,
        };
        if let Some(history) = self.voters() {
            return history.vote(&matrix, &self.parts, rows, per_row, job, checked);
        }
        let product = Product { weights: &engine.combination, targets: rows, precision };
        matrix.multiply_then(product, per_row, job, checked)
    }
}

/// How far each function's value may be out in `f32`. `None` if that would leave too much in doubt.
fn single_errors(profile: &Profile, coefficients: &Coefficients) -> Option<Vec<f64>> {
    if !profile.suits_single() || !profile.holds_for_any_target {
        return None;
    }
    let errors =
        coefficients.functions().map(|terms| single_error(profile, terms.map(|term| term.1)));
    let errors: Vec<f64> = errors.collect();
    (errors.iter().sum::<f64>() < MOST_MEAN_ERROR * errors.len() as f64).then_some(errors)
}

/// How far a function with these coefficients may be out in `f32`.
fn single_error(profile: &Profile, coefficients: impl Iterator<Item = f64> + Clone) -> f64 {
    let size: f64 = coefficients.clone().map(f64::abs).sum();
    // Every term at its worst, with the rounding of the short sums.
    let per_unit = 2.0 * profile.error + 4.0 * f64::from(f32::EPSILON) * profile.magnitude;
    // The support vectors' noises add in squares. The row's own goes with the function's squared
    // norm, which for a classifier is at most `size`.
    let squares: f64 = coefficients.map(|value| value * value).sum();
    per_unit * size + DEVIATIONS * profile.noise * (squares + size).sqrt() + 1e-30
}

/// A linear model's sums, handed to `finish` as [`KernelMatrix::multiply_then`] does.
fn inner_products<R: Clone + Default + Send>(
    weights: &Vectors<'_>,
    vectors: &Vectors<'_>,
    rows: &[u32],
    per_row: usize,
    job: &Job<'_>,
    finish: impl Fn(Sums<'_>, &mut [R]) -> Result<()> + Sync,
) -> Result<Vec<R>> {
    let lanes = ((1 << 16) / weights.len()).clamp(1, 64);
    let batch = lanes
        * job.batch(
            rows.len().div_ceil(lanes),
            (lanes * weights.len()) as f64 * (vectors.values_per_row() + 8.0),
        );
    let mut results = vec![R::default(); rows.len() * per_row];
    job.map(rows.chunks(batch).zip(results.chunks_mut(batch * per_row)), |(rows, results)| {
        let mut sums = Vec::new();
        rows.chunks(lanes).zip(results.chunks_mut(lanes * per_row)).try_for_each(
            |(rows, results)| {
                sums.clear();
                for function in (0..weights.len()).map(|function| weights.row(function)) {
                    sums.extend(rows.iter().map(|&row| vectors.row(row as usize).inner(function)));
                }
                finish(Sums { values: &sums, stride: rows.len(), targets: rows.len() }, results)
            },
        )
    })?;
    Ok(results)
}
