//! A search along a line for a length that meets Wolfe's conditions.

pub struct LineSearch {
    pub step: Vec<f64>,
    /// The objective's, at the start.
    pub slope: f64,
    /// The length to try next.
    pub length: f64,
    too_short: f64,
    too_long: f64,
    pub trials: u32,
}

impl LineSearch {
    pub fn new(step: Vec<f64>, slope: f64) -> Self {
        Self { step, slope, length: 1.0, too_short: 0.0, too_long: f64::INFINITY, trials: 0 }
    }

    /// Chooses the next length, from the objective's `rise` and `slope` at the last.
    pub fn retry(&mut self, fell: bool, rise: f64, slope: f64) {
        let length = self.length;
        if fell {
            self.too_short = length;
        } else {
            self.too_long = length;
        }
        self.trials += 1;
        self.length = if self.too_long.is_infinite() {
            4.0 * length
        } else if self.too_short > 0.0 {
            (self.too_short * self.too_long).sqrt()
        } else {
            // Fit a line that turns into a parabola, as when a step carries rows into the margin.
            let bend = slope - self.slope;
            let curved = (2.0 * (rise - length * self.slope) / bend).min(length);
            let least = length - curved * (1.0 + self.slope / bend);
            least.max(0.02 * length).min(0.7 * length)
        };
    }
}
