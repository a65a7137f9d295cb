//! Taking a kernel apart and putting it together, for a learner that fits its parameters.

use super::{Base, Kernel, Node, view};
use crate::{Examples, Result};

/// Between these, a single length is written as a `gamma`, which can then be squared safely.
const PLAIN_LENGTHS: std::ops::Range<f64> = 1e-50..1e50;

/// A kernel's outermost operation. Lists of columns are passed down to the parts.
pub enum Structure {
    Sum(Kernel, Kernel),
    Product(Kernel, Kernel),
    Scale(Kernel, f64),
    Shift(Kernel, f64),
    Power(Kernel, u32),
    Radial(Radial),
    /// It has no length to learn.
    Opaque,
}

/// A base kernel that falls with a distance d, measured in lengths.
pub struct Radial {
    pub falloff: Falloff,
    /// Whether each column can have a length of its own.
    pub is_by_column: bool,
    /// Those that the expression gives: none, one, or one for each column.
    pub lengths: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Falloff {
    /// exp(−d²/2) of the Euclidean distance.
    Gaussian,
    /// The Matérn function with this ν, of the Euclidean distance.
    Matern(f64),
    /// exp(−d) of the kernel's own distance, which by column is the Manhattan one.
    Exponential,
}

impl Node {
    fn structure(&self, within: &dyn Fn(Node) -> Node) -> Structure {
        let part = |node: &Node| Kernel::of(within(node.clone()));
        match self {
            Node::Sum(a, b) => Structure::Sum(part(a), part(b)),
            Node::Product(a, b) => Structure::Product(part(a), part(b)),
            Node::Scale(a, factor) => Structure::Scale(part(a), *factor),
            Node::Shift(a, shift) => Structure::Shift(part(a), *shift),
            Node::Power(a, exponent) => Structure::Power(part(a), *exponent),
            Node::Columns(a, listed) => {
                a.structure(&|node| within(Node::Columns(node.into(), listed.clone())))
            }
            Node::Lengths(a, listed) => match a.structure(within) {
                Structure::Radial(radial) => {
                    let common = radial.lengths.first().copied().unwrap_or(1.0);
                    let lengths = listed.iter().map(|length| common * length).collect();
                    Structure::Radial(Radial { lengths, ..radial })
                }
                other => other,
            },
            Node::Base(base) => base.radial().map_or(Structure::Opaque, Structure::Radial),
            Node::Exp(_) | Node::Normalize(_) => Structure::Opaque,
        }
    }

    /// Replaces the base kernel under any lists of columns, and its lengths.
    fn with_base(&self, replace: &dyn Fn(Base) -> Node) -> Node {
        match self {
            Node::Columns(a, listed) => Node::Columns(a.with_base(replace).into(), listed.clone()),
            Node::Lengths(a, _) => a.with_base(replace),
            Node::Base(base) => replace(*base),
            other => other.clone(),
        }
    }

    fn seen<'a>(&self, examples: &Examples<'a>) -> Result<Examples<'a>> {
        match self {
            Node::Columns(a, listed) => a.seen(&view(examples, listed, None)?),
            _ => Ok(examples.clone()),
        }
    }
}

impl Base {
    fn radial(mut self) -> Option<Radial> {
        let (falloff, is_by_column) = match self.with_constants() {
            Base::Rbf { .. } => (Falloff::Gaussian, true),
            Base::Matern { nu, .. } => (Falloff::Matern(nu?), true),
            Base::Laplacian { .. } => (Falloff::Exponential, true),
            Base::ChiSquared { .. }
            | Base::Edit { .. }
            | Base::Dtw { .. }
            | Base::PrecomputedDistance { .. } => (Falloff::Exponential, false),
            _ => return None,
        };
        let length = self.gamma()?.map(|gamma| match falloff {
            Falloff::Gaussian => (0.5 / gamma).sqrt(),
            _ => gamma.recip(),
        });
        // With a gamma of 0 the kernel is constant.
        let radial = Radial { falloff, is_by_column, lengths: length.into_iter().collect() };
        length.is_none_or(f64::is_finite).then_some(radial)
    }

    pub(super) fn with_length(mut self, length: f64) -> Self {
        let is_gaussian = matches!(self, Base::Rbf { .. });
        if let Some(gamma) = self.gamma() {
            *gamma = Some(if is_gaussian { 0.5 / (length * length) } else { length.recip() });
        }
        self
    }
}

#[doc(hidden)]
impl Kernel {
    /// The parts have to be settled again.
    pub fn structure(&self) -> Structure {
        self.root.structure(&|node| node)
    }

    /// For a radial kernel: the columns that it reads, before any lengths divide them.
    pub fn columns_seen<'a>(&self, examples: &Examples<'a>) -> Result<Examples<'a>> {
        self.root.seen(examples)
    }

    /// A radial kernel with these lengths in place of its own.
    pub fn with_lengths(&self, lengths: &[f64]) -> Self {
        let is_by_column = |base: Base| base.parameter_names().contains(&"lengths");
        Self::of(self.root.with_base(&|base| match *lengths {
            [only] if PLAIN_LENGTHS.contains(&only) || !is_by_column(base) => {
                Node::Base(base.with_length(only))
            }
            _ => Node::Lengths(Node::Base(base.with_length(1.0)).into(), lengths.to_vec()),
        }))
    }

    /// A radial kernel of the same distance, whose logarithm gives that distance back.
    pub fn without_matern(&self) -> Self {
        Self::of(self.root.with_base(&|base| match base {
            Base::Matern { .. } => Node::Base(Base::Rbf { gamma: None }),
            other => Node::Base(other),
        }))
    }

    /// Both kernels are settled.
    pub fn plus(self, other: Self) -> Self {
        let frequencies = [self.frequencies, other.frequencies].concat();
        Self { root: Node::Sum(self.root.into(), other.root.into()), frequencies }
    }

    /// Both kernels are settled.
    pub fn times(self, other: Self) -> Self {
        let frequencies = [self.frequencies, other.frequencies].concat();
        Self { root: Node::Product(self.root.into(), other.root.into()), frequencies }
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self { root: Node::Scale(self.root.into(), factor), ..self }
    }

    pub fn shifted(self, shift: f64) -> Self {
        Self { root: Node::Shift(self.root.into(), shift), ..self }
    }

    pub fn raised(self, exponent: u32) -> Self {
        Self { root: Node::Power(self.root.into(), exponent), ..self }
    }
}
