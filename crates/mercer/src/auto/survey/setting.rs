//! A candidate with every parameter chosen, and the learner that fits it.

use std::fmt;

use super::candidates::Candidate;
use crate::learn::rounded;
use crate::select::{cost_scale, square};
use crate::{
    Examples, Kernel, Labels, LandmarkSvm, Landmarks, Learner, LinearSvm, Loss, Result, Runtime,
    Svm,
};

/// The rows that the scale of a kernel's values is judged from.
const ROWS_FOR_SCALE: usize = 64;
/// Values of C for a kernel of unit length, and for raw similarities to landmarks. Of settings that
/// score alike the first wins, so the likeliest comes first.
const COSTS: &[f64] = &[4.0, 1.0, 16.0, 0.25];
const RAW_COSTS: &[f64] = &[0.03, 0.004, 0.25];
/// Up to this many rows are often separable, so a nearly hard margin is tried too.
const FEW_ROWS: usize = 1000;
const HARD_COST: f64 = 128.0;
/// An exact regression's ε, as a share of the labels' spread.
const EPSILON: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Exact,
    Linear,
    Landmarks(usize),
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub kernel: Kernel,
    pub method: Method,
    c: f64,
}

impl Setting {
    /// Those of a candidate, around the scales that it has on these rows.
    pub fn all(
        candidate: &Candidate,
        examples: &Examples<'_>,
        runtime: &Runtime,
    ) -> Result<Vec<Self>> {
        let Candidate { kernel, gammas, methods, .. } = candidate;
        let settled = kernel.settled(examples, None, runtime)?;
        let rows: Vec<usize> =
            (0..examples.len()).step_by(examples.len().div_ceil(ROWS_FOR_SCALE)).collect();
        let scale = cost_scale(&square(&settled, examples, &rows, runtime)?);
        let mut all = Vec::new();
        for &method in methods {
            let mut costs = match method {
                Method::Landmarks(_) if !kernel.is_psd() => RAW_COSTS.to_vec(),
                Method::Linear => Vec::from_iter(COSTS.iter().map(|c| c * scale / 4.0)),
                _ => Vec::from_iter(COSTS.iter().map(|c| c * scale)),
            };
            if method == Method::Exact && examples.len() <= FEW_ROWS {
                costs.push(HARD_COST * scale);
            }
            for &multiple in *gammas {
                let mut gammas = kernel.omitted_gammas(&settled);
                gammas.iter_mut().for_each(|gamma| *gamma = rounded(*gamma * multiple));
                let kernel = kernel.clone().or_gammas(&gammas)?;
                // A flatter kernel takes a larger C to fit as closely.
                let stretch = if method == Method::Exact { multiple.recip().max(1.0) } else { 1.0 };
                all.extend(costs.iter().map(|c| Self {
                    kernel: kernel.clone(),
                    method,
                    c: c * stretch,
                }));
            }
        }
        Ok(all)
    }

    /// For at least this many `rows` with such labels. The linear learner has no `probabilities`.
    pub fn learner(&self, labels: &Labels, rows: usize, probabilities: bool) -> Learner {
        let Self { kernel, method, c } = self.clone();
        let (classifies, unit) = (!labels.class_names().is_empty(), labels.spread());
        match (method, classifies) {
            (Method::Exact, true) => {
                Svm::classifier(c).kernel(kernel).probabilities(probabilities).into()
            }
            (Method::Exact, false) => {
                let svm = Svm::regressor(rounded(c * unit), rounded(EPSILON * unit));
                svm.kernel(kernel).tolerance(rounded(1e-3 * unit)).into()
            }
            (Method::Linear, true) => LinearSvm::classifier(c).into(),
            (Method::Linear, false) => LinearSvm::regressor(c, 0.0).loss(Loss::SquaredHinge).into(),
            (Method::Landmarks(count), _) => {
                let svm = match classifies {
                    true => LandmarkSvm::classifier(c).probabilities(probabilities),
                    false => LandmarkSvm::regressor(c, 0.0),
                };
                svm.kernel(kernel).landmarks(Landmarks::Uniform(count.min(rows))).into()
            }
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.method {
            Method::Exact | Method::Linear => self.kernel.fmt(f),
            Method::Landmarks(_) => write!(f, "{} on landmarks", self.kernel),
        }
    }
}
