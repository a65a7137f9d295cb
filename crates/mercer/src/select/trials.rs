//! Fitting many settings on many folds, with the work that they have in common done once.

use mercer_kernels::Job;

use super::Split;
use super::cell::Judge;
use super::path::Path;
use super::shared::Matrix;
use crate::learn::Knob;
use crate::{Examples, Input, Kernel, Labels, Learner, Result, Scaling};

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

impl<'a> Trials<'a> {
    /// For rows and splits that come from outside.
    pub fn check(&self) -> Result<()> {
        self.labels.weights(self.examples.len())?;
        super::folds::check_given(self.splits, self.examples.len())
    }

    /// Hands `judge` each setting's fit on each fold, from any thread, until the time limit.
    pub fn run(&self, learners: &[Learner], job: &Job<'_>, judge: &Judge<'_>) -> Result<()> {
        let mut by_matrix: Vec<(Option<Matrix>, Vec<Vec<usize>>)> = Vec::new();
        for path in paths_among(learners) {
            let matrix = self.matrix(&learners[path[0]], learners.len(), job).map(|both| both.0);
            match by_matrix.iter_mut().find(|entry| entry.0 == matrix) {
                Some(entry) => entry.1.push(path),
                None => by_matrix.push((matrix, vec![path])),
            }
        }
        let warps = &self.shared_warps(learners, job)?[..];
        for (matrix, paths) in by_matrix {
            if job.is_out_of_time() {
                break;
            }
            // If the matrix cannot be had, each fit says why.
            let matrix = match matrix.map(|matrix| matrix.compute(self.examples, &job.nested())) {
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
                        warps,
                    };
                };
                let replaced = Some((learners[places[0]].kernel(), self.examples))
                    .filter(|own| !own.0.is_precomputed());
                let learners = own.map(|learner| learner.with_kernel(kernel.clone())).collect();
                Path { places, learners, examples, replaced, warps: &[] }
            };
            let paths: Vec<Path<'_>> = paths.into_iter().map(path).collect();
            let held = job.lease();
            held.take(matrix.as_ref().map_or(0, |all| size_of::<f64>() * all.len() * all.len()));
            self.run_paths(&paths, job.memory() - held.bytes(), job, judge)?;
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
        let per_fit = learner.algorithm().compared_rows(len)?;
        let is_worth = len / 2 <= per_fit.saturating_mul(settings * self.splits.len());
        let is_prepared =
            !self.examples.column_names().is_empty() || kernel.input() == Input::Columns;
        let fits = 8.0 * (len as f64).powi(2) <= 0.75 * job.memory() as f64;
        Matrix::of(&kernel, self.examples).filter(|_| is_worth && fits && !is_prepared)
    }
}

/// The places of the learners that share each path, in the order to fit them.
fn paths_among(learners: &[Learner]) -> Vec<Vec<usize>> {
    let mut paths: Vec<Vec<usize>> = Vec::new();
    for (place, learner) in learners.iter().enumerate() {
        let shares =
            |path: &&mut Vec<usize>| learners[path[0]].algorithm().shares_path_with(learner);
        match paths.iter_mut().rfind(shares) {
            Some(path) => path.push(place),
            None => paths.push(vec![place]),
        }
    }
    let key = |&at: &usize| [Knob::Epsilon, Knob::Nu, Knob::C].map(|knob| learners[at].knob(knob));
    for path in &mut paths {
        path.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal));
    }
    paths
}

/// A learner for a trial on this many rows. An ill-conditioned setting should not hold up the rest,
/// and its score tells on it.
pub fn hastened(learner: Learner, rows: usize) -> Learner {
    match learner {
        Learner::Svm(svm) => svm.max_iterations(60 * rows as u64).into(),
        Learner::Landmark(svm) => svm.tolerance(3e-3).max_iterations(40).into(),
        other => other,
    }
}
