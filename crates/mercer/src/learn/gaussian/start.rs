//! The covariance that learning starts from.
//!
//! An expression is taken apart. Each term of a sum gets an amplitude, each kernel of a distance gets
//! its lengths, and white noise is added. All start from, and are bounded by, the scales of the data.

use mercer_kernels::Job;
use mercer_kernels::defaults::settle;
use mercer_kernels::expression::{Falloff, Radial, Structure};

use super::GaussianProcess;
use super::condition::{is_indefinite, most_direct};
use crate::learn::weighted::mean_and_deviation;
use crate::linalg::dot;
use crate::process::{Covariance, Hyperparameter, MOST_COLUMNS, Observations};
use crate::{Error, Kernel, Result};

/// The noise's first share of the targets' mean square.
const FIRST_NOISE: f64 = 0.1;
/// The ranges of an amplitude and of the noise, in that mean square. The largest ratio of the two
/// leaves a factorisation a few digits.
const AMPLITUDES: [f64; 2] = [1e-8, 1e4];
const NOISES: [f64; 2] = [1e-8, 1e4];
/// Conjugate gradients would stall on less noise.
const LEAST_ITERATIVE_NOISE: f64 = 1e-6;
/// The range of a length, in the usual one for its column.
const LENGTHS: [f64; 2] = [1e-4, 1e4];
/// The least noise of a term that turns indefinite as its lengths grow, as a share of its variance.
/// Without it the likelihood peaks where the training rows' matrix is all but singular. Most new rows
/// then have a negative variance, and an erratic mean.
const NUGGET: f64 = 0.02;
/// At this multiple of their usual length, distances that are not Euclidean show it.
const REVEALING_STRETCH: f64 = 20.0;

impl GaussianProcess {
    pub(super) fn start(
        &self,
        observations: &Observations<'_>,
        job: &Job<'_>,
    ) -> Result<Covariance> {
        let builder = Builder { observations, job };
        let start = match &self.covariance {
            Some(given) => builder.settled_leaves(given.clone())?,
            None if self.optimizes => builder.with_amplitudes_and_noise(&self.kernel)?,
            None => Covariance::Fixed(builder.settled(&self.kernel)?),
        };
        // A model's file holds the expression, so it must be within the parser's limits.
        start.kernel().to_string().parse::<Kernel>()?;
        Ok(start)
    }
}

struct Builder<'b> {
    observations: &'b Observations<'b>,
    job: &'b Job<'b>,
}

