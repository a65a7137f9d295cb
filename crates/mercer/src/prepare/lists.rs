//! Preparing a table's column of equal-length lists, which a kernel on numbers reads as vectors.
//!
//! An embedding's positions share one unit, and scaling each would bend its distances. So by default
//! a vector is scaled as a whole, if at all.

use mercer_kernels::examples::Series;
use serde::{Deserialize, Serialize};

use super::Treatment;
use super::scale::{Affine, Moments, Scaler};
use crate::{Error, Result, Scaling};

/// The most positions in all of a table's vectors, whose means go in a model's header.
pub const MOST_POSITIONS: usize = 100_000;
/// Positions are features with units of their own if one varies this many times as much as most.
const UNEVEN: f64 = 100.0;
/// Below this share of non-zeros they are counts, among which such a ratio is usual.
const SPARSE_DENSITY: f64 = 0.3;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListPlan {
    /// What a missing vector becomes.
    means: Vec<f64>,
    missing: usize,
    /// How each position is scaled on its own.
    pub scaling: Scaling,
    /// One for each position, or none if they stay as they are.
    affines: Vec<Affine>,
    /// The sum of the positions' variances in training.
    #[serde(skip)]
    variance: f64,
}

/// What the lists that have weight have held so far.
pub struct Positions {
    moments: Vec<Moments>,
    missing: usize,
    values: usize,
    nonzeros: usize,
}

impl Positions {
    /// For lists that are empty, or have this length. With 0, it is that of the first.
    pub fn new(length: usize) -> Self {
        Self { moments: vec![Moments::NONE; length], missing: 0, values: 0, nonzeros: 0 }
    }

    pub fn add(&mut self, lists: &Series, weights: &[f64]) {
        for (list, &weight) in lists.iter().zip(weights).filter(|row| *row.1 > 0.0) {
            if self.moments.is_empty() {
                self.moments.resize(list.len(), Moments::NONE);
            }
            self.missing += usize::from(list.is_empty());
            self.values += list.len();
            self.nonzeros += list.iter().filter(|&&value| value != 0.0).count();
            self.moments
                .iter_mut()
                .zip(list)
                .for_each(|(moments, &value)| moments.add(value, weight));
        }
    }

    /// Whether their length is still unknown.
    pub fn is_empty(&self) -> bool {
        self.moments.is_empty()
    }
}

impl ListPlan {
    /// `is_raw` is as for [`Scaler::affine`].
    pub fn fit(seen: &Positions, scaler: Scaler, is_raw: bool) -> Result<Self> {
        let Positions { moments: ref positions, missing, values, nonzeros } = *seen;
        let deviations = positions.iter().map(|moments| moments.deviation());
        let mut deviations = Vec::from_iter(deviations.filter(|&deviation| deviation > 0.0));
        deviations.sort_by(f64::total_cmp);
        let is_uneven = |&most: &f64| most > UNEVEN * deviations[(deviations.len() - 1) / 2];
        let has_units = nonzeros as f64 > SPARSE_DENSITY * values as f64
            && deviations.last().is_some_and(is_uneven);
        let scaling = match scaler.scaling {
            Scaling::Auto if has_units && !is_raw => Scaling::Standard,
            Scaling::Auto => Scaling::None,
            asked => asked,
        };
        let affines = match scaling {
            Scaling::None => Vec::new(),
            _ => positions.iter().map(|&one| scaler.affine(one, is_raw)).collect::<Result<_>>()?,
        };
        let means = positions.iter().map(|moments| moments.mean).collect();
        let variance = deviations.iter().map(|deviation| deviation * deviation).sum();
        let plan = Self { means, missing, scaling, affines, variance };
        plan.is_sound().then_some(plan).ok_or(Error::Overflow)
    }

    /// Centres a vector that is not scaled yet, and gives it the variance of so many standard columns.
    pub fn weigh_as(&mut self, columns: usize) {
        let spread = (self.variance / columns as f64).sqrt();
        if self.affines.is_empty() && spread.is_normal() {
            self.affines = self.means.iter().map(|&offset| Affine { offset, spread }).collect();
        }
    }

    pub fn length(&self) -> usize {
        self.means.len()
    }

    pub fn treatment(&self) -> Treatment {
        Treatment::Vectors { length: self.length(), missing: self.missing }
    }

    /// The numbers that the kernel sees of a list, which has the right length or is empty.
    pub fn values<'p>(&'p self, list: &'p [f64]) -> impl Iterator<Item = f64> + 'p {
        let list = if list.is_empty() { &self.means } else { list };
        let scaled = |(at, &value): (usize, &f64)| match self.affines.get(at) {
            Some(affine) => affine.of(value),
            None => value,
        };
        list.iter().enumerate().map(scaled)
    }

    pub fn is_sound(&self) -> bool {
        !self.means.is_empty()
            && [0, self.means.len()].contains(&self.affines.len())
            && self.means.iter().all(|mean| mean.is_finite())
            && self.affines.iter().all(|affine| affine.is_sound())
    }
}
