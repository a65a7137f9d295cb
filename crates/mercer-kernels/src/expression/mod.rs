//! The kernel expression language, such as `0.5 * rbf(gamma=2^-7) + (linear + 1)^2`.
//!
//! An expression is kept as the tree that was typed. Nothing is simplified but arithmetic on plain
//! numbers, so a kernel prints back to a string that gives the same values bit for bit.

mod family;
mod parse;
mod print;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use family::Family;

/// A built-in kernel or a combination of them, parsed from an expression.
///
/// ```
/// use mercer_kernels::expression::Kernel;
///
/// let kernel: Kernel = "rbf(sigma=2) / 2 + linear**2".parse()?;
/// assert_eq!(kernel.to_string(), "0.5 * rbf(gamma=0.125) + linear^2");
/// assert!(kernel.is_psd());
/// # Ok::<(), mercer_kernels::expression::ExpressionError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    pub(crate) root: Node,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Base(Base),
    Shift(Box<Node>, f64),
    Scale(Box<Node>, f64),
    Sum(Box<Node>, Box<Node>),
    Product(Box<Node>, Box<Node>),
    Power(Box<Node>, u32),
    Exp(Box<Node>),
    Normalize(Box<Node>),
}

/// A leaf of the tree. `None` is a parameter that the expression omits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Base {
    Linear,
    Polynomial { degree: Option<u32>, gamma: Option<f64>, coef0: Option<f64> },
    Rbf { gamma: Option<f64> },
    Sigmoid { gamma: Option<f64>, coef0: Option<f64> },
    Laplacian { gamma: Option<f64> },
    ChiSquared { gamma: Option<f64> },
    Cosine,
    Tanimoto,
    Precomputed,
}

/// What is wrong with a kernel expression, or with a parameter given for it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ExpressionError {
    message: String,
    position: Option<usize>,
}

impl ExpressionError {
    /// Where in the expression the fault lies, in characters counted from 1.
    pub fn position(&self) -> Option<usize> {
        self.position
    }

    fn of_parameter(message: String) -> Self {
        Self { message, position: None }
    }
}

impl Kernel {
    /// Whether every matrix of this kernel is certain to be positive semi-definite.
    /// An omitted `coef0` counts as 0.
    pub fn is_psd(&self) -> bool {
        self.root.is_psd()
    }

    /// Whether the expression is exactly `linear`.
    pub fn is_linear(&self) -> bool {
        self.root == Node::Base(Base::Linear)
    }

    /// Whether the input is the kernel matrix itself.
    pub fn is_precomputed(&self) -> bool {
        self.root == Node::Base(Base::Precomputed)
    }

    /// Whether some kernel in the expression still needs a `gamma`.
    pub fn omits_gamma(&self) -> bool {
        self.root.omits_gamma()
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

fn check_gamma(gamma: f64) -> Result<f64, String> {
    if gamma.is_finite() && gamma >= 0.0 {
        Ok(gamma)
    } else {
        Err(format!("gamma must be a finite number, 0 or more, not {}", print::Number(gamma)))
    }
}

impl Node {
    fn is_psd(&self) -> bool {
        match self {
            Node::Base(Base::Polynomial { degree, coef0, .. }) => {
                *degree == Some(0) || coef0.unwrap_or(0.0) >= 0.0
            }
            Node::Base(Base::Sigmoid { .. } | Base::Precomputed) => false,
            Node::Base(_) | Node::Power(_, 0) => true,
            Node::Shift(inner, constant) | Node::Scale(inner, constant) => {
                *constant >= 0.0 && inner.is_psd()
            }
            Node::Sum(left, right) | Node::Product(left, right) => left.is_psd() && right.is_psd(),
            Node::Power(inner, _) | Node::Exp(inner) | Node::Normalize(inner) => inner.is_psd(),
        }
    }

    fn omits_gamma(&self) -> bool {
        match self {
            &Node::Base(mut base) => matches!(base.gamma(), Some(None)),
            Node::Sum(left, right) | Node::Product(left, right) => {
                left.omits_gamma() || right.omits_gamma()
            }
            Node::Shift(inner, _)
            | Node::Scale(inner, _)
            | Node::Power(inner, _)
            | Node::Exp(inner)
            | Node::Normalize(inner) => inner.omits_gamma(),
        }
    }

    fn fill<T: Copy>(&mut self, parameter: fn(&mut Base) -> Option<&mut Option<T>>, value: T) {
        match self {
            Node::Base(base) => {
                if let Some(slot) = parameter(base) {
                    slot.get_or_insert(value);
                }
            }
            Node::Sum(left, right) | Node::Product(left, right) => {
                left.fill(parameter, value);
                right.fill(parameter, value);
            }
            Node::Shift(inner, _)
            | Node::Scale(inner, _)
            | Node::Power(inner, _)
            | Node::Exp(inner)
            | Node::Normalize(inner) => inner.fill(parameter, value),
        }
    }
}

/// Each parameter's accessor gives its slot, or `None` for a kernel that has no such parameter.
impl Base {
    /// Every base kernel, with its parameters omitted.
    const ALL: [Base; 9] = [
        Base::Linear,
        Base::Polynomial { degree: None, gamma: None, coef0: None },
        Base::Rbf { gamma: None },
        Base::Sigmoid { gamma: None, coef0: None },
        Base::Laplacian { gamma: None },
        Base::ChiSquared { gamma: None },
        Base::Cosine,
        Base::Tanimoto,
        Base::Precomputed,
    ];

    fn name(&self) -> &'static str {
        match self {
            Base::Linear => "linear",
            Base::Polynomial { .. } => "poly",
            Base::Rbf { .. } => "rbf",
            Base::Sigmoid { .. } => "sigmoid",
            Base::Laplacian { .. } => "laplacian",
            Base::ChiSquared { .. } => "chi2",
            Base::Cosine => "cosine",
            Base::Tanimoto => "tanimoto",
            Base::Precomputed => "precomputed",
        }
    }

    fn parameter_names(&self) -> &'static [&'static str] {
        match self {
            Base::Polynomial { .. } => &["degree", "gamma", "coef0"],
            Base::Rbf { .. } => &["gamma", "sigma"],
            Base::Sigmoid { .. } => &["gamma", "coef0"],
            Base::Laplacian { .. } | Base::ChiSquared { .. } => &["gamma"],
            Base::Linear | Base::Cosine | Base::Tanimoto | Base::Precomputed => &[],
        }
    }

    fn gamma(&mut self) -> Option<&mut Option<f64>> {
        match self {
            Base::Polynomial { gamma, .. }
            | Base::Rbf { gamma }
            | Base::Sigmoid { gamma, .. }
            | Base::Laplacian { gamma }
            | Base::ChiSquared { gamma } => Some(gamma),
            _ => None,
        }
    }

    fn degree(&mut self) -> Option<&mut Option<u32>> {
        match self {
            Base::Polynomial { degree, .. } => Some(degree),
            _ => None,
        }
    }

    fn coef0(&mut self) -> Option<&mut Option<f64>> {
        match self {
            Base::Polynomial { coef0, .. } | Base::Sigmoid { coef0, .. } => Some(coef0),
            _ => None,
        }
    }
}

impl Default for Kernel {
    /// `rbf`, with `gamma` left to the data.
    fn default() -> Self {
        Kernel { root: Node::Base(Base::Rbf { gamma: None }) }
    }
}

impl Serialize for Kernel {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Kernel {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
