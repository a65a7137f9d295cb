//! The sizes that the theory asks for (Balcan, Blum and Vempala, 2004).
//!
//! *Landmarks.* While the separator's part outside their span moves more than ε of the rows by γ/2,
//! a new landmark has a chance of ε of taking γ²/4 from its squared length. That can happen 4/γ²
//! times, and Chernoff's bound gives (8/ε)(1/γ² + ln 1/δ) draws.
//!
//! *Dimensions.* A squared length grows, or shrinks, by a share η with a chance below e^(−dc), where
//! c = η²/4 − η³/6 (Achlioptas, 2003). If none of w, x and w ± x does, the margin is still
//! (γ − η)/(1 + η), which is γ/2 at η = γ/(2 + γ). Markov's inequality turns a chance of εδ for each
//! row into a share ε of the rows with chance δ.

use crate::{Error, Result};

/// What a map should keep: if a kernel with K(x, x) = 1 separates the data at `margin`, the features
/// should, but for a share `epsilon` of the rows, with a chance of 1 − `delta`.
///
/// The sizes hold for landmarks drawn uniformly. They are far larger than real data needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guarantee {
    pub(crate) margin: f64,
    pub(crate) epsilon: f64,
    pub(crate) delta: f64,
}

impl Guarantee {
    /// The margin is above 0 and at most 1, and the other two lie strictly between 0 and 1.
    pub fn new(margin: f64, epsilon: f64, delta: f64) -> Result<Self> {
        if !(margin > 0.0 && margin <= 1.0) {
            return Err(Error::parameter("margin", margin, "above 0 and at most 1"));
        }
        for (name, value) in [("epsilon", epsilon), ("delta", delta)] {
            if !(value > 0.0 && value < 1.0) {
                return Err(Error::parameter(name, value, "above 0 and below 1"));
            }
        }
        Ok(Self { margin, epsilon, delta })
    }

    /// The landmarks of a raw or span map. The span keeps half the margin.
    pub fn landmarks(self) -> usize {
        (8.0 / self.epsilon * (self.margin.powi(-2) - self.delta.ln())).ceil() as usize
    }

    /// For a similarity in [−1, 1] that is good with the gap `margin`: the rows of each class that
    /// keep the averaging classifier's error within `epsilon` of the share that lacks that gap.
    pub fn rows_per_class(self) -> usize {
        self.rows_for_gap(4.0)
    }

    /// The same for a similarity that is good under some weighting, and a separator on landmarks.
    pub fn landmarks_per_class(self) -> usize {
        self.rows_for_gap(16.0)
    }

    fn rows_for_gap(self, factor: f64) -> usize {
        (-factor * (self.epsilon.ln() + self.delta.ln()) / self.margin.powi(2)).ceil() as usize
    }

    /// The dimensions of a random projection that keeps half the margin.
    pub fn dimensions(self) -> usize {
        let distortion = self.margin / (2.0 + self.margin);
        let rate = distortion.powi(2) / 4.0 - distortion.powi(3) / 6.0;
        ((4f64.ln() - self.epsilon.ln() - self.delta.ln()) / rate).ceil() as usize
    }

    /// The dimensions of a Gaussian projection that keeps the rows separable, at no particular
    /// margin: it flips a row's side with a chance below (1 − γ²)^(d/2).
    pub fn separating_dimensions(self) -> usize {
        (-2.0 * (self.epsilon.ln() + self.delta.ln()) / self.margin.powi(2)).ceil() as usize
    }

    /// The landmarks and dimensions of a projected map, which keeps a quarter of the margin.
    pub fn projected(self) -> (usize, usize) {
        let step = Self { epsilon: self.epsilon / 2.0, delta: self.delta / 2.0, ..self };
        (step.landmarks(), Self { margin: self.margin / 2.0, ..step }.dimensions())
    }

    /// The landmarks and dimensions of a projected map after which a whole sample is separable: one
    /// of dimensions ÷ `epsilon` rows, the order that learning to that error takes.
    pub fn projected_separable(self) -> (usize, usize) {
        // Half of delta is for the map, and half for a row of the sample being among its errors.
        let delta = self.delta / 2.0;
        let mut dimensions = 1;
        loop {
            let rows = (dimensions as f64 / self.epsilon).ceil();
            let sizes = Self { epsilon: delta / rows, delta, ..self }.projected();
            if sizes.1 <= dimensions {
                return sizes;
            }
            dimensions = sizes.1;
        }
    }
}
