//! How many landmarks? The held-out error of the real learners, as the landmarks grow.

use std::sync::{Mutex, PoisonError};

use mercer_kernels::Job;
use serde::{Deserialize, Serialize};

use super::Suggestion;
use super::sample::{Hands, Sample, Subject};
use super::yardstick::Evaluated;
use crate::select::{Metric, Split, Trials, cost_scale, hastened};
use crate::{
    Error, Examples, Kernel, LandmarkSvm, Landmarks, Learner, Mapping, Result, Scaling, Svm,
};

const SIZES: [usize; 6] = [4, 16, 32, 64, 128, 256];
const MOST_LANDMARKS: usize = 500;
/// Turns are taken until about this many rows have been evaluated.
const ENOUGH_ROWS: usize = 1000;
/// Beyond this many rows, landmarks are suggested in place of an exact fit.
const MOST_EXACT_ROWS: usize = 200_000;

/// The held-out error against the number of landmarks.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Curve {
    /// From the fewest landmarks to the most.
    pub points: Vec<Point>,
    /// The rows that each fit had.
    pub training_rows: usize,
    /// The rows that were evaluated in all.
    pub evaluated_rows: usize,
    /// The C of the last point, which the reference rows chose.
    pub c: f64,
}

/// One learner's error on the evaluation rows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Point {
    /// The number that it had.
    pub landmarks: usize,
    /// Whether it is the exact SVM, for which every training row is a landmark.
    pub exact: bool,
    /// By the diagnosis's metric.
    pub error: f64,
    /// A 95% interval for it.
    pub interval: [f64; 2],
}

struct Bench<'a> {
    kernel: Kernel,
    examples: Examples<'a>,
    sample: &'a Sample,
    is_psd: bool,
    /// For regression, the labels' standard deviation.
    spread: Option<f64>,
    /// The C that does for this kernel what 1 does for one of unit length.
    scale: f64,
    job: &'a Job<'a>,
}

/// A learner's best C on the reference rows, and its error there.
#[derive(Clone, Copy)]
struct Choice {
    loss: f64,
    c: f64,
}

/// What the reference rows of one turn chose.
struct Verdict {
    prefers_exact: bool,
    exact_c: f64,
    landmark_c: f64,
}

