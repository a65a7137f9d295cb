//! The kernel expression language, such as `0.5 * rbf(gamma=2^-7) + (linear + 1)^2`.
//!
//! An expression is kept as the tree that was typed. Nothing is simplified but arithmetic on plain
//! numbers, so a kernel prints back to a string that gives the same values bit for bit.

mod base;
mod columns;
mod family;
mod lengths;
mod lists;
mod parse;
mod print;
mod raw;
mod stored;
mod structure;
mod terms;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::Serialize;

pub use crate::error::ExpressionError;
pub(crate) use base::{Base, Scores};
pub use columns::{Input, Readers, Reading};
pub(crate) use columns::{Selector, view};
pub use family::Family;
pub(crate) use lengths::divided;
pub use structure::{Falloff, Radial, Structure};
pub use terms::{Distance, Factor, Shape, Term};

use crate::frequencies::Frequencies;
use base::check_gamma;

/// A built-in kernel or a combination of them, parsed from an expression.
///
/// ```
/// # use mercer_kernels::Kernel;
///
/// let kernel: Kernel = "rbf(sigma=2) / 2 + linear**2".parse()?;
/// assert_eq!(kernel.to_string(), "0.5 * rbf(gamma=0.125) + linear^2");
/// assert!(kernel.is_psd());
/// # Ok::<(), mercer_kernels::expression::ExpressionError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    pub(crate) root: Node,
    /// Once it is settled, those of each `words`, from left to right.
    pub(crate) frequencies: Vec<Arc<Frequencies>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", content = "of")]
pub(crate) enum Node {
    Base(Base),
    Shift(Box<Node>, f64),
    Scale(Box<Node>, f64),
    Sum(Box<Node>, Box<Node>),
    Product(Box<Node>, Box<Node>),
    Power(Box<Node>, u32),
    Exp(Box<Node>),
    Normalize(Box<Node>),
    /// A kernel that sees only some columns.
    Columns(Box<Node>, Vec<Selector>),
    /// A base kernel that sees each number divided by its own length, or all by a single one.
    Lengths(Box<Node>, Vec<f64>),
}

impl Kernel {
    fn of(root: Node) -> Self {
        Self { root, frequencies: Vec::new() }
    }

    /// Whether every matrix of this kernel is certain to be positive semi-definite.
    /// An omitted `coef0` counts as 0.
    pub fn is_psd(&self) -> bool {
        self.root.is_psd()
    }

    #[doc(hidden)]
    pub fn linear() -> Self {
        Self::of(Node::Base(Base::Linear))
    }

    #[doc(hidden)]
    pub fn precomputed() -> Self {
        Self::of(Node::Base(Base::Precomputed))
    }

    /// The parsed expression, for an exporter in another language.
    #[doc(hidden)]
    pub fn tree(&self) -> impl Serialize + use<> {
        let mut root = self.root.clone();
        root.for_each_base(&mut |base| *base = base.with_constants());
        root
    }

    /// For plain `edit` or `dtw`: itself without a `gamma`, and the same function of a matrix.
    #[doc(hidden)]
    pub fn split_distance(&self) -> Option<(Self, Self)> {
        let Node::Base(mut base @ (Base::Edit { .. } | Base::Dtw { .. })) = self.root else {
            return None;
        };
        let of_matrix = Node::Base(Base::PrecomputedDistance { gamma: base.gamma()?.take() });
        Some((Self::of(Node::Base(base)), Self::of(of_matrix)))
    }

    /// Where this kernel omits `gamma`, from left to right, the value that its `settled` form has.
    #[doc(hidden)]
    pub fn omitted_gammas(&self, settled: &Self) -> Vec<f64> {
        let gammas = |kernel: &Self| {
            kernel.root.bases().into_iter().filter_map(|mut base| base.gamma().copied())
        };
        let pairs = gammas(self).zip(gammas(settled));
        pairs.filter_map(|(typed, settled)| settled.filter(|_| typed.is_none())).collect()
    }

    /// Gives the base kernels that omit `gamma` these values, from left to right.
    #[doc(hidden)]
    pub fn or_gammas(mut self, gammas: &[f64]) -> Result<Self, ExpressionError> {
        let checked =
            gammas.iter().map(|&gamma| check_gamma(gamma).map_err(ExpressionError::of_parameter));
        let mut gammas = checked.collect::<Result<Vec<_>, _>>()?.into_iter();
        self.root.for_each_base(&mut |base| {
            if let Some(gamma @ None) = base.gamma() {
                *gamma = gammas.next();
            }
        });
        Ok(self)
    }

    /// Whether the expression is exactly `linear`.
    pub fn is_linear(&self) -> bool {
        self.root == Node::Base(Base::Linear)
    }

