//! How many landmarks? The held-out error of the real learners, as the landmarks grow.

use std::sync::{Mutex, PoisonError};

use mercer_kernels::Job;
use serde::{Deserialize, Serialize};

use super::Suggestion;
use super::sample::{HANDS, Hands, Sample, Subject};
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
const IN_PLACE_OF_EXACT: usize = 1000;
/// Values of C for an exact fit with a kernel of unit length, and for raw similarities to landmarks.
const COSTS: [f64; 6] = [0.25, 1.0, 4.0, 16.0, 64.0, 256.0];
const RAW_COSTS: [f64; 4] = [0.002, 0.016, 0.125, 1.0];
/// An exact regression's ε, as a share of the labels' spread.
const EPSILON: f64 = 0.1;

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

/// Fits learners with one similarity to parts of the sample.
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

#[derive(Clone, Copy)]
struct Setting {
    /// None for the exact SVM.
    landmarks: Option<usize>,
    /// Without the labels' units.
    c: f64,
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

impl<'a> Bench<'a> {
    fn new(
        subject: &'a Subject,
        sample: &'a Sample,
        is_psd: bool,
        job: &'a Job<'a>,
    ) -> Result<Self> {
        let square = &subject.square;
        let (kernel, examples) = match &subject.examples {
            Some(examples) => (subject.kernel.clone(), examples.clone()),
            None => (Kernel::precomputed(), Examples::dense(&square.values, square.len)?),
        };
        let spread = sample.labels.class_names().is_empty().then(|| sample.labels.spread());
        Ok(Self {
            kernel,
            examples,
            sample,
            is_psd,
            spread,
            scale: cost_scale(&square.values),
            job,
        })
    }

    /// The numbers of landmarks to try, in ascending order.
    fn sizes(&self, training_rows: usize) -> Vec<usize> {
        // The work of a landmark fit grows with the classes, and with the square of the landmarks.
        let classes = self.sample.labels.class_names().len();
        let affordable = MOST_LANDMARKS * 2 / classes.isqrt().clamp(2, 8);
        let most = training_rows.min(if self.is_psd { affordable } else { MOST_LANDMARKS });
        SIZES.into_iter().filter(|&size| 4 * size <= 3 * most).chain([most]).collect()
    }

    fn learner(&self, kernel: &Kernel, Setting { landmarks, c }: Setting) -> Learner {
        let probabilities = self.sample.metric == Metric::LogLoss;
        let Some(count) = landmarks else {
            let svm = match self.spread {
                None => Svm::classifier(c),
                Some(unit) => Svm::regressor(c * unit, EPSILON * unit),
            };
            return svm.kernel(kernel.clone()).probabilities(probabilities).into();
        };
        let svm = match self.spread {
            None => LandmarkSvm::classifier(c),
            Some(_) => LandmarkSvm::regressor(c, 0.0),
        };
        let svm = svm.mapping(if self.is_psd { Mapping::Span } else { Mapping::Raw });
        svm.kernel(kernel.clone())
            .probabilities(probabilities)
            .landmarks(Landmarks::Uniform(count))
            .into()
    }

    /// Each setting's predictions for the test rows, if it could be fitted.
    fn evaluate(&self, settings: &[Setting], split: Split) -> Result<Vec<Result<Evaluated>>> {
        let learner = |&setting| hastened(self.learner(&self.kernel, setting), split.train.len());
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
            None => COSTS.map(|c| c * self.scale).to_vec(),
            Some(_) => RAW_COSTS.to_vec(),
        };
        let landmarks = landmarks.map(|most| most.min(hands.fit.len()));
        let settings = Vec::from_iter(costs.iter().map(|&c| Setting { landmarks, c }));
        let split = Split { train: hands.fit.clone(), test: hands.reference.clone() };
        let found = self.evaluate(&settings, split)?;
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

    /// Gives the predictions of each size, and then of the better of the largest and the exact SVM.
    fn take_turn(&self, sizes: &[usize], hands: &Hands) -> Result<(Verdict, Vec<Evaluated>)> {
        let exact = self.choose(None, hands)?;
        let landmark = if self.is_psd { exact } else { self.choose(sizes.last().copied(), hands)? };
        let prefers_exact = self.is_psd || exact.loss < landmark.loss;

        let of_size = |&size: &usize| Setting { landmarks: Some(size), c: landmark.c };
        let mut settings = Vec::from_iter(sizes.iter().map(of_size));
        if prefers_exact {
            settings.push(Setting { landmarks: None, c: exact.c });
        }
        let mut train = [&hands.fit[..], &hands.reference].concat();
        train.sort_unstable();
        let found = self.evaluate(&settings, Split { train, test: hands.evaluation.clone() })?;
        let mut found = found.into_iter().collect::<Result<Vec<_>>>()?;
        if !prefers_exact {
            found.extend(found.last().cloned());
        }
        Ok((Verdict { prefers_exact, exact_c: exact.c, landmark_c: landmark.c }, found))
    }

    fn point(&self, landmarks: usize, exact: bool, evaluated: &Evaluated) -> Result<Point> {
        let (error, interval) = self.sample.yardstick().with_interval(evaluated)?;
        Ok(Point { landmarks, exact, error, interval })
    }

    /// For all the rows, given whether the exact SVM did better on the sample.
    fn suggest(&self, kernel: &Kernel, is_exact: bool, c: f64) -> Suggestion {
        let Sample { population, labels, .. } = self.sample;
        let landmarks = match is_exact {
            true => (*population > MOST_EXACT_ROWS && self.is_psd).then_some(IN_PLACE_OF_EXACT),
            false => Some(MOST_LANDMARKS.min(*population)),
        };
        let unit = self.spread.filter(|_| landmarks.is_none());
        Suggestion {
            fit: self.learner(kernel, Setting { landmarks, c }),
            learner: match (landmarks, self.spread) {
                (None, None) => "svc",
                (None, Some(_)) => "svr",
                (Some(_), None) => "landmark",
                (Some(_), Some(_)) => "landmark-svr",
            },
            c: c * unit.unwrap_or(1.0),
            epsilon: unit.map(|unit| EPSILON * unit),
            landmarks,
            balanced: labels.class_weights.as_ref().is_some_and(|weights| weights.balanced),
        }
    }
}

pub fn measure(
    subject: &Subject,
    sample: &Sample,
    is_psd: bool,
    job: &Job<'_>,
) -> Result<(Curve, Suggestion)> {
    let bench = Bench::new(subject, sample, is_psd, job)?;
    let len = sample.rows.len();
    let turns = (HANDS * ENOUGH_ROWS).div_ceil(len).min(HANDS);
    let turns = Vec::from_iter((0..turns).map(|turn| sample.hands(len, turn)));
    let training_rows = turns.iter().map(|hands| len - hands.evaluation.len()).min().unwrap_or(0);
    let sizes = bench.sizes(training_rows);

    let mut evaluated = vec![Evaluated::default(); sizes.len() + 1];
    let mut verdicts = Vec::new();
    for hands in &turns {
        let (verdict, found) = bench.take_turn(&sizes, hands)?;
        evaluated.iter_mut().zip(&found).for_each(|(all, new)| all.extend(new));
        verdicts.push(verdict);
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

    let next = bench.suggest(&subject.kernel.without_frequencies(), is_exact, c);
    Ok((Curve { points, training_rows, evaluated_rows: evaluated[0].rows.len(), c }, next))
}
