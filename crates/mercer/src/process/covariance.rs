//! A covariance function whose hyperparameters can be learned.

use mercer_kernels::expression::Structure;
use serde::{Deserialize, Serialize};

use super::Formula;
use crate::{Error, Kernel, Result};

/// The formula of the noise doubles with each product that multiplies it out.
const LONGEST_FORMULA: u32 = 256;

/// A positive number, which is learned in its logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hyperparameter {
    pub value: f64,
    /// `None` if it is fixed.
    pub bounds: Option<[f64; 2]>,
}

impl Hyperparameter {
    pub fn fixed(value: f64) -> Self {
        Self { value, bounds: None }
    }

    /// It stays between these multiples of a `unit`.
    pub fn free(value: f64, unit: f64, multiples: [f64; 2]) -> Self {
        let [low, high] =
            multiples.map(|multiple| (multiple * unit).clamp(f64::MIN_POSITIVE, f64::MAX));
        Self { value, bounds: Some([low.min(value), high.max(value)]) }
    }

    fn check(self, name: &'static str, may_be_zero: bool) -> Result<()> {
        let Self { value, bounds } = self;
        if !(value.is_finite() && (value > 0.0 || (may_be_zero && value == 0.0))) {
            return Err(Error::parameter(name, value, "a finite number above 0"));
        }
        match bounds {
            Some([low, high]) if !(0.0 < low && low <= high && high.is_finite()) => {
                let expected = "two numbers above 0, the lower first";
                Err(Error::parameter(
                    "a hyperparameter's bounds",
                    format!("({low}, {high})"),
                    expected,
                ))
            }
            _ => Ok(()),
        }
    }
}

/// Its hyperparameters are numbered from left to right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Covariance {
    Constant(Hyperparameter),
    /// The covariance of an observation with itself alone.
    White(Hyperparameter),
    /// One length, or one for each column. They replace any that the kernel has.
    Radial {
        kernel: Kernel,
        lengths: Vec<Hyperparameter>,
    },
    Fixed(Kernel),
    Sum(Box<Self>, Box<Self>),
    Product(Box<Self>, Box<Self>),
    Power(Box<Self>, u32),
}

impl Covariance {
    pub fn plus(self, other: Self) -> Self {
        Self::Sum(self.into(), other.into())
    }

