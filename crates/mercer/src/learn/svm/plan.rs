//! The problems that a fit consists of: one, one for each pair of classes, or one for each class or
//! label.

use super::Svm;
use super::formulation::{Formulation, Member};
use crate::labels::Target;
use crate::learn::weighted;
use crate::model::{Output, class_pairs};
use crate::sorting::SortByRank;
use crate::{Error, Labels, Result};

pub struct Plan<'l> {
    pub labels: &'l Labels,
    pub weights: Vec<f64>,
    /// The rows that have weight: by class if they are fitted in pairs, and else all together.
    pub groups: Vec<Vec<u32>>,
    pub problems: Vec<Problem>,
    pub output: Output,
}

#[derive(Clone)]
pub struct Problem {
    pub groups: Vec<usize>,
    /// The class or label with positive scores.
    positive: Option<u32>,
}

/// A problem with its rows.
pub struct Instance<'p> {
    pub plan: &'p Plan<'p>,
    pub problem: &'p Problem,
    /// The training row of each row of its submatrix.
    pub rows: Vec<u32>,
    /// The negatives come first.
    pub members: Vec<Member>,
}

impl<'l> Plan<'l> {
    pub fn new(svm: &Svm, labels: &'l Labels, rows: usize) -> Result<Self> {
        let plan = Self::without_limits(svm, labels, rows)?;
        plan.check_limits(svm).map(|()| plan)
    }

