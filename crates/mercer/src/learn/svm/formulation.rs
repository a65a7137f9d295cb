//! The five kinds of SVM, each as a set-up of the one dual problem and a reading of its solution.

use crate::learn::checks;
use crate::solver::dual::{Dual, Point, Solution, Variable};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Formulation {
    Classifier { c: f64 },
    NuClassifier { nu: f64 },
    Regressor { c: f64, epsilon: f64 },
    NuRegressor { c: f64, nu: f64 },
    OneClass { nu: f64 },
}

/// A row that takes part in a problem. Its weight is positive.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// Its number in the submatrix.
    pub row: u32,
    /// ±1 for a class, or the value to fit.
    pub target: f64,
    pub weight: f64,
}

pub fn total_weight(members: &[Member]) -> f64 {
    members.iter().map(|member| member.weight).sum()
}

/// How a solution's scores become a decision function: `scale × score + intercept`.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub scale: f64,
    pub intercept: f64,
    /// ν is too small for the classes' overlap, and the optimum has no margin.
    pub marginless: bool,
}

impl Formulation {
    pub fn check(self) -> Result<()> {
        match self {
            Self::Classifier { c } if c > 0.0 => Ok(()),
            Self::Classifier { c } => {
                Err(Error::parameter("C", c, "above 0 (or inf, for a hard margin)"))
            }
            Self::NuClassifier { nu } | Self::OneClass { nu } => checks::fraction("nu", nu),
            Self::Regressor { c, epsilon } => {
                checks::positive("C", c).and(checks::not_negative("epsilon", epsilon))
            }
            Self::NuRegressor { c, nu } => checks::positive("C", c).and(checks::fraction("nu", nu)),
        }
    }

    pub fn parameters(self) -> Vec<(&'static str, f64)> {
        match self {
            Self::Classifier { c } => vec![("C", c)],
            Self::NuClassifier { nu } | Self::OneClass { nu } => vec![("nu", nu)],
            Self::Regressor { c, epsilon } => vec![("C", c), ("epsilon", epsilon)],
            Self::NuRegressor { c, nu } => vec![("C", c), ("nu", nu)],
        }
    }

    pub fn c(self) -> Option<f64> {
        match self {
            Self::Classifier { c } | Self::Regressor { c, .. } | Self::NuRegressor { c, .. } => {
                Some(c)
            }
            Self::NuClassifier { .. } | Self::OneClass { .. } => None,
        }
    }

    /// The factor that makes a solution for an `earlier` C the best start for this one.
    pub fn stretch(self, earlier: Option<f64>, members: &[Member], point: &Point) -> f64 {
        let Some((now, earlier)) =
            self.c().zip(earlier).filter(|both| both.0.is_finite() && both.1.is_finite())
        else {
            return 1.0;
        };
        let size = |member: &Member| point.coefficients[member.row as usize].abs();
        let bounded =
            members.iter().filter(|member| size(member) >= earlier * member.weight).count();
        let support = members.iter().filter(|member| size(member) > 0.0).count();
        // Multipliers at their bound mostly stay there, and free ones stay where they are.
        if now < earlier || 10 * bounded > 3 * support { now / earlier } else { 1.0 }
    }

    pub fn is_hard_margin(self) -> bool {
        self == Self::Classifier { c: f64::INFINITY }
    }

    /// For classes, the negative members come first. No multiplier exceeds `ceiling`.
    pub fn dual(self, members: &[Member], ceiling: f64) -> Dual {
        // A variable between zero and `limit`, whichever sign that has.
        let variable = |linear, limit: f64| {
            let limit = limit.clamp(-ceiling, ceiling);
            Variable { linear, lower: limit.min(0.0), upper: limit.max(0.0), start: 0.0 }
        };
        let each =
            |make: &dyn Fn(&Member) -> Variable| members.iter().map(make).collect::<Vec<_>>();
        let tube = |c: f64, epsilon: f64| {
            let above = each(&|member| variable(member.target - epsilon, c * member.weight));
            [above, each(&|member| variable(member.target + epsilon, -c * member.weight))].concat()
        };
        let weight = total_weight(members);
        let lightest = members.iter().map(|member| member.weight).fold(1.0, f64::min);
        let (variables, second_side) = match self {
            Self::Classifier { c } => {
                (each(&|m| variable(m.target, m.target * c * m.weight)), None)
            }
            Self::Regressor { c, epsilon } => (tube(c, epsilon), None),
            // Below the lightest weight no bound can bind, and the sum only scales the solution.
            Self::OneClass { nu } => {
                let mut variables = each(&|member| variable(0.0, member.weight));
                distribute(&mut variables, (nu * weight).max(lightest));
                (variables, None)
            }
            Self::NuClassifier { nu } => {
                let mut variables = each(&|member| variable(0.0, member.target * member.weight));
                let negatives = members.partition_point(|member| member.target < 0.0);
                let negative = total_weight(&members[..negatives]);
                // A fold may have less of a class than the whole problem was checked for.
                let sum = (nu * weight / 2.0).max(lightest).min(negative).min(weight - negative);
                distribute(&mut variables[..negatives], sum);
                distribute(&mut variables[negatives..], sum);
                (variables, Some(negatives))
            }
            Self::NuRegressor { c, nu } => {
                let mut variables = tube(c, 0.0);
                variables
                    .chunks_mut(members.len())
                    .for_each(|side| distribute(side, c * nu * weight / 2.0));
                (variables, Some(members.len()))
            }
        };
        let rows = members.iter().map(|member| member.row).collect();
        Dual { rows, second_side: second_side.unwrap_or(variables.len()), variables }
    }

    pub fn read(self, solution: &Solution) -> Reading {
        let [first, second] = solution.levels;
        let plain = |intercept| Reading { scale: 1.0, intercept, marginless: false };
        match self {
            Self::NuRegressor { .. } => plain((first + second) / 2.0),
            Self::NuClassifier { .. } => {
                let margin = (first - second) / 2.0;
                let least = solution
                    .gap
                    .max(1e-12 * solution.point.scores.iter().fold(1.0, |a, s| s.abs().max(a)));
                let scale = 1.0 / margin.max(least);
                Reading {
                    scale,
                    intercept: scale * (first + second) / 2.0,
                    marginless: margin <= least,
                }
            }
            _ => plain(first),
        }
    }
}

/// Starts variables at their non-zero bounds until their sizes add up to `sum`. They are visited in
/// strides, so that sorted data gives a start from all over.
fn distribute(variables: &mut [Variable], mut sum: f64) {
    const STRIDE: usize = 61;
    let len = variables.len();
    let negligible = 1e-13 * sum;
    for at in (0..STRIDE).flat_map(|first| (first..len).step_by(STRIDE)) {
        let limit = variables[at].lower + variables[at].upper;
        if sum <= negligible {
            break;
        }
        variables[at].start =
            if limit.abs() <= sum + negligible { limit } else { sum.copysign(limit) };
        sum -= variables[at].start.abs();
    }
}
