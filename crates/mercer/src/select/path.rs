//! Fitting settings that share kernel values, one after another, on every fold.

use std::ops::Range;
use std::time::Instant;

use mercer_kernels::Job;

use super::cell::{Cell, Fitted, Fold, Judge};
use super::{Split, Trials};
use crate::learn::svm::path::{self, View};
use crate::{
    Error, Examples, Input, Kernel, Labels, Learner, Model, Preparation, Result, Runtime, Scaling,
};

/// The part of a time limit that the folds' warps are learned within.
const SHARE_FOR_WARPS: f64 = 0.6;
/// The most folds whose rows and solutions are held at a time.
const MOST_AT_ONCE: usize = 16;

/// Settings that differ only along a path, in the order to fit them.
pub struct Path<'a> {
    /// Among all the settings.
    pub places: Vec<usize>,
    /// With the kernel that reads `examples`.
    pub learners: Vec<Learner>,
    pub examples: &'a Examples<'a>,
    /// The kernel and the rows that a matrix stands in for.
    pub replaced: Option<(Kernel, &'a Examples<'a>)>,
    /// Each fold's learned warps, if the settings share any.
    pub warps: &'a [Option<Preparation>],
}

/// Hands one path's fits to the judge.
struct Reporter<'a> {
    path: &'a Path<'a>,
    runtime: &'a Runtime,
    job: &'a Job<'a>,
    judge: &'a Judge<'a>,
}

impl Reporter<'_> {
    fn done(
        &self,
        step: usize,
        fold: &Fold<'_>,
        fitted: Result<Model>,
        seconds: f64,
    ) -> Result<()> {
        match fitted {
            Ok(model) => self.report(step, fold.number, Ok((model, fold)), seconds),
            Err(error) => self.failed(step..step + 1, &[fold.number], error),
        }
    }

    /// Records the error for each of these steps and folds, unless it ends the search.
    fn failed(&self, steps: Range<usize>, folds: &[usize], error: Error) -> Result<()> {
        if error.ends_a_search() {
            return Err(error);
        }
        for &fold in folds {
            steps.clone().try_for_each(|step| self.report(step, fold, Err(&error), 0.0))?;
        }
        Ok(())
    }

    fn report(&self, step: usize, fold: usize, fitted: Fitted<'_>, seconds: f64) -> Result<()> {
        let Self { path, runtime, job, judge } = *self;
        // A fit that the time limit cut short would be misjudged.
        if job.is_out_of_time() {
            return Ok(());
        }
        let replaced = path.replaced.as_ref().map(|(kernel, examples)| (kernel, *examples));
        judge(Cell { setting: path.places[step], fold, seconds, fitted, replaced, runtime })?;
        job.progress().solved += 1;
        Ok(())
    }
}

