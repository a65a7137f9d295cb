//! From a kernel expression and source rows to an evaluator.

use std::f64::consts::LOG2_E;

use super::Evaluator;
use super::algebra::{Combined, Function, Mapped, Operator};
use super::lookup::Lookup;
use super::measure::{Measure, Scaled};
use super::normalize::{Normalization, Normalized};
use crate::expression::{Base, Node};
use crate::{Error, Examples, Job, Kernel, Result};

/// Binds a kernel, whose `gamma` is settled, to checked sources. `single` prepares it for `f32` too.
pub fn bind<'a>(
    kernel: &Kernel,
    sources: &Examples<'a>,
    single: bool,
    job: &Job<'_>,
) -> Result<Box<dyn Evaluator + 'a>> {
    Binder { sources, single, job }.node(&kernel.root)
}

/// Checks that the kernel is defined on these examples.
pub fn check_examples(kernel: &Kernel, examples: &Examples<'_>) -> Result<()> {
    fn has_chi_squared(node: &Node) -> bool {
        match node {
            Node::Base(base) => matches!(base, Base::ChiSquared { .. }),
            Node::Sum(a, b) | Node::Product(a, b) => has_chi_squared(a) || has_chi_squared(b),
            Node::Shift(a, _) | Node::Scale(a, _) | Node::Power(a, _) => has_chi_squared(a),
            Node::Exp(a) | Node::Normalize(a) => has_chi_squared(a),
        }
    }
    if kernel.is_precomputed() {
        return Ok(());
    }
    let vectors = examples.vectors()?;
    if has_chi_squared(&kernel.root) {
        for row in 0..vectors.len() {
            let mut negative = None;
            vectors.row(row).for_each_nonzero(|_, value| {
                negative = negative.or((value < 0.0).then_some(value))
            });
            if let Some(value) = negative {
                let problem =
                    format!("it holds {value}, but the chi2 kernel needs values of 0 or more");
                return Err(Error::Row { row, problem });
            }
        }
    }
    Ok(())
}

struct Binder<'b, 'a> {
    sources: &'b Examples<'a>,
    single: bool,
    job: &'b Job<'b>,
}

type Bound<'a> = Result<Box<dyn Evaluator + 'a>>;

impl<'a> Binder<'_, 'a> {
    fn node(&self, node: &Node) -> Bound<'a> {
        match *node {
            Node::Base(ref base) => self.base(base),
            Node::Shift(ref a, shift) => {
                self.map(self.node(a), Function::Affine { scale: 1.0, shift })
            }
            Node::Scale(ref a, scale) => {
                self.map(self.node(a), Function::Affine { scale, shift: 0.0 })
            }
            Node::Sum(ref a, ref b) => self.combine(a, b, Operator::Sum),
            Node::Product(ref a, ref b) => self.combine(a, b, Operator::Product),
            Node::Power(ref a, exponent) => self.map(self.node(a), Function::Power(exponent)),
            Node::Exp(ref a) => self.map(self.node(a), Function::Exp),
            Node::Normalize(ref a) => self.normalize(self.node(a), Normalization::Cosine),
        }
    }

    fn base(&self, base: &Base) -> Bound<'a> {
        let settled = |gamma: Option<f64>| {
            gamma.ok_or_else(|| Error::parameter("gamma", "missing", "given in the expression"))
        };
        let measure = |measure, scale, shift: Option<f64>| {
            let scaled = Scaled { measure, scale, shift: shift.unwrap_or(0.0) };
            scaled.bind(self.sources, self.single, self.job)
        };
        let decay = |distance, gamma| {
            self.map(measure(distance, -LOG2_E * settled(gamma)?, None), Function::Decay)
        };
        let dot = || measure(Measure::Dot, 1.0, None);
        match *base {
            Base::Linear => dot(),
            Base::Polynomial { degree, gamma, coef0 } => {
                let power = Function::Power(degree.unwrap_or(3));
                self.map(measure(Measure::Dot, settled(gamma)?, coef0), power)
            }
            Base::Sigmoid { gamma, coef0 } => {
                self.map(measure(Measure::Dot, settled(gamma)?, coef0), Function::Tanh)
            }
            Base::Rbf { gamma } => decay(Measure::SquaredDistance, gamma),
            Base::Laplacian { gamma } => decay(Measure::Manhattan, gamma),
            Base::ChiSquared { gamma } => decay(Measure::ChiSquared, gamma),
            Base::Cosine => self.normalize(dot(), Normalization::Cosine),
            Base::Tanimoto => self.normalize(dot(), Normalization::Tanimoto),
            Base::Precomputed => Ok(Box::new(Lookup::square(self.sources)?)),
        }
    }

    fn map(&self, inner: Bound<'a>, function: Function) -> Bound<'a> {
        Ok(Box::new(Mapped { inner: inner?, function, level: self.job.level }))
    }

    fn combine(&self, a: &Node, b: &Node, operator: Operator) -> Bound<'a> {
        let parts = [self.node(a)?, self.node(b)?];
        Ok(Box::new(Combined { parts, operator, level: self.job.level }))
    }

    fn normalize(&self, inner: Bound<'a>, normalization: Normalization) -> Bound<'a> {
        Ok(Box::new(Normalized::new(inner?, normalization, self.sources, self.job)?))
    }
}
