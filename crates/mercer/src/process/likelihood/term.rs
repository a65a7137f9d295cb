//! A covariance bound to some rows, and differentiated in reverse a row of its matrix at a time.

use mercer_kernels::Job;
use mercer_kernels::defaults::default_gamma;
use mercer_kernels::expression::{Falloff, Structure};
use mercer_kernels::vectors::sum_pairs;
use mercer_simd::Level;

use super::falloff;
use crate::linalg::dot;
use crate::process::{Covariance, Hyperparameter, Observations};
use crate::{Error, Kernel, Result};

/// Up to this many columns, distances are summed anew in each evaluation. Beyond it they are stored,
/// if one length serves them all.
pub const MOST_COLUMNS: usize = 100;
/// Stored distances are read off the kernel's values at this multiple of a usual length, at which
/// even an outlier's value does not underflow.
const STRETCH: f64 = 32.0;

/// A leaf holds the number of its first hyperparameter.
pub enum Term {
    Constant(usize),
    White(usize),
    Radial { first: usize, falloff: Falloff, distances: Distances },
    Fixed(Square),
    Sum(Box<Self>, Box<Self>),
    Product(Box<Self>, Box<Self>),
    Power(Box<Self>, u32),
}

pub enum Distances {
    /// The values of each column.
    ByColumn { columns: Vec<Vec<f64>>, share_a_length: bool },
    /// The reaches at some length.
    Stored { reaches: Square, length: f64 },
}

pub struct Square {
    values: Vec<f64>,
    len: usize,
}

/// One row of the matrix, as far as the diagonal.
#[derive(Clone, Copy)]
pub struct Line<'l> {
    pub row: usize,
    pub weight: f64,
    pub hyperparameters: &'l [f64],
    pub level: Level,
}

/// A term's values along a line, and what its derivatives need.
#[derive(Default)]
pub struct Trace {
    pub values: Vec<f64>,
    reaches: Vec<f64>,
    slopes: Vec<f64>,
    operands: Vec<Trace>,
}

impl Term {
    pub fn new(
        covariance: &Covariance,
        observations: &Observations<'_>,
        job: &Job<'_>,
    ) -> Result<Self> {
        Self::numbered_from(&mut 0, covariance, observations, job)
    }

    fn numbered_from(
        next: &mut usize,
        covariance: &Covariance,
        observations: &Observations<'_>,
        job: &Job<'_>,
    ) -> Result<Self> {
        let first = *next;
        let mut operand = |part| Self::numbered_from(next, part, observations, job).map(Box::new);
        let term = match covariance {
            Covariance::Constant(_) => Self::Constant(first),
            Covariance::White(_) => Self::White(first),
            Covariance::Radial { kernel, lengths } => {
                let (falloff, distances) = Distances::new(kernel, lengths, observations, job)?;
                Self::Radial { first, falloff, distances }
            }
            Covariance::Fixed(kernel) => Self::Fixed(Square::new(kernel, observations, job)?),
            Covariance::Sum(a, b) => Self::Sum(operand(a)?, operand(b)?),
            Covariance::Product(a, b) => Self::Product(operand(a)?, operand(b)?),
            Covariance::Power(a, exponent) => Self::Power(operand(a)?, *exponent),
        };
        *next = first + covariance.hyperparameters().len();
        Ok(term)
    }

    pub fn stored_squares(covariance: &Covariance, observations: &Observations<'_>) -> usize {
        let is_stored = |leaf: &&Covariance| match leaf {
            Covariance::Radial { kernel, lengths } => {
                !goes_by_column(kernel, lengths, observations)
            }
            leaf => matches!(leaf, Covariance::Fixed(_)),
        };
        covariance.leaves().into_iter().filter(is_stored).count()
    }

