//! Fitting many settings on many folds, with the work that they have in common done once.

use std::time::Instant;

use mercer_kernels::Job;

use super::shared::Matrix;
use super::{Metric, Split};
use crate::learn::svm::path::{self, View};
use crate::learn::{Knob, landmark};
use crate::{
    Error, Examples, Input, Kernel, Labels, Learner, Model, Preparation, Result, Runtime, Scaling,
};

/// With fewer rows than this, threads are better spent on several fits than within one.
const SMALL: usize = 5000;

/// The rows, and how they are held out.
#[derive(Clone, Copy)]
pub struct Trials<'a> {
    /// As they were given.
    pub examples: &'a Examples<'a>,
    /// Those of all the rows.
    pub labels: &'a Labels,
    /// One for each fold.
    pub splits: &'a [Split],
    /// It is fitted in each fold.
    pub scaling: Scaling,
}

/// One setting's fit on one fold.
pub struct Cell<'a> {
    /// The learner's place among those given.
    pub setting: usize,
    /// The split's place.
    pub fold: usize,
    /// The time of the fit.
    pub seconds: f64,
    fitted: Result<Model, &'a Error>,
    /// The held-out rows as that model takes them, if there is a model.
    held_out: Option<&'a Fold<'a>>,
    /// The kernel and the rows that a matrix stood in for.
    replaced: Option<(&'a Kernel, &'a Examples<'a>)>,
    runtime: &'a Runtime,
}

type Judge<'j> = dyn Fn(Cell<'_>) -> Result<()> + Sync + 'j;

/// A fold's rows, prepared. Held-out rows have no weight in `labels`.
struct Fold<'a> {
    number: usize,
    preparation: Preparation,
    examples: Examples<'a>,
    labels: Labels,
    test: Examples<'a>,
    test_labels: Labels,
}

impl Cell<'_> {
    fn fit(&self) -> Result<(&Model, &Fold<'_>)> {
        let model = self.fitted.as_ref().map_err(|error| Error::Data(error.to_string()))?;
        Ok((model, self.held_out.expect("a model has a fold")))
    }

    /// On the held-out rows.
    pub fn score(&self, metric: Metric) -> Result<f64> {
        let (model, fold) = self.fit()?;
        metric.of(model, &fold.test, &fold.test_labels, self.runtime)
    }

    /// Each held-out row's loss: 1 for a wrong class, or the squared error.
    pub(crate) fn losses(&self) -> Result<Vec<f64>> {
        let (model, Fold { test, test_labels, .. }) = self.fit()?;
        Ok(match &test_labels.target {
            crate::labels::Target::Classes { of_row, .. } => {
                let predicted = model.classify(test, self.runtime)?;
                predicted.iter().zip(of_row).map(|(a, b)| f64::from(a != b)).collect()
            }
            target => {
                let predicted = model.predict_values(test, self.runtime)?.into_iter().enumerate();
                predicted.map(|(row, value)| (value - target.value(row)).powi(2)).collect()
            }
        })
    }

    /// The model, for raw rows. A precomputed one takes a column for each of all the rows.
    pub fn model(&self) -> Result<Model> {
        let (model, fold) = self.fit()?;
        match self.replaced {
            Some((kernel, examples)) => model.with_rows_of(kernel, examples),
            None => Ok(model.clone().prepared_by(fold.preparation.clone())),
        }
    }
}

/// Settings that differ only along a path, in the order to fit them.
struct Path<'a> {
    places: Vec<usize>,
    /// With the kernel that reads `examples`.
    learners: Vec<Learner>,
    examples: &'a Examples<'a>,
    replaced: Option<(Kernel, &'a Examples<'a>)>,
}

impl<'a> Trials<'a> {
    /// For rows and splits that come from outside.
    pub fn check(&self) -> Result<()> {
        self.labels.weights(self.examples.len())?;
        super::folds::check_given(self.splits, self.examples.len())
    }