    /// Whether the input is a matrix of similarities or distances, with a column for each training
    /// row.
    pub fn is_precomputed(&self) -> bool {
        self.root.has(|base| base.input() == Input::Matrix)
    }

    /// Whether some kernel in the expression still needs a `gamma`.
    pub fn omits_gamma(&self) -> bool {
        self.root.has(Base::omits_gamma)
    }

    /// Whether nothing is left for the training rows to decide.
    #[doc(hidden)]
    pub fn is_settled(&self) -> bool {
        !self.omits_gamma() && !self.lacks_frequencies()
    }

    /// The same expression, whose `words` would learn their frequencies anew.
    #[doc(hidden)]
    pub fn without_frequencies(&self) -> Self {
        Self::of(self.root.clone())
    }

    pub(crate) fn lacks_frequencies(&self) -> bool {
        self.frequencies.is_empty() && self.root.has(|base| base == Base::Words)
    }

    /// Sets `gamma` wherever the expression omits it.
    pub fn or_gamma(mut self, gamma: f64) -> Result<Kernel, ExpressionError> {
        check_gamma(gamma).map_err(ExpressionError::of_parameter)?;
        self.root.fill(Base::gamma, gamma);
        Ok(self)
    }

    /// Sets `degree` wherever the expression omits it.
    pub fn or_degree(mut self, degree: u32) -> Result<Kernel, ExpressionError> {
        self.root.fill(Base::degree, degree);
        Ok(self)
    }

    /// Sets `coef0` wherever the expression omits it.
    pub fn or_coef0(mut self, coef0: f64) -> Result<Kernel, ExpressionError> {
        if !coef0.is_finite() {
            let message = format!("coef0 must be a finite number, not {coef0}");
            return Err(ExpressionError::of_parameter(message));
        }
        self.root.fill(Base::coef0, coef0);
        Ok(self)
    }
}

impl Node {
    fn is_psd(&self) -> bool {
        match self {
            Node::Base(base) => base.is_psd(),
            Node::Power(_, 0) => true,
            Node::Shift(inner, constant) | Node::Scale(inner, constant) => {
                *constant >= 0.0 && inner.is_psd()
            }
            _ => self.children().all(Node::is_psd),
        }
    }

    pub fn children(&self) -> impl Iterator<Item = &Node> {
        let (first, second) = match self {
            Node::Base(_) => (None, None),
            Node::Sum(left, right) | Node::Product(left, right) => (Some(left), Some(right)),
            Node::Shift(inner, _)
            | Node::Scale(inner, _)
            | Node::Power(inner, _)
            | Node::Exp(inner)
            | Node::Normalize(inner)
            | Node::Lengths(inner, _)
            | Node::Columns(inner, _) => (Some(inner), None),
        };
        first.into_iter().chain(second).map(Box::as_ref)
    }

    fn children_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        let (first, second) = match self {
            Node::Base(_) => (None, None),
            Node::Sum(left, right) | Node::Product(left, right) => (Some(left), Some(right)),
            Node::Shift(inner, _)
            | Node::Scale(inner, _)
            | Node::Power(inner, _)
            | Node::Exp(inner)
            | Node::Normalize(inner)
            | Node::Lengths(inner, _)
            | Node::Columns(inner, _) => (Some(inner), None),
        };
        first.into_iter().chain(second).map(Box::as_mut)
    }

    /// Whether this node, or any below it, passes the test.
    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    pub fn has(&self, test: impl Fn(Base) -> bool) -> bool {
        self.any(&|node| matches!(*node, Node::Base(base) if test(base)))
    }

    /// The leaves, from left to right.
    pub fn bases(&self) -> Vec<Base> {
        match self {
            Node::Base(base) => vec![*base],
            _ => self.children().flat_map(Node::bases).collect(),
        }
    }

    pub fn count_of_words(&self) -> usize {
        self.bases().into_iter().filter(|&base| base == Base::Words).count()
    }

    /// Visits the leaves from left to right.
    pub fn for_each_base(&mut self, visit: &mut impl FnMut(&mut Base)) {
        match self {
            Node::Base(base) => visit(base),
            _ => self.children_mut().for_each(|child| child.for_each_base(visit)),
        }
    }

    fn fill<T: Copy>(&mut self, parameter: fn(&mut Base) -> Option<&mut Option<T>>, value: T) {
        self.for_each_base(&mut |base| {
            if let Some(slot) = parameter(base) {
                slot.get_or_insert(value);
            }
        });
    }
}

impl Default for Kernel {
    /// `rbf`, with `gamma` left to the data.
    fn default() -> Self {
        Self::of(Node::Base(Base::Rbf { gamma: None }))
    }
}
