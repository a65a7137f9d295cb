//! The built-in kernels: their names, their parameters, and what they compare.

use serde::Serialize;

use super::Input;
use super::print::Number;
use crate::examples::ChannelAxis;

/// A leaf of the tree. `None` is a parameter that the expression omits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "name")]
pub enum Base {
    Linear,
    Polynomial {
        degree: Option<u32>,
        gamma: Option<f64>,
        coef0: Option<f64>,
    },
    Rbf {
        gamma: Option<f64>,
    },
    Sigmoid {
        gamma: Option<f64>,
        coef0: Option<f64>,
    },
    Laplacian {
        gamma: Option<f64>,
    },
    /// `nu` is 0.5, 1.5 or 2.5.
    Matern {
        nu: Option<f64>,
        gamma: Option<f64>,
    },
    ChiSquared {
        gamma: Option<f64>,
    },
    Cosine,
    Tanimoto,
    MinMax,
    Edit {
        gamma: Option<f64>,
    },
    Spectrum {
        k: Option<u32>,
    },
    /// The [`Kernel`](super::Kernel) keeps its frequencies.
    Words,
    SmithWaterman {
        scores: Option<Scores>,
        open: Option<f64>,
        extend: Option<f64>,
    },
    /// With no `window` there is no band.
    Dtw {
        gamma: Option<f64>,
        window: Option<f64>,
        channels: Option<ChannelAxis>,
    },
    Precomputed,
    PrecomputedDistance {
        gamma: Option<f64>,
    },
}

/// How an alignment scores a pair of letters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Scores {
    Blosum62,
    Equality { same: Option<f64>, different: Option<f64> },
}

/// Keeps the sum along the longest alignment finite.
const LARGEST_SCORE: f64 = 1e100;
const NOT_BOTH: &str = "give a matrix, or match and mismatch, but not both";

impl Base {
    /// Every base kernel, with its parameters omitted.
    pub(super) const ALL: [Base; 17] = [
        Base::Linear,
        Base::Polynomial { degree: None, gamma: None, coef0: None },
        Base::Rbf { gamma: None },
        Base::Sigmoid { gamma: None, coef0: None },
        Base::Laplacian { gamma: None },
        Base::Matern { nu: None, gamma: None },
        Base::ChiSquared { gamma: None },
        Base::Cosine,
        Base::Tanimoto,
        Base::MinMax,
        Base::Edit { gamma: None },
        Base::Spectrum { k: None },
        Base::Words,
        Base::SmithWaterman { scores: None, open: None, extend: None },
        Base::Dtw { gamma: None, window: None, channels: None },
        Base::Precomputed,
        Base::PrecomputedDistance { gamma: None },
    ];

