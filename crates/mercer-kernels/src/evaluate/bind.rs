//! From a kernel expression and source rows to an evaluator.

use std::cell::RefCell;
use std::f64::consts::LOG2_E;
use std::sync::Arc;

use super::algebra::{Combined, Function, Mapped, Operator};
use super::bits::Bits;
use super::lookup::{Lookup, Symmetry};
use super::measure::{Measure, Scaled};
use super::memo::Memo;
use super::normalize::{Normalization, Normalized};
use super::selected::{Lens, Selected};
use super::spectrum::Spectrum;
use super::words::Words;
use super::{Evaluator, Precision, Profile, sequence};
use crate::examples::{Cells, Form, Table};
use crate::expression::{Base, Node};
use crate::frequencies::Frequencies;
use crate::{Column, Error, Examples, Job, Kernel, Result};

/// Binds a settled kernel, other than a precomputed one, to checked sources.
pub fn bind<'a>(
    kernel: &Kernel,
    sources: &Examples<'a>,
    precision: Precision,
    job: &Job<'_>,
) -> Bound<'a> {
    // The noise of rounding is not followed through other operations.
    let precision = match (precision, &kernel.root) {
        (Precision::Rounded, Node::Base(Base::Rbf { .. })) => Precision::Rounded,
        _ => Precision::single_if(precision != Precision::Double),
    };
    let frequencies = &RefCell::new(kernel.frequencies.iter());
    Binder { sources, lookup: None, frequencies, precision, job }.node(&kernel.root)
}

/// Binds a precomputed kernel to some columns of a matrix that has the form of `targets`.
pub fn bind_columns(
    kernel: &Kernel,
    columns: Vec<u32>,
    targets: &Examples<'_>,
    job: &Job<'_>,
) -> Bound<'static> {
    bind_lookup(kernel, Lookup::new(columns, targets), job)
}

fn bind_lookup(kernel: &Kernel, lookup: Lookup, job: &Job<'_>) -> Bound<'static> {
    let sources = &Examples::dense(Vec::new(), 1)?;
    let frequencies = &RefCell::default();
    Binder { sources, lookup: Some(lookup), frequencies, precision: Precision::Double, job }
        .node(&kernel.root)
}

/// Binds any settled kernel to checked training examples, for values among the ascending `rows` of those.
/// The values are symmetric, whether or not the similarity was.
pub fn bind_training<'a>(
    kernel: &Kernel,
    examples: &Examples<'a>,
    rows: &[u32],
    precision: Precision,
    job: &Job<'_>,
) -> Result<(Box<dyn Evaluator + 'a>, Symmetry)> {
    let (len, is_matrix) = (examples.len(), kernel.is_precomputed());
    let evaluator = match examples.form() {
        _ if !is_matrix => bind(kernel, examples, precision, job)?,
        Form::Compared { .. } => bind_columns(kernel, (0..len as u32).collect(), examples, job)?,
        _ => {
            let (lookup, symmetry) = Lookup::square(examples, job)?;
            return Ok((bind_lookup(kernel, lookup, job)?, symmetry));
        }
    };
    if !evaluator.profile().costly {
        return Ok((evaluator, Symmetry::Exact));
    }
    let (memo, symmetry) = Memo::new(evaluator, examples, rows, !is_matrix, job)?;
    Ok((Box::new(memo), symmetry))
}

impl Kernel {
    /// Whether a value on such examples costs so much that it should never be computed twice.
    #[doc(hidden)]
    pub fn is_costly(&self, examples: &Examples<'_>) -> bool {
        matches!(examples.form(), Form::Compared { .. }) || self.root.has(Base::aligns)
    }

    /// About the vector operations that this many pairs of such examples take.
    #[doc(hidden)]
    pub fn work(&self, examples: &Examples<'_>, pairs: f64) -> f64 {
        let values = examples.values_per_row();
        let cost = match examples.form() {
            Form::Compared { .. } => Profile::CALLING,
            _ if self.is_precomputed() => 100.0,
            _ if self.root.has(|base| base.aligns() && !matches!(base, Base::Edit { .. })) => {
                10.0 * values * values / likely_channels(examples)
            }
            _ if self.root.has(Base::aligns) => values * (values / 2.0 + 8.0),
            _ => values,
        };
        pairs * (cost + 20.0) / 16.0
    }
}

/// Those of the first row's series, if it has one. A cell of an alignment takes that many values.
fn likely_channels(examples: &Examples<'_>) -> f64 {
    let of_column = |column: &Column| {
        let Cells::Series(series) = column.cells() else { return None };
        let (values, shape) = series.cells().next()?;
        Some((shape.width as usize).min(values.len() / shape.width as usize))
    };
    let columns = examples.as_table().map_or(&[][..], Table::columns);
    columns.iter().find_map(of_column).unwrap_or(1).max(1) as f64
}

