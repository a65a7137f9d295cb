//! Explicit maps, whose columns are weighted monomials xᵅ, in order of their degree k.
//!
//! For (γ x·y + c)ᵖ the weight is √(C(p, k) cᵖ⁻ᵏ γᵏ k!/α!), by the multinomial theorem. For
//! exp(−γ‖x − y‖²) it is exp(−γ‖x‖²) √((2γ)ᵏ/α!), from the series of exp(2γ x·y). Either way a
//! monomial is an earlier one times a feature and a constant.

use std::ops::Range;

use mercer_kernels::expression::Family;
use mercer_kernels::vectors::Row;

use super::map::{Description, Kind};
use crate::{Error, Result};

const MOST_MONOMIALS: usize = 1 << 24;
/// Past this the binomial weights overflow.
const HIGHEST_DEGREE: u32 = 1000;
/// The numbers held for each monomial while a row is transformed.
pub const WORDS_PER_MONOMIAL: usize = 4;

#[derive(Clone, Copy)]
struct Monomial {
    parent: u32,
    /// The last feature, and its power.
    feature: u32,
    power: u32,
    factor: f64,
}

pub struct Monomials {
    all: Vec<Monomial>,
    /// The monomials of each degree that has columns, and their common weight.
    degrees: Vec<(Range<usize>, f64)>,
    decay: f64,
}

impl Monomials {
    /// The number of monomials up to a degree.
    pub fn count(width: usize, degree: u32) -> Result<usize> {
        if degree > HIGHEST_DEGREE || width >= MOST_MONOMIALS {
            return Err(Error::Data(format!(
                "an explicit map takes under {MOST_MONOMIALS} features and a degree of at most \
                 {HIGHEST_DEGREE}, not {width} and {degree}; use random features or landmarks"
            )));
        }
        let (small, large) = (width.min(degree as usize), width.max(degree as usize));
        let grow = |count: usize, step| {
            let count = count.checked_mul(large.checked_add(step)?)? / step;
            (count <= MOST_MONOMIALS).then_some(count)
        };
        (1..=small).try_fold(1, grow).ok_or_else(|| {
            Error::Data(format!(
                "{width} features have over {MOST_MONOMIALS} monomials up to degree {degree}, \
                 which is the limit of an explicit map; use random features or landmarks"
            ))
        })
    }

    pub fn columns(family: Family, width: usize, degree: u32) -> Result<usize> {
        let count = Self::count(width, degree)?;
        match family {
            Family::Polynomial { coef0: 0.0, .. } if degree > 0 => {
                Ok(count - Self::count(width, degree - 1)?)
            }
            _ => Ok(count),
        }
    }

    /// `None` unless the map is explicit.
    pub fn of(map: &Description) -> Option<Self> {
        let (gamma, coef0) = match (map.kind, map.kernel.family()?) {
            (Kind::Polynomial, Family::Polynomial { gamma, coef0, .. }) => (gamma, Some(coef0)),
            (Kind::Series, Family::Rbf { gamma }) => (gamma, None),
            _ => return None,
        };
        let mut all = vec![Monomial { parent: 0, feature: 0, power: 0, factor: 1.0 }];
        let (mut degrees, mut latest, mut binomial) = (Vec::new(), 0..1, 1.0);
        for degree in 0..=map.degree {
            let left = f64::from(map.degree - degree);
            if coef0 != Some(0.0) || degree == map.degree {
                let weight = match coef0 {
                    Some(coef0) if left > 0.0 => f64::sqrt(binomial) * coef0.powf(left / 2.0),
                    _ => 1.0,
                };
                degrees.push((latest.clone(), weight));
            }
            let next = f64::from(degree) + 1.0;
            binomial = binomial * left / next;
            let growth = gamma * if coef0.is_some() { next } else { 2.0 };
            for parent in latest.clone().filter(|_| degree < map.degree) {
                let last = all[parent];
                all.extend((last.feature..map.width as u32).map(|feature| {
                    let power = if feature == last.feature { last.power + 1 } else { 1 };
                    let factor = (growth / f64::from(power)).sqrt();
                    Monomial { parent: parent as u32, feature, power, factor }
                }));
            }
            latest = latest.end..all.len();
        }
        Some(Self { all, degrees, decay: if coef0.is_some() { 0.0 } else { gamma } })
    }

    /// `features` and `values` are room to work in; the first is as long as a row.
    pub fn apply(
        &self,
        row: Row<'_>,
        features: &mut [f64],
        values: &mut Vec<f64>,
        out: &mut [f64],
    ) {
        features.fill(0.0);
        row.for_each_nonzero(|column, value| features[column as usize] = value);
        values.clear();
        values.push((-row.sum_nonzero(|x| self.decay * x * x)).exp());
        for monomial in &self.all[1..] {
            let step = monomial.factor * features[monomial.feature as usize];
            values.push(values[monomial.parent as usize] * step);
        }
        let mut out = out;
        for (range, weight) in &self.degrees {
            let (columns, rest) = out.split_at_mut(range.len());
            columns.iter_mut().zip(&values[range.clone()]).for_each(|(out, x)| *out = weight * x);
            out = rest;
        }
    }

    pub fn names(&self, feature: impl Fn(usize) -> String) -> Vec<String> {
        let name = |mut at: usize| {
            let mut factors = Vec::new();
            while at > 0 {
                let Monomial { feature: last, power, .. } = self.all[at];
                let base = feature(last as usize);
                factors.push(if power == 1 { base } else { format!("{base}^{power}") });
                (0..power).for_each(|_| at = self.all[at].parent as usize);
            }
            factors.reverse();
            if factors.is_empty() { "1".into() } else { factors.join(" ") }
        };
        self.degrees.iter().flat_map(|(range, _)| range.clone()).map(name).collect()
    }
}