    pub fn forward(&self, line: Line<'_>) -> Trace {
        let Line { row, weight, hyperparameters, level } = line;
        let leaf = |values| Trace { values, ..Trace::default() };
        let node = |values, operands| Trace { values, operands, ..Trace::default() };
        match self {
            Self::Constant(at) => leaf(vec![hyperparameters[*at]; row + 1]),
            Self::White(at) => {
                let mut values = vec![0.0; row + 1];
                values[row] = hyperparameters[*at] / weight;
                leaf(values)
            }
            Self::Radial { first, falloff, distances } => {
                let reaches = distances.reaches(*falloff, &hyperparameters[*first..], line);
                let (values, slopes) = falloff::evaluate(*falloff, &reaches, level);
                Trace { values, reaches, slopes, operands: Vec::new() }
            }
            Self::Fixed(square) => leaf(square.line(row).to_vec()),
            Self::Sum(a, b) => {
                let (a, b) = (a.forward(line), b.forward(line));
                node(combined(&a.values, &b.values, level, |a, b| a + b), vec![a, b])
            }
            Self::Product(a, b) => {
                let (a, b) = (a.forward(line), b.forward(line));
                node(combined(&a.values, &b.values, level, |a, b| a * b), vec![a, b])
            }
            Self::Power(a, exponent) => {
                let a = a.forward(line);
                node(a.values.iter().map(|&value| raised(value, *exponent)).collect(), vec![a])
            }
        }
    }

    /// Adds Σ pull × ∂value/∂log θ to the gradient, for each hyperparameter θ.
    pub fn backward(&self, line: Line<'_>, trace: &Trace, pulls: &[f64], gradient: &mut [f64]) {
        let (level, operands) = (line.level, &trace.operands);
        let times = |factors: &[f64]| combined(pulls, factors, level, |pull, factor| pull * factor);
        match self {
            Self::Constant(at) => gradient[*at] += weighted_sum(pulls, &trace.values, level),
            Self::White(at) => gradient[*at] += pulls[line.row] * trace.values[line.row],
            Self::Radial { first, falloff, distances } => match distances {
                Distances::ByColumn { columns, share_a_length: false } => {
                    let (pulls, lengths) = (times(&trace.slopes), &line.hyperparameters[*first..]);
                    for ((column, length), slope) in
                        columns.iter().zip(lengths).zip(&mut gradient[*first..])
                    {
                        let (own, scale) = (column[line.row], length.recip());
                        *slope += level.vectorize(
                            #[inline(always)]
                            || match falloff {
                                Falloff::Exponential => sum_pairs(&pulls, column, |pull, x| {
                                    pull * ((x - own) * scale).abs()
                                }),
                                _ => sum_pairs(&pulls, column, |pull, x| {
                                    pull * squared((x - own) * scale)
                                }),
                            },
                        );
                    }
                }
                _ => gradient[*first] += weighted_sum(&times(&trace.slopes), &trace.reaches, level),
            },
            Self::Fixed(_) => {}
            Self::Sum(a, b) => {
                a.backward(line, &operands[0], pulls, gradient);
                b.backward(line, &operands[1], pulls, gradient);
            }
            Self::Product(a, b) => {
                a.backward(line, &operands[0], &times(&operands[1].values), gradient);
                b.backward(line, &operands[1], &times(&operands[0].values), gradient);
            }
            Self::Power(a, exponent) => {
                let slope = |&value: &f64| f64::from(*exponent) * raised(value, exponent - 1);
                let slopes: Vec<f64> = operands[0].values.iter().map(slope).collect();
                a.backward(line, &operands[0], &times(&slopes), gradient);
            }
        }
    }
}

fn goes_by_column(
    kernel: &Kernel,
    lengths: &[Hyperparameter],
    observations: &Observations<'_>,
) -> bool {
    let is_narrow = || {
        let seen = kernel.columns_seen(&observations.examples);
        seen.is_ok_and(|seen| seen.vectors().is_ok_and(|numbers| numbers.width() <= MOST_COLUMNS))
    };
    matches!(kernel.structure(), Structure::Radial(radial) if radial.is_by_column)
        && (lengths.len() > 1 || is_narrow())
}