    pub fn name(&self) -> &'static str {
        match self {
            Base::Linear => "linear",
            Base::Polynomial { .. } => "poly",
            Base::Rbf { .. } => "rbf",
            Base::Sigmoid { .. } => "sigmoid",
            Base::Laplacian { .. } => "laplacian",
            Base::Matern { .. } => "matern",
            Base::ChiSquared { .. } => "chi2",
            Base::Cosine => "cosine",
            Base::Tanimoto => "tanimoto",
            Base::MinMax => "minmax",
            Base::Edit { .. } => "edit",
            Base::Spectrum { .. } => "spectrum",
            Base::Words => "words",
            Base::SmithWaterman { .. } => "smith_waterman",
            Base::Dtw { .. } => "dtw",
            Base::Precomputed => "precomputed",
            Base::PrecomputedDistance { .. } => "precomputed_distance",
        }
    }

    pub(super) fn parameter_names(&self) -> &'static [&'static str] {
        match self {
            Base::Polynomial { .. } => &["degree", "gamma", "coef0"],
            Base::Rbf { .. } => &["gamma", "sigma", "lengths"],
            Base::Sigmoid { .. } => &["gamma", "coef0"],
            Base::Laplacian { .. } => &["gamma", "lengths"],
            Base::ChiSquared { .. } | Base::Edit { .. } | Base::PrecomputedDistance { .. } => {
                &["gamma"]
            }
            Base::Matern { .. } => &["nu", "gamma", "lengths"],
            Base::Spectrum { .. } => &["k"],
            Base::SmithWaterman { .. } => &["matrix", "match", "mismatch", "open", "extend"],
            Base::Dtw { .. } => &["gamma", "window", "channels"],
            Base::Linear
            | Base::Cosine
            | Base::Tanimoto
            | Base::MinMax
            | Base::Words
            | Base::Precomputed => &[],
        }
    }

    pub fn input(&self) -> Input {
        match self {
            Base::Edit { .. }
            | Base::Spectrum { .. }
            | Base::Words
            | Base::SmithWaterman { .. } => Input::Strings,
            Base::Dtw { .. } => Input::Series,
            Base::Precomputed | Base::PrecomputedDistance { .. } => Input::Matrix,
            Base::Linear
            | Base::Polynomial { .. }
            | Base::Rbf { .. }
            | Base::Sigmoid { .. }
            | Base::Laplacian { .. }
            | Base::Matern { .. }
            | Base::ChiSquared { .. }
            | Base::Cosine
            | Base::Tanimoto
            | Base::MinMax => Input::Numbers,
        }
    }

    pub(super) fn is_psd(&self) -> bool {
        match *self {
            Base::Polynomial { degree, coef0, .. } => {
                degree == Some(0) || coef0.unwrap_or(0.0) >= 0.0
            }
            Base::Linear
            | Base::Rbf { .. }
            | Base::Laplacian { .. }
            | Base::Matern { .. }
            | Base::ChiSquared { .. }
            | Base::Cosine
            | Base::Tanimoto
            | Base::MinMax
            | Base::Spectrum { .. }
            | Base::Words => true,
            Base::Sigmoid { .. }
            | Base::Edit { .. }
            | Base::SmithWaterman { .. }
            | Base::Dtw { .. }
            | Base::Precomputed
            | Base::PrecomputedDistance { .. } => false,
        }
    }

    pub fn aligns(self) -> bool {
        matches!(self, Base::Edit { .. } | Base::SmithWaterman { .. } | Base::Dtw { .. })
    }

    /// For a kernel on numbers, its default `gamma`, given that of `rbf`.
    pub fn default_gamma(self, of_rbf: f64) -> f64 {
        match self {
            // Its gamma is 1 ÷ a length, and this is the length of that `rbf`.
            Base::Matern { .. } => (2.0 * of_rbf).sqrt(),
            _ => of_rbf,
        }
    }

    pub fn omits_gamma(mut self) -> bool {
        matches!(self.gamma(), Some(None))
    }

    /// Each parameter's accessor gives its slot, or `None` for a kernel that has no such parameter.
    pub fn gamma(&mut self) -> Option<&mut Option<f64>> {
        match self {
            Base::Polynomial { gamma, .. }
            | Base::Rbf { gamma }
            | Base::Sigmoid { gamma, .. }
            | Base::Laplacian { gamma }
            | Base::Matern { gamma, .. }
            | Base::ChiSquared { gamma }
            | Base::Edit { gamma }
            | Base::Dtw { gamma, .. }
            | Base::PrecomputedDistance { gamma } => Some(gamma),
            _ => None,
        }
    }

    pub(super) fn degree(&mut self) -> Option<&mut Option<u32>> {
        match self {
            Base::Polynomial { degree, .. } => Some(degree),
            _ => None,
        }
    }

    pub(super) fn coef0(&mut self) -> Option<&mut Option<f64>> {
        match self {
            Base::Polynomial { coef0, .. } | Base::Sigmoid { coef0, .. } => Some(coef0),
            _ => None,
        }
    }

    /// With the omitted parameters that do not come from data filled in.
    pub fn with_constants(self) -> Self {
        match self {
            Base::Polynomial { degree, gamma, coef0 } => {
                Base::Polynomial { degree: degree.or(Some(3)), gamma, coef0: coef0.or(Some(0.0)) }
            }
            Base::Sigmoid { gamma, coef0 } => Base::Sigmoid { gamma, coef0: coef0.or(Some(0.0)) },
            Base::Matern { nu, gamma } => Base::Matern { nu: nu.or(Some(2.5)), gamma },
            Base::Spectrum { k } => Base::Spectrum { k: k.or(Some(3)) },
            Base::SmithWaterman { scores, open, extend } => {
                let scores = Some(match scores {
                    Some(Scores::Equality { same, different }) => Scores::Equality {
                        same: same.or(Some(1.0)),
                        different: different.or(Some(-1.0)),
                    },
                    _ => Scores::Blosum62,
                });
                Base::SmithWaterman {
                    scores,
                    open: open.or(Some(11.0)),
                    extend: extend.or(Some(1.0)),
                }
            }
            other => other,
        }
    }

    /// Sets one of this kernel's numeric parameters, and tells whether it had a value before.
    pub(super) fn set(&mut self, name: &str, value: f64) -> Result<bool, String> {
        let within = |holds: bool, range: &str| match holds && value.abs() <= LARGEST_SCORE {
            true => Ok(value),
            false => Err(format!("{name} must be {range}, not {}", Number(value))),
        };
        let cost = || within(value >= 0.0, "a cost from 0 to 1e100");
        Ok(match (name, self) {
            ("k", Base::Spectrum { k }) => put(Some(k), whole_number("k", value, 1)?),
            ("nu", Base::Matern { nu, .. }) => {
                put(Some(nu), within([0.5, 1.5, 2.5].contains(&value), "0.5, 1.5 or 2.5")?)
            }
            ("window", Base::Dtw { window, .. }) => {
                let is_share = (0.0..=1.0).contains(&value);
                put(Some(window), within(is_share, "a share of the length, from 0 to 1")?)
            }
            ("open", Base::SmithWaterman { open, .. }) => put(Some(open), cost()?),
            ("extend", Base::SmithWaterman { extend, .. }) => put(Some(extend), cost()?),
            (_, Base::SmithWaterman { scores, .. }) => {
                match scores.get_or_insert(Scores::Equality { same: None, different: None }) {
                    Scores::Blosum62 => return Err(NOT_BOTH.into()),
                    Scores::Equality { same, .. } if name == "match" => {
                        put(Some(same), within(value > 0.0, "above 0, and at most 1e100")?)
                    }
                    Scores::Equality { different, .. } => put(
                        Some(different),
                        within(value <= 0.0, "a score of 0 or less, such as -1")?,
                    ),
                }
            }
            ("degree", base) => put(base.degree(), whole_number("degree", value, 0)?),
            ("coef0", base) => put(base.coef0(), value),
            ("sigma", base) => put(base.gamma(), gamma_of_sigma(value)?),
            (_, base) => put(base.gamma(), check_gamma(value)?),
        })
    }

    /// As [`Base::set`], for a scoring matrix.
    pub(super) fn set_matrix(&mut self, name: &str) -> Result<bool, String> {
        match self {
            Base::SmithWaterman { scores: Some(Scores::Equality { .. }), .. } => {
                Err(NOT_BOTH.into())
            }
            Base::SmithWaterman { scores, .. } if name.eq_ignore_ascii_case("blosum62") => {
                Ok(put(Some(scores), Scores::Blosum62))
            }
            _ => {
                Err("the only matrix is blosum62; for other letters, give match and mismatch"
                    .into())
            }
        }
    }

    /// As [`Base::set`], for the axis that holds the channels.
    pub(super) fn set_channels(&mut self, name: &str) -> Result<bool, String> {
        match (self, name.to_ascii_lowercase().as_str()) {
            (Base::Dtw { channels, .. }, "first") => Ok(put(Some(channels), ChannelAxis::First)),
            (Base::Dtw { channels, .. }, "last") => Ok(put(Some(channels), ChannelAxis::Last)),
            _ => Err("channels must be first or last: the axis of a series that holds them".into()),
        }
    }

    /// The parameters that are not omitted, each as `name=value`.
    pub(super) fn given(mut self) -> Vec<String> {
        let number = |name: &str, value: Option<f64>| Some(format!("{name}={}", Number(value?)));
        let mut given = vec![
            self.degree().and_then(|slot| *slot).map(|degree| format!("degree={degree}")),
            number("gamma", self.gamma().and_then(|slot| *slot)),
            number("coef0", self.coef0().and_then(|slot| *slot)),
        ];
        match self {
            Base::Spectrum { k } => given.push(k.map(|k| format!("k={k}"))),
            Base::Matern { nu, .. } => given.insert(0, number("nu", nu)),
            Base::Dtw { window, channels, .. } => {
                let axis = channels.map(|axis| match axis {
                    ChannelAxis::First => "channels=first".into(),
                    ChannelAxis::Last => "channels=last".into(),
                });
                given.extend([number("window", window), axis]);
            }
            Base::SmithWaterman { scores, open, extend } => {
                match scores {
                    Some(Scores::Equality { same, different }) => {
                        given.extend([number("match", same), number("mismatch", different)]);
                    }
                    matrix => given.push(matrix.map(|_| "matrix=blosum62".into())),
                }
                given.extend([number("open", open), number("extend", extend)]);
            }
            _ => {}
        }
        given.into_iter().flatten().collect()
    }
}

fn put<T>(slot: Option<&mut Option<T>>, value: T) -> bool {
    slot.and_then(|slot| slot.replace(value)).is_some()
}

pub(super) fn check_gamma(gamma: f64) -> Result<f64, String> {
    if gamma.is_finite() && gamma >= 0.0 {
        Ok(gamma)
    } else {
        Err(format!("gamma must be a finite number, 0 or more, not {}", Number(gamma)))
    }
}

pub(super) fn whole_number(name: &str, value: f64, least: u32) -> Result<u32, String> {
    let (whole, most) = (value as u32, u32::MAX);
    if f64::from(whole) == value && whole >= least {
        Ok(whole)
    } else {
        Err(format!("{name} must be a whole number from {least} to {most}, not {}", Number(value)))
    }
}

fn gamma_of_sigma(sigma: f64) -> Result<f64, String> {
    let gamma = 0.5 / (sigma * sigma);
    if sigma <= 0.0 {
        Err(format!("sigma must be more than 0, not {}", Number(sigma)))
    } else if gamma.is_infinite() {
        Err(format!("sigma={} is too small: its gamma would be infinite", Number(sigma)))
    } else {
        Ok(gamma)
    }
}