    /// Hands `judge` each setting's fit on each fold, from any thread, until the time limit.
    pub fn run(&self, learners: &[Learner], job: &Job<'_>, judge: &Judge<'_>) -> Result<()> {
        let mut paths: Vec<Vec<usize>> = Vec::new();
        for (place, learner) in learners.iter().enumerate() {
            match paths.iter_mut().rfind(|path| learners[path[0]].shares_path_with(learner)) {
                Some(path) => path.push(place),
                None => paths.push(vec![place]),
            }
        }
        let mut by_matrix: Vec<(Option<Matrix>, Vec<Vec<usize>>)> = Vec::new();
        for mut path in paths {
            let key = |&at: &usize| {
                [Knob::Epsilon, Knob::Nu, Knob::C].map(|knob| learners[at].knob(knob))
            };
            path.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal));
            let matrix = self.matrix(&learners[path[0]], learners.len(), job).map(|both| both.0);
            match by_matrix.iter_mut().find(|entry| entry.0 == matrix) {
                Some(entry) => entry.1.push(path),
                None => by_matrix.push((matrix, vec![path])),
            }
        }
        for (matrix, paths) in by_matrix {
            if job.is_out_of_time() {
                break;
            }
            // If the matrix cannot be had, each fit says why.
            let matrix = match matrix
                .map(|matrix| matrix.compute(self.examples, &job.nested(job.memory())))
            {
                Some(Err(error)) if error.ends_a_search() => return Err(error),
                matrix => matrix.and_then(Result::ok),
            };
            let path = |places: Vec<usize>| {
                let own = places.iter().map(|&at| learners[at].clone());
                let reading = self.matrix(&learners[places[0]], learners.len(), job);
                let Some((examples, (_, kernel))) = matrix.as_ref().zip(reading) else {
                    return Path {
                        learners: own.collect(),
                        places,
                        examples: self.examples,
                        replaced: None,
                    };
                };
                let replaced = Some((learners[places[0]].kernel(), self.examples))
                    .filter(|own| !own.0.is_precomputed());
                let learners = own.map(|learner| learner.with_kernel(kernel.clone())).collect();
                Path { places, learners, examples, replaced }
            };
            let paths: Vec<Path<'_>> = paths.into_iter().map(path).collect();
            let left = job.memory() - matrix.as_ref().map_or(0, |all| 8 * all.len() * all.len());
            self.run_paths(&paths, left, job, judge)?;
        }
        Ok(())
    }

    /// The matrix to compute first, if it fits the budget and is less work than the fits would do.
    fn matrix(
        &self,
        learner: &Learner,
        settings: usize,
        job: &Job<'_>,
    ) -> Option<(Matrix, Kernel)> {
        let (len, kernel) = (self.examples.len(), learner.kernel());
        let per_fit = match learner {
            Learner::Landmark(svm) if matches!(svm.landmarks, crate::Landmarks::Given(_)) => {
                return None;
            }
            Learner::Landmark(svm) => svm.landmarks.count(),
            _ => len,
        };
        let is_worth = len / 2 <= per_fit.saturating_mul(settings * self.splits.len());
        let is_prepared =
            !self.examples.column_names().is_empty() || kernel.input() == Input::Columns;
        let fits = 8.0 * (len as f64).powi(2) <= 0.75 * job.memory() as f64;
        Matrix::of(&kernel, self.examples).filter(|_| is_worth && fits && !is_prepared)
    }

    fn run_paths(
        &self,
        paths: &[Path<'_>],
        memory: usize,
        job: &Job<'_>,
        judge: &Judge<'_>,
    ) -> Result<()> {
        let is_light = |path: &Path<'_>| match &path.learners[0] {
            // What two paths would store side by side, one had better have to itself.
            Learner::Svm(_) => {
                path.examples.values_per_row() < 64.0
                    || 4 * self.examples.len().pow(2) * job.threads() < memory
            }
            Learner::Landmark(svm) => {
                self.examples.len() < SMALL
                    && 256 * svm.landmarks.count().min(self.examples.len()).pow(2) * job.threads()
                        < memory
            }
            _ => self.examples.len() < SMALL,
        };
        let together = if paths.iter().all(is_light) { paths.len().min(job.threads()) } else { 1 };
        let runtime = job.nested(memory / together.max(1));
        let run = |path: &Path<'_>| self.run_path(path, &runtime, job, judge);
        if together > 1 { job.map(paths, run).map(drop) } else { paths.iter().try_for_each(run) }
    }

    fn run_path(
        &self,
        path: &Path<'_>,
        runtime: &Runtime,
        job: &Job<'_>,
        judge: &Judge<'_>,
    ) -> Result<()> {
        let report = |step: usize,
                      fold: usize,
                      held_out: Option<&Fold<'_>>,
                      fitted: Result<Model, &Error>,
                      seconds| {
            // A fit that the time limit cut short would be misjudged.
            if job.is_out_of_time() {
                return Ok(());
            }
            let replaced = path.replaced.as_ref().map(|(kernel, examples)| (kernel, *examples));
            judge(Cell {
                setting: path.places[step],
                fold,
                seconds,
                fitted,
                held_out,
                replaced,
                runtime,
            })?;
            job.progress().solved += 1;
            Ok(())
        };
        let fail = |steps: std::ops::Range<usize>, fold: usize, error: Error| match error
            .ends_a_search()
        {
            true => Err(error),
            false => {
                steps.into_iter().try_for_each(|step| report(step, fold, None, Err(&error), 0.0))
            }
        };
        let done = |step: usize, fold: &Fold<'_>, fitted: Result<Model>, seconds: f64| match fitted
        {
            Ok(model) => report(step, fold.number, Some(fold), Ok(model), seconds),
            Err(error) => fail(step..step + 1, fold.number, error),
        };
        // Each fold has its own copy of rows that are prepared.
        let bytes = 8.0 * path.examples.len() as f64 * path.examples.values_per_row();
        let is_copied = self.scaling != Scaling::None || !path.examples.column_names().is_empty();
        let at_once =
            if is_copied { (job.memory() as f64 / (4.0 * bytes)) as usize } else { usize::MAX };
        let numbers: Vec<usize> = (0..self.splits.len()).collect();
        for numbers in numbers.chunks(at_once.clamp(1, 16)).take_while(|_| !job.is_out_of_time()) {
            let mut folds = Vec::new();
            for &number in numbers {
                match self.fold(path, number) {
                    Ok(fold) => folds.push(fold),
                    Err(error) => fail(0..path.places.len(), number, error)?,
                }
            }
            let svms: Vec<_> = path.learners.iter().filter_map(Learner::as_path_step).collect();
            if svms.is_empty() {
                for fold in folds.iter().take_while(|_| !job.is_out_of_time()) {
                    let outcome =
                        self.fit_apart(path, fold, runtime, &mut |step, fitted, seconds| {
                            done(step, fold, fitted, seconds)
                        });
                    outcome.or_else(|error| fail(0..path.places.len(), fold.number, error))?;
                }
                continue;
            }
            let views = folds.iter().map(|fold| View {
                examples: &fold.examples,
                labels: &fold.labels,
                kernel: fold.preparation.kernel(),
            });
            let each =
                |step: usize, at: usize, fitted, seconds| done(step, &folds[at], fitted, seconds);
            if let Err(error) =
                path::fit(&svms, &views.collect::<Vec<_>>(), self.labels, runtime, &each)
            {
                if error.ends_a_search() {
                    return Err(error);
                }
                folds.iter().try_for_each(|fold| {
                    fail(0..svms.len(), fold.number, Error::Data(error.to_string()))
                })?;
            }
        }
        Ok(())
    }

    fn fold<'p>(&self, path: &Path<'p>, number: usize) -> Result<Fold<'p>> {
        let Split { train, test } = &self.splits[number];
        let mut weights = vec![0.0; self.labels.len()];
        train.iter().for_each(|&row| weights[row] += self.labels.row_weight(row));
        let labels = self.labels.clone().weighted(weights)?;
        labels.weights(path.examples.len())?;
        let preparation =
            Preparation::fit(path.examples, &labels, &path.learners[0].kernel(), self.scaling)?;
        let examples = preparation.apply(path.examples)?;
        let (test, test_labels) = (examples.part(test, None)?, self.labels.select(test));
        Ok(Fold { number, preparation, examples, labels, test, test_labels })
    }

    /// Fits on a copy of a fold's training rows, so that draws by row number are those of such a fit.
    fn fit_apart(
        &self,
        path: &Path<'_>,
        fold: &Fold<'_>,
        runtime: &Runtime,
        each: &mut (dyn FnMut(usize, Result<Model>, f64) -> Result<()> + Send),
    ) -> Result<()> {
        let (rows, kernel) = (&self.splits[fold.number].train, fold.preparation.kernel());
        let examples = fold.examples.part(rows, kernel.is_precomputed().then_some(rows))?;
        let (labels, mut started) = (self.labels.select(rows), Instant::now());
        let learners =
            path.learners.iter().map(|learner| learner.clone().prepared_by(&fold.preparation));
        let learners = learners.collect::<Result<Vec<_>>>()?;
        let mut done = |step: usize, fitted: Result<Model>| {
            let fitted = fitted.and_then(|model| model.renumbered(rows, fold.examples.len()));
            let outcome = each(step, fitted, started.elapsed().as_secs_f64());
            started = Instant::now();
            outcome
        };
        if let Learner::Landmark(first) = &learners[0] {
            let costs: Vec<f64> =
                learners.iter().filter_map(|learner| learner.knob(Knob::C)).collect();
            return landmark::fit_path(first, &costs, (&examples, &labels), runtime, &mut done);
        }
        learners
            .iter()
            .enumerate()
            .try_for_each(|(step, learner)| done(step, learner.fit(&examples, &labels, runtime)))
    }
}
