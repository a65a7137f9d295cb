//! What is fitted on a learned similarity, and how its scores become predictions.

use std::cmp::Reverse;
use std::fmt;

use crate::auto::outliers::{range_without_long_tails, range_without_strays};
use crate::labels::Target;
use crate::learn::calibration::{Observation, fit_sigmoid};
use crate::model::{Link, Residuals, Sigmoid, first_largest};
use crate::prepare::learned::Goal;
use crate::select::Metric;
use crate::select::predictions::Predictions;
use crate::sorting::SortByRank;
use crate::{Labels, Result};

/// Those of [`Method::Logistic`].
const GAINS: [f64; 3] = [1.0, 2.5, 7.5];
/// With more classes than this, only the middle one of the gains is tried.
const FEW_CLASSES: usize = 10;
/// Fewer held-out rows than this, in a class or outside it, cannot give a sigmoid its slope.
const FEWEST_ON_A_SIDE: usize = 3;
/// The sigmoid that such classes share is fitted to the scores of this many classes.
const POOLED_CLASSES: usize = 32;
/// It takes ridge's estimates of 0 and 1 to probabilities of 2% and 98%.
const RIDGE_SLOPE: f64 = 8.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Ridge(Link),
    /// Ridge on labels whose outliers are drawn in to the others.
    Clipped {
        /// Whether a wide gap sets those apart.
        strays: bool,
    },
    /// Its prior lets the logits vary this many times as much as ridge's would.
    Logistic {
        gain: f64,
    },
}

pub struct Head {
    pub method: Method,
    pub goal: Goal,
}

impl Head {
    /// The first is the one that the similarity is learned for.
    pub fn all(labels: &Labels) -> Result<Vec<Self>> {
        let Target::Values(values) = &labels.target else {
            let gains =
                if labels.class_names().len() > FEW_CLASSES { &GAINS[1..2] } else { &GAINS };
            let logistic = gains.iter().map(|&gain| Method::Logistic { gain });
            let methods = std::iter::once(Method::Ridge(Link::Identity)).chain(logistic);
            return Ok(methods.map(|method| Self { method, goal: Goal::new(labels) }).collect());
        };
        let mut heads = Vec::new();
        let mut add = |method, values| {
            let mut own = labels.clone();
            own.target = Target::Values(values);
            heads.push(Self { method, goal: Goal::new(&own) });
        };
        for link in links(values) {
            add(Method::Ridge(link), values.iter().map(|&label| link.value(label)).collect());
        }
        let without_strays = range_without_strays(values);
        if let Some([low, high]) = without_strays.or_else(|| range_without_long_tails(values)) {
            let method = Method::Clipped { strays: without_strays.is_some() };
            add(method, values.iter().map(|label| label.clamp(low, high)).collect());
        }
        // Errors tend to be most alike in size where the labels are least skewed.
        let rows = Vec::from_iter(0..values.len() as u32);
        heads.sort_by_rank(|head| {
            let cubes = head.goal.targets(&rows).into_iter().map(|target| target.powi(3));
            cubes.zip(&head.goal.weights).map(|(cube, w)| w * cube).sum::<f64>().abs()
        });
        Ok(heads)
    }

    pub fn is_ridge(&self) -> bool {
        !matches!(self.method, Method::Logistic { .. })
    }

    /// From each output's decision values on some rows that were held out.
    pub fn calibrate(
        &self,
        values: &[Vec<f64>],
        rows: &[u32],
        labels: &Labels,
        metric: Metric,
    ) -> Calibrated {
        match (&labels.target, self.method) {
            (Target::Values(_), Method::Ridge(link)) => {
                self.calibrate_values(link, &values[0], rows, labels, metric)
            }
            (_, Method::Clipped { .. }) => {
                self.calibrate_values(Link::Identity, &values[0], rows, labels, metric)
            }
            _ => self.calibrate_classes(values, rows, labels),
        }
    }

    fn calibrate_classes(&self, values: &[Vec<f64>], rows: &[u32], labels: &Labels) -> Calibrated {
        let classes = labels.class_names().len();
        let sigmoids = self.sigmoids(values, rows);
        let probabilities = Sigmoid::against_rest(&sigmoids, values, classes);
        let mut predictions = Predictions::from_probabilities(probabilities.clone(), classes);
        if let (Predictions::Classes(classified), Some(by)) =
            (&mut predictions, &labels.class_weights)
        {
            let class =
                |row: &[f64]| first_largest(row.iter().zip(&by.weights).map(|(p, w)| p * w)) as u32;
            classified.places = probabilities.chunks(classes).map(class).collect();
        }
        let residuals = Residuals::default();
        Calibrated {
            sigmoids,
            scale: 1.0,
            shift: 0.0,
            link: Link::Identity,
            residuals,
            predictions,
        }
    }

