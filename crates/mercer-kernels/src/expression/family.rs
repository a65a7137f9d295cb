//! Recognising the kernels whose feature maps are known.

use super::{Base, Kernel, Node};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Rbf {
        gamma: f64,
    },
    Laplacian {
        gamma: f64,
    },
    /// (gamma x·y + coef0)^degree
    Polynomial {
        degree: u32,
        gamma: f64,
        coef0: f64,
    },
}

impl Kernel {
    /// The kernel's family, if it has one and omits no parameter.
    #[doc(hidden)]
    pub fn family(&self) -> Option<Family> {
        match self.root {
            Node::Base(Base::Rbf { gamma }) => Some(Family::Rbf { gamma: gamma? }),
            Node::Base(Base::Laplacian { gamma }) => Some(Family::Laplacian { gamma: gamma? }),
            _ => Some(match polynomial(&self.root)? {
                (0, ..) => Family::Polynomial { degree: 1, gamma: 0.0, coef0: 1.0 },
                (degree, gamma, coef0) => Family::Polynomial { degree, gamma, coef0 },
            }),
        }
    }
}

fn polynomial(node: &Node) -> Option<(u32, f64, f64)> {
    match *node {
        Node::Base(Base::Linear) => Some((1, 1.0, 0.0)),
        Node::Base(Base::Polynomial { degree, gamma, coef0 }) => Some((degree?, gamma?, coef0?)),
        Node::Shift(ref inner, shift) => {
            let (degree, gamma, coef0) = polynomial(inner)?;
            (degree == 1).then_some((1, gamma, coef0 + shift))
        }
        Node::Scale(ref inner, scale) => {
            let (degree, gamma, coef0) = polynomial(inner)?;
            let root = scale.powf(f64::from(degree).recip());
            (scale >= 0.0 && degree > 0).then_some((degree, root * gamma, root * coef0))
        }
        Node::Power(ref inner, exponent) => {
            let (degree, gamma, coef0) = polynomial(inner)?;
            Some((degree.checked_mul(exponent)?, gamma, coef0))
        }
        _ => None,
    }
}