struct Binder<'b, 'k, 'a> {
    sources: &'b Examples<'a>,
    /// What stands for the sources of a precomputed kernel.
    lookup: Option<Lookup>,
    /// Those of the `words` that are yet to be bound.
    frequencies: &'b RefCell<std::slice::Iter<'k, Arc<Frequencies>>>,
    precision: Precision,
    job: &'b Job<'b>,
}

type Bound<'a> = Result<Box<dyn Evaluator + 'a>>;

impl<'a> Binder<'_, '_, 'a> {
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
            Node::Columns(ref a, ref columns) => self.through(Lens::Columns(columns.clone()), a),
            Node::Lengths(ref a, ref lengths) => self.through(Lens::Lengths(lengths.clone()), a),
        }
    }

    fn through(&self, lens: Lens, node: &Node) -> Bound<'a> {
        let seen = lens.show(self.sources, None)?;
        let inner = Binder { sources: &seen, lookup: None, ..*self }.node(node)?;
        Ok(Box::new(Selected { inner, lens, sources: self.sources.clone(), seen }))
    }

    fn base(&self, base: &Base) -> Bound<'a> {
        let single = self.precision != Precision::Double;
        let settled = |gamma: Option<f64>| {
            gamma.ok_or_else(|| Error::parameter("gamma", "missing", "given in the expression"))
        };
        let measure = |measure, scale, shift: Option<f64>| {
            let scaled = Scaled { shift: shift.unwrap_or(0.0), ..Scaled::new(measure, scale) };
            scaled.bind(self.sources, single, self.job)
        };
        let decay = |distance, gamma| {
            self.map(measure(distance, -LOG2_E * settled(gamma)?, None), Function::Decay)
        };
        let dot = || measure(Measure::Dot, 1.0, None);
        let of_distance = |distance, gamma| {
            let scaled = Function::Affine { scale: -LOG2_E * settled(gamma)?, shift: 0.0 };
            self.map(self.map(distance, scaled), Function::Decay)
        };
        let aligned = || sequence::bind(*base, self.sources, self.job);
        let lookup = || -> Bound<'a> {
            let problem = "a precomputed kernel is its input, so there is nothing to compute";
            Ok(Box::new(self.lookup.clone().ok_or_else(|| Error::Data(problem.into()))?))
        };
        match base.with_constants() {
            Base::Linear => dot(),
            Base::Polynomial { degree, gamma, coef0 } => {
                let power = Function::Power(degree.unwrap_or_default());
                self.map(measure(Measure::Dot, settled(gamma)?, coef0), power)
            }
            Base::Sigmoid { gamma, coef0 } => {
                self.map(measure(Measure::Dot, settled(gamma)?, coef0), Function::Tanh)
            }
            Base::Rbf { gamma } => {
                let exponent = Scaled::new(Measure::SquaredDistance, -LOG2_E * settled(gamma)?);
                let exponent = exponent.bind_gaussian(self.sources, self.precision, self.job);
                self.map(exponent, Function::Decay)
            }
            Base::Laplacian { gamma } => decay(Measure::Manhattan, gamma),
            Base::Matern { nu, gamma } => {
                let nu = nu.unwrap_or_default();
                let scale = (2.0 * nu * settled(gamma)?.powi(2)).min(f64::MAX);
                let squared =
                    Scaled { is_direct: nu == 0.5, ..Scaled::new(Measure::SquaredDistance, scale) };
                self.map(squared.bind(self.sources, single, self.job), Function::Matern { nu })
            }
            Base::ChiSquared { gamma } => decay(Measure::ChiSquared, gamma),
            Base::Cosine => self.normalize(dot(), Normalization::Cosine),
            Base::Tanimoto => match Bits::new(self.sources.vectors()?, self.job.level) {
                Some(bits) => self.normalize(Ok(Box::new(bits)), Normalization::Tanimoto),
                None => self.normalize(dot(), Normalization::Tanimoto),
            },
            // Σ max(x, y) is Σ x + Σ y − Σ min(x, y).
            Base::MinMax => {
                self.normalize(measure(Measure::Intersection, 1.0, None), Normalization::Tanimoto)
            }
            Base::Edit { gamma } | Base::Dtw { gamma, .. } => of_distance(aligned(), gamma),
            Base::SmithWaterman { .. } => aligned(),
            Base::Spectrum { k } => {
                let k = k.unwrap_or_default() as usize;
                Ok(Box::new(Spectrum::new(k, self.sources, single, self.job)?))
            }
            Base::Words => {
                let unsettled = || Error::Data("`words` has not learned its frequencies".into());
                let frequencies = self.frequencies.borrow_mut().next().ok_or_else(unsettled)?;
                Ok(Box::new(Words::new(frequencies.clone(), self.sources, single, self.job)?))
            }
            Base::Precomputed => lookup(),
            Base::PrecomputedDistance { gamma } => of_distance(lookup(), gamma),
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