    pub fn times(self, other: Self) -> Self {
        Self::Product(self.into(), other.into())
    }

    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Sum(a, b) | Self::Product(a, b) => [a.leaves(), b.leaves()].concat(),
            Self::Power(a, _) => a.leaves(),
            leaf => vec![leaf],
        }
    }

    pub fn leaves_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Sum(a, b) | Self::Product(a, b) => {
                a.leaves_mut().into_iter().chain(b.leaves_mut()).collect()
            }
            Self::Power(a, _) => a.leaves_mut(),
            leaf => vec![leaf],
        }
    }

    /// Those of a leaf.
    fn own_mut(&mut self) -> &mut [Hyperparameter] {
        match self {
            Self::Constant(one) | Self::White(one) => std::slice::from_mut(one),
            Self::Radial { lengths, .. } => lengths,
            _ => &mut [],
        }
    }

    pub fn hyperparameters(&self) -> Vec<Hyperparameter> {
        self.clone().leaves_mut().into_iter().flat_map(|leaf| leaf.own_mut().to_vec()).collect()
    }

    /// θ: the logarithms of the hyperparameters that are not fixed.
    pub fn theta(&self) -> Vec<f64> {
        let free = self.hyperparameters().into_iter().filter(|one| one.bounds.is_some());
        free.map(|one| one.value.ln()).collect()
    }

    pub fn theta_bounds(&self) -> Vec<[f64; 2]> {
        self.hyperparameters().iter().filter_map(|one| Some(one.bounds?.map(f64::ln))).collect()
    }

    pub fn with_theta(&self, theta: &[f64]) -> Self {
        let mut changed = self.clone();
        let all = changed.leaves_mut().into_iter().flat_map(Self::own_mut);
        for (one, logarithm) in all.filter(|one| one.bounds.is_some()).zip(theta) {
            one.value = logarithm.exp();
        }
        changed
    }

    /// With its free hyperparameters to five digits, which lose nothing and can be read.
    pub fn rounded(mut self) -> Self {
        let all = self.leaves_mut().into_iter().flat_map(Self::own_mut);
        for one in all.filter(|one| one.bounds.is_some()) {
            one.value = format!("{:.4e}", one.value).parse().unwrap_or(one.value);
        }
        self
    }

    /// With every free length multiplied by the factor.
    pub fn with_lengths_times(&self, factor: f64) -> Self {
        self.with_multiplied(factor, |leaf| matches!(leaf, Self::Radial { .. }))
    }

    /// With every free white noise multiplied by the factor.
    pub fn with_noise_times(&self, factor: f64) -> Self {
        self.with_multiplied(factor, |leaf| matches!(leaf, Self::White(_)))
    }

    /// As [`Covariance::with_noise_times`], whatever the bounds.
    pub fn with_all_noise_times(&self, factor: f64) -> Self {
        let mut changed = self.clone();
        for leaf in changed.leaves_mut() {
            if let Self::White(noise) = leaf {
                noise.value *= factor;
            }
        }
        changed
    }

    fn with_multiplied(&self, factor: f64, is_chosen: fn(&Self) -> bool) -> Self {
        let mut changed = self.clone();
        let chosen = changed.leaves_mut().into_iter().filter(|leaf| is_chosen(leaf));
        for one in chosen.flat_map(Self::own_mut) {
            if let Some([low, high]) = one.bounds {
                one.value = (one.value * factor).clamp(low, high);
            }
        }
        changed
    }

    /// How many leaves the formulas of its signal and of its noise have.
    fn formula_sizes(&self) -> (f64, f64) {
        let product = |(signal, noise): (f64, f64), (other, other_noise): (f64, f64)| {
            let size = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a + b };
            (size(signal, other), size(noise, other + other_noise) + size(signal, other_noise))
        };
        match self {
            Self::White(_) => (0.0, 1.0),
            Self::Sum(a, b) => {
                let (signal, noise) = a.formula_sizes();
                let (other, other_noise) = b.formula_sizes();
                (signal + other, noise + other_noise)
            }
            Self::Product(a, b) => product(a.formula_sizes(), b.formula_sizes()),
            Self::Power(a, exponent) => match a.formula_sizes() {
                noiseless @ (_, 0.0) => noiseless,
                base => {
                    (1..LONGEST_FORMULA.min(*exponent)).fold(base, |power, _| product(power, base))
                }
            },
            Self::Constant(_) | Self::Radial { .. } | Self::Fixed(_) => (1.0, 0.0),
        }
    }

    pub fn check(&self) -> Result<()> {
        if self.formula_sizes().1 >= f64::from(LONGEST_FORMULA) {
            return Err(Error::Data(
                "the kernel multiplies its white noise by too many others".into(),
            ));
        }
        match self {
            Self::Sum(a, b) | Self::Product(a, b) => a.check().and(b.check()),
            Self::Power(_, 0) => Err(Error::parameter("a kernel's exponent", 0, "at least 1")),
            Self::Power(a, _) => a.check(),
            Self::Constant(one) => one.check("a constant", true),
            Self::White(one) => one.check("a noise level", true),
            Self::Radial { kernel, lengths } => {
                let suits = match kernel.structure() {
                    Structure::Radial(radial) => {
                        lengths.len() == 1 || (radial.is_by_column && lengths.len() > 1)
                    }
                    _ => false,
                };
                if !suits {
                    return Err(Error::Data(format!(
                        "{kernel} does not take {} lengths",
                        lengths.len()
                    )));
                }
                lengths.iter().try_for_each(|one| one.check("a length", false))
            }
            Self::Fixed(_) => Ok(()),
        }
    }

    /// The covariance of different observations, and what an observation has besides with itself.
    pub fn signal_and_noise(&self) -> (Formula, Formula) {
        let product = |(signal, noise): (Formula, Formula),
                       (other, other_noise): (Formula, Formula)| {
            let whole_other = other.clone().plus(other_noise.clone());
            (signal.clone().times(other), noise.times(whole_other).plus(signal.times(other_noise)))
        };
        match self {
            Self::Constant(one) => (Formula::Number(one.value), Formula::ZERO),
            Self::White(one) => (Formula::ZERO, Formula::Number(one.value)),
            Self::Radial { kernel, lengths } => {
                let lengths: Vec<f64> = lengths.iter().map(|one| one.value).collect();
                (Formula::Kernel(kernel.with_lengths(&lengths)), Formula::ZERO)
            }
            Self::Fixed(kernel) => (Formula::Kernel(kernel.clone()), Formula::ZERO),
            Self::Sum(a, b) => {
                let (signal, noise) = a.signal_and_noise();
                let (other, other_noise) = b.signal_and_noise();
                (signal.plus(other), noise.plus(other_noise))
            }
            Self::Product(a, b) => product(a.signal_and_noise(), b.signal_and_noise()),
            Self::Power(a, exponent) => match a.signal_and_noise() {
                (signal, noise) if noise == Formula::ZERO => (signal.raised(*exponent), noise),
                base => (1..*exponent).fold(base.clone(), |power, _| product(power, base.clone())),
            },
        }
    }

    /// The covariance of different observations, as a kernel.
    pub fn kernel(&self) -> Kernel {
        match self.signal_and_noise().0 {
            Formula::Kernel(kernel) => kernel,
            Formula::Number(constant) => Kernel::linear().raised(0).scaled(constant),
        }
    }
}