    /// The same groups and problems, for a fold whose labels give some of the rows no weight.
    pub fn of_fold<'f>(&self, labels: &'f Labels) -> Result<Plan<'f>> {
        let (groups, problems) = (self.groups.clone(), self.problems.clone());
        Ok(Plan {
            labels,
            weights: labels.weights(self.weights.len())?,
            groups,
            problems,
            output: self.output,
        })
    }

    /// As [`Plan::new`], whether or not the weights allow the SVM's `nu`.
    pub fn without_limits(svm: &Svm, labels: &'l Labels, rows: usize) -> Result<Self> {
        use Formulation::*;
        let output = match (svm.formulation, &labels.target) {
            (Classifier { .. } | NuClassifier { .. }, Target::Classes { names, .. }) => {
                if svm.one_against_rest && names.len() > 2 {
                    Output::OneAgainstRest
                } else {
                    Output::OneAgainstOne
                }
            }
            (Classifier { .. } | NuClassifier { .. }, Target::Sets { names, .. }) => {
                if names.len() < 2 {
                    let count = names.len();
                    return Err(Error::Data(format!(
                        "a multi-label problem needs two labels or more, and there are {count}"
                    )));
                }
                Output::Multilabel
            }
            (Classifier { .. } | NuClassifier { .. }, _) => {
                return Err(Error::Data("a classifier needs class labels".into()));
            }
            _ if svm.probabilities => {
                return Err(Error::Data("only a classifier gives probabilities".into()));
            }
            (Regressor { .. } | NuRegressor { .. }, _) => {
                labels.check_kind(false).map(|()| Output::Value)?
            }
            (OneClass { .. }, Target::None(_)) => Output::Inlier { precision: 0.0 },
            (OneClass { .. }, _) => {
                return Err(Error::Data("a one-class SVM takes no labels".into()));
            }
        };
        let weights = labels.weights(rows)?;
        let present = weighted::rows(&weights);
        let classes = labels.class_names().len();
        let (groups, problems) = match (&output, &labels.target) {
            (Output::OneAgainstOne, Target::Classes { of_row, .. }) => {
                let mut groups = vec![Vec::new(); classes];
                for row in present {
                    groups[of_row[row as usize] as usize].push(row);
                }
                let pair = |(a, b)| Problem { groups: vec![a, b], positive: Some(b as u32) };
                (groups, class_pairs(classes).map(pair).collect())
            }
            (Output::OneAgainstRest | Output::Multilabel, _) => {
                let against_rest = |class| Problem { groups: vec![0], positive: Some(class) };
                (vec![present], (0..classes as u32).map(against_rest).collect())
            }
            _ => (vec![present], vec![Problem { groups: vec![0], positive: None }]),
        };
        Ok(Self { labels, weights, groups, problems, output })
    }

    /// Each class must be able to carry half of ν × the total weight.
    pub fn check_limits(&self, svm: &Svm) -> Result<()> {
        let Formulation::NuClassifier { nu } = svm.formulation else { return Ok(()) };
        let mut totals = vec![0.0; self.labels.class_names().len()];
        (0..self.weights.len())
            .for_each(|row| totals[self.class_of(row as u32)] += self.weights[row]);
        let all: f64 = totals.iter().sum();
        let label_totals = self.label_totals();
        let largest_nu = |problem: &Problem| {
            let own = problem.positive.unwrap_or(0) as usize;
            let [negative, positive] = match problem.groups[..] {
                _ if self.output == Output::Multilabel => label_totals[own],
                [other, _] => [totals[other], totals[own]],
                _ => [all - totals[own], totals[own]],
            };
            let smaller = positive.min(negative);
            if smaller > 0.0 { 2.0 * smaller / (positive + negative) } else { 1.0 }
        };
        match self.problems.iter().min_by(|a, b| largest_nu(a).total_cmp(&largest_nu(b))) {
            Some(problem) if nu > largest_nu(problem) * (1.0 + 1e-12) => Err(Error::Data(format!(
                "nu = {nu} is infeasible: {} are too unequal in size; use a nu of at most {}, or balanced class weights",
                self.describe(problem),
                rounded_down(largest_nu(problem)),
            ))),
            _ => Ok(()),
        }
    }

    /// For each label of a multi-label problem, the weight of its negative members and of its positive.
    pub fn label_totals(&self) -> Vec<[f64; 2]> {
        let weighted = |(label, totals): (u32, [f64; 2])| {
            let weights = self.labels.label_weights(label);
            [0, 1].map(|side| weights[side] * totals[side])
        };
        (0..).zip(self.labels.label_totals()).map(weighted).collect()
    }

    /// The problems' numbers, with those first that are likely to take longest.
    pub fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.problems.len()).collect();
        if self.output == Output::Multilabel {
            let totals = self.labels.label_totals();
            let rarer_side = |&label: &usize| totals[label][0].min(totals[label][1]);
            order.sort_by_rank(|number| -rarer_side(number));
        } else {
            order.sort_by_rank(|&number| std::cmp::Reverse(self.size(&self.problems[number])));
        }
        order
    }

    /// A row's class; 0 unless each row has one.
    pub fn class_of(&self, row: u32) -> usize {
        match &self.labels.target {
            Target::Classes { of_row, .. } => of_row[row as usize] as usize,
            _ => 0,
        }
    }

    /// The rows that have weight, in ascending order.
    pub fn present(&self) -> Vec<u32> {
        weighted::rows(&self.weights)
    }

    pub fn rows(&self) -> usize {
        self.groups.iter().map(Vec::len).sum()
    }

    fn size(&self, problem: &Problem) -> usize {
        problem.groups.iter().map(|&group| self.groups[group].len()).sum()
    }

    pub fn instance(&self, number: usize) -> Instance<'_> {
        let problem = &self.problems[number];
        let rows: Vec<u32> =
            problem.groups.iter().flat_map(|&group| &self.groups[group]).copied().collect();
        let member = |(at, &row): (u32, &u32)| {
            let row = row as usize;
            let (target, factor) = match (&self.labels.target, problem.positive) {
                (Target::Classes { of_row, .. }, class) if Some(of_row[row]) != class => {
                    (-1.0, 1.0)
                }
                (Target::Sets { of_row, .. }, Some(label)) => {
                    let side = usize::from(of_row[row].binary_search(&label).is_ok());
                    ([-1.0, 1.0][side], self.labels.label_weights(label)[side])
                }
                (Target::Values(values), _) => (values[row], 1.0),
                _ => (1.0, 1.0),
            };
            Member { row: at, target, weight: factor * self.weights[row] }
        };
        let mut members: Vec<Member> = (0..).zip(&rows).map(member).collect();
        members.retain(|member| member.weight > 0.0);
        if problem.positive.is_some() {
            members.sort_by_rank(|member| member.target > 0.0);
        }
        Instance { plan: self, problem, rows, members }
    }

    /// The constant score of a problem in which a class has no rows.
    pub fn foregone(&self, members: &[Member]) -> Option<f64> {
        match members {
            [] => Some(-1.0),
            [first, ..] if !self.labels.class_names().is_empty() => {
                members.iter().all(|member| member.target == first.target).then_some(first.target)
            }
            _ => None,
        }
    }

    pub fn describe(&self, problem: &Problem) -> String {
        let names = self.labels.class_names();
        match (&problem.groups[..], problem.positive) {
            (&[a, b], _) => format!("the classes {} and {}", names[a], names[b]),
            (_, Some(label)) if self.output == Output::Multilabel => {
                format!("the rows with and without the label {}", names[label as usize])
            }
            (_, Some(class)) => format!("the class {} and the rest", names[class as usize]),
            _ => "the rows".into(),
        }
    }
}

/// To six significant digits, so that even a tiny limit can be typed back in.
fn rounded_down(limit: f64) -> f64 {
    let scale = 10f64.powi((5 - limit.log10().floor().max(-300.0) as i32).max(0));
    (limit * scale).floor() / scale
}
