//! The lines that `svm-train` prints about each decision function, worked out from the model.
//!
//! With β the coefficients and f the function, ‖w‖² is Σ βᵢ (f(xᵢ) − intercept) over the support
//! vectors, and the dual objective is half of that plus its linear term.

use anyhow::Result;
use mercer::Model;
use mercer::internal::class_pairs;
use mercer_report::Report;

use super::train::{SvmTrain, SvmType};
use crate::data::{Data, class_number};
use crate::session::Session;

/// Decision values are computed about this many at a time.
const BLOCK_VALUES: usize = 1 << 22;
/// A multiplier this close to its bound, relatively, is at it.
const AT_BOUND: f64 = 1e-9;

pub struct Diagnostics<'a> {
    pub options: &'a SvmTrain,
    pub model: &'a Model,
    pub data: &'a Data,
    pub class_weights: &'a [f64],
}

/// A support vector's part in one function.
struct Term {
    coefficient: f64,
    value: f64,
    row: usize,
}

impl Diagnostics<'_> {
    pub fn report(&self, session: &Session, report: &mut Report) -> Result<()> {
        let (classes, labels) = (self.model.classes(), self.data.labels().unwrap_or_default());
        let size = |class| labels.iter().filter(|&&label| label == class).count();
        let sizes: Vec<usize> = classes.iter().map(class_number).map(size).collect();
        let mut pairs = class_pairs(classes.len());
        for (function, terms) in self.terms(session)?.iter().enumerate() {
            let (rows, weights) = match pairs.next() {
                Some((a, b)) => {
                    (sizes[a] + sizes[b], [self.class_weights[a], self.class_weights[b]])
                }
                None => (self.data.examples.len(), [1.0; 2]),
            };
            self.report_function(function, terms, rows as f64, weights, report);
        }
        if !classes.is_empty() {
            report.line(format_args!("Total nSV = {}", self.model.support().len()));
        }
        Ok(())
    }

    /// `weights` are those of the negative and the positive class.
    fn report_function(
        &self,
        function: usize,
        terms: &[Term],
        rows: f64,
        weights: [f64; 2],
        report: &mut Report,
    ) {
        let SvmTrain { svm_type, cost, nu, epsilon, .. } = *self.options;
        let (intercept, labels) =
            (self.model.intercepts()[function], self.data.labels().unwrap_or_default());
        let sum =
            |of: &dyn Fn(&Term) -> f64| terms.iter().map(of).fold(0.0, |sum, part| sum + part);
        let total = sum(&|term| term.coefficient.abs());
        let fit = || sum(&|term| term.coefficient * labels[term.row]);
        let (bound, linear_term, rho) = match svm_type {
            SvmType::Svc => (cost, -total, intercept),
            SvmType::NuSvc => (total / (nu * rows), 0.0, intercept),
            SvmType::OneClass => (1.0, 0.0, -intercept),
            SvmType::Svr => (cost, epsilon * total - fit(), -intercept),
            SvmType::NuSvr => (cost, -fit(), -intercept),
        };
        let is_free = |term: &&Term| {
            term.coefficient.abs()
                < bound * weights[usize::from(term.coefficient > 0.0)] * (1.0 - AT_BOUND)
        };
        let free: Vec<&Term> = terms.iter().filter(is_free).collect();

        report.line(format_args!(
            "optimization finished, #iter = {}",
            self.model.iterations()[function]
        ));
        match svm_type {
            SvmType::Svc | SvmType::Svr if weights[0] == weights[1] => {
                report.line(format_args!("nu = {:.6}", total / (cost * weights[0] * rows)));
            }
            SvmType::NuSvc => report.line(format_args!("C = {bound:.6}")),
            SvmType::NuSvr => {
                // Free support vectors lie on the edge of the tube, and the others beyond it.
                let error = |term: &Term| (labels[term.row] - term.value).abs();
                let epsilon = match free.len() {
                    0 => terms.iter().map(error).reduce(f64::min).unwrap_or(0.0),
                    count => free.iter().copied().map(error).sum::<f64>() / count as f64,
                };
                report.line(format_args!("epsilon = {epsilon:.6}"));
            }
            _ => {}
        }
        let objective =
            sum(&|term| term.coefficient * (term.value - intercept)) / 2.0 + linear_term;
        report.line(format_args!("obj = {objective:.6}, rho = {rho:.6}"));
        report.line(format_args!("nSV = {}, nBSV = {}", terms.len(), terms.len() - free.len()));
    }

    fn terms(&self, session: &Session) -> Result<Vec<Vec<Term>>> {
        let (model, runtime) = (self.model, session.runtime("measuring the objective"));
        let functions = model.intercepts().len();
        let support: Vec<usize> = model.support().iter().map(|&row| row as usize).collect();
        let mut pending: Vec<_> =
            (0..functions).map(|function| model.coefficients(function).peekable()).collect();
        let mut terms: Vec<Vec<Term>> = (0..functions).map(|_| Vec::new()).collect();
        let block = (BLOCK_VALUES / functions).max(1);
        for (first, rows) in (0..).step_by(block).zip(support.chunks(block)) {
            let values = model.decision_values(&self.data.examples.select(rows)?, &runtime)?;
            for (function, pending) in pending.iter_mut().enumerate() {
                while let Some((place, coefficient)) =
                    pending.next_if(|term| (term.0 as usize) < first + rows.len())
                {
                    let at = place as usize - first;
                    terms[function].push(Term {
                        coefficient,
                        value: values[at * functions + function],
                        row: rows[at],
                    });
                }
            }
        }
        Ok(terms)
    }
}