impl Builder<'_> {
    fn settled(&self, kernel: &Kernel) -> Result<Kernel> {
        settle(kernel, &self.observations.examples, Some(&self.observations.weights), self.job)
    }

    fn settled_leaves(&self, mut covariance: Covariance) -> Result<Covariance> {
        for leaf in covariance.leaves_mut() {
            match leaf {
                Covariance::Radial { kernel, lengths } => {
                    *kernel = self.settled(&kernel.with_lengths(&[1.0]))?;
                    self.check_count(kernel, lengths.len())?;
                }
                Covariance::Fixed(kernel) => *kernel = self.settled(kernel)?,
                _ => {}
            }
        }
        covariance.kernel().check_training(&self.observations.examples)?;
        Ok(covariance)
    }

    fn check_count(&self, kernel: &Kernel, lengths: usize) -> Result<()> {
        if lengths <= 1 {
            return Ok(());
        }
        match kernel.columns_seen(&self.observations.examples)?.vectors()?.width() {
            width if width == lengths => Ok(()),
            width => {
                Err(Error::Data(format!("the kernel has {lengths} lengths for {width} columns")))
            }
        }
    }

    fn with_amplitudes_and_noise(&self, kernel: &Kernel) -> Result<Covariance> {
        let Observations { examples, targets, weights, .. } = self.observations;
        let power = match dot(targets, targets) / targets.len() as f64 {
            _ if targets.iter().all(|&target| target == 0.0) => 1.0,
            power if (1e-280..1e280).contains(&power) => power,
            _ => {
                let problem = "the labels' squares are out of the range of double precision; \
                               normalise the labels (normalize_y), or scale them";
                return Err(Error::Data(problem.into()));
            }
        };
        // A noise is that of a row of weight 1, of which the rows have this share on average.
        let noise_share = mean_size(&Vec::from_iter(weights.iter().map(|weight| weight.recip())))?;
        let terms = summands(kernel);
        let share = power / terms.len() as f64;
        let scaled = |term: Option<Kernel>| -> Result<Covariance> {
            let amplitude = |size: f64| {
                Covariance::Constant(Hyperparameter::free(share / size, power / size, AMPLITUDES))
            };
            let Some(kernel) = term else { return Ok(amplitude(1.0)) };
            let term = self.learnable(&kernel)?;
            let size = mean_size(&term.signal_and_noise().0.diagonal(examples, self.job)?)?;
            Ok(amplitude(size).times(self.with_nugget(term, NUGGET * size / noise_share)?))
        };
        let terms = terms.into_iter().map(scaled).collect::<Result<Vec<_>>>()?;
        let is_direct = weights.len() <= most_direct(self.job);
        let range = if is_direct { NOISES } else { [LEAST_ITERATIVE_NOISE, NOISES[1]] };
        let unit = power / noise_share;
        let noise = Covariance::White(Hyperparameter::free(FIRST_NOISE * unit, unit, range));
        Ok(terms.into_iter().chain([noise]).reduce(Covariance::plus).expect("there is the noise"))
    }

    /// Adds this much white noise to a term whose learned lengths could make it indefinite.
    fn with_nugget(&self, term: Covariance, variance: f64) -> Result<Covariance> {
        for leaf in term.leaves() {
            let Covariance::Radial { kernel, .. } = leaf else { continue };
            let needs_one = if kernel.is_precomputed() {
                let stretched = leaf.with_lengths_times(REVEALING_STRETCH).kernel();
                is_indefinite(&stretched, self.observations, self.job)?
            } else {
                !kernel.is_psd()
            };
            if needs_one {
                return Ok(term.plus(Covariance::White(Hyperparameter::fixed(variance))));
            }
        }
        Ok(term)
    }

    /// Within a product or a power, numbers start as they were typed.
    fn learnable(&self, kernel: &Kernel) -> Result<Covariance> {
        let constant = |value| Covariance::Constant(Hyperparameter::free(value, value, AMPLITUDES));
        Ok(match kernel.structure() {
            Structure::Sum(a, b) => {
                let is_scaled = matches!(b.structure(), Structure::Scale(..));
                let b = if is_scaled { b } else { b.scaled(1.0) };
                self.learnable(&a)?.plus(self.learnable(&b)?)
            }
            Structure::Product(a, b) => self.learnable(&a)?.times(self.learnable(&b)?),
            Structure::Scale(a, factor) if factor > 0.0 => {
                constant(factor).times(self.learnable(&a)?)
            }
            Structure::Shift(a, shift) if shift > 0.0 => self.learnable(&a)?.plus(constant(shift)),
            Structure::Power(a, exponent @ 1..) => {
                Covariance::Power(self.learnable(&a)?.into(), exponent)
            }
            Structure::Radial(radial) => {
                let lengths = self.lengths(kernel, &radial)?;
                Covariance::Radial { kernel: self.settled(&kernel.with_lengths(&[1.0]))?, lengths }
            }
            _ => Covariance::Fixed(self.settled(kernel)?),
        })
    }

    fn lengths(&self, kernel: &Kernel, radial: &Radial) -> Result<Vec<Hyperparameter>> {
        let Observations { examples, weights, .. } = self.observations;
        self.check_count(kernel, radial.lengths.len())?;
        let seen = kernel.columns_seen(examples)?;
        let is_narrow = |width: usize| width <= MOST_COLUMNS.max(radial.lengths.len());
        if !(radial.is_by_column && is_narrow(seen.vectors()?.width())) {
            let Structure::Radial(settled) = self.settled(kernel)?.structure() else {
                return Err(Error::Overflow);
            };
            return Ok(vec![Hyperparameter::free(settled.lengths[0], settled.lengths[0], LENGTHS)]);
        }
        let numbers = seen.vectors()?;
        // At these lengths, two rows are about one length apart.
        let width = numbers.width() as f64;
        let stretch = if radial.falloff == Falloff::Exponential { width } else { width.sqrt() };
        let length = |column: usize| {
            let values = numbers.column(column as u32);
            let (mean, deviation) = mean_and_deviation(&values.collect::<Vec<_>>(), weights);
            let given = radial.lengths.get(column).or(radial.lengths.first()).copied();
            match stretch * deviation {
                0.0 => Ok(Hyperparameter::fixed(given.unwrap_or(stretch * mean.abs().max(1.0)))),
                usual if (1e-290..1e290).contains(&usual) => {
                    Ok(Hyperparameter::free(given.unwrap_or(usual), usual, LENGTHS))
                }
                _ => Err(Error::Data(format!(
                    "the spread of column {column} is at the limit of double precision; scale the features"
                ))),
            }
        };
        (0..numbers.width()).map(length).collect()
    }
}

/// The terms of the outermost sum without their factors. `None` is a constant.
fn summands(kernel: &Kernel) -> Vec<Option<Kernel>> {
    match kernel.structure() {
        Structure::Sum(a, b) => [summands(&a), summands(&b)].concat(),
        Structure::Scale(a, factor) if factor > 0.0 => summands(&a),
        Structure::Shift(a, shift) if shift > 0.0 => [summands(&a), vec![None]].concat(),
        _ => vec![Some(kernel.clone())],
    }
}

/// 1 if they are all zero.
fn mean_size(values: &[f64]) -> Result<f64> {
    match values.iter().map(|value| value.abs() / values.len() as f64).sum() {
        0.0 => Ok(1.0),
        mean if f64::is_normal(mean) => Ok(mean),
        _ => Err(Error::Overflow),
    }
}