impl Distances {
    fn new(
        kernel: &Kernel,
        lengths: &[Hyperparameter],
        observations: &Observations<'_>,
        job: &Job<'_>,
    ) -> Result<(Falloff, Self)> {
        let Structure::Radial(radial) = kernel.structure() else {
            return Err(Error::Data(format!("{kernel} has no length")));
        };
        let seen = kernel.columns_seen(&observations.examples)?;
        if goes_by_column(kernel, lengths, observations) {
            let (numbers, share_a_length) = (seen.vectors()?, lengths.len() == 1);
            let column = |at| numbers.column(at).collect();
            let width = if share_a_length { numbers.width() } else { lengths.len() };
            let columns = (0..width as u32).map(column).collect();
            return Ok((radial.falloff, Self::ByColumn { columns, share_a_length }));
        }
        let usual = match radial.falloff {
            _ if !radial.is_by_column => lengths[0].value,
            Falloff::Exponential => {
                (seen.vectors()?.width() as f64 / default_gamma(&seen, None)?).sqrt()
            }
            _ => default_gamma(&seen, None)?.sqrt().recip(),
        };
        let length = STRETCH * usual;
        let mut reaches =
            Square::new(&kernel.without_matern().with_lengths(&[length]), observations, job)?;
        let factor = if radial.falloff == Falloff::Exponential { -1.0 } else { -2.0 };
        job.map(reaches.values.chunks_mut(reaches.len).enumerate(), |(row, values)| {
            for value in &mut values[..=row] {
                *value = factor * value.clamp(f64::MIN_POSITIVE, 1.0).ln();
            }
            Ok(())
        })?;
        Ok((radial.falloff, Self::Stored { reaches, length }))
    }

    fn reaches(&self, falloff: Falloff, lengths: &[f64], line: Line<'_>) -> Vec<f64> {
        let mut reaches = vec![0.0; line.row + 1];
        line.level.vectorize(
            #[inline(always)]
            || match self {
                Self::ByColumn { columns, share_a_length } => {
                    for (at, column) in columns.iter().enumerate() {
                        let length = lengths[if *share_a_length { 0 } else { at }];
                        let (own, scale) = (column[line.row], length.recip());
                        let pairs = reaches.iter_mut().zip(column);
                        match falloff {
                            Falloff::Exponential => {
                                pairs.for_each(|(reach, x)| *reach += ((x - own) * scale).abs())
                            }
                            _ => pairs.for_each(|(reach, x)| *reach += squared((x - own) * scale)),
                        }
                    }
                }
                Self::Stored { reaches: stored, length } => {
                    let ratio = length / lengths[0];
                    let scale = if falloff == Falloff::Exponential { ratio } else { ratio * ratio };
                    reaches
                        .iter_mut()
                        .zip(stored.line(line.row))
                        .for_each(|(reach, stored)| *reach = scale * stored);
                }
            },
        );
        reaches
    }
}

impl Square {
    fn new(kernel: &Kernel, observations: &Observations<'_>, job: &Job<'_>) -> Result<Self> {
        let len = observations.len();
        Ok(Self { values: observations.square(kernel, &vec![0.0; len], job)?, len })
    }

    fn line(&self, row: usize) -> &[f64] {
        &self.values[row * self.len..][..=row]
    }
}

#[inline(always)]
fn squared(value: f64) -> f64 {
    value * value
}

fn raised(value: f64, exponent: u32) -> f64 {
    value.powi(exponent.try_into().unwrap_or(i32::MAX))
}

fn weighted_sum(weights: &[f64], values: &[f64], level: Level) -> f64 {
    level.vectorize(
        #[inline(always)]
        || dot(weights, values),
    )
}

fn combined(a: &[f64], b: &[f64], level: Level, operation: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    let mut results = a.to_vec();
    level.vectorize(
        #[inline(always)]
        || results.iter_mut().zip(b).for_each(|(a, &b)| *a = operation(*a, b)),
    );
    results
}
