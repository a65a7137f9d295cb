//! The signal or the noise of a covariance, as something that the engine can evaluate.

use mercer_kernels::matrix::Precision;
use mercer_kernels::{Job, KernelMatrix};

use super::all_rows;
use crate::{Examples, Kernel, Result};

/// A kernel or a plain number, which the expression language does not have by itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    Number(f64),
    Kernel(Kernel),
}

impl Formula {
    pub const ZERO: Self = Self::Number(0.0);

    pub(super) fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::ZERO, other) | (other, Self::ZERO) => other,
            (Self::Number(a), Self::Number(b)) => Self::Number(a + b),
            (Self::Kernel(a), Self::Number(b)) | (Self::Number(b), Self::Kernel(a)) => {
                Self::Kernel(a.shifted(b))
            }
            (Self::Kernel(a), Self::Kernel(b)) => Self::Kernel(a.plus(b)),
        }
    }

    pub(super) fn times(self, other: Self) -> Self {
        match (self, other) {
            (Self::ZERO, _) | (_, Self::ZERO) => Self::ZERO,
            (Self::Number(a), Self::Number(b)) => Self::Number(a * b),
            (Self::Kernel(a), Self::Number(b)) | (Self::Number(b), Self::Kernel(a)) => {
                Self::Kernel(a.scaled(b))
            }
            (Self::Kernel(a), Self::Kernel(b)) => Self::Kernel(a.times(b)),
        }
    }

    pub(super) fn raised(self, exponent: u32) -> Self {
        match self {
            Self::Number(number) => Self::Number(number.powf(exponent.into())),
            Self::Kernel(kernel) => Self::Kernel(kernel.raised(exponent)),
        }
    }

    /// Each row's value with itself.
    pub fn diagonal(&self, examples: &Examples<'_>, job: &Job<'_>) -> Result<Vec<f64>> {
        match self {
            Self::Number(number) => Ok(vec![*number; examples.len()]),
            Self::Kernel(kernel) => {
                let rows = all_rows(examples.len());
                KernelMatrix::training(kernel, examples, &rows, Precision::Double, job)?
                    .diagonal(&rows)
            }
        }
    }
}