impl Trials<'_> {
    pub(super) fn run_paths(
        &self,
        paths: &[Path<'_>],
        memory: usize,
        job: &Job<'_>,
        judge: &Judge<'_>,
    ) -> Result<()> {
        let is_light = |path: &Path<'_>| {
            path.learners[0].algorithm().is_light(path.examples, memory / job.threads())
        };
        let together = if paths.iter().all(is_light) { paths.len().min(job.threads()) } else { 1 };
        let runtime = job.nested();
        let run =
            |path: &Path<'_>| self.run_path(&Reporter { path, runtime: &runtime, job, judge });
        if together > 1 { job.map(paths, run).map(drop) } else { paths.iter().try_for_each(run) }
    }

    fn run_path(&self, reporter: &Reporter<'_>) -> Result<()> {
        let Reporter { path, runtime, job, .. } = *reporter;
        let steps = 0..path.places.len();
        let svms: Vec<_> = path.learners.iter().filter_map(Learner::as_path_step).collect();
        let numbers: Vec<usize> = (0..self.splits.len()).collect();
        let batches = numbers.chunks(self.folds_at_once(path.examples, job));
        for numbers in batches.take_while(|_| !job.is_out_of_time()) {
            let mut folds = Vec::new();
            for &number in numbers {
                match self.fold(path, number, runtime) {
                    Ok(fold) => folds.push(fold),
                    Err(error) => reporter.failed(steps.clone(), &[number], error)?,
                }
            }
            if svms.is_empty() {
                for fold in folds.iter().take_while(|_| !job.is_out_of_time()) {
                    if let Err(error) = self.fit_apart(fold, reporter) {
                        reporter.failed(steps.clone(), &[fold.number], error)?;
                    }
                }
                continue;
            }
            let views = Vec::from_iter(folds.iter().map(|fold| View {
                examples: &fold.examples,
                labels: &fold.labels,
                kernel: fold.preparation.kernel(),
            }));
            let each =
                |step, at: usize, fitted, seconds| reporter.done(step, &folds[at], fitted, seconds);
            if let Err(error) = path::fit(&svms, &views, self.labels, runtime, &each) {
                let numbers = Vec::from_iter(folds.iter().map(|fold| fold.number));
                reporter.failed(steps.clone(), &numbers, error)?;
            }
        }
        Ok(())
    }

    /// Each fold has its own copy of rows that are prepared, and those get a quarter of the budget.
    fn folds_at_once(&self, examples: &Examples<'_>, job: &Job<'_>) -> usize {
        if self.scaling == Scaling::None && examples.column_names().is_empty() {
            return MOST_AT_ONCE;
        }
        let bytes = (size_of::<f64>() * examples.len()) as f64 * examples.values_per_row();
        ((job.memory() as f64 / (4.0 * bytes)) as usize).clamp(1, MOST_AT_ONCE)
    }

    /// The labels with no weight but on a split's training rows.
    fn training_labels(&self, split: &Split) -> Result<Labels> {
        let mut weights = vec![0.0; self.labels.len()];
        split.train.iter().for_each(|&row| weights[row] += self.labels.row_weight(row));
        self.labels.clone().weighted(weights)
    }

    /// Learns each fold's warps once, for all the settings whose kernels read only numbers. Where
    /// that fails, each of the fold's fits says why.
    pub(super) fn shared_warps(
        &self,
        learners: &[Learner],
        job: &Job<'_>,
    ) -> Result<Vec<Option<Preparation>>> {
        let is_plain = |learner: &Learner| learner.kernel().input() == Input::Numbers;
        if self.scaling != Scaling::Learned || !learners.iter().any(is_plain) {
            return Ok(Vec::new());
        }
        let (kernel, mut all) = (Kernel::default(), Vec::new());
        for (number, split) in self.splits.iter().enumerate() {
            let share = SHARE_FOR_WARPS * (number + 1) as f64 / self.splits.len() as f64;
            let runtime = job.nested().with_share_of_time_limit(share);
            let labels = self.training_labels(split)?;
            match Preparation::fit_with(self.examples, &labels, &kernel, self.scaling, &runtime) {
                Err(error) if error.ends_a_search() => return Err(error),
                warps => all.push(warps.ok()),
            }
        }
        Ok(all)
    }

    fn fold<'p>(&self, path: &Path<'p>, number: usize, runtime: &Runtime) -> Result<Fold<'p>> {
        let split @ Split { test, .. } = &self.splits[number];
        let (labels, kernel) = (self.training_labels(split)?, path.learners[0].kernel());
        labels.weights(path.examples.len())?;
        let preparation = match path.warps.get(number) {
            Some(Some(warps)) if kernel.input() == Input::Numbers => {
                warps.shared_with(&kernel, path.examples)?
            }
            _ => Preparation::fit_with(path.examples, &labels, &kernel, self.scaling, runtime)?,
        };
        let examples = preparation.apply(path.examples)?;
        let (test, test_labels) = (examples.part(test, None)?, self.labels.select(test));
        Ok(Fold { number, preparation, examples, labels, test, test_labels })
    }

    /// Fits on a copy of a fold's training rows, so that draws by row number are those of such a fit.
    fn fit_apart(&self, fold: &Fold<'_>, reporter: &Reporter<'_>) -> Result<()> {
        let Reporter { path, runtime, .. } = *reporter;
        let (rows, kernel) = (&self.splits[fold.number].train, fold.preparation.kernel());
        let examples = fold.examples.part(rows, kernel.is_precomputed().then_some(rows))?;
        let labels = self.labels.select(rows);
        let mut started = Instant::now();
        let learners =
            path.learners.iter().map(|learner| learner.clone().prepared_by(&fold.preparation));
        let learners = learners.collect::<Result<Vec<_>>>()?;
        let mut done = |step: usize, fitted: Result<Model>| {
            let fitted = match fitted {
                Ok(model) => model.renumbered(rows, fold.examples.len()),
                Err(error) => Err(error.among(rows)),
            };
            let outcome = reporter.done(step, fold, fitted, started.elapsed().as_secs_f64());
            started = Instant::now();
            outcome
        };
        learners[0].algorithm().fit_path(&learners, &examples, &labels, runtime, &mut done)
    }
}