    /// One for each output. The classes that the held-out rows say too little about share one.
    fn sigmoids(&self, values: &[Vec<f64>], rows: &[u32]) -> Vec<Sigmoid> {
        let observations = |output: usize| {
            values[output].iter().zip(rows).map(move |(&score, &row)| Observation {
                score,
                positive: self.goal.is_positive(output, row),
                weight: self.goal.weights[row as usize],
            })
        };
        let positives = |output| observations(output).filter(|each| each.positive).count();
        let fit_pooled = || {
            let mut commonest = Vec::from_iter(0..values.len());
            commonest.sort_by_rank(|&output| Reverse(positives(output)));
            commonest.truncate(POOLED_CLASSES);
            let pooled = Vec::from_iter(commonest.into_iter().flat_map(observations));
            if has_both_sides(&pooled) { fit_sigmoid(&pooled) } else { self.nominal_sigmoid() }
        };
        let mut pooled = None;
        let sigmoid = |output: usize| {
            let own = Vec::from_iter(observations(output));
            if self.goal.means[output] == 0.0 {
                Sigmoid::foregone(-1.0)
            } else if has_both_sides(&own) {
                fit_sigmoid(&own)
            } else {
                *pooled.get_or_insert_with(fit_pooled)
            }
        };
        (0..values.len()).map(sigmoid).collect()
    }

    /// What the scores mean if nothing corrects them: a logit, or an estimate of 0 or 1.
    fn nominal_sigmoid(&self) -> Sigmoid {
        match self.is_ridge() {
            true => Sigmoid { slope: RIDGE_SLOPE, offset: -RIDGE_SLOPE / 2.0 },
            false => Sigmoid { slope: 1.0, offset: 0.0 },
        }
    }

    fn calibrate_values(
        &self,
        link: Link,
        values: &[f64],
        rows: &[u32],
        labels: &Labels,
        metric: Metric,
    ) -> Calibrated {
        let label = |at: usize| labels.target.value(rows[at] as usize);
        let mean = |of: &dyn Fn(usize) -> f64| {
            let share = |at: usize| self.goal.weights[rows[at] as usize] / rows.len() as f64;
            (0..rows.len()).map(|at| share(at) * of(at)).sum::<f64>()
        };
        // Undoing a link gives about the median, and squared errors want the mean (Duan, 1983).
        let (scale, shift) = match link {
            _ if metric == Metric::Mae => (1.0, 0.0),
            Link::Identity => (1.0, 0.0),
            Link::Root => ((mean(&label) / mean(&|at| link.estimate(values[at]))).sqrt(), 0.0),
            Link::Logarithm { shift } => {
                (1.0, (mean(&|at| label(at) + shift) / mean(&|at| values[at].exp())).ln())
            }
        };
        let (scale, shift) = if (scale + shift).is_finite() { (scale, shift) } else { (1.0, 0.0) };
        let values = values.iter().map(|value| scale * value + shift);
        let misses = values.clone().enumerate().map(|(at, value)| link.value(label(at)) - value);
        Calibrated {
            residuals: Residuals::new(&misses.collect::<Vec<_>>(), rows, labels),
            predictions: Predictions::Values(values.map(|value| link.estimate(value)).collect()),
            scale,
            shift,
            link,
            sigmoids: Vec::new(),
        }
    }
}

fn has_both_sides(observations: &[Observation]) -> bool {
    let positives = observations.iter().filter(|each| each.positive).count();
    positives.min(observations.len() - positives) >= FEWEST_ON_A_SIDE
}

/// The root and the logarithm need labels that are not negative, and that differ by some factor.
fn links(labels: &[f64]) -> Vec<Link> {
    let least = labels.iter().copied().fold(f64::INFINITY, f64::min);
    let most = labels.iter().copied().fold(0.0, f64::max);
    if least < 0.0 || most <= 2.0 * least || most > f64::MAX / 2.0 {
        return vec![Link::Identity];
    }
    let least_positive = labels.iter().copied().filter(|&label| label > 0.0).fold(most, f64::min);
    let shift = if least > 0.0 { 0.0 } else { least_positive };
    vec![Link::Identity, Link::Root, Link::Logarithm { shift }]
}

/// What held-out rows say about a head's decision values.
pub struct Calibrated {
    pub sigmoids: Vec<Sigmoid>,
    /// A regression's decision value is multiplied by `scale`, and then has `shift` added.
    pub scale: f64,
    pub shift: f64,
    pub link: Link,
    pub residuals: Residuals,
    /// For those rows.
    pub predictions: Predictions,
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ridge(Link::Identity) => write!(formatter, "ridge"),
            Self::Ridge(Link::Root) => write!(formatter, "ridge on the root"),
            Self::Ridge(Link::Logarithm { .. }) => write!(formatter, "ridge on the logarithm"),
            Self::Clipped { .. } => write!(formatter, "ridge without outliers"),
            Self::Logistic { gain } => write!(formatter, "logistic, gain {gain}"),
        }
    }
}