impl Bench<'_> {
    /// The exact SVM if there are no `landmarks`. C is in the labels' units only for that.
    fn learner(&self, kernel: &Kernel, landmarks: Option<usize>, c: f64) -> Learner {
        let probabilities = self.sample.metric == Metric::LogLoss;
        let Some(count) = landmarks else {
            let svm =
                self.spread.map_or(Svm::classifier(c), |unit| Svm::regressor(c * unit, 0.1 * unit));
            return svm.kernel(kernel.clone()).probabilities(probabilities).into();
        };
        let svm =
            self.spread.map_or(LandmarkSvm::classifier(c), |_| LandmarkSvm::regressor(c, 0.0));
        let svm = svm.mapping(if self.is_psd { Mapping::Span } else { Mapping::Raw });
        svm.kernel(kernel.clone())
            .probabilities(probabilities)
            .landmarks(Landmarks::Uniform(count))
            .into()
    }

    /// Each (landmarks, C)'s predictions for the test rows, if it could be fitted.
    fn evaluate(
        &self,
        settings: &[(Option<usize>, f64)],
        split: Split,
    ) -> Result<Vec<Result<Evaluated>>> {
        let learner =
            |&(size, c): &_| hastened(self.learner(&self.kernel, size, c), split.train.len());
        let learners: Vec<Learner> = settings.iter().map(learner).collect();
        let found = Mutex::new(Vec::from_iter(settings.iter().map(|_| Err(Error::Interrupted))));
        let trials = Trials {
            examples: &self.examples,
            labels: &self.sample.labels,
            splits: std::slice::from_ref(&split),
            scaling: Scaling::None,
        };
        trials.run(&learners, self.job, &|cell| {
            let predictions = cell.predictions(&[self.sample.metric]);
            let evaluated = predictions.map(|own| Evaluated::new(split.test.clone(), own));
            found.lock().unwrap_or_else(PoisonError::into_inner)[cell.setting] = evaluated;
            self.job.check()
        })?;
        Ok(found.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn choose(&self, landmarks: Option<usize>, hands: &Hands) -> Result<Choice> {
        let costs = match landmarks {
            None => [0.25, 1.0, 4.0, 16.0, 64.0, 256.0].map(|c| c * self.scale).to_vec(),
            Some(_) => vec![0.002, 0.016, 0.125, 1.0],
        };
        let settings: Vec<_> =
            costs.iter().map(|&c| (landmarks.map(|most| most.min(hands.fit.len())), c)).collect();
        let found = self.evaluate(
            &settings,
            Split { train: hands.fit.clone(), test: hands.reference.clone() },
        )?;
        let total = |(evaluated, c): (Result<Evaluated>, f64)| {
            Ok(Choice { loss: self.sample.yardstick().error(&evaluated?)?, c })
        };
        let better = |best: Result<Choice>, next: Result<Choice>| match (&best, &next) {
            (Ok(a), Ok(b)) if b.loss < a.loss => next,
            (Err(_), Ok(_)) => next,
            _ => best,
        };
        found.into_iter().zip(costs).map(total).reduce(better).unwrap_or(Err(Error::Interrupted))
    }

    fn point(&self, landmarks: usize, exact: bool, evaluated: &Evaluated) -> Result<Point> {
        let (error, interval) = self.sample.yardstick().with_interval(evaluated)?;
        Ok(Point { landmarks, exact, error, interval })
    }
}

pub fn measure(
    subject: &Subject,
    sample: &Sample,
    is_psd: bool,
    job: &Job<'_>,
) -> Result<(Curve, Suggestion)> {
    let (kernel, examples) = match &subject.examples {
        Some(examples) => (subject.kernel.clone(), examples.clone()),
        None => {
            (Kernel::precomputed(), Examples::dense(&subject.square.values, subject.square.len)?)
        }
    };
    let classes = sample.labels.class_names().len();
    let spread = (classes == 0).then(|| sample.labels.spread());
    let bench = Bench {
        kernel,
        examples,
        sample,
        is_psd,
        spread,
        scale: cost_scale(&subject.square.values),
        job,
    };
    let len = sample.rows.len();
    let turns: Vec<Hands> =
        (0..(4 * ENOUGH_ROWS).div_ceil(len).min(4)).map(|turn| sample.hands(len, turn)).collect();
    let training_rows = turns.iter().map(|hands| len - hands.evaluation.len()).min().unwrap_or(0);
    // The work of a landmark fit grows with the classes, and with the square of the landmarks.
    let affordable = MOST_LANDMARKS * 2 / classes.max(4).isqrt().clamp(2, 8);
    let most = training_rows.min(if is_psd { affordable } else { MOST_LANDMARKS });
    let sizes: Vec<usize> =
        SIZES.into_iter().filter(|&size| 4 * size <= 3 * most).chain([most]).collect();

    // For each size, and then for the better learner of each turn.
    let (mut evaluated, mut verdicts) = (vec![Evaluated::default(); sizes.len() + 1], Vec::new());
    for hands in &turns {
        let exact = bench.choose(None, hands)?;
        let landmark = if is_psd { exact } else { bench.choose(Some(most), hands)? };
        let is_exact = is_psd || exact.loss < landmark.loss;
        let settings = sizes
            .iter()
            .map(|&size| (Some(size), landmark.c))
            .chain(is_exact.then_some((None, exact.c)));
        let mut train = [&hands.fit[..], &hands.reference].concat();
        train.sort_unstable();
        let found = bench.evaluate(
            &settings.collect::<Vec<_>>(),
            Split { train, test: hands.evaluation.clone() },
        )?;
        let found = found.into_iter().collect::<Result<Vec<_>>>()?;
        evaluated
            .iter_mut()
            .zip(found.iter().chain(found.last()))
            .for_each(|(all, new)| all.extend(new));
        verdicts.push(Verdict {
            prefers_exact: is_exact,
            exact_c: exact.c,
            landmark_c: landmark.c,
        });
    }
    let points = sizes.iter().zip(&evaluated).map(|(&size, all)| bench.point(size, false, all));
    let mut points = points.collect::<Result<Vec<_>>>()?;
    let is_exact = 2 * verdicts.iter().filter(|turn| turn.prefers_exact).count() > verdicts.len();
    if is_exact {
        points.push(bench.point(training_rows, true, &evaluated[sizes.len()])?);
    }
    let mut costs: Vec<f64> =
        verdicts.iter().map(|turn| if is_exact { turn.exact_c } else { turn.landmark_c }).collect();
    costs.sort_unstable_by(f64::total_cmp);
    let c = costs[costs.len() / 2];

    let landmarks = match is_exact {
        true => (sample.population > MOST_EXACT_ROWS && is_psd).then_some(1000),
        false => Some(sample.population.min(MOST_LANDMARKS)),
    };
    let unit = spread.filter(|_| landmarks.is_none());
    let next = Suggestion {
        fit: bench.learner(&subject.kernel.without_frequencies(), landmarks, c),
        learner: match (landmarks, spread) {
            (None, None) => "svc",
            (None, Some(_)) => "svr",
            (Some(_), None) => "landmark",
            (Some(_), Some(_)) => "landmark-svr",
        },
        c: c * unit.unwrap_or(1.0),
        epsilon: unit.map(|unit| 0.1 * unit),
        landmarks,
        balanced: sample.labels.class_weights.as_ref().is_some_and(|weights| weights.balanced),
    };
    Ok((Curve { points, training_rows, evaluated_rows: evaluated[0].rows.len(), c }, next))
}
